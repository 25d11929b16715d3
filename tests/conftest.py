import json
import os
import re
import shutil
import subprocess
import sys
import tempfile
from collections import Counter
from pathlib import Path

import pytest
from hypothesis import settings
from jaxtyping import install_import_hook

# Before JAX or our packages load: shapes are checked at run time, broadcasting must be spelled
# out, and nothing is written to the user's cache.
NETWORKS = Path(__file__).parents[1] / "src/dmn_jax"
DESCRIPTIONS = {"__init__", "config", "choices", "parts", "catalogue", "plugins", "recurrence"}
_files = [path for room in ("models", "nn") for path in (NETWORKS / room).rglob("*.py")]
_names = [
    p.relative_to(NETWORKS.parent).with_suffix("") for p in _files if p.stem not in DESCRIPTIONS
]
install_import_hook([".".join(name.parts) for name in _names], "beartype.beartype")
os.environ["JAX_NUMPY_RANK_PROMOTION"] = "raise"
# Most of the tests' time is compilation, and this saves a quarter of it.
os.environ.setdefault("XLA_FLAGS", "--xla_backend_optimization_level=1")
if "PYTEST_XDIST_WORKER" not in os.environ:  # workers share what each compiles
    _cache = tempfile.TemporaryDirectory(prefix="dmn-cache-")
    os.environ["DMN_CACHE_DIR"] = _cache.name

from dmn_jax import runtime  # noqa: E402

runtime.cache_compilations()
settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.register_profile("thorough", deadline=None, database=None, max_examples=3000)
settings.load_profile(os.environ.get("HYPOTHESIS_PROFILE", "seeded"))


def pytest_collection_modifyitems(items):
    """Files with long runs go first, so that neither worker is left alone with one at the end."""
    long_runs = Counter(item.path for item in items if item.get_closest_marker("slow"))
    items.sort(key=lambda item: -long_runs[item.path])


@pytest.fixture(scope="session")
def data_dir():
    if "DMN_DATA_DIR" not in os.environ:
        pytest.skip("needs real data in DMN_DATA_DIR")
    return Path(os.environ["DMN_DATA_DIR"])


@pytest.fixture(scope="session")
def command():
    """Runs one of our commands as a user would, and checks how it exits."""

    def run(module, *arguments, status=0, **options):
        line = [sys.executable, "-m", module, *map(str, arguments)]
        done = subprocess.run(line, capture_output=True, text=True, timeout=600, **options)
        assert done.returncode == status, done.stderr
        return done

    return run


@pytest.fixture(scope="session")
def quickstart(command, tmp_path_factory):
    run = tmp_path_factory.mktemp("runs") / "quickstart"
    command("dmn_jax.train", "--experiment=quickstart", f"--run_dir={run}")
    return run


@pytest.fixture(scope="session")
def pointer(tmp_path_factory, pretrained_dir):
    """A small span reader, trained on generated towns."""
    from dmn_jax import train
    from samples import town_rows, write_rows

    folder = tmp_path_factory.mktemp("pointer")
    flags = ["--hidden=32", "--layers=1", "--tuned_words=100", "--max_facts=6", "--batch_size=32"]
    flags += ["--epochs=4", "--decay_epochs=4", "--learning_rate=0.01"]
    flags += [f"--data={write_rows(folder / 'towns.jsonl', town_rows(350))}"]
    train.main([*flags, f"--pretrained_dir={pretrained_dir}", f"--run_dir={folder / 'run'}"])
    return folder / "run"


@pytest.fixture(scope="session")
def browser():
    if not (chromium := shutil.which("chromium") or shutil.which("chromium-browser")):
        pytest.skip("needs Chromium on the PATH")
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium)


@pytest.fixture
def tab(browser):
    """A phone-sized tab, in which no script may fail and nothing may be loaded from elsewhere."""
    page, faults = browser.new_page(viewport={"width": 375, "height": 700}), []
    page.on("pageerror", faults.append)
    page.on("dialog", faults.append)
    elsewhere = re.compile(r"https?://(?!127\.0\.0\.1:)")
    page.route(elsewhere, lambda route: (faults.append(route.request.url), route.abort()))
    yield page
    assert page.evaluate("document.documentElement.scrollWidth") <= 375
    page.close()
    assert not faults


@pytest.fixture(scope="session")
def pretrained_dir(tmp_path_factory):
    """A tiny stand-in for a hub model: a word-piece tokenizer and a random table."""
    import numpy as np
    from safetensors.numpy import save_file

    from samples import PIECES

    folder = tmp_path_factory.mktemp("pretrained")
    normalizer = {"type": "BertNormalizer", "clean_text": True, "handle_chinese_chars": True}
    model = {"type": "WordPiece", "unk_token": "[UNK]", "continuing_subword_prefix": "##"}
    model |= {"max_input_chars_per_word": 100, "vocab": {p: n for n, p in enumerate(PIECES)}}
    tokenizer = {
        "version": "1.0",
        "truncation": None,
        "padding": None,
        "added_tokens": [],
        "normalizer": normalizer | {"strip_accents": None, "lowercase": True},
        "pre_tokenizer": {"type": "BertPreTokenizer"},
        "post_processor": None,
        "decoder": None,
        "model": model,
    }
    (folder / "tokenizer.json").write_text(json.dumps(tokenizer))
    rows = PIECES.index("[CLS]")  # only an encoder reads the markers, and it has its own table
    table = np.random.default_rng(0).normal(size=(rows, 16)).astype(np.float32)
    save_file({"embeddings.word_embeddings.weight": table}, folder / "model.safetensors")
    return folder
