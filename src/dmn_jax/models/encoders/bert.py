"""A BERT or RoBERTa encoder, its pretrained weights trained or frozen under low-rank adapters."""

from typing import Any

import flax.linen as nn
import jax
import jax.numpy as jnp
import numpy as np
from jax import Array
from jax.nn.initializers import normal

from dmn_jax.nn.adapters import adapted
from dmn_jax.nn.layers import Dropout, masked, zeros
from dmn_jax.nn.rounding import rounded, times
from dmn_prep.shapes import Bool, Float, Int
from dmn_prep.text.encoder_files import LAYER, Encoder

Part = dict[str, Any]  # a kernel and a bias, and perhaps an adapter's `down` and `up`
Layer = dict[str, Part]
ATTENTION = ("query", "key", "value")


class Bert(nn.Module):
    """Its parameters are changes to the pretrained weights, so a run stores only what it trained.

    With a `rank`, a matrix changes by a product of two thin ones; with none, by a whole matrix.
    Biases and norms always change in full, and the embedding tables never do.
    """

    encoder: Encoder
    rank: int
    dtype: Any = jnp.float32  # of the linear layers' products

    @nn.compact
    def __call__(
        self,
        tokens: Int[Array, "B N"],
        segments: Int[Array, "B N"],
        positions: Int[Array, "B N"],
        mask: Bool[Array, "B N"],
        added: Float[Array, "B N D"],
        drop: Dropout,
    ) -> Float[Array, "B N D"]:
        pretrained = jax.tree.map(jnp.asarray, self.get_variable("frozen", "weights"))
        tables = pretrained["embeddings"]
        x = tables["words"]["kernel"][tokens] + added
        # Past the table's end, as after a very long question, tokens share its last position.
        x += tables["positions"]["kernel"].at[positions].get(mode="clip")
        if tables["segments"]:  # DistilBERT has none
            x += tables["segments"]["kernel"][segments]
        norm = {
            key: tables["norm"][key] + self.param(name, zeros, x.shape[-1:])
            for key, name in (("bias", "norm_bias"), ("kernel", "norm"))
        }
        x = drop(self._norm(norm, x), along_sequence=True)

        # A scan would compile sooner, but copy every layer's activations for the gradient.
        for w in pretrained.get("merged") or self._tuned(pretrained["layers"]):
            mixed = self._linear(w["mix"], self._attend(w, x, mask))
            x = self._norm(w["mix_norm"], x + drop(mixed, along_sequence=True))
            wide = jax.nn.gelu(self._linear(w["widen"], x), approximate=False)
            narrow = self._linear(w["narrow"], wide)
            x = self._norm(w["narrow_norm"], x + drop(narrow, along_sequence=True))
        return x

    def pointers(self, states: Float[Array, "B N D"]) -> Float[Array, "B N 2"]:
        """The scores for a span's start and end that it was trained to give."""
        return states @ self.get_variable("frozen", "weights")["pointers"]["kernel"]

    @nn.nowrap
    def _attend(self, w: Layer, x: Array, mask: Array) -> Array:
        by_head = (*x.shape[:2], self.encoder.heads, -1)
        if "attend" in w:
            projected = jnp.split(self._linear(w["attend"], x), len(ATTENTION), -1)
        else:
            projected = [self._linear(w[name], x) for name in ATTENTION]
        q, k, v = (one.reshape(by_head) for one in projected)
        scores = jnp.einsum("bnhd,bmhd->bhnm", q * q.shape[-1] ** -0.5, k)
        weights = jax.nn.softmax(masked(scores, mask[:, None, None]))
        return jnp.einsum("bhnm,bmhd->bnhd", weights, v).reshape(x.shape)

    @nn.nowrap
    def _linear(self, w: Part, x: Float[Array, "B N inputs"]) -> Float[Array, "B N outputs"]:
        rows = x.reshape(-1, x.shape[-1])
        if "down" in w:
            y = adapted(rows.astype(self.dtype), w["kernel"], w["down"], w["up"])
        elif w["kernel"].dtype == jnp.float32:
            y = rows.astype(self.dtype) @ w["kernel"].astype(self.dtype)
        else:
            y = times(rows, w)
        return (y.astype(x.dtype) + w["bias"][None]).reshape(*x.shape[:-1], -1)

    @nn.nowrap
    def _norm(self, w: Part, x: Array) -> Array:
        standard = jax.nn.standardize(x, epsilon=self.encoder.epsilon)
        return standard * w["kernel"][None, None] + w["bias"][None, None]

    @nn.nowrap
    def _tuned(self, layers: list[Layer]) -> list[Layer]:
        """Each kind of change is stacked over the layers, so the optimizer has few arrays."""
        inits: dict[str, tuple[Any, tuple[int, ...]]] = {}
        for name in LAYER:
            shape = layers[0][name]["kernel"].shape
            inits[f"{name}_bias"] = zeros, shape[-1:]
            if len(shape) == 2 and self.rank:
                inits[f"{name}_down"] = normal(shape[0] ** -0.5), (shape[0], self.rank)
                inits[f"{name}_up"] = zeros, (self.rank, shape[1])
            else:
                inits[name] = zeros, shape
        changes = {n: self.param(n, init, (len(layers), *s)) for n, (init, s) in inits.items()}
        return _changed(layers, changes)


def merged(pretrained: dict[str, Any], changes: dict[str, Any], dtype: Any) -> dict[str, Any]:
    """The weights with the trained changes added in, so that answering needs no adapters."""

    def merge(*parts: Part) -> Part:
        kernels = (p["kernel"] + (p["down"] @ p["up"] if "down" in p else 0) for p in parts)
        kernel = np.concatenate(list(kernels), -1)
        bias = {"bias": np.concatenate([part["bias"] for part in parts])}
        return (rounded(kernel, dtype) if kernel.ndim == 2 else {"kernel": kernel}) | bias

    whole = [
        {"attend": merge(*(layer[name] for name in ATTENTION))}
        | {name: merge(part) for name, part in layer.items() if name not in ATTENTION}
        for layer in _changed(pretrained["layers"], changes)
    ]
    return {
        "embeddings": pretrained["embeddings"],
        "pointers": pretrained["pointers"],
        "merged": whole,
    }


def _changed(layers: list[Layer], changes: dict[str, Any]) -> list[Layer]:
    def changed(part: Part, name: str, number: int) -> Part:
        names = {"kernel": name} | {key: f"{name}_{key}" for key in ("bias", "down", "up")}
        own = {key: changes[stored][number] for key, stored in names.items() if stored in changes}
        return part | {key: part.get(key, 0) + change for key, change in own.items()}

    return [
        {name: changed(part, name, number) for name, part in layer.items()}
        for number, layer in enumerate(layers)
    ]
