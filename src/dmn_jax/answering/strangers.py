"""Tells when a story's question is about someone or something that the story does not have.

A model that picks from a vocabulary always picks something, and stories never teach it otherwise.
But their questions have two sorts of word: those that only ask ("where", "how many"), and those
that the story always has too. So have their answers. The training data says which are which, in any
language.
"""

from collections.abc import Iterable

import numpy as np

from dmn_prep.arrays import ABSENT, Examples, Tokens, ranges
from dmn_prep.shapes import Int
from dmn_prep.store.prepared import Split
from dmn_prep.text.vocabulary import LIST_SEPARATOR, UNKNOWN, WholeWords

MOST_DECLINED = 0.01  # of validation questions; beyond it, the data's words are not of two sorts


def unmet(
    answer: str, tokens: Tokens, examples: Examples, row: int, vocabulary: WholeWords
) -> list[str]:
    """The words of a question and its answer that no fact has.

    An answer's are kept with the question's opening, since "where will" may name a new place and
    "where is" may not.
    """
    asked = examples.question[row, : examples.size[row, 2]].tolist()
    told = _words_of(tokens, examples.facts[row]) - {UNKNOWN}  # one cannot vouch for another
    opening = " ".join(vocabulary.words[word] for word in asked[:2])
    said = (
        item for item in LIST_SEPARATOR.split(answer) if vocabulary.numbers.get(item) not in told
    )
    lacking = [vocabulary.words[word] for word in sorted(set(asked) - told)]
    return lacking + [f"{opening}: {item}" for item in said]


def may_be_unspeakable(
    answer: str, tokens: Tokens, facts: Int[np.ndarray, " F"], vocabulary: WholeWords
) -> bool:
    """Whether these facts have a word that the model could not say, and lack the one it did."""
    told = _words_of(tokens, facts)
    return UNKNOWN in told and vocabulary.numbers.get(answer) not in told


def asking_words(train: Split, valid: Split, vocabulary: WholeWords) -> list[str] | None:
    def each(split: Split) -> Iterable[list[str]]:
        for row, answer in enumerate(split.examples.answer.tolist()):
            if answer != ABSENT:
                yield unmet(vocabulary.words[answer], split.tokens, split.examples, row, vocabulary)

    asking = {word for words in each(train) for word in words}
    declined = sum(not asking.issuperset(words) for words in each(valid))
    return sorted(asking) if declined <= MOST_DECLINED * len(valid) else None


def _words_of(tokens: Tokens, facts: Int[np.ndarray, " F"]) -> set[int]:
    facts = facts[facts != ABSENT]
    return set(tokens.token[ranges(tokens.fact_start[facts], tokens.fact_length[facts])].tolist())
