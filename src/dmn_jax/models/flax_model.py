"""The package's own networks, as the trainer sees them."""

import dataclasses
import functools
from typing import Any

import flax.linen as nn
import jax
import jax.numpy as jnp
from jax import Array

from dmn_jax.config import ModelConfig
from dmn_jax.interface import Loss, Prediction, Variables
from dmn_jax.models.baselines.keras_models import KerasMemNN, KerasRNN
from dmn_jax.models.baselines.memory_network import MemoryNetwork
from dmn_jax.models.dmn.network import DMN
from dmn_jax.models.encoders.shortlist import Selector, read_shortlist
from dmn_jax.nn.scores import Output
from dmn_prep.store.batches import Batch
from dmn_prep.store.prepared import Sizes
from dmn_prep.text.encoder_files import Encoder
from dmn_prep.text.pretrained import WordPieces
from dmn_prep.text.vocabulary import Vocabulary, WholeWords


@dataclasses.dataclass(frozen=True, eq=False)
class BuiltIn:
    """An `interface.Model` for the network that `config.model` names."""

    config: ModelConfig
    vocabulary: Vocabulary
    sizes: Sizes = dataclasses.field(default_factory=Sizes)
    selector: Selector | None = None

    @property
    def is_frozen(self) -> bool:
        """Whether the word vectors are a pretrained part, kept out of checkpoints."""
        if isinstance(self.vocabulary, WordPieces):
            return True
        return self.vocabulary.vectors is not None and not self.config.train_vectors

    @property
    def stores_vectors(self) -> bool:
        """Frozen vectors that are not on the hub have to travel with the run."""
        return self.is_frozen and isinstance(self.vocabulary, WholeWords)

    @property
    def network(self) -> nn.Module:
        config = self.config
        if config.hops < 0:
            config = dataclasses.replace(config, hops=self.sizes.support + config.end_of_passes)
        if config.model == "dmn":
            return DMN(config, self.vocabulary, self.is_frozen)
        assert isinstance(self.vocabulary, WholeWords)
        if config.model == "memory_network":
            return MemoryNetwork(config, len(self.vocabulary.words))
        kind = KerasMemNN if config.model == "keras_memnn" else KerasRNN
        return kind(config, len(self.vocabulary.words), self.sizes)

    @property
    def encoder(self) -> Encoder | None:
        is_used = self.config.input_module == "encoder"
        return (
            self.vocabulary.encoder if is_used and isinstance(self.vocabulary, WordPieces) else None
        )

    def frozen(self) -> Variables:
        if self.encoder:
            frozen: Variables = {"frozen": {"input": {"bert": {"weights": self.encoder.weights}}}}
            return frozen | ({"selector": self.selector.variables} if self.selector else {})
        return {"frozen": {"embed": {"table": self.vocabulary.vectors}}} if self.is_frozen else {}

    def init(self, key: Array, batch: Batch) -> Variables:
        def create(frozen: Variables, key: Array, batch: Batch) -> Any:
            return self.network.apply(frozen, batch, rngs={"params": key}, mutable="params")[1]

        # This runs once, so optimising it would take longer than it saves.
        quick = {"xla_backend_optimization_level": 0}
        variables = jax.jit(create, compiler_options=quick)(self.frozen(), key, batch)
        if not self.is_frozen and self.vocabulary.vectors is not None:
            variables["params"]["embed"]["table"] = jnp.array(self.vocabulary.vectors, jnp.float32)
        return variables | self.frozen()

    def loss(self, variables: Variables, batch: Batch, key: Array | None) -> Loss:
        output = self.apply(variables, batch, key)
        return Loss(output.loss, output.answers.is_right())

    def predict(self, variables: Variables, batch: Batch) -> Prediction:
        answers, attention, _ = self.apply(variables, batch, None)
        return Prediction(**answers.likeliest(), attention=attention, loss=answers.loss())

    def apply(self, variables: Variables, batch: Batch, key: Array | None) -> Output:
        """A network is in training if it is given a `key`."""
        read: Any = functools.partial(self.network.apply, variables, key=key)
        if not self.selector:
            return read(batch)
        quick = self.selector.apply(variables["selector"], batch, None)
        return read_shortlist(read, batch, quick, self.config, training=key is not None)
