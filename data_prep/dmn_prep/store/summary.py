"""What preparation records of each split, for people to read before they train."""

from typing import Any

import numpy as np

from dmn_prep.arrays import ABSENT, LOST
from dmn_prep.config import SPLITS
from dmn_prep.store.overlap import Fingerprints, fingerprints, overlap
from dmn_prep.store.prepared import Split

SHOWN_MISSING = 5


def summarise(splits: dict[str, Split]) -> dict[str, dict[str, Any]]:
    trained_on = fingerprints(splits["train"].corpus())
    return {
        name: _summary(splits[name], trained_on[:0] if name == "train" else trained_on)
        for name in SPLITS
        if name in splits
    }


def _summary(split: Split, trained_on: Fingerprints) -> dict[str, Any]:
    examples, corpus, missing = split.examples, split.corpus(), split.answers_not_in_page()
    is_supported = np.array([bool(question.support) for question in corpus.questions])
    is_answerable = np.array([bool(question.answers) for question in corpus.questions])

    def share(holds: np.ndarray) -> float:
        return round(100 * float(holds[is_answerable].sum() / max(is_answerable.sum(), 1)), 2)

    return {
        "examples": len(split),
        "pages": len({question.page for question in corpus.questions}),
        "unanswerable": int((~is_answerable).sum()),
        "shared": overlap(corpus, trained_on),
        "support_lost": int((examples.support[is_supported] == LOST).any(1).sum()),
        "answer_kept": share(examples.answer_kept),
        "answer_in_vocabulary": share(examples.answer != ABSENT),
        "answer_not_in_page": len(missing),
        "first_not_in_page": missing[:SHOWN_MISSING],
    }
