"""A quick reader's gates choose the few facts that the encoder has time to read."""

from typing import NamedTuple

import jax
import jax.numpy as jnp
from jax import Array, lax

from dmn_jax.interface import Prediction
from dmn_prep.arrays import ABSENT, Form
from dmn_prep.shapes import Bool, Float, Int
from dmn_prep.store.batches import Inputs, Targets
from dmn_prep.text.encoder_files import MARKERS


class Shortlist(NamedTuple):
    """`quick` is what the selector made of all the facts."""

    train_tokens: int
    read_tokens: int
    vote: float

    def tokens(self, training: bool) -> int:
        """How many the encoder reads, the question's included."""
        return self.train_tokens if training else self.read_tokens

    def of(self, inputs: Inputs, quick: Prediction, taught: Targets | None) -> Inputs:
        """In training, the facts that are `taught` are always on the list."""
        assert quick.attention is not None
        gates = quick.attention[..., -1]
        if taught:  # no gate is above 1
            gates += 2 * jax.nn.one_hot(taught.support, gates.shape[1]).max(1)
        return best_facts(inputs, gates, self.tokens(training=taught is not None))

    def voted(self, own: Prediction, quick: Prediction) -> Prediction:
        logits = own.scores.logits + self.vote * quick.scores.logits
        return own._replace(scores=own.scores._replace(logits=logits))


def best_facts(inputs: Inputs, gates: Float[Array, "B F"], tokens: int) -> Inputs:
    """Turns all facts into padding but the best, so that `tokens` hold what is left."""
    # A third is ample for a question, and leaves room for the longest fact.
    inputs = inputs._replace(question_length=jnp.minimum(inputs.question_length, tokens // 3))
    chosen = _best_that_fit(gates, inputs.fact_length, tokens - MARKERS - inputs.question_length)
    is_read = jnp.take_along_axis(chosen, jnp.maximum(inputs.token_fact, 0), 1)
    return inputs._replace(
        token_fact=jnp.where(is_read, inputs.token_fact, ABSENT),
        token_stem=jnp.where(is_read, inputs.token_stem, ABSENT),
        token_form=jnp.where(is_read, inputs.token_form, Form.NONE),
        fact_number=jnp.where(chosen, inputs.fact_number, ABSENT),
        fact_length=jnp.where(chosen, inputs.fact_length, 0),
    )


def _best_that_fit(
    merit: Float[Array, "B F"], lengths: Int[Array, "B F"], room: Int[Array, " B"]
) -> Bool[Array, "B F"]:
    def take(room: Array, length: Array) -> tuple[Array, Array]:
        fits = length <= room
        return room - length * fits, fits

    order = jnp.argsort(-merit, 1)
    _, fits = lax.scan(take, room, jnp.take_along_axis(lengths, order, 1).T)
    return jnp.take_along_axis(fits.T, jnp.argsort(order, 1), 1)
