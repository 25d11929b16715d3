"""The settings of the modules of the paper's DMN, the original DMN, DMN+ and our own for bAbI."""

import dataclasses
from typing import TYPE_CHECKING, ClassVar

from dmn_jax.models.dmn.config import AnswerConfig, MemoryConfig, Module, WordInputConfig
from dmn_jax.models.parts import Materials
from dmn_prep.config import TextConfig
from dmn_prep.errors import InputError
from dmn_prep.settings import setting

if TYPE_CHECKING:
    from dmn_jax.models.dmn.supervision import Supervision


@dataclasses.dataclass(frozen=True)
class PageGRUConfig(WordInputConfig):
    """--input_module=page_gru"""

    time_scale: int = setting(
        0, "Start with units that remember for up to so many tokens, to tell the time by."
    )
    projects_vectors: ClassVar[bool] = False

    def build_facts(self, hidden: int, materials: Materials) -> Module:
        from dmn_jax.models.dmn.input import PageGRU

        return PageGRU(hidden, self.time_scale, name="input")


@dataclasses.dataclass(frozen=True)
class FusionConfig(WordInputConfig):
    """--input_module=fusion"""

    def build_facts(self, hidden: int, materials: Materials) -> Module:
        from dmn_jax.models.dmn.input import Fusion

        return Fusion(hidden, name="input")


@dataclasses.dataclass(frozen=True)
class LinkedConfig(WordInputConfig):
    """--input_module=linked"""

    layers: int = setting(2, "Layers in which a token hears from the others of its word.")
    word_match: bool = setting(True, "Mark the words of the question and of the fact last read.")

    @property
    def links_words(self) -> bool:
        return self.word_match

    def build_facts(self, hidden: int, materials: Materials) -> Module:
        from dmn_jax.models.dmn.linked import Linked

        return Linked(hidden, self.layers, self.word_match, name="input")


@dataclasses.dataclass(frozen=True)
class GatedGRUConfig(MemoryConfig):
    """--memory_module=gated_gru"""

    def build(self, hidden: int, materials: Materials) -> Module:
        from dmn_jax.models.dmn.memory import GatedMemory

        return GatedMemory(self.hops, name="memory")


@dataclasses.dataclass(frozen=True)
class SoftmaxGatesConfig(MemoryConfig):
    """Every memory module but gated_gru"""

    end_of_passes: bool = setting(False, "Add a fact that ends the hops once it is chosen.")
    relative_time: bool = setting(False, "Gates know where a fact stands against those read.")
    recency: bool = setting(False, "Gates can prefer the latest, or earliest, fact that fits.")
    teacher_forcing: bool = setting(
        False, "In training, hops read the facts they should choose.", tunable=True
    )

    def hops_for(self, supporting_facts: int) -> int:
        return supporting_facts + self.end_of_passes

    def supervision(self) -> "Supervision":
        plain = super().supervision()
        return plain._replace(end_of_passes=self.end_of_passes, forces=self.teacher_forcing)

    def check(self, text: TextConfig) -> None:
        for name in ("end_of_passes", "teacher_forcing"):
            if getattr(self, name) and not (self.gate_loss and self.gate_targets == "in_order"):
                raise InputError(f"--{name} needs --gate_targets=in_order and a --gate_loss")

    def _hopping(self) -> tuple[int, bool, bool, bool]:
        return self.hops, self.end_of_passes, self.relative_time, self.recency


@dataclasses.dataclass(frozen=True)
class WeightedGRUConfig(SoftmaxGatesConfig):
    """--memory_module=weighted_gru"""

    def build(self, hidden: int, materials: Materials) -> Module:
        from dmn_jax.models.dmn.memory import WeightedGRUMemory

        return WeightedGRUMemory(*self._hopping(), name="memory")


@dataclasses.dataclass(frozen=True)
class WeightedSumConfig(SoftmaxGatesConfig):
    """--memory_module=weighted_sum"""

    def build(self, hidden: int, materials: Materials) -> Module:
        from dmn_jax.models.dmn.memory import SoftmaxMemory

        return SoftmaxMemory(*self._hopping(), name="memory")


@dataclasses.dataclass(frozen=True)
class AttentionGRUConfig(SoftmaxGatesConfig):
    """--memory_module=attention_gru"""

    def build(self, hidden: int, materials: Materials) -> Module:
        from dmn_jax.models.dmn.memory import SoftmaxMemory

        return SoftmaxMemory(*self._hopping(), attention_gru=True, name="memory")


@dataclasses.dataclass(frozen=True)
class PathsConfig(MemoryConfig):
    """--memory_module=paths"""

    follows_words: ClassVar[bool] = True

    def build(self, hidden: int, materials: Materials) -> Module:
        from dmn_jax.models.dmn.paths import PathMemory

        return PathMemory(self.hops, name="memory")


@dataclasses.dataclass(frozen=True)
class SoftmaxAnswerConfig(AnswerConfig):
    """--answer_module=softmax"""

    def build(self, hidden: int, materials: Materials) -> Module:
        from dmn_jax.models.dmn.answer import SoftmaxAnswer

        return SoftmaxAnswer(len(materials.words.words), name="answer")


@dataclasses.dataclass(frozen=True)
class GRUAnswerConfig(AnswerConfig):
    """--answer_module=gru"""

    def build(self, hidden: int, materials: Materials) -> Module:
        from dmn_jax.models.dmn.answer import GRUAnswer

        return GRUAnswer(materials.words, name="answer")
