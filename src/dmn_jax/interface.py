"""What training and answering ask of a model: the package's own, or a user's."""

import abc
from typing import Any, NamedTuple

from dmn_jax.nn.scores import ListScores, Loss, Scores, SpanScores, WordScores
from dmn_prep.shapes import Float
from dmn_prep.store.batches import Array, Batch, Inputs

__all__ = ["ListScores", "Loss", "Model", "Needs", "Prediction", "SpanScores", "WordScores"]

# Flax collections. "params" is trained and saved; the others are the model's `frozen` ones.
Variables = dict[str, Any]


class Prediction(NamedTuple):
    scores: Scores
    attention: Float[Array, "B F P"] | None = None  # the gate on each fact, hop by hop


class Needs(NamedTuple):
    """What the code around a model has to know about it."""

    bfloat16: bool = False  # its training step multiplies in bfloat16
    word_vectors: bool = True  # the vocabulary's vectors must be kept with the run
    checksum: str | None = None  # of pretrained weights that are not kept with the run
    stacked: tuple[str, ...] = ()  # paths, like "a/b", whose parameters have a first axis of layers
    is_wide: bool = False  # even for one example, its products are worth sharing among cores


class Model(abc.ABC):
    """Only `init` and `predict` have to be written. All that is given arrays runs under `jit`."""

    @property
    def needs(self) -> Needs:
        return Needs()

    @abc.abstractmethod
    def init(self, key: Array, inputs: Inputs) -> Variables:
        """Returns {"params": ...}. It is called once, outside `jit`."""

    @abc.abstractmethod
    def predict(self, variables: Variables, inputs: Inputs) -> Prediction: ...

    def loss(self, variables: Variables, batch: Batch, key: Array) -> Loss:
        """What training minimises. `key` is for dropout."""
        return self.predict(variables, batch.inputs).scores.loss(batch.targets)

    def frozen(self) -> Variables:
        """Collections that join "params" in every call, and are neither trained nor saved."""
        return {}

    def for_answering(self, variables: Variables) -> Variables:
        """The same variables in whatever form `predict` is quickest with. Called once, on load."""
        return variables
