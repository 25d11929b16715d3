"""The one batch format: each example's chosen facts packed end to end."""

from typing import Any, NamedTuple

import numpy as np

from dmn_prep.arrays import ABSENT, Examples, Tokens, ranges
from dmn_prep.shapes import Float, Int

Array = Any  # NumPy's here, JAX's inside a model


class Shape(NamedTuple):
    tokens: int
    facts: int
    question: int


class Inputs(NamedTuple):
    """All that a model may see when it predicts.

    Positions and numbers are ABSENT in padding; tokens, lengths and weights are 0.
    """

    example: Int[Array, " B"]  # its row in the split; ABSENT for a row that only fills the batch
    tokens: Int[Array, "B T"]
    token_fact: Int[Array, "B T"]
    token_stem: Int[Array, "B T"]
    token_rarity: Float[Array, "B T"]
    token_form: Int[Array, "B T"]
    fact_number: Int[Array, "B F"]  # among all facts, so neighbours differ by 1
    fact_start: Int[Array, "B F"]
    fact_length: Int[Array, "B F"]
    relevance: Float[Array, "B F R"]
    question: Int[Array, "B Q"]
    question_length: Int[Array, " B"]
    question_stem: Int[Array, "B Q"]
    question_rarity: Float[Array, "B Q"]


class Targets(NamedTuple):
    """What only a loss may see. Each is ABSENT where the data does not give it."""

    answer: Int[Array, " B"]  # in a vocabulary of whole words; with pieces, a `Kind`
    span: Int[Array, "B 2"]  # the first and last token
    support: Int[Array, "B S"]  # the facts that the answer rests on


class Batch(NamedTuple):
    inputs: Inputs
    targets: Targets


def make_batch(
    text: Tokens, examples: Examples, rows: Int[np.ndarray, " B"], shape: Shape
) -> Batch:
    """`rows` may hold ABSENT for fillers, which come out empty."""
    real = rows != ABSENT

    def take(array: np.ndarray, fill: int, width: int | None = None) -> np.ndarray:
        taken = array[rows[real]] if width is None else array[rows[real], :width]
        dims = array.shape[1:] if width is None else (width, *array.shape[2:])
        out = _filled((len(rows), *dims), fill, array)
        out[(real, *map(slice, taken.shape[1:]))] = taken
        return out

    facts = take(examples.facts, ABSENT, shape.facts)
    lengths = np.where(facts == ABSENT, 0, text.fact_length[facts]).astype(np.int32)
    sources = ranges(text.fact_start[facts].ravel(), lengths.ravel())
    present = np.arange(shape.tokens) < lengths.sum(1, keepdims=True)

    def pack(values: np.ndarray, fill: int) -> np.ndarray:
        out = _filled(present.shape, fill, values)
        out[present] = values
        return out

    slots = np.tile(np.arange(shape.facts), len(rows))
    inputs = Inputs(
        example=rows.astype(np.int32),
        tokens=pack(text.token[sources], 0),
        token_fact=pack(np.repeat(slots, lengths.ravel()), ABSENT),
        token_stem=pack(text.stem[sources], ABSENT),
        token_rarity=pack(text.rarity[sources], 0),
        token_form=pack(text.form[sources], 0),
        fact_number=facts,
        fact_start=np.cumsum(lengths, 1, np.int32) - lengths,
        fact_length=lengths,
        relevance=take(examples.relevance, 0, shape.facts),
        question=np.maximum(take(examples.question, 0, shape.question), 0),
        question_length=take(examples.size[:, 2], 0),
        question_stem=take(examples.question_stem, ABSENT, shape.question),
        question_rarity=take(examples.question_rarity, 0, shape.question),
    )
    targets = (take(array, ABSENT) for array in (examples.answer, examples.span, examples.support))
    return Batch(inputs, Targets(*targets))


def _filled(shape: tuple[int, ...], fill: int, like: np.ndarray) -> np.ndarray:
    return np.full(shape, fill, np.float32 if like.dtype.kind == "f" else np.int32)
