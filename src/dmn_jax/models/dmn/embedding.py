"""L, the word vectors that the input and question modules share."""

import dataclasses

import flax.linen as nn
import jax.numpy as jnp
from jax import Array

from dmn_jax.interface import Needs, Variables
from dmn_jax.models.flax_model import FlaxModel
from dmn_prep.shapes import Float, Int
from dmn_prep.store.batches import Inputs
from dmn_prep.text.vocabulary import Vocabulary


class TrainedVectors(nn.Module):
    rows: int
    width: int

    @nn.compact
    def __call__(self, tokens: Int[Array, "B N"]) -> Float[Array, "B N D"]:
        return self.param("table", nn.initializers.normal(1.0), (self.rows, self.width))[tokens]


class FrozenVectors(nn.Module):
    """A pretrained table, projected. Its first entries, the commonest, also get a trained part."""

    hidden: int
    tuned: int
    projects: bool  # otherwise the table is read as it is

    @nn.compact
    def __call__(self, tokens: Int[Array, "B N"]) -> Float[Array, "B N D"]:
        hidden, tuned = self.hidden, self.tuned
        vectors = jnp.asarray(self.get_variable("frozen", "table"))[tokens].astype(jnp.float32)
        if not self.projects:
            return vectors
        projected = nn.Dense(hidden, use_bias=False, name="projection")(vectors)
        table = self.param("table", nn.initializers.zeros, (tuned + 1, hidden))
        return projected + table[jnp.minimum(tokens, tuned)]


@dataclasses.dataclass(frozen=True, eq=False)
class WithVectors(FlaxModel):
    """A network with its vocabulary's vectors: frozen, or as the start of a trained table."""

    vocabulary: Vocabulary
    is_frozen: bool

    @property
    def needs(self) -> Needs:
        return Needs(self.bfloat16, word_vectors=self.is_frozen)

    def frozen(self) -> Variables:
        return {"frozen": {"embed": {"table": self.vocabulary.vectors}}} if self.is_frozen else {}

    def init(self, key: Array, inputs: Inputs) -> Variables:
        variables = super().init(key, inputs)
        if not self.is_frozen and self.vocabulary.vectors is not None:
            variables["params"]["embed"]["table"] = jnp.array(self.vocabulary.vectors, jnp.float32)
        return variables
