"""Fits the network of --selection=learned, and prints what it keeps of each validation set.

python experiments/fit_selection.py OUTPUT.json
"""

import collections
import json
import sys
from pathlib import Path
from typing import NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
import optax

from dmn_prep.config import DataConfig, TextConfig
from dmn_prep.corpus import Corpus, Question, find_answer
from dmn_prep.downloads import data_folder
from dmn_prep.retrieval.indexing import IndexedPage, index_page
from dmn_prep.retrieval.learned import meanings, score
from dmn_prep.sources.datasets import load_dataset, source_files
from dmn_prep.text.words import question_words

# Each source's training questions, and the weight of each in the loss.
SOURCES = {
    "nq/pages.jsonl": (632, 8.0),
    "squad": (2500, 1.0),
    "infobox_pages": (1800, 0.6),
    "articles": (500, 0.5),
    "nq/paragraphs.jsonl": (1500, 0.3),
    "hotpot/distractor.jsonl": (500, 0.5),
}
TEXT = TextConfig(selection="learned", context=True)
CANDIDATES, HIDDEN, EPOCHS, BATCH = 256, 64, 12, 64


class Case(NamedTuple):
    signals: np.ndarray
    is_answer: np.ndarray
    lengths: np.ndarray
    ranked: np.ndarray  # the score of --selection=ranked


def case_of(page: IndexedPage, question: Question) -> Case | None:
    """A fact is right if it has an answer, and is in the evidence where the data names any."""
    assert page.learned
    starts = list(question.answer_starts)
    if not starts:
        found = [start for a in question.answers for start, _ in find_answer(a, page.text)]
        starts = [s for s in found if any(a <= s < b for a, b in question.evidence)] or found
    starts = starts if question.wants_span else [start for start, _ in question.evidence]
    fact_starts = page.tokens.start[page.tokens.fact_start]
    is_answer = np.isin(range(len(fact_starts)), fact_starts.searchsorted(starts, "right") - 1)
    words = question_words(question.text, TEXT.punctuation)
    lexical = page.ranker.signals(words)
    signals = page.learned.signals(words, lexical).astype(np.float16)
    ranked = lexical @ np.array(TEXT.ranking_weights)
    return Case(signals, is_answer, page.tokens.fact_length, ranked) if starts else None


def cases_of(corpus: Corpus, split: str) -> list[Case]:
    by_page = collections.defaultdict(list)
    for question in (q for q in corpus.questions if q.split == split):
        by_page[question.page].append(question)
    cases: list[Case] = []
    for number, questions in by_page.items():
        page = index_page(corpus.pages[number], meanings(""), TEXT)
        cases += filter(None, (case_of(page, question) for question in questions))
    return cases


def shortened(case: Case) -> tuple[np.ndarray, ...]:
    """The right facts, the page's first, and those that share most words."""
    merit = case.ranked + 1e3 * case.is_answer + 1e2 * (np.arange(len(case.ranked)) < 48)
    chosen = np.argsort(-merit)[:CANDIDATES]
    room = (0, CANDIDATES - len(chosen))
    flags = (np.pad(flag, room) for flag in (case.is_answer[chosen], chosen >= 0))
    return np.pad(case.signals[chosen], (room, (0, 0))), *flags


def fit(cases: list[Case], weights: np.ndarray) -> dict[str, np.ndarray]:
    signals, is_answer, present = map(np.stack, zip(*map(shortened, cases), strict=True))
    rng, width = np.random.default_rng(0), signals.shape[-1]
    network = {
        "hidden": rng.normal(0, width**-0.5, (width, HIDDEN)),
        "bias": np.zeros(HIDDEN),
        "output": rng.normal(0, 0.1, HIDDEN),
        "direct": np.zeros(width),
    }
    rate = optax.linear_schedule(1e-2, 0, EPOCHS * len(cases) // BATCH)
    optimizer = optax.adamw(rate, weight_decay=0.2)

    def loss(network: dict, *batch: jax.Array) -> jax.Array:
        signals, is_answer, present, weights = batch
        scores = score(network, signals.astype(jnp.float32))
        everywhere, right = (jax.nn.logsumexp(scores, 1, where=m) for m in (present, is_answer))
        return (weights * (everywhere - right)).mean()

    @jax.jit
    def step(network: dict, state: optax.OptState, *batch: jax.Array) -> tuple:
        updates, state = optimizer.update(jax.grad(loss)(network, *batch), state, network)
        return optax.apply_updates(network, updates), state

    state = optimizer.init(network)
    for _ in range(EPOCHS):
        for rows in rng.permutation(len(cases))[len(cases) % BATCH :].reshape(-1, BATCH):
            batch = (array[rows] for array in (signals, is_answer, present, weights))
            network, state = step(network, state, *batch)
    return {name: np.array(array, float).round(4) for name, array in network.items()}


def kept(cases: list[Case], scores: list[np.ndarray]) -> dict[int, float]:
    """How often a right fact is among the best so many tokens, in percent."""
    needed = []
    for case, score_of in zip(cases, scores, strict=True):
        order = np.argsort(-score_of)
        needed.append(case.lengths[order].cumsum()[case.is_answer[order]][0])
    return {n: round(100 * float(np.mean(np.array(needed) <= n)), 1) for n in (140, 256, 512)}


def load() -> dict[str, tuple[list[Case], list[Case]]]:
    loaded = {}
    for name, (count, _) in SOURCES.items():
        config = DataConfig(mixture=(f"{name}:1",), mixture_size=count)
        corpus = load_dataset(config, source_files(config, data_folder()))
        loaded[name] = cases_of(corpus, "train"), cases_of(corpus, "valid")
    return loaded


def main(output: Path) -> None:
    loaded = load()
    weights = [SOURCES[name][1] for name, (train, _) in loaded.items() for _ in train]
    network = fit([case for train, _ in loaded.values() for case in train], np.array(weights))
    output.write_text(json.dumps({name: a.tolist() for name, a in network.items()}) + "\n")
    for name, (_, valid) in loaded.items():
        row = {"data": name, "questions": len(valid)}
        row["ranked"] = kept(valid, [case.ranked for case in valid])
        row["learned"] = kept(valid, [score(network, case.signals) for case in valid])
        print(json.dumps(row), flush=True)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
