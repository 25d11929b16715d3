"""A BERT encoder, with its pretrained weights either trained or frozen under low-rank adapters."""

from typing import Any

import flax.linen as nn
import jax
import jax.numpy as jnp
from jax import Array

from dmn_jax.nn.layers import Dropout, masked, zeros
from dmn_prep.shapes import Bool, Float, Int
from dmn_prep.text.encoder_files import LAYER, Encoder

Part = dict[str, Array]  # a kernel and a bias, and perhaps an adapter's `down` and `up`


class Bert(nn.Module):
    """Its parameters are changes to the pretrained weights, so a run stores only what it trained.

    With a `rank`, a matrix changes by a product of two thin ones; with none, by a whole matrix.
    Biases and norms always change in full, and the embedding tables never do.
    """

    encoder: Encoder
    rank: int
    dtype: Any = jnp.float32  # of the linear layers' products
    merges: bool = False  # add each adapter to its matrix first: quicker for a large batch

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
        tuned = {name: self._tuned(name, [w[name] for w in pretrained["layers"]]) for name in LAYER}
        for number in range(len(pretrained["layers"])):
            w = {name: parts[number] for name, parts in tuned.items()}
            mixed = self._linear(w["mix"], self._attend(w, x, mask))
            x = self._norm(w["mix_norm"], x + drop(mixed, along_sequence=True))
            wide = jax.nn.gelu(self._linear(w["widen"], x), approximate=False)
            narrow = self._linear(w["narrow"], wide)
            x = self._norm(w["narrow_norm"], x + drop(narrow, along_sequence=True))
        return x

    @nn.nowrap
    def _attend(self, w: dict[str, Part], x: Array, mask: Array) -> Array:
        by_head = (*x.shape[:2], self.encoder.heads, -1)
        q, k, v = (self._linear(w[name], x).reshape(by_head) for name in ("query", "key", "value"))
        scores = jnp.einsum("bnhd,bmhd->bhnm", q * q.shape[-1] ** -0.5, k)
        weights = jax.nn.softmax(masked(scores, mask[:, None, None]))
        return jnp.einsum("bhnm,bmhd->bnhd", weights, v).reshape(x.shape)

    @nn.nowrap
    def _linear(self, w: Part, x: Float[Array, "B N inputs"]) -> Float[Array, "B N outputs"]:
        """Kept apart from its adapter, a matrix needs no gradient."""
        if self.merges and "down" in w:
            w = {"kernel": w["kernel"] + w["down"] @ w["up"], "bias": w["bias"]}
        rows = x.reshape(-1, x.shape[-1]).astype(self.dtype)
        y = rows @ w["kernel"].astype(self.dtype)
        if "down" in w:
            y += rows @ w["down"].astype(self.dtype) @ w["up"].astype(self.dtype)
        return (y.astype(x.dtype) + w["bias"][None]).reshape(*x.shape[:-1], -1)

    @nn.nowrap
    def _norm(self, w: Part, x: Array) -> Array:
        standard = jax.nn.standardize(x, epsilon=self.encoder.epsilon)
        return standard * w["kernel"][None, None] + w["bias"][None, None]

    @nn.nowrap
    def _tuned(self, name: str, parts: list[Part]) -> list[Part]:
        """One part of every layer. Its changes are stacked, so the optimizer has few arrays."""
        depth, shape = len(parts), parts[0]["kernel"].shape
        changes = {"bias": self.param(f"{name}_bias", zeros, (depth, shape[-1]))}
        if len(shape) == 2 and self.rank:
            init = nn.initializers.normal(shape[0] ** -0.5)
            changes["down"] = self.param(f"{name}_down", init, (depth, shape[0], self.rank))
            changes["up"] = self.param(f"{name}_up", zeros, (depth, self.rank, shape[1]))
        else:
            changes["kernel"] = self.param(name, zeros, (depth, *shape))
        return [
            part | {k: part.get(k, 0) + change[number] for k, change in changes.items()}
            for number, part in enumerate(parts)
        ]
