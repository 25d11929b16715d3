"""Spells a question's words as the page does: its capitals, and without slips of the finger."""

import functools
import string

import numpy as np

from dmn_prep.retrieval.ranking import is_content, stems_of
from dmn_prep.text.pretrained import WordPieces
from dmn_prep.text.words import Words

MIN_TYPO_LETTERS = 5  # shorter words that differ by a letter are mostly different words
MAX_TYPO_LETTERS = 30


def slips_of(word: str) -> list[str]:
    """The words that it could have been meant for, if its first letter is right."""
    if not (MIN_TYPO_LETTERS <= len(word) <= MAX_TYPO_LETTERS and word.isalpha()):
        return []
    cuts = [(word[:n], word[n:]) for n in range(1, len(word) + 1)]
    swapped = [a + b[1::-1] + b[2:] for a, b in cuts]
    letters = ["", *string.ascii_lowercase]
    return swapped + [a + x + b[n:] for a, b in cuts for x in letters for n in (0, 1)]


class Speller:
    def __init__(self, words: Words) -> None:
        self._words = words

    @functools.cached_property
    def usual(self) -> dict[str, str]:
        words = self._words
        # The first word of a sentence has a capital whatever it is.
        weight = np.where(np.diff(words.sentence, prepend=-1), 0.01, 1)
        counts = np.bincount(words.form, weight, len(words.forms))
        by_count = (words.forms[number] for number in np.argsort(counts, kind="stable"))
        return {form.lower(): form for form in by_count}

    def cased(self, word: str) -> str:
        return self.usual.get(word, word) if is_content(word) else word

    def corrections(
        self, words: list[str], stems: dict[str, int], dictionary: WordPieces
    ) -> dict[str, str]:
        """A word that is neither on the page nor common becomes the page's word one slip away."""
        described = zip(words, stems_of(words), dictionary.encode(words), strict=True)
        odd = (word for word, stem, pieces in described if stem not in stems and len(pieces) > 1)
        return {word: near for word in odd if (near := self._nearest(word)) != word}

    def _nearest(self, word: str) -> str:
        from rapidfuzz import distance, process

        if len(word) < MIN_TYPO_LETTERS or not word.isalpha():
            return word
        near = process.extract(
            word, self.usual.keys(), scorer=distance.OSA.distance, score_cutoff=1
        )
        alike = [other for other, *_ in near if other[0] == word[0]]
        if len(alike) != 1:
            return word
        # Hansen is not Hanson, nor Daniela Daniel: a name's slip must be a swap, or inside it.
        is_swap = sorted(word) == sorted(alike[0])
        is_inside = len(word) != len(alike[0]) and word[-1] == alike[0][-1]
        return alike[0] if is_swap or is_inside or self.usual[alike[0]].islower() else word
