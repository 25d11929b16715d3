"""What the trainer asks of a model. `model.BuiltIn` is one; a user's own may be another."""

from typing import Any, NamedTuple, Protocol

from dmn_prep.shapes import Bool, Float, Int
from dmn_prep.store.batches import Array, Batch

# Flax collections: "params" is trained and saved; any other is passed along as it is.
Variables = dict[str, Any]


class Loss(NamedTuple):
    value: Float[Array, " B"]
    correct: Bool[Array, " B"]


class Prediction(NamedTuple):
    """The likeliest answers, best first: entries of the vocabulary, or spans of the tokens."""

    first: Int[Array, "B N"]  # an entry, or a span's first token
    last: Int[Array, "B N"] | None  # a span's last token
    probability: Float[Array, "B N"]
    attention: Float[Array, "B F P"]
    loss: Float[Array, " B"]  # 0 where the batch has no target
    rest: Int[Array, "B L"] | None = None  # for a list answer, the items that follow `first`


class Model(Protocol):
    def init(self, key: Array, batch: Batch) -> Variables: ...

    def loss(self, variables: Variables, batch: Batch, key: Array) -> Loss: ...

    def predict(self, variables: Variables, batch: Batch) -> Prediction: ...
