"""Fits --ranking_weights on SQuAD's training articles, and prints what they keep on validation.

python experiments/fit_ranking.py
"""

import dataclasses
import json
from typing import Any

import numpy as np

from dmn_prep.arrays import Examples
from dmn_prep.config import SIGNALS, DataConfig, TextConfig
from dmn_prep.corpus import Corpus
from dmn_prep.downloads import data_folder
from dmn_prep.sources.datasets import load_dataset, source_files
from dmn_prep.store.encoding import encode_corpus
from dmn_prep.text.pretrained import WordPieces

QUESTIONS, CANDIDATES = 12_000, 60
SENTENCE_ONLY = tuple(float(signal == "sentence") for signal in SIGNALS)
BY_HAND = (0.3, 0.3, 0.6, 0.35, 0.15, 0.05, 0.0, 0.0)


def fit(signals: np.ndarray, present: np.ndarray, target: np.ndarray) -> np.ndarray:
    """Newton's method on the log-likelihood of the answer's fact, under a softmax over facts."""
    weights = np.zeros(signals.shape[-1])
    for _ in range(15):
        scores = np.where(present, signals @ weights, -np.inf)
        p = np.exp(scores - scores.max(1, keepdims=True))
        p /= p.sum(1, keepdims=True)
        centred = signals - np.einsum("nf,nfr->nr", p, signals)[:, None]
        curvature = np.einsum("nfr,nfs->rs", centred * p[..., None], centred, optimize=True)
        step = np.linalg.solve(curvature, centred[np.arange(len(p)), target].sum(0))
        weights += step / max(1, 3 * np.abs(step).max())  # a full step from far away overshoots
    return weights


def main() -> None:
    data = DataConfig("squad", max_examples=QUESTIONS)
    corpus = load_dataset(data, {"train": source_files(data, data_folder())["train"]})
    text = TextConfig(ranking_weights=BY_HAND)
    pieces = WordPieces.latest(text.pretrained)

    def examples(split: str, **changes: Any) -> Examples:
        part = Corpus(corpus.pages, [q for q in corpus.questions if q.split == split])
        return encode_corpus(part, pieces, dataclasses.replace(text, **changes))[split].examples

    train = examples("train", max_facts=CANDIDATES, train_tokens=0)
    signals = train.relevance[..., : len(SIGNALS)].astype(float)
    fitted = tuple(fit(signals, train.facts >= 0, train.support[:, 0]).round(2).tolist())
    for name, weights in {"sentence": SENTENCE_ONLY, "by_hand": BY_HAND, "fitted": fitted}.items():
        row: dict[str, object] = {"name": name, "weights": weights}
        for budget in (160, 256, 384):
            kept = examples("valid", ranking_weights=weights, read_tokens=budget).answer_kept
            row[f"kept_{budget}"] = round(100 * kept.mean(), 1)
        print(json.dumps(row), flush=True)


if __name__ == "__main__":
    main()
