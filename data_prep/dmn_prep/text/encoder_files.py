"""Reads a BERT-style encoder's configuration and safetensors into plain arrays."""

import contextlib
import dataclasses
import functools
import hashlib
import json
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

from dmn_prep.errors import InputError
from dmn_prep.files import remembered

# Our name for each part, and what BERT (as RoBERTa) and DistilBERT call it.
EMBEDDINGS = {
    "words": "word_embeddings",
    "positions": "position_embeddings",
    "segments": "token_type_embeddings",
    "norm": "LayerNorm",
}
LAYER = {
    "query": "attention.self.query|attention.q_lin",
    "key": "attention.self.key|attention.k_lin",
    "value": "attention.self.value|attention.v_lin",
    "mix": "attention.output.dense|attention.out_lin",
    "mix_norm": "attention.output.LayerNorm|sa_layer_norm",
    "widen": "intermediate.dense|ffn.lin1",
    "narrow": "output.dense|ffn.lin2",
    "narrow_norm": "output.LayerNorm|output_layer_norm",
}
WEIGHTS, TABLE = "model.safetensors", "word_embeddings.weight"
KINDS = ("bert", "distilbert", "roberta")
ROBERTA_FIRST_POSITION = 2
MARKERS = 3  # in an input: [CLS] and two [SEP]


@dataclasses.dataclass(frozen=True, eq=False)
class Encoder:
    """Its weights are read when first used, which a reader that has cached its own never does."""

    folder: Path
    is_roberta: bool
    heads: int
    epsilon: float
    width: int
    has_pointers: bool
    opening: int  # the tokens [CLS] and [SEP]
    separator: int

    @property
    def separators(self) -> int:
        """Between the question and the page."""
        return 2 if self.is_roberta else 1

    @functools.cached_property
    def weights(self) -> dict[str, Any]:
        """Matrices multiply from the right."""
        from safetensors.numpy import load_file

        with _readable(self.folder):
            weights = _arrange(load_file(self.folder / WEIGHTS))
            if self.is_roberta:
                _number_as_bert_does(weights["embeddings"])
        return weights

    @functools.cached_property
    def checksum(self) -> str:
        """The same for a float16 copy."""
        return remembered(self.folder / WEIGHTS, "checksum", self._checksum)

    def _checksum(self) -> str:
        checksum = hashlib.sha256()
        for group in (self.weights["embeddings"], *self.weights["layers"]):
            for array in (array for part in group.values() for array in part.values()):
                checksum.update(array.astype(np.float16).tobytes())
        return checksum.hexdigest()


def read_encoder(folder: Path) -> Encoder:
    from safetensors import safe_open

    with _readable(folder), safe_open(folder / WEIGHTS, "numpy") as file:
        config = json.loads((folder / "config.json").read_bytes())
        _check_supported(config, folder)
        names, is_roberta = file.keys(), config["model_type"] == "roberta"
        table = next(name for name in names if name.endswith(TABLE))
        return Encoder(
            folder,
            is_roberta,
            config.get("num_attention_heads") or config["n_heads"],
            config.get("layer_norm_eps", 1e-12),
            file.get_slice(table).get_shape()[1],
            any(name.startswith("qa_outputs.") for name in names),
            *_numbers(folder / "tokenizer.json", "<s> </s>" if is_roberta else "[CLS] [SEP]"),
        )


def _numbers(tokenizer: Path, pieces: str) -> list[int]:
    def look_up() -> list[int]:
        numbers = json.loads(tokenizer.read_bytes())["model"]["vocab"]
        return [numbers[piece] for piece in pieces.split()]

    return remembered(tokenizer, pieces, look_up)


@contextlib.contextmanager
def _readable(folder: Path) -> Iterator[None]:
    from safetensors import SafetensorError

    try:
        yield
    except (SafetensorError, json.JSONDecodeError, KeyError, TypeError, StopIteration) as error:
        raise InputError(f"{folder}: damaged, or not a BERT-style encoder ({error!r})") from None


def _check_supported(config: dict[str, Any], folder: Path) -> None:
    found = {
        "model_type": (config.get("model_type"), KINDS),
        "activation": (config.get("hidden_act") or config.get("activation"), ("gelu",)),
        "positions": (config.get("position_embedding_type", "absolute"), ("absolute",)),
    }
    for name, (value, supported) in found.items():
        if value not in supported:
            raise InputError(f"{folder}: its {name} is {value}, not {' or '.join(supported)}")


def _number_as_bert_does(tables: dict[str, Any]) -> None:
    """Positions from 0, and a row for each of the two segments."""
    tables["positions"]["kernel"] = tables["positions"]["kernel"][ROBERTA_FIRST_POSITION:]
    tables["segments"]["kernel"] = tables["segments"]["kernel"][[0, 0]]


def _arrange(tensors: dict[str, np.ndarray]) -> dict[str, Any]:
    def part(pattern: str, transposed: bool) -> dict[str, np.ndarray]:
        """Old checkpoints call a norm's weight and bias gamma and beta."""
        found = {}
        for name, array in tensors.items():
            if match := re.search(rf"(?:^|\.){pattern}\.(?:(weight|gamma)|bias|beta)$", name):
                array = (array.T if transposed else array).astype(np.float32, order="C")
                found["kernel" if match[1] else "bias"] = array
        return dict(sorted(found.items()))

    def layer(number: int) -> dict[str, dict[str, np.ndarray]]:
        parts = {ours: part(rf"layer\.{number}\.(?:{LAYER[ours]})", True) for ours in LAYER}
        return {ours: {"bias": p["bias"], "kernel": p["kernel"]} for ours, p in parts.items()}

    depth = len({match[1] for name in tensors if (match := re.search(r"layer\.(\d+)\.", name))})
    embeddings = {
        ours: part(rf"embeddings\.{theirs}", False) for ours, theirs in EMBEDDINGS.items()
    }
    layers = [layer(number) for number in range(depth)]
    return {"embeddings": embeddings, "layers": layers, "pointers": part("qa_outputs", True)}
