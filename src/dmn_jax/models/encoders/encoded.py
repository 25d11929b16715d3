"""The input and question modules in one: a pretrained encoder reads both texts together."""

import functools

import flax.linen as nn
import jax
import jax.numpy as jnp
from jax import Array

from dmn_jax.models.dmn.input import Facts
from dmn_jax.models.dmn.question import EncodedQuestion, question_mask
from dmn_jax.models.encoders.bert import Bert
from dmn_jax.models.encoders.shortlist import Shortlist
from dmn_jax.models.readers.question_aware import (
    fact_features,
    pooled_facts,
    same_stem,
    token_features,
)
from dmn_jax.nn.layers import Dropout, example_keys, zeros
from dmn_prep.arrays import ABSENT
from dmn_prep.shapes import Bool, Float, Int
from dmn_prep.store.batches import Inputs
from dmn_prep.text.encoder_files import Encoder

MAX_SKIP = 96


class Encoded(nn.Module):
    """Reads [CLS] question [SEP] facts [SEP], with the reader's token features added."""

    encoder: Encoder
    hidden: int
    adapter_rank: int
    bfloat16: bool
    points: bool
    shortlist: Shortlist | None

    @nn.compact
    def __call__(self, inputs: Inputs, drop: Dropout) -> tuple[EncodedQuestion, Facts]:
        asked, present = question_mask(inputs), inputs.token_fact != ABSENT
        one, between = jnp.ones_like(inputs.tokens[:, :1]), self.encoder.separators
        page = 1 + asked.shape[1] + between
        opening, separator = one * self.encoder.opening, one * self.encoder.separator
        parts = [opening, inputs.question, *[separator] * between, inputs.tokens, separator]
        tokens = jnp.concatenate(parts, 1)
        mask = jnp.concatenate([one > 0, asked, *[one > 0] * between, present, one > 0], 1)
        segments = one * (jnp.arange(tokens.shape[1]) >= page)[None]
        # Starting at zero, they leave the pretrained encoder as it was.
        features = nn.Dense(self.encoder.width, use_bias=False, kernel_init=zeros, name="features")
        added = jnp.pad(features(self._features(inputs)), ((0, 0), (page, 1), (0, 0)))
        states, pointers = self._encode(tokens, segments, mask, added, drop)

        words = states[:, 1 : page - between]
        mean = (words * asked[..., None]).sum(1) / jnp.maximum(inputs.question_length, 1)[:, None]
        question = EncodedQuestion(states[:, 0] + mean, words, asked)
        facts = pooled_facts(states[:, page:-1], inputs, drop)
        if pointers is not None:  # such a reader points at its opening token for no answer
            facts = facts._replace(pointers=pointers[:, page:-1] - pointers[:, :1])
        return question, facts

    @nn.nowrap
    def _encode(
        self,
        tokens: Int[Array, "B N"],
        segments: Int[Array, "B N"],
        mask: Bool[Array, "B N"],
        added: Float[Array, "B N D"],
        drop: Dropout,
    ) -> tuple[Float[Array, "B N H"], Float[Array, "B N 2"] | None]:
        """The encoder is the dear part, so padding is moved to the end and cut off."""
        training = drop.key is not None
        room = self.shortlist.tokens(training) if self.shortlist else None
        rows, place = jnp.arange(len(mask))[:, None], jnp.cumsum(mask, 1) - 1
        packed = rows, jnp.argsort(~mask, 1, stable=True)[:, :room]
        positions = place + segments * _skip(drop)
        dtype = jnp.bfloat16 if self.bfloat16 and training else jnp.float32
        bert = Bert(self.encoder, self.adapter_rank, dtype, name="bert")
        inputs = tokens[packed], segments[packed], positions[packed], mask[packed], added[packed]
        states = bert(*inputs, drop)
        pointers = bert.pointers(states)[rows, place] if self.points else None
        return nn.Dense(self.hidden, name="projection")(states)[rows, place], pointers

    @nn.nowrap
    def _features(self, inputs: Inputs) -> Array:
        own = token_features(inputs, same_stem(inputs.token_stem, inputs.question_stem))
        fact = jnp.maximum(inputs.token_fact, 0)[..., None]
        return jnp.concatenate([own, jnp.take_along_axis(fact_features(inputs), fact, 1)], -1)


def _skip(drop: Dropout) -> Array | int:
    """Half the training pages start late, so that positions past their length get trained too."""
    if drop.key is None:
        return 0
    draw = functools.partial(jax.random.randint, shape=(1,), minval=-MAX_SKIP, maxval=MAX_SKIP)
    return jnp.maximum(jax.vmap(draw)(example_keys(drop.key, drop.example)), 0)
