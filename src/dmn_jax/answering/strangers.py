"""Tells when a story's question is about someone or something that the story does not have.

A model that picks from a vocabulary always picks something, and stories never teach it otherwise.
But their questions have two sorts of word: those that only ask ("where", "how many"), and those
that the story always has too. The training data says which are which, in any language.
"""

from collections.abc import Iterable

import numpy as np

from dmn_prep.arrays import ABSENT, Examples, Tokens, ranges
from dmn_prep.shapes import Int
from dmn_prep.store.prepared import Split
from dmn_prep.text.vocabulary import UNKNOWN, WholeWords

MOST_DECLINED = 0.01  # of validation questions; beyond it, the data's words are not of two sorts


def unmet(tokens: Tokens, examples: Examples, row: int, vocabulary: WholeWords) -> list[str]:
    """The question's words that no fact has. One unknown word cannot vouch for another."""
    asked = examples.question[row, : examples.size[row, 2]].tolist()
    told = _words_of(tokens, examples.facts[row]) - {UNKNOWN}
    return [vocabulary.words[word] for word in sorted(set(asked) - told)]


def may_be_unspeakable(
    answer: str, tokens: Tokens, facts: Int[np.ndarray, " F"], vocabulary: WholeWords
) -> bool:
    """Whether these facts have a word that the model could not say, and lack the one it did."""
    told = _words_of(tokens, facts)
    return UNKNOWN in told and vocabulary.numbers.get(answer) not in told


def asking_words(train: Split, valid: Split, vocabulary: WholeWords) -> list[str] | None:
    def each(split: Split) -> Iterable[list[str]]:
        return (unmet(split.tokens, split.examples, row, vocabulary) for row in range(len(split)))

    asking = {word for words in each(train) for word in words}
    declined = sum(not asking.issuperset(words) for words in each(valid))
    return sorted(asking) if declined <= MOST_DECLINED * len(valid) else None


def _words_of(tokens: Tokens, facts: Int[np.ndarray, " F"]) -> set[int]:
    facts = facts[facts != ABSENT]
    return set(tokens.token[ranges(tokens.fact_start[facts], tokens.fact_length[facts])].tolist())
