"""The parts that `babi_best` adds, each against a direct computation."""

import json

import jax
import numpy as np
import pytest

from dmn_jax import train
from dmn_jax.models.dmn import linked, timing
from reference_models import sigmoid

SEEDS = range(5)


@pytest.mark.parametrize("seed", SEEDS)
def test_a_token_hears_the_other_tokens_of_its_word(seed):
    rng = np.random.default_rng(seed)
    tokens, x, length = rng.integers(3, 8, 12), rng.normal(size=(12, 2)), 9
    word = jax.jit(linked.first_occurrence)(tokens).at[length:].set(-1)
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
