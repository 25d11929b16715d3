"""The paper's baseline (section 4): a window slides over the page, scored by IDF.

It counts as right when the best window contains the answer.
"""

import collections
import functools

import numpy as np

from dmn_jax.scoring.measures import percent
from dmn_prep.config import SPLITS
from dmn_prep.corpus import Corpus
from dmn_prep.text.words import split_words, words_of

WIDTHS = {"window_3": 3, "window_5": 5, "window_question": None}


class Windows:
    """A page's words. For IDF, its sentences are the documents."""

    def __init__(self, page: str) -> None:
        words = split_words(page, punctuation=False)
        self.words = [words.forms[number].lower() for number in words.form]
        self.positions = collections.defaultdict(list)
        for position, word in enumerate(self.words):
            self.positions[word].append(position)
        sentences = len(set(words.sentence))
        self.idf = {
            word: np.log(sentences / len(set(words.sentence[positions])))
            for word, positions in self.positions.items()
        }

    def best(self, question: list[str], width: int) -> list[str]:
        """The first window whose words in common with the question have the highest total IDF."""
        scores = np.zeros(max(len(self.words) - width, 0) + 1)
        for word in sorted(set(question) & self.positions.keys()):
            starts = (np.array(self.positions[word])[:, None] - np.arange(width)).ravel()
            scores[np.unique(starts[(starts >= 0) & (starts < len(scores))])] += self.idf[word]
        start = int(scores.argmax())
        return self.words[start : start + width]


def window_accuracy(corpus: Corpus) -> dict[str, dict[str, float | None]]:
    """Percent right, by split and by window."""
    windows_of = functools.lru_cache(maxsize=1)(Windows)
    hits: dict[tuple[str | None, str], list[bool]] = collections.defaultdict(list)
    for question in sorted((q for q in corpus.questions if q.answers), key=lambda q: q.page):
        asked = words_of(question.text.lower(), punctuation=False)
        answers = [" ".join(words_of(a.lower(), punctuation=False)) for a in question.answers]
        for name, width in WIDTHS.items():
            window = " ".join(windows_of(corpus.page_of(question)).best(asked, width or len(asked)))
            hits[question.split, name].append(any(f" {a} " in f" {window} " for a in answers))
    splits = [split for split in SPLITS if (split, "window_3") in hits]
    return {split: {name: percent(hits[split, name]) for name in WIDTHS} for split in splits}
