"""What all commands share: help, refusals before any work, and optional parts."""

import functools
import subprocess
import sys

import jax
import pytest
from hypothesis import HealthCheck, assume, example, given, settings
from hypothesis import strategies as st

from dmn_jax import InputError
from dmn_jax.config import ModelConfig
from dmn_jax.models import catalogue
from dmn_prep.corpus import Corpus, Question
from dmn_prep.store.prepared import Sizes
from samples import WORDS, batch_of, built, encode

COMMANDS = ("ask", "baseline", "cache", "evaluate", "export", "report", "serve", "sweep", "train")


def run_without(libraries, module, *arguments):
    code = f"import runpy, sys; sys.modules.update(dict.fromkeys({libraries}))\n"
    code += f"runpy.run_module({module!r}, run_name='__main__')"
    return subprocess.run([sys.executable, "-c", code, *arguments], capture_output=True, text=True)


@pytest.mark.parametrize("module", ["dmn_prep", *(f"dmn_jax.{name}" for name in COMMANDS)])
def test_help_needs_no_jax_and_shows_only_our_flags(module):
    done = run_without(["jax"], module, "--help")
    assert done.returncode == 0 and "\ndmn " in done.stdout
    assert ":\n  --" in done.stdout and "logtostderr" not in done.stdout


@pytest.mark.parametrize(
    ("module", "arguments"),
    [
        ("dmn_jax.train", ["--input_module=fusion"]),
        ("dmn_jax.sweep", ["--vary=dropout=0,2"]),
        ("dmn_jax.ask", ["--story=Short.", "why " * 300]),
        ("dmn_jax.evaluate", ["--split=dev"]),
    ],
)
def test_a_refusal_needs_neither_jax_nor_the_network(module, arguments):
    done = run_without(["jax", "requests", "huggingface_hub"], module, *arguments)
    assert (done.returncode, done.stderr.count("\n")) == (2, 1)


@pytest.mark.parametrize(
    ("library", "module", "extra"),
    [("flask", "dmn_jax.serve", "serve"), ("jinja2", "dmn_jax.report", "plots")],
)
def test_a_missing_extra_is_named(library, module, extra):
    done = run_without([library], module, *["."] * (extra == "plots"))
    assert done.returncode == 2 and f"its [{extra}] or [all] extra" in done.stderr


@functools.cache
def story():
    question = Question("who ran", answers=("Al",), support=(0,))
    split, vocabulary = encode(Corpus(["Al ran. Bo sat."], [question]))
    return batch_of(split), vocabulary


def choices(name):
    return st.sampled_from(list(catalogue.choices(name, [])))


@settings(max_examples=25, suppress_health_check=[HealthCheck.filter_too_much])
@given(
    st.builds(
        functools.partial(ModelConfig, embedding=4),
        **{name: choices(name) for name in ("input_module", "memory_module", "answer_module")},
        **dict.fromkeys(("end_of_passes", "relative_time", "recency"), st.booleans()),
        hidden=st.sampled_from([4, 1, 5]),
        hops=st.integers(-1, 2),
        layers=st.integers(0, 2),
        gate_targets=st.just("in_order") | st.just("last"),
    )
)
@example(ModelConfig(hops=0, hidden=4, layers=0))
def test_any_mix_of_modules_is_refused_or_can_be_trained(config):
    try:
        config.check(WORDS)
    except InputError:
        assume(False)
    (batch, vocabulary), key = story(), jax.random.key(0)
    model = built(config, vocabulary, Sizes(support=1))

    def trace(batch):
        variables = model.network.init(key, batch.inputs, None, None)
        return variables, model.loss(variables, batch, key), model.predict(variables, batch.inputs)

    variables, loss, prediction = jax.eval_shape(trace, batch)
    assert all(array.size for array in jax.tree.leaves(variables))  # or Orbax could not save it
    assert loss.value.shape == (1,) and prediction.attention.shape[:2] == (1, 2)
