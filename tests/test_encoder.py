"""A pretrained BERT-style encoder as the input module."""

import functools
import json
import shutil

import jax
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from safetensors.numpy import load_file, save_file

from dmn_jax import InputError, Reader, runtime, train
from dmn_jax.config import ModelConfig
from dmn_jax.interface import Prediction, WordScores
from dmn_jax.models.encoders.bert import Bert
from dmn_jax.models.encoders.shortlist import Shortlist
from dmn_jax.nn.adapters import adapted
from dmn_jax.nn.layers import Dropout
from dmn_jax.nn.rounding import rounded, times
from dmn_jax.runs.saved_model import SavedModel
from dmn_prep.config import TextConfig
from dmn_prep.corpus import Corpus, Question
from dmn_prep.text.encoder_files import LAYER, read_encoder
from samples import PIECES, batch_of, built, encode, hub_pieces, town_rows, write_rows

# [CLS] who lit the lamp [SEP] the keeper lit the lamp at dusk . it burned until morning . [SEP]
QUESTION = [101, 2040, 5507, 1996, 10437, 102]
PAGE = [1996, 10684, 5507, 1996, 10437, 2012, 18406, 1012, 2009, 5296, 2127, 2851, 1012, 102]
# Recorded from the last hidden state of transformers 5.27.1's BertModel, by token and unit.
RECORDED = {(0, 0): -0.03807, (4, 100): -0.09678, (7, 200): 0.02732, (-1, 383): -0.26210}
# The same from its RobertaForQuestionAnswering: a span's score less that of no answer.
RECORDED_SPANS = {(0, 1): 13.1314, (1, 0): 11.1214, (3, 1): -8.2626, (6, 0): -7.4383}


@functools.partial(jax.jit, static_argnames="tokens")
def shortlisted(inputs, gates, tokens, taught):
    return Shortlist(tokens, tokens, 0.0).of(inputs, Prediction(None, gates[..., None]), taught)


@pytest.fixture(scope="module")
def models(pretrained_dir, tmp_path_factory):
    """The selector's table, and a random two-layer BERT under the hub's names."""
    parent = tmp_path_factory.mktemp("models")
    shutil.copytree(pretrained_dir, parent / "all-MiniLM-L6-v2")
    folder = shutil.copytree(pretrained_dir, parent / "ms-marco-MiniLM-L6-v2")
    config = {"model_type": "bert", "hidden_act": "gelu", "num_attention_heads": 2}
    (folder / "config.json").write_text(json.dumps(config))
    rng, width = np.random.default_rng(0), 16
    tables = {"word": len(PIECES), "position": 512, "token_type": 2}
    tensors = {
        f"embeddings.{k}_embeddings.weight": rng.normal(size=(n, width)) for k, n in tables.items()
    }
    parts = [f"encoder.layer.{n}.{names.split('|')[0]}" for n in (0, 1) for names in LAYER.values()]
    for part in ["embeddings.LayerNorm", *parts]:
        matrix = rng.normal(0, 0.1, (width, width))
        tensors[f"{part}.weight"] = np.ones(width) if "Norm" in part else matrix
        tensors[f"{part}.bias"] = np.zeros(width)
    stored = {f"bert.{name}": array.astype(np.float32) for name, array in tensors.items()}
    save_file(stored, folder / "model.safetensors")
    return parent


@pytest.fixture(scope="module")
def town_batch():
    rows = town_rows(1)
    questions = [Question(row["question"], answers=(row["answer"],)) for row in rows]
    return jax.device_put(batch_of(encode(Corpus([rows[0]["page"]], questions))[0]))


@pytest.mark.parametrize("rank", [0, 4])
def test_the_encoder_matches_the_reference_implementation_despite_padding(rank):
    encoder = hub_pieces("cross-encoder/ms-marco-MiniLM-L6-v2").encoder
    tokens = np.array([[*QUESTION, 0, 0, *PAGE, 0]])
    segments = 1 * (np.arange(tokens.shape[1]) >= len(QUESTION))[None]

    @jax.jit
    def run(weights, tokens, segments):
        positions, added = (tokens > 0).cumsum(1) - 1, jax.numpy.zeros((*tokens.shape, 384))
        inputs = tokens, segments, positions, tokens > 0, added
        return Bert(encoder, rank).apply(
            {"frozen": {"weights": weights}},
            *inputs,
            Dropout(0.0, None, tokens[:, 0]),
            rngs={"params": jax.random.key(0)},
            mutable="params",
        )[0]

    states = np.array(run(encoder.weights, tokens, segments))[tokens > 0]
    assert [states[place] for place in RECORDED] == pytest.approx([*RECORDED.values()], abs=1e-4)


def test_an_untrained_reader_points_as_its_roberta_does():
    pieces = hub_pieces("deepset/tinyroberta-squad2")
    corpus = Corpus(["The keeper lit the lamp at dusk."], [Question("who lit the lamp")])
    inputs = batch_of(encode(corpus, TextConfig(), pieces)[0], extra=2).inputs
    config = ModelConfig(input_module="encoder", encoder_pointers=True, kinds=True, hidden=8)
    model = built(config, pieces)
    params = jax.tree.map(np.zeros_like, model.init(jax.random.key(0), inputs)["params"])
    predict = jax.jit(model.predict, compiler_options=runtime.compiler_options(True, is_wide=True))
    scores = predict(model.for_answering({"params": params}), inputs).scores
    found = [float(scores.logits[0, first, more]) for first, more in RECORDED_SPANS]
    assert found == pytest.approx([*RECORDED_SPANS.values()], abs=1e-3)


@pytest.mark.parametrize(
    ("dtype", "error"), [("int8", 0.015), ("bfloat16", 0.01), ("float32", 1e-6)]
)
def test_a_rounded_product_is_near_the_true_one_whatever_the_scales(dtype, error):
    rng = np.random.default_rng(0)
    x = (rng.normal(size=(6, 256)) * np.array([[0, 1e-3, 1, 1, 1, 1e3]]).T).astype(np.float32)
    w = (rng.normal(size=(256, 64)) * np.logspace(-3, 3, 64)[None]).astype(np.float32)
    found = jax.jit(times)(x, rounded(w, jax.numpy.dtype(dtype)))
    size = np.outer(np.linalg.norm(x, axis=1), np.linalg.norm(w, axis=0)) / 4
    assert (np.abs(found - x.astype(float) @ w) <= error * size).all()


def test_int8_spends_its_range_on_values_that_lie_to_one_side():
    rng = np.random.default_rng(0)
    x = rng.uniform(5, 6, size=(4, 256)).astype(np.float32)
    w = rng.integers(-127, 128, size=(256, 64)).astype(np.float32)
    w[0] = 127  # so the matrix itself is not rounded
    found = jax.jit(times)(x, rounded(w, jax.numpy.dtype("int8")))
    assert np.std(found - x.astype(float) @ w) < 2  # symmetric steps of 6/127 would give 16


def test_an_adapters_gradient_is_that_of_the_plain_product():
    rng = np.random.default_rng(0)
    arrays = [jax.device_put(rng.normal(size=s)) for s in [(5, 4), (4, 3), (4, 2), (2, 3)]]

    def gradients(product):
        return jax.grad(lambda *a: jax.numpy.sin(product(*a)).sum(), (0, 2, 3))(*arrays)

    expected = gradients(lambda x, frozen, down, up: x @ frozen + x @ down @ up)
    for found, plain in zip(gradients(adapted), expected, strict=True):
        np.testing.assert_allclose(found, plain, atol=1e-4)


@pytest.mark.slow
def test_adapters_learn_from_a_shortlist(models, pointer, tmp_path, capsys):
    selector = shutil.copytree(pointer, tmp_path / "selector")
    flags = ["--experiment=reader_accurate", "--hidden=16", "--adapter_rank=4", "--max_facts=6"]
    flags += [f"--data={write_rows(tmp_path / 'towns.jsonl', town_rows(150))}", "--batch_size=16"]
    flags += ["--optimizer=adam", "--learning_rate=0.01", "--epochs=5", "--decay_epochs=5"]
    flags += [f"--selector={selector}", "--selector_vote=0", "--max_words=12"]
    flags += ["--train_shortlist=32", "--read_shortlist=32"]
    train.main([*flags, f"--pretrained_dir={models}", f"--run_dir={tmp_path / 'run'}"])
    assert json.loads(capsys.readouterr().out)["exact_match"] > 90

    shutil.rmtree(selector)  # the run, and its export, hold their own copy
    SavedModel.load(tmp_path / "run", models).export(tmp_path / "small")
    assert str(tmp_path) not in (tmp_path / "small/run.json").read_text()
    reader = Reader.load(tmp_path / "small", models)
    assert np.abs(reader.saved.params["input"]["bert"]["query_up"]).max() > 0.01
    answer = reader.read(town_rows(1)[0]["page"]).ask(town_rows(1)[0]["question"], threshold=0)
    assert answer.text == town_rows(1)[0]["answer"]
    assert 1 <= np.count_nonzero(answer.attention[:, -1]) < len(answer.facts)

    tuning = [f"--init_from={tmp_path / 'small'}", f"--run_dir={tmp_path / 'tuned'}"]
    train.main(
        [*flags, *tuning, "--selector=selector", "--max_steps=1", f"--pretrained_dir={models}"]
    )
    assert json.loads(capsys.readouterr().out)["exact_match"] > 90
    tuned = SavedModel.load(tmp_path / "tuned", models)
    assert tuned.selector.fingerprint() == reader.saved.selector.fingerprint()

    tiny = models / "ms-marco-MiniLM-L6-v2"
    other = shutil.copytree(models, tmp_path / "other") / tiny.name
    tensors = load_file(other / "model.safetensors")
    save_file(
        {name: a.astype(np.float16) for name, a in tensors.items()}, other / "model.safetensors"
    )
    assert read_encoder(other).checksum == read_encoder(tiny).checksum
    tensors["bert.encoder.layer.1.output.dense.bias"] += 1
    save_file(tensors, other / "model.safetensors")
    with pytest.raises(InputError, match="trained with another copy"):
        Reader.load(tmp_path / "run", other.parent)


@settings(max_examples=25)
@given(st.data())
def test_a_shortlist_is_the_best_facts_that_fit(town_batch, data):
    (batch, targets), count = town_batch, town_batch.inputs.fact_length.shape[1]
    gates = np.array([data.draw(st.permutations(range(count))) for _ in batch.tokens]) / count
    tokens, keep_answer = data.draw(st.sampled_from([24, 40])), data.draw(st.booleans())
    short = shortlisted(batch, gates, tokens, targets if keep_answer else None)
    for row, lengths in enumerate(batch.fact_length.tolist()):
        room, expected = tokens - 3 - batch.question_length[row], []
        first = targets.support[row].tolist() if keep_answer else []
        for fact in dict.fromkeys([*first, *np.argsort(-gates[row]).tolist()]):
            if lengths[fact] <= room:
                room, expected = room - lengths[fact], [*expected, fact]
        assert np.flatnonzero(short.fact_length[row]).tolist() == sorted(expected)
        assert set(short.token_fact[row].tolist()) - {-1} == set(expected)


def test_the_selectors_vote_multiplies_the_two_probabilities():
    own, quick = (Prediction(WordScores(np.log([p]))) for p in ([0.6, 0.4], [0.36, 0.64]))
    voted = Shortlist(32, 32, 0.5).voted(own, quick)
    np.testing.assert_allclose(np.exp(voted.scores.logits[0]), [0.6 * 0.6, 0.4 * 0.8], rtol=1e-5)


def test_a_selector_with_other_word_pieces_is_refused(models, pointer, tmp_path):
    other = shutil.copytree(models, tmp_path / "other")
    path = other / "ms-marco-MiniLM-L6-v2/tokenizer.json"
    path.write_text(path.read_text().replace('"oak"', '"elm"'))
    flags = ["--experiment=reader_accurate", f"--selector={pointer}", f"--pretrained_dir={other}"]
    flags += [f"--data={write_rows(tmp_path / 'towns.jsonl', town_rows(5))}"]
    with pytest.raises(InputError, match="has other word pieces"):
        train.main([*flags, f"--run_dir={tmp_path / 'run'}"])


def test_another_architecture_is_refused_by_name(models, tmp_path):
    other = shutil.copytree(models / "ms-marco-MiniLM-L6-v2", tmp_path / "other")
    (other / "config.json").write_text(json.dumps({"model_type": "xlnet", "hidden_act": "gelu"}))
    with pytest.raises(
        InputError, match="its model_type is xlnet, not bert or distilbert or roberta"
    ):
        read_encoder(other)
