"""Reads stored settings. One that is missing gets the value it had then, whatever its default now.

A new setting goes into its table with the value that gives the behaviour from before it existed.
No value here may ever change.
"""

from typing import Any

from dmn_prep.config import DataConfig, TextConfig

DATA = {
    "dataset": "squad", "tasks": "1", "babi_variant": "en", "valid_share": 0.1,
    "data": "", "valid_data": "", "test_data": "", "max_examples": 0, "split_seed": 0,
    "mixture": [], "mixture_size": 50_000, "made_unanswerable": 0.0, "made_keywords": 0.0,
    "errands": 0,
}  # fmt: skip
TEXT = {
    "tokens": "pieces", "pretrained": "sentence-transformers/all-MiniLM-L6-v2",
    "vectors": "glove.6B.50d", "min_count": 0, "punctuation": True, "verbatim": False,
    "end_token": False, "max_words": 64, "long_sentences": "split", "selection": "ranked",
    "max_facts": 24, "train_tokens": 160, "read_tokens": 512, "keep_answer": True, "trim_seed": 0,
    "ranking_weights": [1.26, -0.65, 2.49, 2.06, 0.46, 0.76, 0.39, 0.17], "context": False,
    "fetches": False, "least_share": 0.0,
}  # fmt: skip


def stored_data(stored: dict[str, Any]) -> DataConfig:
    return DataConfig.from_json(DATA | stored)


def stored_text(stored: dict[str, Any]) -> TextConfig:
    return TextConfig.from_json(TEXT | stored)
