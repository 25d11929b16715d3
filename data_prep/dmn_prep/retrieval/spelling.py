"""Spells a question's words as the page does: its capitals, and without slips of the finger."""

import numpy as np

from dmn_prep.retrieval.ranking import is_content, stems_of
from dmn_prep.text.pretrained import WordPieces
from dmn_prep.text.words import Words

MIN_TYPO_LETTERS = 5  # shorter words that differ by a letter are mostly different words


class Speller:
    def __init__(self, words: Words) -> None:
        # The first word of a sentence has a capital whatever it is.
        weight = np.where(np.diff(words.sentence, prepend=-1), 0.01, 1)
        counts = np.bincount(words.form, weight, len(words.forms))
        by_count = (words.forms[number] for number in np.argsort(counts, kind="stable"))
        self.usual = {form.lower(): form for form in by_count}

    def cased(self, word: str) -> str:
        return self.usual.get(word, word) if is_content(word) else word

    def mended(self, words: list[str], stems: dict[str, int], dictionary: WordPieces) -> list[str]:
        """A word that is neither on the page nor common becomes the page's word one slip away."""
        return [
            self._nearest(word) if stem not in stems and len(pieces) > 1 else word
            for word, stem, pieces in zip(
                words, stems_of(words), dictionary.encode(words), strict=True
            )
        ]

    def _nearest(self, word: str) -> str:
        from rapidfuzz import distance, process

        if len(word) < MIN_TYPO_LETTERS or not word.isalpha():
            return word
        near = process.extract(
            word, self.usual.keys(), scorer=distance.OSA.distance, score_cutoff=1
        )
        alike = [other for other, *_ in near if other[0] == word[0]]
        return alike[0] if len(alike) == 1 else word
