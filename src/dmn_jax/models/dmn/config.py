"""The DMN's settings, and what an input, a memory and an answer module must provide."""

import dataclasses
import functools
from collections.abc import Callable
from typing import TYPE_CHECKING, Any, ClassVar

from dmn_jax.models import parts
from dmn_jax.models.parts import Materials, NetworkConfig, Part
from dmn_prep.config import TextConfig
from dmn_prep.errors import InputError
from dmn_prep.settings import setting

if TYPE_CHECKING:
    from dmn_jax.interface import Model
    from dmn_jax.models.dmn.supervision import Supervision

Module = Callable[..., Any]  # a Flax module, made while the network runs


@dataclasses.dataclass(frozen=True)
class InputConfig(Part):
    """A choice of --input_module."""

    keeps_tokens: ClassVar[bool] = False  # its `Facts` have a state for each token

    @property
    def links_words(self) -> bool:
        """Whether its `Facts` know which words they share."""
        return False

    def build(self, hidden: int, materials: Materials) -> Module:
        """(inputs, drop) → (EncodedQuestion, Facts)"""
        raise NotImplementedError

    def as_model(self, network: Any, materials: Materials) -> "Model":
        """Joins the network to the pretrained parts that this module reads with."""
        from dmn_jax.models.flax_model import FlaxModel

        return FlaxModel(network)


@dataclasses.dataclass(frozen=True)
class WordInputConfig(InputConfig):
    """Word vectors, for every input module but encoder"""

    embedding: int = parts.embedding_setting()
    train_vectors: bool = setting(False, "Train the word vectors that --vectors gives.")
    tuned_words: int = setting(4000, "With frozen vectors, the first so many get a trained part.")
    word_dropout: float = setting(
        0.0, "Share of units dropped from the page's word vectors.", below=1, tunable=True
    )
    projects_vectors: ClassVar[bool] = True  # frozen ones, to the hidden width

    def build_facts(self, hidden: int, materials: Materials) -> Module:
        """(vectors, inputs, question, drop) → Facts"""
        raise NotImplementedError

    def build_question_and_facts(self, hidden: int, materials: Materials) -> tuple[Module, Module]:
        from dmn_jax.models.dmn.question import GRUQuestion

        return GRUQuestion(hidden, name="question"), self.build_facts(hidden, materials)

    def build(self, hidden: int, materials: Materials) -> Module:
        from dmn_jax.models.dmn.embedding import FrozenVectors, TrainedVectors
        from dmn_jax.models.dmn.input import WordInput

        embed: Module
        if self._freezes_vectors(materials):
            embed = FrozenVectors(hidden, self.tuned_words, self.projects_vectors, name="embed")
        else:
            words = materials.words
            embed = TrainedVectors(words.readable, words.width or self.embedding, name="embed")
        question, facts = self.build_question_and_facts(hidden, materials)
        return WordInput(embed, question, facts, self.word_dropout)

    def as_model(self, network: Any, materials: Materials) -> "Model":
        from dmn_jax.models.dmn.embedding import WithVectors

        return WithVectors(network, materials.vocabulary, self._freezes_vectors(materials))

    def _freezes_vectors(self, materials: Materials) -> bool:
        return not self.train_vectors and materials.vocabulary.vectors is not None

    def check(self, text: TextConfig) -> None:
        if self.train_vectors and text.tokens != "words":
            raise InputError("--train_vectors needs --tokens=words")

    def unused(self, text: TextConfig) -> set[str]:
        if text.vectors == "none":
            return {"train_vectors", "tuned_words"}
        is_tuned = self.projects_vectors and not self.train_vectors
        return {"embedding"} if is_tuned else {"embedding", "tuned_words"}


@dataclasses.dataclass(frozen=True)
class MemoryConfig(Part):
    """Every memory module"""

    hops: int = parts.hops_setting()
    gate_loss: float = setting(0.5, "Weight of training the gates on --gate_targets.", tunable=True)
    gate_targets: str = setting(
        "last",
        "Train the last hop on the answer's fact, or each hop on the next supporting fact.",
        choices=("last", "in_order"),
        tunable=True,
    )
    follows_words: ClassVar[bool] = False  # it needs `Facts.shared`

    def build(self, hidden: int, materials: Materials) -> Module:
        """(facts, q) → Memory"""
        raise NotImplementedError

    def hops_for(self, supporting_facts: int) -> int:
        """What --hops=-1 stands for."""
        return supporting_facts

    def supervision(self) -> "Supervision":
        from dmn_jax.models.dmn.supervision import Supervision

        return Supervision(self.hops, self.gate_loss, self.gate_targets == "in_order")

    def unused(self, text: TextConfig) -> set[str]:
        return set() if self.gate_loss else {"gate_targets"}


@dataclasses.dataclass(frozen=True)
class AnswerConfig(Part):
    """A choice of --answer_module."""

    points: ClassVar[bool] = False  # at spans, where others choose from the vocabulary

    def build(self, hidden: int, materials: Materials) -> Module:
        """(q, memory, facts, inputs, drop) → WordScores, SpanScores or ListScores"""
        raise NotImplementedError

    def check(self, text: TextConfig) -> None:
        if not self.points and text.tokens != "words":
            raise InputError("an --answer_module that does not point needs --tokens=words")


@dataclasses.dataclass(frozen=True, kw_only=True)
class DMNConfig(NetworkConfig):
    """--model=dmn"""

    input_module: InputConfig
    memory_module: MemoryConfig
    answer_module: AnswerConfig
    hidden: int = parts.hidden_setting()
    dropout: float = parts.dropout_setting()
    bfloat16: bool = parts.bfloat16_setting()

    @property
    def points(self) -> bool:
        return self.answer_module.points

    def check(self, text: TextConfig) -> None:
        if self.points and not self.input_module.keeps_tokens:
            raise InputError("pointing at a span needs --input_module=question_aware or encoder")
        if self.memory_module.follows_words and not self.input_module.links_words:
            raise InputError("this --memory_module needs --input_module=linked and --word_match")
        if self.input_module.keeps_tokens and self.hidden % 2:
            raise InputError("this --input_module needs an even --hidden")

    def build(self, materials: Materials) -> "Model":
        from dmn_jax.models.dmn.network import DMN

        memory = self.memory_module
        if memory.hops < 0:
            memory = dataclasses.replace(memory, hops=memory.hops_for(materials.sizes.support))
        read, remember, answer = (
            functools.partial(module.build, self.hidden, materials)
            for module in (self.input_module, memory, self.answer_module)
        )
        network = DMN(read, remember, answer, memory.supervision(), self.dropout)
        return self.input_module.as_model(network, materials)
