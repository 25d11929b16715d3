"""Ranks a page's facts for a question by BM25, at several grains."""

import threading
import unicodedata

import numpy as np
import Stemmer

from dmn_prep.arrays import ABSENT
from dmn_prep.shapes import Float, Int

K1, B = 1.2, 0.4
PREFIX_LETTERS = 4
# Words such as "who" are rare in a page, so IDF alone would take them for the subject.
FUNCTION_WORDS = frozenset(
    "what which who whom whose when where why how many much do does did is are was were be been "
    "has have had the a an of in on at to for by with from as and or that this it its s".split()
)

_local = threading.local()  # a stemmer must not be shared between threads


def stems_of(words: list[str]) -> list[str]:
    if not hasattr(_local, "stemmer"):
        _local.stemmer = Stemmer.Stemmer("english", 0)
    return _local.stemmer.stemWords([_fold(word) for word in words])


def _fold(word: str) -> str:
    """Lower case without Latin accents: people type "beyonce"."""
    if word.isascii():
        return word.lower()
    letters = unicodedata.normalize("NFKD", word.lower())
    return "".join(letter for letter in letters if not "\u0300" <= letter <= "\u036f")


def is_content(word: str) -> bool:
    return word[0].isalnum() and word.lower() not in FUNCTION_WORDS


class BM25:
    """An inverted index over the units (facts, sentences or paragraphs) of one page."""

    def __init__(
        self, terms: Int[np.ndarray, " N"], units: Int[np.ndarray, " N"], count: int
    ) -> None:
        self.count = count
        pairs, frequency = np.unique(terms.astype(np.int64) * count + units, return_counts=True)
        term, self.units = np.divmod(pairs, count)
        self.terms, first, spread = np.unique(term, return_index=True, return_counts=True)
        self.bounds = np.append(first, len(pairs))
        # Scaled to at most 1, so that scores mean the same on short and long pages.
        self.idf = np.log((count + 1) / (spread + 0.5)) / np.log((count + 1) / 0.5)
        length = np.bincount(units, minlength=count)
        norm = 1 - B + B * length[self.units] * count / max(len(units), 1)
        self.weights = np.repeat(self.idf, spread) * frequency * (K1 + 1) / (frequency + K1 * norm)

    def scores(self, terms: set[int]) -> Float[np.ndarray, " units"]:
        scores = np.zeros(self.count)
        wanted = sorted(terms)
        for term, row in zip(wanted, self.terms.searchsorted(wanted).tolist(), strict=True):
            if row < len(self.terms) and self.terms[row] == term:
                postings = slice(self.bounds[row], self.bounds[row + 1])
                scores[self.units[postings]] += self.weights[postings]
        return scores


class Ranker:
    """The signals of `config.SIGNALS` for every fact of a page."""

    def __init__(
        self,
        stem_numbers: dict[str, int],
        stem: Int[np.ndarray, " words"],
        fact: Int[np.ndarray, " words"],
        sentence: Int[np.ndarray, " F"],
        paragraph: Int[np.ndarray, " F"],
    ) -> None:
        self.stem_numbers, self.sentence, self.paragraph = stem_numbers, sentence, paragraph
        self.prefix_numbers: dict[str, int] = {}
        prefixes = self.prefix_numbers
        prefix = np.array(
            [prefixes.setdefault(s[:PREFIX_LETTERS], len(prefixes)) for s in stem_numbers], int
        )
        in_sentence, sentences = sentence[fact], sentence[-1] + 1
        self.by_fact = BM25(stem, fact, len(sentence))
        self.by_sentence = BM25(stem, in_sentence, sentences)
        self.by_paragraph = BM25(stem, paragraph[fact], paragraph[-1] + 1)
        self.by_prefix = BM25(prefix[stem], in_sentence, sentences)
        self.by_bigram = BM25(self._bigrams(stem), in_sentence[1:], sentences)
        self.length = np.log1p(np.bincount(fact, minlength=len(sentence)))

    def _bigrams(self, stem: np.ndarray) -> np.ndarray:
        return stem[:-1].astype(np.int64) * len(self.stem_numbers) + stem[1:]

    def signals(self, words: list[str]) -> Float[np.ndarray, "F R"]:
        words = [word for word in words if word[0].isalnum()]
        stems = stems_of(words)
        numbers = np.array([self.stem_numbers.get(stem, ABSENT) for stem in stems], int)
        content = [i for i, word in enumerate(words) if is_content(word)]
        terms = set(numbers[content].tolist())
        prefixes = {self.prefix_numbers.get(stems[i][:PREFIX_LETTERS], ABSENT) for i in content}
        bigrams = self._bigrams(numbers)[(numbers[:-1] != ABSENT) & (numbers[1:] != ABSENT)]
        sentences = np.concatenate([[0], self.by_sentence.scores(terms), [0]])
        columns = [
            self.by_fact.scores(terms),
            sentences[self.sentence + 1],
            self.by_paragraph.scores(terms)[self.paragraph],
            self.by_prefix.scores(prefixes)[self.sentence],
            self.by_bigram.scores(set(bigrams.tolist()))[self.sentence],
            sentences[self.sentence],
            sentences[self.sentence + 2],
            self.length,
        ]
        return np.array(columns).T
