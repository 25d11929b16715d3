"""A quick reader's gates choose the few facts that the encoder has time to read."""

from collections.abc import Callable
from typing import NamedTuple

import jax
import jax.numpy as jnp
from jax import Array, lax

from dmn_jax.config import MARKERS, ModelConfig
from dmn_jax.interface import Variables
from dmn_jax.nn.scores import Output
from dmn_prep.arrays import ABSENT, Form
from dmn_prep.shapes import Bool, Float, Int
from dmn_prep.store.batches import Batch


class Selector(NamedTuple):
    apply: Callable[..., Output]
    variables: Variables


def read_shortlist(
    read: Callable[[Batch], Output],
    batch: Batch,
    quick: Output,
    config: ModelConfig,
    training: bool,
) -> Output:
    """`quick` is what the selector made of all the facts."""
    output = read(shortlist(batch, quick.attention[..., -1], config.shortlist(training), training))
    if training:  # the selector has learnt these very questions, so its vote would mislead
        return output
    logits = output.answers.logits + config.selector_vote * quick.answers.logits
    return output._replace(answers=output.answers._replace(logits=logits))


def shortlist(batch: Batch, gates: Float[Array, "B F"], tokens: int, keep_answer: bool) -> Batch:
    """The batch with all facts turned into padding but the best, so that `tokens` hold the rest."""
    # A third is ample for a question, and leaves room for the longest fact.
    batch = batch._replace(question_length=jnp.minimum(batch.question_length, tokens // 3))
    if keep_answer:  # no gate is above 1
        gates += 2 * jax.nn.one_hot(batch.support, gates.shape[1]).max(1)
    chosen = _best_that_fit(gates, batch.fact_length, tokens - MARKERS - batch.question_length)
    is_read = jnp.take_along_axis(chosen, jnp.maximum(batch.token_fact, 0), 1)
    return batch._replace(
        token_fact=jnp.where(is_read, batch.token_fact, ABSENT),
        token_stem=jnp.where(is_read, batch.token_stem, ABSENT),
        token_form=jnp.where(is_read, batch.token_form, Form.NONE),
        fact_number=jnp.where(chosen, batch.fact_number, ABSENT),
        fact_length=jnp.where(chosen, batch.fact_length, 0),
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
