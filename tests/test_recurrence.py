"""The fast recurrence against its plain definition, and that against the paper's equations."""

from functools import partial

import jax
import jax.numpy as jnp
import numpy as np
import pytest

from dmn_jax.nn import recurrence
from dmn_jax.nn.recurrence import Weights, attention_cell, gru_cell, recur, recur_plain

GATES = {gru_cell: 3, attention_cell: 2}


def example(cell, batch=8, length=9, dtype=np.float32):
    rng = np.random.default_rng(0)
    width, hidden = 5, 4
    columns = GATES[cell] * hidden

    def normal(*shape):
        return jnp.asarray(rng.normal(scale=0.5, size=shape).astype(dtype))

    weights = Weights(normal(width, columns), normal(hidden, columns), normal(columns))
    return weights, normal(batch, length, width), jax.nn.sigmoid(normal(batch, length))


def states_and_gradients(function, *arguments):
    def loss(*arguments):
        states = function(*arguments)
        return jnp.sin(states + 1).sum(), states

    return jax.jit(jax.grad(loss, argnums=(0, 1, 2), has_aux=True))(*arguments)


def assert_same(fast, plain, arguments, tolerance=2e-5):
    got, expected = (states_and_gradients(f, *arguments) for f in (fast, plain))
    for a, b in zip(jax.tree.leaves(got), jax.tree.leaves(expected), strict=True):
        assert a.dtype == b.dtype
        np.testing.assert_allclose(a, b, rtol=tolerance, atol=tolerance)


def test_plain_gru_follows_the_papers_equations():
    weights, inputs, gates = example(gru_cell, batch=1)
    (wz, wr, w), (uz, ur, u), (bz, br, b) = (np.split(np.array(a), 3, -1) for a in weights)
    h = np.zeros(4)
    for x, g in zip(np.array(inputs[0]), np.array(gates[0]), strict=True):
        z = 1 / (1 + np.exp(-(x @ wz + h @ uz + bz)))
        r = 1 / (1 + np.exp(-(x @ wr + h @ ur + br)))
        h = g * (z * h + (1 - z) * np.tanh(x @ w + r * (h @ u) + b)) + (1 - g) * h
    np.testing.assert_allclose(recur_plain(gru_cell, weights, inputs, gates)[0, -1], h, atol=1e-5)


@pytest.mark.parametrize("reverse", [False, True])
@pytest.mark.parametrize("cell", GATES)
@pytest.mark.parametrize(("on_cpu", "batch"), [(True, 8), (True, 1), (False, 8)])
def test_fast_matches_plain(cell, reverse, on_cpu, batch, monkeypatch):
    monkeypatch.setattr(recurrence, "_on_cpu", lambda: on_cpu)
    fast, plain = (partial(f, cell, reverse=reverse) for f in (recur, recur_plain))
    assert_same(fast, plain, example(cell, batch))


def test_both_directions_in_one_loop_match_plain(monkeypatch):
    monkeypatch.setattr(recurrence, "_on_cpu", lambda: False)

    def fast(weights, *given):
        return jnp.stack(recurrence.recur_both_ways(gru_cell, *weights, *given))

    def plain(weights, *given):
        return jnp.stack([recur_plain(gru_cell, w, *given, bool(n)) for n, w in enumerate(weights)])

    weights, inputs, gates = example(gru_cell)
    assert_same(fast, plain, ((weights, jax.tree.map(jnp.negative, weights)), inputs, gates))


def test_one_step():
    fast, plain = (partial(f, gru_cell) for f in (recur, recur_plain))
    assert_same(fast, plain, example(gru_cell, length=1))


def test_float64():
    fast, plain = (partial(f, gru_cell) for f in (recur, recur_plain))
    with jax.enable_x64():
        assert_same(fast, plain, example(gru_cell, dtype=np.float64), tolerance=1e-12)


def test_vmap_over_weights():
    weights, inputs, gates = example(gru_cell)
    both = jax.tree.map(lambda w: jnp.stack([w, -w]), weights)
    fast, plain = (jax.vmap(partial(f, gru_cell), (0, None, None)) for f in (recur, recur_plain))
    assert_same(fast, plain, (both, inputs, gates))


@pytest.mark.parametrize("reverse", [False, True])
def test_masked_padding_changes_nothing(reverse):
    weights, inputs, _ = example(gru_cell)
    mask = jnp.broadcast_to(jnp.arange(9) < 6, (8, 9))
    padded = recur(gru_cell, weights, inputs, mask, reverse)
    short = recur(gru_cell, weights, inputs[:, :6], mask[:, :6], reverse)
    np.testing.assert_allclose(padded[:, :6], short, atol=1e-6)
