"""A user's own input module, answer module and whole model, as a --plugin."""

import dataclasses

import flax.linen as nn
import jax
import jax.numpy as jnp

from dmn_jax.interface import Model, Prediction, WordScores
from dmn_jax.models.dmn.config import AnswerConfig, WordInputConfig
from dmn_jax.models.dmn.input import Facts
from dmn_jax.models.parts import NetworkConfig
from dmn_prep.settings import setting


class SummedWords(nn.Module):
    hidden: int

    @nn.compact
    def __call__(self, vectors, inputs, question, drop):
        in_fact = jax.nn.one_hot(inputs.token_fact, inputs.fact_length.shape[1])
        sums = jnp.einsum("btf,btd->bfd", in_fact, vectors)
        return Facts(nn.tanh(nn.Dense(self.hidden)(drop(sums))), inputs.fact_length > 0)


class Summed(WordInputConfig):
    def build_facts(self, hidden, materials):
        return SummedWords(hidden)


class TwoLayerAnswer(nn.Module):
    words: int
    units: int

    @nn.compact
    def __call__(self, q, memory, facts, inputs, drop):
        return WordScores(nn.Dense(self.words)(nn.relu(nn.Dense(self.units)(memory.vector))))


@dataclasses.dataclass(frozen=True)
class TwoLayer(AnswerConfig):
    """--answer_module=TwoLayer"""

    units: int = setting(16, "Width of the hidden layer.", minimum=1)

    def build(self, hidden, materials):
        return TwoLayerAnswer(len(materials.words.words), self.units)


@dataclasses.dataclass(frozen=True)
class BagModel(Model):
    """Each word of the page votes for an answer."""

    words: int
    start: float

    def init(self, key, inputs):
        return {"params": {"table": self.start * jnp.eye(self.words)}}

    def predict(self, variables, inputs):
        votes = variables["params"]["table"][inputs.tokens]
        return Prediction(WordScores((votes * (inputs.token_fact >= 0)[..., None]).sum(1)))


@dataclasses.dataclass(frozen=True)
class Bag(NetworkConfig):
    """--model=Bag"""

    self_vote: float = setting(0.0, "Each word's first vote for itself.")

    def build(self, materials):
        return BagModel(len(materials.words.words), self.self_vote)
