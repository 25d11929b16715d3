"""A BERT encoder, with its pretrained weights either trained or frozen under low-rank adapters."""

from typing import Any

import flax.linen as nn
import jax
import jax.numpy as jnp
from jax import Array, lax

from dmn_jax.model.layers import Dropout, masked, zeros
from dmn_prep.encoder_files import Encoder
from dmn_prep.shapes import Bool, Float, Int


class Bert(nn.Module):
    """Its parameters are changes to the pretrained weights, so a run stores only what it trained.

    With a `rank`, a matrix changes by a product of two thin ones; with none, by a whole matrix.
    Biases and norms always change in full, and the embedding tables never do.
    """

    encoder: Encoder
    rank: int

    @nn.compact
    def __call__(
        self,
        tokens: Int[Array, "B N"],
        segments: Int[Array, "B N"],
        mask: Bool[Array, "B N"],
        added: Float[Array, "B N D"],
        drop: Dropout,
    ) -> Float[Array, "B N D"]:
        """Padding may stand anywhere, and takes up no position."""
        pretrained = jax.tree.map(jnp.asarray, self.get_variable("frozen", "weights"))
        tables = pretrained["embeddings"]
        x = tables["words"]["kernel"][tokens] + added
        # Past the table's end, as after a very long question, tokens share its last position.
        x += tables["positions"]["kernel"].at[jnp.cumsum(mask, 1) - 1].get(mode="clip")
        if tables["segments"]:  # DistilBERT has none
            x += tables["segments"]["kernel"][segments]
        x = drop(self._norm(self._tuned("norm", tables["norm"]), x), along_sequence=True)

        layers = {name: self._tuned(name, part) for name, part in pretrained["layers"].items()}
        ones = jnp.ones_like(x[:, :1])
        depth = len(layers["key"]["bias"])
        kept = jnp.stack([jnp.stack([drop(ones), drop(ones)]) for _ in range(depth)])

        def layer(x: Array, given: Any) -> tuple[Array, None]:
            w, kept = given
            x = self._norm(w["mix_norm"], x + kept[0] * linear(w["mix"], self._attend(w, x, mask)))
            wide = jax.nn.gelu(linear(w["widen"], x), approximate=False)
            return self._norm(w["narrow_norm"], x + kept[1] * linear(w["narrow"], wide)), None

        return lax.scan(layer, x, (layers, kept))[0]

    @nn.nowrap
    def _attend(self, w: Any, x: Array, mask: Array) -> Array:
        by_head = (*x.shape[:2], self.encoder.heads, -1)
        q, k, v = (linear(w[name], x).reshape(by_head) for name in ("query", "key", "value"))
        scores = jnp.einsum("bnhd,bmhd->bhnm", q * q.shape[-1] ** -0.5, k)
        weights = jax.nn.softmax(masked(scores, mask[:, None, None]))
        return jnp.einsum("bhnm,bmhd->bnhd", weights, v).reshape(x.shape)

    @nn.nowrap
    def _norm(self, w: dict[str, Array], x: Array) -> Array:
        standard = jax.nn.standardize(x, epsilon=self.encoder.epsilon)
        return standard * w["kernel"][None, None] + w["bias"][None, None]

    @nn.nowrap
    def _tuned(self, name: str, part: dict[str, Array]) -> dict[str, Array]:
        kernel, bias = part["kernel"], part["bias"]
        tuned = {"bias": bias + self.param(f"{name}_bias", zeros, bias.shape)}
        if kernel.ndim < 3 or not self.rank:
            return tuned | {"kernel": kernel + self.param(name, zeros, kernel.shape)}
        layers, inputs, outputs = kernel.shape
        init = nn.initializers.normal(inputs**-0.5)
        tuned["down"] = self.param(f"{name}_down", init, (layers, inputs, self.rank))
        tuned["up"] = self.param(f"{name}_up", zeros, (layers, self.rank, outputs))
        return tuned | {"kernel": kernel}


def linear(w: dict[str, Array], x: Float[Array, "B N inputs"]) -> Float[Array, "B N outputs"]:
    """An adapter stays apart from its matrix, which then needs no gradient."""
    y = x @ w["kernel"] + w["bias"][None, None]
    return y + x @ w["down"] @ w["up"] if "down" in w else y
