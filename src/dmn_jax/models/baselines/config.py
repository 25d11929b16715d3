"""The settings of the Memory Network and of the MemNN paper's four models."""

import dataclasses
from typing import TYPE_CHECKING, ClassVar

from dmn_jax.models import parts
from dmn_jax.models.parts import Materials, NetworkConfig
from dmn_prep.config import TextConfig
from dmn_prep.errors import InputError

if TYPE_CHECKING:
    from dmn_jax.interface import Model


@dataclasses.dataclass(frozen=True)
class BaselineConfig(NetworkConfig):
    """Every --model but dmn"""

    embedding: int = parts.embedding_setting()
    bfloat16: bool = parts.bfloat16_setting()

    def check(self, text: TextConfig) -> None:
        if (text.tokens, text.vectors) != ("words", "none"):
            raise InputError("this --model needs --tokens=words and --vectors=none")


@dataclasses.dataclass(frozen=True)
class MemoryNetworkConfig(BaselineConfig):
    """--model=memory_network"""

    hops: int = parts.hops_setting()

    def build(self, materials: Materials) -> "Model":
        from dmn_jax.models.baselines.memory_network import MemoryNetwork
        from dmn_jax.models.flax_model import FlaxModel

        hops = materials.sizes.support if self.hops < 0 else self.hops
        return FlaxModel(MemoryNetwork(len(materials.words.words), self.embedding, hops))


@dataclasses.dataclass(frozen=True)
class SimpleRNNConfig(BaselineConfig):
    """--model=simple_rnn, lstm or gru"""

    hidden: int = parts.hidden_setting()
    cell: ClassVar[str] = "simple_rnn"

    def build(self, materials: Materials) -> "Model":
        from dmn_jax.models.baselines.keras_models import KerasRNN
        from dmn_jax.models.flax_model import FlaxModel

        words = len(materials.words.words)
        return FlaxModel(KerasRNN(words, materials.sizes, self.embedding, self.hidden, self.cell))


class LSTMConfig(SimpleRNNConfig):
    cell = "lstm"


class GRUConfig(SimpleRNNConfig):
    cell = "gru"


@dataclasses.dataclass(frozen=True)
class KerasMemNNConfig(BaselineConfig):
    """--model=keras_memnn"""

    hidden: int = parts.hidden_setting()
    dropout: float = parts.dropout_setting()

    def build(self, materials: Materials) -> "Model":
        from dmn_jax.models.baselines.keras_models import KerasMemNN
        from dmn_jax.models.flax_model import FlaxModel

        words, sizes = len(materials.words.words), materials.sizes
        return FlaxModel(KerasMemNN(words, sizes, self.embedding, self.hidden, self.dropout))
