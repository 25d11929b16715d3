"""The original DMN, the Memory Network and the MemNN paper's models, against their equations."""

from pathlib import Path

import jax
import jax.numpy as jnp
import numpy as np
import pytest

import reference_models
from dmn_jax.config import ModelConfig
from dmn_jax.job import Job, parse_flags
from dmn_jax.models.baselines.memory_network import MARGIN, NEGATIVES, ranking_loss
from dmn_prep.arrays import ABSENT, LOST
from dmn_prep.prepare import prepare
from dmn_prep.sources.formats import babi
from dmn_prep.sources.stories import generate_stories
from dmn_prep.store.batches import Targets
from dmn_prep.store.prepared import Sizes
from dmn_prep.text.vocabulary import END, WholeWords
from samples import babi_text, batch_of, built, encode, examples_of, randomised, read_by

# The MemNN paper's counts, with the data that they are for.
TASK_1, TASK_1_10K, TASK_20 = ("1", "en"), ("1", "en-10k"), ("20", "en")
PARAMETERS = [
    (TASK_1, {"simple_rnn": 10_454, "lstm": 29_078, "gru": 22_870, "keras_memnn": 24_494}),
    (TASK_20, {"simple_rnn": 14_314, "lstm": 32_938, "gru": 26_730, "keras_memnn": 28_346}),
    (TASK_1_10K, {"keras_memnn": 24_750}),
]
# Keras's vocabulary size, and the longest story and question.
SHAPES = {TASK_1: (22, 66, 4), TASK_1_10K: (22, 68, 4), TASK_20: (42, 69, 8)}


def settings(experiment, *flags):
    return Job.read(parse_flags([f"--experiment={experiment}", *flags])).settings


def predicted(model, batch):
    params = randomised(model, batch, np.float64)["params"]
    with jax.enable_x64(True):
        return params, read_by(model, {"params": params}, batch)


@pytest.fixture(scope="module")
def lists():
    return encode(babi.parse(babi_text(40, seed=0), Path()))


@pytest.mark.parametrize(("task", "counts"), PARAMETERS)
def test_the_second_papers_parameter_counts(task, counts, lists):
    words, *lengths = SHAPES[task]
    vocabulary = WholeWords([""] * (words + END), words + END)
    for name, count in counts.items():
        config = settings("babi_keras", f"--model={name}").model
        network = built(config, vocabulary, Sizes(*lengths)).network
        shapes = jax.eval_shape(
            network.init, jax.random.key(0), batch_of(lists[0]).inputs, None, None
        )
        assert sum(array.size for array in jax.tree.leaves(shapes)) == count


@pytest.mark.parametrize("task", SHAPES)
@pytest.mark.slow
def test_the_real_tasks_have_the_shapes_that_those_counts_assume(task, data_dir):
    chosen = settings("babi_keras", f"--tasks={task[0]}", f"--babi_variant={task[1]}")
    data = prepare(chosen.data, chosen.text, data_dir)
    assert (len(data.vocabulary.words) - END, *data.sizes()[:2]) == SHAPES[task]


@pytest.mark.parametrize("kind", ["simple_rnn", "lstm", "gru", "keras_memnn"])
def test_keras_models_follow_their_layers(kind, lists):
    split, vocabulary = lists
    sizes, batch = Sizes(tokens=15, question=6), batch_of(split, range(10), extra=3)
    model = built(ModelConfig(kind, hidden=4, embedding=5), vocabulary, sizes)
    params, prediction = predicted(model, batch)
    assert (
        batch.inputs.fact_length.sum(1).min() < sizes.tokens < batch.inputs.fact_length.sum(1).max()
    )
    for row, (sentences, question) in enumerate(examples_of(batch)):
        story = np.pad(np.concatenate(sentences) - END, (15, 0))[-15:]
        y = reference_models.keras_model(params, kind, story, np.pad(question - END, (6, 0))[-6:])
        np.testing.assert_allclose(prediction.probability[row, :5], np.sort(y)[:-6:-1], 1e-8)
        assert prediction.first[row, 0] - END == y.argmax()


def test_the_original_dmn_follows_its_equations(lists):
    split, vocabulary = lists
    config = settings("babi_dmn", "--hidden=7", "--embedding=5", "--hops=4").model
    batch = batch_of(split, extra=2)
    params, prediction = predicted(built(config, vocabulary), batch)
    passes = set()
    for row, (sentences, question) in enumerate(examples_of(batch)):
        ys, gates = reference_models.original_dmn(params, sentences, question, 4, steps=3)
        items = [*split.question(row).answers[0].split(","), "<end>"]
        chances = [y[vocabulary.list_items.index(item)] for y, item in zip(ys, items, strict=False)]
        assert prediction.loss[row] == pytest.approx(-np.log(chances).sum(), 1e-9)
        expected = np.zeros((4, len(sentences)))
        expected[: len(gates)] = np.reshape(gates, (-1, len(sentences)))
        np.testing.assert_allclose(prediction.attention[row, : len(sentences)].T, expected, 1e-8)
        assert prediction.rest[row].tolist() == [y.argmax() for y in ys[1:]]
        passes.add(len(gates))
    assert len(passes) > 1


def test_gates_are_taught_the_supporting_facts_and_then_the_end():
    support = np.array([[2, 0, ABSENT], [1, LOST, ABSENT], [0, 1, 2], [ABSENT] * 3])
    end, memory = 5, settings("babi_dmn", "--hops=4").model.network.memory_module
    expected = [[2, 0, end, ABSENT], [1, LOST, end, ABSENT], [0, 1, 2, end], [ABSENT] * 4]
    assert (
        memory.supervision().gate_targets(Targets(None, None, support), end).T.tolist() == expected
    )


def test_the_memory_network_follows_its_equations():
    split, vocabulary = encode(generate_stories(12, seed=2))
    batch = batch_of(split, extra=2)
    params, prediction = predicted(built(ModelConfig("memory_network"), vocabulary), batch)
    for row, example in enumerate(examples_of(batch)):
        scores, found = reference_models.memory_network(params, *example, hops=2)
        assert prediction.attention[row].argmax(0).tolist() == found
        assert prediction.first[row, 0] == scores.argmax()
        loss = np.logaddexp.reduce(scores / MARGIN) - scores[batch.targets.answer[row]] / MARGIN
        assert prediction.loss[row] == pytest.approx(loss, abs=1e-6)


def test_negatives_are_drawn_evenly_from_the_wrong_choices():
    rows = 4_000
    lead = jnp.tile(MARGIN - jnp.array([1.0, 1000, 2, -5, 1000]), (rows, 1))
    allowed, keys = (
        jnp.tile(jnp.arange(5) < 4, (rows, 1)),
        jax.random.split(jax.random.key(0), rows),
    )
    loss = ranking_loss(lead, jnp.full(rows, 1), allowed, keys)
    assert float(loss.mean()) / NEGATIVES == pytest.approx((1 + 2 + 0) / 3, abs=0.02)
