"""Models of fixed sizes with random weights, and a full batch for each."""

from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from dmn_jax.config import ModelConfig
from dmn_jax.interface import Model
from dmn_jax.models.parts import Materials
from dmn_prep.arrays import ABSENT, Form
from dmn_prep.config import SIGNALS
from dmn_prep.store.batches import Batch, Inputs, Targets
from dmn_prep.text.encoder_files import LAYER, Encoder
from dmn_prep.text.pretrained import Source, WordPieces
from dmn_prep.text.vocabulary import Vocabulary, WholeWords

ON_ANSWERS = {"answer_module": "softmax", "gate_loss": 0}
PAPER = {"input_module": "page_gru", "memory_module": "gated_gru", **ON_ANSWERS}
PLUS = {"input_module": "fusion", "memory_module": "attention_gru", **ON_ANSWERS}
FAST = {"input_module": "question_aware", "kinds": True}
ACCURATE = {"input_module": "encoder", "encoder_pointers": True, "kinds": True, "max_answer": 30}
ENCODER_LAYERS, HEAD_WIDTH, POSITIONS = 6, 64, 512


class Shape(NamedTuple):
    settings: dict[str, Any]
    batch: int
    facts: int
    words: int
    question: int
    vocabulary: int
    embedding: int
    hidden: int
    hops: int

    def tiny(self) -> "Shape":
        return self._replace(batch=2, facts=3, words=4, vocabulary=40, embedding=64, hidden=8)


SHAPES = {
    "ds1": Shape(PAPER, 64, 50, 21, 12, 27_000, 50, 400, 3),
    "ds2": Shape(PAPER, 64, 50, 21, 12, 27_000, 50, 200, 3),
    "ds3": Shape(PAPER, 64, 50, 21, 12, 27_000, 50, 100, 5),
    "babi-short": Shape(PLUS, 128, 10, 7, 4, 40, 80, 80, 3),
    "babi-long": Shape(PLUS, 128, 70, 7, 8, 40, 80, 80, 3),
    "fast": Shape(FAST, 64, 8, 20, 12, 30_522, 384, 128, 2),
    "accurate": Shape(ACCURATE, 32, 4, 28, 12, 50_265, 768, 128, 2),
}


def model_of(shape: Shape, **settings: Any) -> Model:
    sizes: dict[str, Any] = {"embedding": shape.embedding, "hidden": shape.hidden}
    config = ModelConfig(hops=shape.hops, dropout=0, **shape.settings | sizes | settings)
    return config.build(Materials(_vocabulary(shape, config.points)))


def _vocabulary(shape: Shape, has_pieces: bool) -> Vocabulary:
    if not has_pieces:
        return WholeWords([""] * shape.vocabulary, shape.vocabulary)
    rng, width = np.random.default_rng(0), shape.embedding
    pieces = WordPieces(Source("random", None, ""))
    pieces.vectors = rng.standard_normal((shape.vocabulary, width), np.float32)

    def dense(inputs: int, outputs: int) -> dict[str, np.ndarray]:
        kernel = 0.02 * rng.standard_normal((inputs, outputs), np.float32)
        return {"bias": np.zeros(outputs, np.float32), "kernel": kernel}

    norm = {"bias": np.zeros(width, np.float32), "kernel": np.ones(width, np.float32)}
    sizes = {"widen": (width, 4 * width), "narrow": (4 * width, width)}
    layers = [
        {n: norm if "norm" in n else dense(*sizes.get(n, (width, width))) for n in LAYER}
        for _ in range(ENCODER_LAYERS)
    ]
    tables = {"positions": dense(POSITIONS, width), "segments": dense(2, width), "norm": norm}
    weights = {"embeddings": tables | {"words": {"kernel": pieces.vectors}}, "layers": layers}
    pieces.encoder = Encoder(Path(), True, width // HEAD_WIDTH, 1e-5, width, True, 0, 2)
    vars(pieces.encoder).update(weights=weights | {"pointers": dense(width, 2)}, checksum="")
    return pieces


def batch_of(shape: Shape) -> Batch:
    rng, size, tokens = np.random.default_rng(0), shape.batch, shape.facts * shape.words

    def each(row: Any) -> np.ndarray:
        return np.tile(np.array(row, np.int32), (size, 1))

    page, question = (
        rng.integers(shape.vocabulary, size=(size, n), dtype=np.int32)
        for n in (tokens, shape.question)
    )
    inputs = Inputs(
        example=np.arange(size, dtype=np.int32),
        tokens=page,
        token_fact=each(np.arange(tokens) // shape.words),
        token_stem=page,
        token_rarity=rng.random(page.shape, np.float32),
        token_form=np.full_like(page, Form.LOWER),
        fact_number=each(range(shape.facts)),
        fact_start=each(np.arange(shape.facts) * shape.words),
        fact_length=each([shape.words] * shape.facts),
        relevance=rng.random((size, shape.facts, len(SIGNALS) + 1), np.float32),
        question=question,
        question_length=np.full(size, shape.question, np.int32),
        question_stem=question,
        question_rarity=rng.random(question.shape, np.float32),
    )
    answer = np.full(size, ABSENT, np.int32) if "kinds" in shape.settings else page[:, 0]
    return Batch(inputs, Targets(answer, each([1, 2]), each([0])))
