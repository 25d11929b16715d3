import jax
import numpy as np
import pytest

import reference_models
from dmn_jax.config import ModelConfig
from dmn_prep.arrays import Form
from dmn_prep.config import TextConfig
from dmn_prep.corpus import Corpus, Question
from dmn_prep.sources.stories import generate_stories
from dmn_prep.text.pretrained import WordPieces
from samples import batch_of, built, encode, examples_of, randomised, read_by, town_rows

HOPS, LONGEST = 3, 5
PAPER = ModelConfig(
    "dmn", "page_gru", "gated_gru", "softmax", hidden=6, hops=HOPS, embedding=5, gate_loss=0
)
ORIGINAL = PAPER.replace(memory_module="weighted_gru", answer_module="gru", end_of_passes=True)
BEST = ORIGINAL.replace(input_module="linked", relative_time=True, recency=True)
RANKING = ModelConfig("memory_network", embedding=5)
PLUS = PAPER.replace(input_module="fusion", memory_module="attention_gru")
READER = ModelConfig(hidden=8, tuned_words=10, max_answer=LONGEST, dropout=0.0)
PUBLISHED = [(PAPER, reference_models.paper_dmn), (PLUS, reference_models.dmn_plus)]


@pytest.fixture(scope="module")
def stories():
    return encode(generate_stories(5, seed=1))


@pytest.fixture(scope="module")
def towns(pretrained_dir):
    rows = town_rows(2)[::2]
    pages = [row["page"][: 90 + 20 * n].rpartition(".")[0] + "." for n, row in enumerate(rows)]
    questions = [
        Question(r["question"], page=n, answers=(r["answer"],)) for n, r in enumerate(rows)
    ]
    return encode(Corpus(pages, questions), TextConfig(), WordPieces.latest("tiny", pretrained_dir))


@pytest.mark.parametrize(("config", "reference"), PUBLISHED)
def test_values_and_gradients_follow_the_equations(config, reference, stories):
    split, vocabulary = stories
    model, batch = built(config, vocabulary), batch_of(split, extra=2)
    params = randomised(model, batch, np.float64)["params"]

    def reference_loss(params):
        outputs = [reference(params, *example, HOPS)[0] for example in examples_of(batch)]
        return -sum(
            np.log(y[answer]) for y, answer in zip(outputs, batch.targets.answer, strict=True)
        )

    with jax.enable_x64(True):
        prediction = read_by(model, {"params": params}, batch)
        objective = jax.value_and_grad(lambda p, b: model.loss({"params": p}, b, None).value.sum())
        loss, gradients = jax.device_get(jax.jit(objective)(params, batch))

    assert loss == pytest.approx(reference_loss(params), rel=1e-10)
    for row, example in enumerate(examples_of(batch)):
        y, gates = reference(params, *example, HOPS)
        np.testing.assert_allclose(prediction.probability[row], y[prediction.first[row]], 1e-9)
        np.testing.assert_allclose(prediction.attention[row, : len(example[0])].T, gates, 1e-9)
        assert not prediction.attention[row, len(example[0]) :].any()

    # Central differences of the reference, along a random direction in each parameter.
    leaves, tree = jax.tree.flatten(params)
    rng, step = np.random.default_rng(1), 1e-6
    for number, gradient in enumerate(jax.tree.leaves(gradients)):
        direction = rng.normal(size=gradient.shape)
        up, down = (
            reference_loss(
                tree.unflatten(
                    [p + d * direction if n == number else p for n, p in enumerate(leaves)]
                )
            )
            for d in (step, -step)
        )
        slope = (up - down) / (2 * step)
        assert (gradient * direction).sum() == pytest.approx(slope, rel=1e-5, abs=1e-7)


@pytest.mark.parametrize(
    "config",
    [PAPER, ORIGINAL, PLUS, BEST, RANKING, READER],
    ids=["paper", "original", "plus", "best", "ranking", "reader"],
)
def test_padding_and_batch_mates_change_nothing(config, stories, towns):
    split, vocabulary = towns if config is READER else stories
    model, row = built(config, vocabulary), int(split.examples.size[:, 0].argmin())
    alone = batch_of(split, [row])
    crowded = batch_of(split, [*range(len(split)), -1, -1, row], extra=7)
    variables = randomised(model, alone)
    one, many = (read_by(model, variables, batch) for batch in (alone, crowded))
    np.testing.assert_array_equal(one.first[0, :3], many.first[-1, :3])
    np.testing.assert_allclose(one.probability[0], many.probability[-1], atol=1e-4)
    facts = one.attention.shape[1]
    np.testing.assert_allclose(one.attention[0], many.attention[-1, :facts], atol=1e-4)


def test_an_empty_row_has_finite_gradients_and_no_loss(towns):
    split, vocabulary = towns
    model = built(READER.replace(dropout=0.2), vocabulary)
    batch = batch_of(split, [0, -1])
    variables = randomised(model, batch)

    def total(params, batch):
        value = model.loss(variables | {"params": params}, batch, jax.random.key(0)).value
        return value.sum(), value

    gradients, value = jax.jit(jax.grad(total, has_aux=True))(variables["params"], batch)
    assert value[1] == 0
    assert all(np.isfinite(gradient).all() for gradient in jax.tree.leaves(gradients))


@pytest.mark.parametrize("hops", [0, 2])
def test_spans_are_whole_words_inside_one_fact(towns, hops):
    split, vocabulary = towns
    model, batch = (
        built(READER.replace(hops=hops), vocabulary),
        batch_of(split, extra=1),
    )
    variables = model.init(jax.random.key(0), batch.inputs) | model.frozen()
    prediction, batch = read_by(model, variables, batch), batch.inputs
    assert (batch.token_form == Form.CONTINUATION).any()
    for row, (first, last) in enumerate(zip(prediction.first, prediction.last, strict=True)):
        assert (batch.token_fact[row, first] == batch.token_fact[row, last]).all()
        assert (batch.token_fact[row, first] >= 0).all()
        assert (last - first < LONGEST).all()
        assert Form.CONTINUATION not in batch.token_form[row, [*first, *last + 1]]
