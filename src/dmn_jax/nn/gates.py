"""The attention gates' scores: equations 5 and 6, short of the final sigmoid.

    z(c, m, q) = [c, m, q, c∘q, c∘m, |c−q|, |c−m|, cᵀW⁽ᵇ⁾q, cᵀW⁽ᵇ⁾m]      (5)
    G(c, m, q) = σ(W⁽²⁾ tanh(W⁽¹⁾ z + b⁽¹⁾) + b⁽²⁾)                        (6)

W⁽¹⁾ is kept in blocks, so that the part of W⁽¹⁾z without m is computed once, not once a hop.
DMN+ keeps only the four products and differences.
"""

from collections.abc import Callable

import flax.linen as nn
import jax.numpy as jnp
from jax import Array

from dmn_jax.nn.layers import matrix, zeros
from dmn_prep.shapes import Float


class GateScores(nn.Module):
    all_nine: bool

    @nn.compact
    def __call__(self, c: Float[Array, "B F H"], q: Float[Array, "B H"]) -> Callable[..., Array]:
        """Returns the function from a memory [B, H] to the facts' scores [B, F].

        Its second argument, if any, is W⁽¹⁾ times further features.
        """
        hidden = q.shape[-1]
        features = 7 * hidden + 2 if self.all_nine else 4 * hidden

        def block(name: str, rows: int = hidden) -> Array:
            return self.param(name, nn.initializers.normal(features**-0.5), (rows, hidden))

        if self.all_nine:
            bilinear = self.param("bilinear", nn.initializers.normal(1 / hidden), (hidden, hidden))

        def terms_with(name: str) -> Callable[[Array], Array]:
            product, distance = block(f"{name}_product"), block(f"{name}_distance")
            if self.all_nine:
                alone, similarity = block(name), block(f"{name}_similarity", 1)

            def terms(v: Array) -> Array:
                total = (c * v[:, None]) @ product + jnp.abs(c - v[:, None]) @ distance
                if self.all_nine:
                    c_w_v = jnp.einsum("bfh,bh->bf", c, v @ bilinear.T)
                    total += (v @ alone)[:, None] + c_w_v[..., None] * similarity[None]
                return total

            return terms

        fixed = terms_with("question")(q) + self.param("b1", zeros, (hidden,))[None, None]
        if self.all_nine:
            fixed += c @ block("fact")
        with_memory = terms_with("memory")
        w2, b2 = self.param("w2", matrix, (hidden, 1)), self.param("b2", zeros, ())
        return lambda m, more=0: jnp.tanh(fixed + with_memory(m) + more) @ w2[:, 0] + b2
