"""The settings of the readers' input and answer modules."""

import dataclasses
from typing import ClassVar

from dmn_jax.models.dmn.config import AnswerConfig, Module, WordInputConfig
from dmn_jax.models.parts import Materials
from dmn_prep.config import TextConfig
from dmn_prep.errors import InputError
from dmn_prep.settings import setting


@dataclasses.dataclass(frozen=True)
class QuestionAwareConfig(WordInputConfig):
    """--input_module=question_aware"""

    layers: int = setting(2, "Layers of attention, to the question and the page by turns.")
    keeps_tokens: ClassVar[bool] = True

    def build_question_and_facts(self, hidden: int, materials: Materials) -> tuple[Module, Module]:
        from dmn_jax.models.readers.question_aware import QuestionAware, SharedQuestion
        from dmn_jax.nn.layers import BiGRU

        encoder = BiGRU(hidden, name="encoder")
        question = SharedQuestion(encoder, name="question")
        return question, QuestionAware(hidden, self.layers, encoder, name="input")


@dataclasses.dataclass(frozen=True)
class SpanConfig(AnswerConfig):
    """--answer_module=span"""

    max_answer: int = setting(20, "Most tokens in a span.", minimum=1)
    kinds: bool = setting(False, "Learn to answer yes, no, or not at all.", tunable=True)
    selection_vote: float = setting(
        0.0, "The weight in an answer of the score that selected its fact.", tunable=True
    )
    points: ClassVar[bool] = True

    def build(self, hidden: int, materials: Materials) -> Module:
        from dmn_jax.models.readers.span import SpanAnswer

        return SpanAnswer(self.max_answer, self.kinds, self.selection_vote, name="answer")

    def check(self, text: TextConfig) -> None:
        if self.kinds and text.tokens != "pieces":
            raise InputError("--kinds needs --tokens=pieces")
        if text.fetches and not self.kinds:
            raise InputError("--fetches needs --kinds")
        if self.selection_vote and not text.is_ranked:
            raise InputError("--selection_vote needs --selection=learned or ranked")
