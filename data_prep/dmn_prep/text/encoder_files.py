"""Reads a BERT-style encoder's configuration and safetensors into plain arrays."""

import dataclasses
import hashlib
import json
import re
from pathlib import Path
from typing import Any

import numpy as np

from dmn_prep.errors import InputError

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
KINDS = ("bert", "distilbert", "roberta")
ROBERTA_FIRST_POSITION = 2
MARKERS = 3  # in an input: [CLS] and two [SEP]


@dataclasses.dataclass(frozen=True, eq=False)
class Encoder:
    """Matrices multiply from the right."""

    heads: int
    epsilon: float
    opening: int  # the tokens [CLS] and [SEP]
    separator: int
    separators: int  # between the question and the page
    weights: dict[str, Any]
    checksum: str  # the same for a float16 copy


def read_encoder(folder: Path) -> Encoder:
    from safetensors import SafetensorError
    from safetensors.numpy import load_file

    try:
        config = json.loads((folder / "config.json").read_bytes())
        _check_supported(config, folder)
        pieces = json.loads((folder / "tokenizer.json").read_bytes())["model"]["vocab"]
        weights = _arrange(load_file(folder / "model.safetensors"))
        heads = config.get("num_attention_heads") or config["n_heads"]
        if config["model_type"] == "roberta":
            special = pieces["<s>"], pieces["</s>"], 2
            _number_as_bert_does(weights["embeddings"])
        else:
            special = pieces["[CLS]"], pieces["[SEP]"], 1
    except (SafetensorError, json.JSONDecodeError, KeyError, TypeError) as error:
        raise InputError(f"{folder}: damaged, or not a BERT-style encoder ({error!r})") from None
    checksum = hashlib.sha256()
    for group in (weights["embeddings"], *weights["layers"]):
        for array in (array for part in group.values() for array in part.values()):
            checksum.update(array.astype(np.float16).tobytes())
    epsilon = config.get("layer_norm_eps", 1e-12)
    return Encoder(heads, epsilon, *special, weights, checksum.hexdigest())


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
