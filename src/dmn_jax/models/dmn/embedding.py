"""L, the word vectors that the input and question modules share."""

import flax.linen as nn
import jax.numpy as jnp
from jax import Array

from dmn_jax.config import ModelConfig
from dmn_prep.shapes import Float, Int


class TrainedVectors(nn.Module):
    rows: int
    width: int

    @nn.compact
    def __call__(self, tokens: Int[Array, "B N"]) -> Float[Array, "B N D"]:
        return self.param("table", nn.initializers.normal(1.0), (self.rows, self.width))[tokens]


class FrozenVectors(nn.Module):
    """A pretrained table, projected. Its first entries, the commonest, also get a trained part."""

    config: ModelConfig

    @nn.compact
    def __call__(self, tokens: Int[Array, "B N"]) -> Float[Array, "B N D"]:
        hidden, tuned = self.config.hidden, self.config.tuned_words
        vectors = jnp.asarray(self.get_variable("frozen", "table"))[tokens].astype(jnp.float32)
        if self.config.input_module == "page_gru":
            return vectors
        projected = nn.Dense(hidden, use_bias=False, name="projection")(vectors)
        table = self.param("table", nn.initializers.zeros, (tuned + 1, hidden))
        return projected + table[jnp.minimum(tokens, tuned)]
