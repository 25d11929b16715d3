"""Small data of our own, shared by the tests."""

import dataclasses
import gc
import json
import os
import random
import string
import time
import types
from collections import Counter

import jax
import numpy as np
import pytest

from dmn_jax.models.parts import Materials
from dmn_jax.runs.checkpoints import Checkpoints
from dmn_prep.config import TextConfig
from dmn_prep.corpus import Corpus, Question
from dmn_prep.errors import InputError
from dmn_prep.store.batches import Shape, make_batch
from dmn_prep.store.encoding import encode_corpus
from dmn_prep.store.prepared import Sizes
from dmn_prep.text.pretrained import WordPieces
from dmn_prep.text.vocabulary import build_vocabulary
from dmn_prep.text.words import words_of

THINGS = ["bridge", "tower", "mill", "gate", "harbour", "chapel"]
MATERIALS = ["oak", "granite", "red brick", "iron", "clay", "slate"]
_WORDS = "the was is built in made of when what red brick oak iron clay slate".split()
_CHARACTERS = string.ascii_lowercase + string.digits
PIECES = [
    "[PAD]",
    "[UNK]",
    *_WORDS,
    *THINGS,
    *".,?",
    *_CHARACTERS,
    *("##" + c for c in _CHARACTERS),
    "[CLS]",
    "[SEP]",
]

# The ways in which editors and spreadsheets save one and the same text.
SAVED = {
    "clean": str.encode,
    "bom": lambda text: text.encode("utf-8-sig"),
    "utf-16": lambda text: text.encode("utf-16"),
    "windows-1252": lambda text: text.encode("cp1252"),
    "crlf": lambda text: text.replace("\n", "\r\n").encode(),
    "cr": lambda text: text.replace("\n", "\r").encode(),
}

WORDS = TextConfig(
    tokens="words",
    vectors="none",
    punctuation=False,
    end_token=True,
    selection="latest",
    train_tokens=0,
    read_tokens=0,
    keep_answer=False,
)
# The same, with a small paper model, as flags.
TINY_FLAGS = ["--experiment=quickstart", "--max_examples=100", "--hidden=8", "--embedding=8"]


def hub_pieces(name):
    try:
        return WordPieces.latest(name)
    except InputError as error:
        if os.environ.get("CI"):
            raise
        pytest.skip(str(error))


def town_rows(pages, seed=0):
    """Table rows about generated towns: when each building was built, and of what."""
    rng, rows = random.Random(seed), []
    for _ in range(pages):
        sentences, asked = [], []
        for thing in rng.sample(THINGS, 3):
            year, material = str(rng.randint(1200, 1999)), rng.choice(MATERIALS)
            sentences += [
                f"The {thing} was built in {year}.",
                f"The {thing} is made of {material}.",
            ]
            asked += [
                (f"When was the {thing} built?", year),
                (f"What is the {thing} made of?", material),
            ]
        rng.shuffle(sentences)
        rows += [{"question": q, "answer": a, "page": " ".join(sentences)} for q, a in asked]
    return rows


def write_rows(path, rows):
    path.write_text("".join(json.dumps(row) + "\n" for row in rows), encoding="utf-8")
    return path


def vocabulary_of(corpus):
    text = " ".join([*corpus.pages, *(question.text for question in corpus.questions)])
    answers = [answer for question in corpus.questions for answer in question.answers]
    return build_vocabulary(Counter(words_of(text.lower(), True)), answers, 0, None)


def encode(corpus, config=WORDS, vocabulary=None, split="test", **changes):
    vocabulary = vocabulary or vocabulary_of(corpus)
    config = dataclasses.replace(config, **changes)
    return encode_corpus(corpus.as_split(split), vocabulary, config)[split], vocabulary


def batch_of(split, rows=None, extra=0):
    rows = np.arange(len(split)) if rows is None else np.array(rows)
    shape = Shape(*(split.examples.size[rows[rows >= 0]].max(0) + extra).tolist())
    return make_batch(split.tokens, split.examples, rows, shape)


def words_read(page, question="what", **options):
    """The facts that one question reads, each as its words."""
    question = Question(question) if isinstance(question, str) else question
    split, vocabulary = encode(Corpus([page], [question]), **options)
    batch = batch_of(split).inputs
    words = np.array(vocabulary.words)[batch.tokens[0]]
    return [" ".join(words[batch.token_fact[0] == n]) for n in range(batch.fact_start.shape[1])]


def metrics_of(run, name):
    path = run / "metrics.jsonl"
    return (
        [json.loads(line)[name] for line in path.read_text().splitlines()] if path.exists() else []
    )


def saved_arrays(folder):
    return jax.tree.leaves(Checkpoints(folder, read_only=True).restore()[0])


def assert_same_end(run, other, folders=("latest", "best")):
    for folder in folders:
        np.testing.assert_equal(saved_arrays(run / folder), saved_arrays(other / folder))
    assert metrics_of(run, "train_loss") == metrics_of(other, "train_loss")


def randomised(model, batch, dtype=np.float32):
    """Every parameter away from its initial value, so that no zero bias hides a mistake."""
    variables, rng = model.init(jax.random.key(0), batch.inputs), np.random.default_rng(0)
    params = jax.tree.map(lambda p: rng.normal(0, 0.5, p.shape).astype(dtype), variables["params"])
    return model.frozen() | {"params": params}


def built(config, vocabulary, sizes=()):
    return config.build(Materials(vocabulary, Sizes(*sizes)))


def read_by(model, variables, batch):
    """The likeliest answers, the gates and the loss, as one flat record of host arrays."""

    def read(variables, batch):
        scores, attention = model.predict(variables, batch.inputs)
        loss = scores.loss(batch.targets).value
        return scores.likeliest()._asdict() | {"attention": attention, "loss": loss}

    return types.SimpleNamespace(**jax.device_get(jax.jit(read)(variables, batch)))


def examples_of(batch):
    batch = batch.inputs
    for row, tokens in enumerate(batch.tokens):
        bounds = zip(batch.fact_start[row], batch.fact_length[row], strict=True)
        sentences = [tokens[start : start + length] for start, length in bounds if length]
        yield sentences, batch.question[row, : batch.question_length[row]]


def babi_text(stories, seed):
    """bAbI's format: someone picks things up, and is asked for the list of them."""
    rng, lines = random.Random(seed), []
    for _ in range(stories):
        things = rng.sample(["key", "lamp", "rope"], rng.randint(1, 2))
        statements = [f"Ada took the {thing}." for thing in things]
        statements += ["Bo sat down."] * rng.randint(0, 3)
        lines += [f"{number} {text}" for number, text in enumerate(statements, 1)]
        support = " ".join(str(number + 1) for number in range(len(things)))
        lines.append(f"{len(statements) + 1} What has Ada got?\t{','.join(things)}\t{support}")
    return "\n".join(lines) + "\n"


# WCAG's contrast ratio for each of some elements, whose backgrounds lie on white.
CONTRASTS = """cells => cells.map(cell => {
    const { color, backgroundColor } = getComputedStyle(cell);
    const [ink, paper] = [color, backgroundColor].map(text => {
        const [r, g, b, alpha = 1] = text.match(/[\\d.]+/g).map(Number);
        const linear = c => (((c / 255) * alpha + 1 - alpha + 0.055) / 1.055) ** 2.4;
        return 0.2126 * linear(r) + 0.7152 * linear(g) + 0.0722 * linear(b) + 0.05;
    });
    return Math.max(ink / paper, paper / ink);
})"""


def assert_linear(work, size):
    """Four times the work may take eight times as long, on any machine; a square would take 16."""

    def seconds(count):
        start = time.process_time()
        work(count)
        return time.process_time() - start

    gc.freeze()  # or one collection of all that earlier tests left would count as this work
    try:
        quarter = seconds(size // 4)
        assert seconds(size) < 8 * quarter + 0.5
    finally:
        gc.unfreeze()
