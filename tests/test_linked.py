"""The parts that `babi_best` and `babi_weak` add, each against a direct computation."""

import json
import re

import jax
import numpy as np
import pytest

from dmn_jax import train
from dmn_jax.models.dmn import linked, timing
from dmn_jax.runs.saved_model import SavedModel
from dmn_prep.corpus import Corpus, Question
from reference_models import sigmoid
from samples import babi_text, batch_of, encode

SEEDS = range(5)


@pytest.mark.parametrize("seed", SEEDS)
def test_a_token_hears_the_other_tokens_of_its_word(seed):
    rng = np.random.default_rng(seed)
    tokens, x, length = rng.integers(3, 8, 12), rng.normal(size=(12, 2)), 9
    word = jax.jit(linked.rank)(tokens).at[length:].set(-1)
    heard = jax.jit(linked.mean_of_others)(x[None], word[None])[0]
    for t in range(length):
        others = [x[u] for u in range(length) if u != t and tokens[u] == tokens[t]]
        np.testing.assert_allclose(heard[t], np.mean(others or [[0, 0]], 0), atol=1e-6)


@pytest.mark.parametrize("seed", SEEDS)
def test_recency_is_the_chance_of_being_the_last_or_first_fact_to_fit(seed):
    scores = np.random.default_rng(seed).normal(0, 3, 6)
    both = jax.jit(timing.prefer_an_end)(np.stack([scores, scores]), np.eye(2))
    p = sigmoid(scores)
    latest = [p[i] * np.prod(1 - p[i + 1 :]) for i in range(6)]
    earliest = [p[i] * np.prod(1 - p[:i]) for i in range(6)]
    np.testing.assert_allclose(np.exp(both), [latest, earliest], 1e-4)


def test_time_is_told_from_the_fact_read_last():
    last, earlier = np.array([[0.0, 0, 1, 0, 0]]), np.array([[1.0, 0, 1, 0, 0]])
    assert jax.jit(timing.relative_time)(last, earlier)[0].T.tolist() == [
        [1, 1, 0, 0, 0],
        [0, 0, 1, 0, 0],
        [0, 0, 0, 1, 1],
        [0, 0, 0, 1, 0],
        [0, 1, 0, 0, 0],
        [1, 0, 1, 0, 0],
    ]


@pytest.mark.slow
def test_babi_best_finds_paths_from_a_thousand_examples(data_dir, tmp_path, capsys):
    train.main(["--experiment=babi_best", "--tasks=19", "--noscore_test", f"--run_dir={tmp_path}"])
    assert json.loads(capsys.readouterr().out)["best"]["valid_exact_match"] >= 90


def test_shared_words_are_weighed_by_their_rarity():
    story = ["al took it", "bo took that", "al left", "it fell"]
    corpus = Corpus([". ".join(story).title() + "."], [Question("where is it", answers=("al",))])
    inputs = batch_of(encode(corpus, punctuation=False, end_token=False)[0], extra=2).inputs
    own = np.zeros((*inputs.tokens.shape, 2 * linked.PLACES), np.float32)
    same = (inputs.tokens[..., None] == inputs.question[:, None]) & (inputs.tokens > 0)[..., None]
    asked, pairs = (array[0, ..., 0] for array in jax.jit(linked.shared_words)(inputs, own, same))
    twice = np.log(5 / 2.5) / np.log(5 / 0.5)  # every word in common is in two of the four
    words = [set(sentence.split()) for sentence in story]
    expected = [[twice * len(a & b) * (a != b) for b in words] for a in words]
    np.testing.assert_allclose(pairs[:4, :4], expected, atol=1e-6)
    np.testing.assert_allclose(asked[:4], [twice, 0, 0, twice], atol=1e-6)


@pytest.mark.slow
def test_babi_weak_trains_to_the_same_weights_without_supporting_facts(tmp_path):
    text = babi_text(40, 0)
    for name, content in (("with", text), ("without", re.sub(r"\t[\d ]+\n", "\t\n", text))):
        (tmp_path / name).write_text(content)
        flags = ["--experiment=babi_weak", "--hidden=8", "--epochs=2", "--noscore_test"]
        train.main([*flags, f"--data={tmp_path / name}", f"--run_dir={tmp_path / f'{name}.run'}"])
    ours, theirs = (SavedModel.load(tmp_path / f"{name}.run") for name in ("with", "without"))
    assert (ours.materials.sizes.support, theirs.materials.sizes.support) == (2, 1)
    assert ours.fingerprint() == theirs.fingerprint()
