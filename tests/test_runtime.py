"""What the surroundings can do to JAX: old compilers, damaged caches, forks and 64-bit mode."""

import json
import os
import socket
import subprocess
import sys
from pathlib import Path

import jax
import jax.numpy as jnp
import numpy as np
import pytest

from dmn_jax import InputError, runtime
from dmn_jax.config import DeviceConfig
from dmn_jax.hardware import cores
from dmn_jax.hardware.traced import traced_once
from dmn_jax.sweeps import workers
from dmn_prep import mapped
from dmn_prep.files import remembered
from samples import TINY_FLAGS

FORMAT_1 = Path(__file__).parent / "fixtures/format1"
RECORDED = json.loads((FORMAT_1 / "answers.json").read_text())


def python(code, **environment):
    line, env = [sys.executable, "-c", code], os.environ | environment
    return subprocess.run(line, capture_output=True, text=True, env=env, timeout=200, check=True)


@pytest.mark.parametrize("count", [1, 3, 64])
@pytest.mark.parametrize("bfloat16", [False, True])
def test_a_product_under_a_sum_is_right_on_any_core_count(count, bfloat16, monkeypatch):
    """With its own defaults, JAX 0.10.2 gives the last row the value of an earlier one."""
    monkeypatch.setattr(runtime, "usable_cores", lambda: list(range(count)))
    options = runtime.compiler_options.__wrapped__(bfloat16=bfloat16)
    rows = np.random.default_rng(0).normal(size=(2**15 + 1, 3)).astype(np.float32)
    turn = np.random.default_rng(1).normal(size=(3, 3)).astype(np.float32)
    lengths = jax.jit(jax.vmap(lambda v: jnp.square(turn @ v).sum()), compiler_options=options)
    np.testing.assert_allclose(lengths(rows), np.square(rows @ turn.T).sum(1), 1e-3, 1e-5)


def test_a_truncated_compiled_program_is_compiled_and_kept_again(tmp_path):
    code = (
        "import jax; from dmn_jax import runtime; runtime.cache_compilations()\n"
        "jax.config.update('jax_persistent_cache_min_compile_time_secs', 0)\n"
        "print(jax.jit(lambda x: 6 * x)(7))"
    )
    for _ in range(2):  # the second finds the entry whole
        python(code, DMN_CACHE_DIR=str(tmp_path))
    (entry,) = (tmp_path / "compiled").glob("*lambda*-cache")
    size = entry.stat().st_size
    os.truncate(entry, size // 2)
    done = python(code, DMN_CACHE_DIR=str(tmp_path))
    assert done.stdout == "42\n" and "cache" not in done.stderr
    assert entry.stat().st_size > 0.9 * size


@pytest.mark.slow
def test_64_bit_mode_changes_neither_answers_nor_training(command, tmp_path):
    wide, expected = os.environ | {"JAX_ENABLE_X64": "1"}, RECORDED["answers"][0]
    flags = [f"--checkpoint={FORMAT_1 / 'run'}", f"--story={RECORDED['page']}", "--json"]
    line = json.loads(command("dmn_jax.ask", *flags, expected["question"], env=wide).stdout)
    assert line["confidence"] == pytest.approx(expected["confidence"], abs=1e-3)
    flags = [*TINY_FLAGS, "--max_steps=2", "--noscore_test"]
    ordinary, widened = (
        json.loads(command("dmn_jax.train", *flags, f"--run_dir={tmp_path / name}", env=env).stdout)
        for name, env in (("ordinary", os.environ), ("wide", wide))
    )
    assert widened["best"]["valid_loss"] == ordinary["best"]["valid_loss"]


@pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")
def test_a_reader_in_a_fork_raises_and_the_parent_goes_on():
    code = f"""
import os, signal
from dmn_jax import Reader
reader = Reader.load({str(FORMAT_1 / "run")!r})
page = reader.read("The mill was built in 1875.")
if not os.fork():
    signal.alarm(60)
    for use in (lambda: page.ask("when"), lambda: reader.read("Oak."), lambda: Reader.load("fast")):
        try:
            use()
        except RuntimeError as error:
            print("spawn" in str(error), flush=True)
    os._exit(0)
os.wait()
print(len(page.ask("when").facts))
"""
    assert python(code).stdout.split() == ["True", "True", "True", "1"]


@pytest.mark.parametrize(
    ("host", "address", "is_refused"),
    [
        ("host0", "127.0.1.1", True),
        ("host0", "::1", True),
        ("host0", "192.0.2.7", False),
        ("localhost", "127.0.0.1", False),
        ("[::1]", "::1", False),
    ],
)
def test_a_coordinator_that_others_cannot_reach_is_refused(host, address, is_refused, monkeypatch):
    started = []
    monkeypatch.setattr(socket, "getaddrinfo", lambda *_: [(0, 0, 0, "", (address, 0))])
    monkeypatch.setattr(jax.distributed, "initialize", lambda *given, **_: started.append(given[0]))
    config = DeviceConfig(coordinator=f"{host}:9876", processes=2)
    if is_refused:
        with pytest.raises(InputError, match=f"here host0 is {address}, which no other host"):
            runtime.start(config)
    else:
        runtime.start(config)
    assert started == ([] if is_refused else [config.coordinator])


def test_mapped_arrays_are_made_once_healed_and_few(tmp_path, monkeypatch):
    monkeypatch.setenv("DMN_CACHE_DIR", str(tmp_path))
    tree = {"layers": [{"w": np.arange(6).astype(t)} for t in ("bfloat16", "int8")], "none": {}}
    made = []

    def get(key):
        found = mapped.mapped("weights", key, lambda: made.append(key) or tree)
        assert repr(jax.tree.map(np.array, found)) == repr(tree)

    get("a")
    get("a")
    assert made == ["a"]
    for path in sorted((tmp_path / "weights/a").iterdir()):
        path.write_bytes(path.read_bytes()[:-3])
        get("a")
    get("a")
    assert len(made) == 4
    for key in "bcde":
        get(key)
    assert len(list((tmp_path / "weights").glob("?"))) == mapped.KEPT
    monkeypatch.setenv("DMN_CACHE_DIR", __file__)  # nothing can be written under a file
    get("a")


def test_a_fact_about_a_file_is_forgotten_when_the_file_changes(tmp_path):
    path = tmp_path / "weights"
    for content in ("one", "three"):
        path.write_text(content)
        assert remembered(path, "text", path.read_text) == content
        assert remembered(path, "text", pytest.fail) == content


@pytest.mark.parametrize(
    ("quota", "count"), [("max 100000", 8), ("150000 100000", 2), ("5 100", 1)]
)
def test_a_containers_quota_limits_the_cores(quota, count, tmp_path, monkeypatch):
    monkeypatch.setattr(cores, "QUOTA", tmp_path / "cpu.max")
    monkeypatch.setattr(os, "sched_getaffinity", lambda _: set(range(8)), raising=False)
    cores.QUOTA.write_text(f"{quota}\n")
    assert len(cores.usable_cores()) == count


@pytest.mark.parametrize(("count", "gpus"), [(0, ["3", "5"]), (3, ["3", "5", "3"])])
def test_each_worker_of_a_sweep_has_its_own_gpu(count, gpus, monkeypatch):
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "3, 5")
    monkeypatch.setattr(workers, "_has_accelerator", lambda: True)
    assert [place.gpu for place in workers.Workers(count, 10).idle] == gpus


@pytest.mark.slow
def test_the_gpu_script_runs_on_a_cpu():
    line = [Path(__file__).parents[1] / "benchmarks/gpu.sh", "--tiny"]
    env = os.environ | {"PYTHON": sys.executable}
    done = subprocess.run(line, capture_output=True, text=True, env=env, timeout=900)
    assert done.returncode == 0, done.stderr
    assert done.stdout.count("step_ms") == 2 and "gradient_error" in done.stdout


def test_a_program_is_traced_once_for_each_key_and_shape_and_again_if_damaged(
    tmp_path, monkeypatch
):
    monkeypatch.setenv("DMN_CACHE_DIR", str(tmp_path))
    traces = []

    def run(factor, length):
        x = np.ones(length, np.float32)
        program = traced_once(lambda x: traces.append(factor) or factor * x.sum(), str(factor), x)
        return float(program(x))

    assert [run(2, 3), run(2, 3), run(5, 3), run(2, 4)] == [6, 6, 15, 8] and traces == [2, 5, 2]
    for path in (tmp_path / "traced").iterdir():
        path.write_bytes(path.read_bytes()[:-1])
    assert run(5, 3) == 15 and len(traces) == 4
