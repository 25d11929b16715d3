"""The four modules joined into one network, with its loss and its predictions."""

import dataclasses
from typing import Any

import flax.linen as nn
import jax
import jax.numpy as jnp
from jax import Array

from dmn_jax.config import ModelConfig
from dmn_jax.interface import Loss, Prediction, Variables
from dmn_jax.model.answer import Choices, SoftmaxAnswer, SpanAnswer
from dmn_jax.model.embedding import FrozenVectors, TrainedVectors
from dmn_jax.model.input import Fusion, PageGRU
from dmn_jax.model.layers import BiGRU, Dropout, cross_entropy, pick
from dmn_jax.model.memory import GatedMemory, Memory, SoftmaxMemory
from dmn_jax.model.question import GRUQuestion, SharedQuestion
from dmn_jax.model.question_aware import QuestionAware
from dmn_prep.arrays import ABSENT
from dmn_prep.batches import Batch
from dmn_prep.vocabulary import Vocabulary, WholeWords

CANDIDATES = 20


class Network(nn.Module):
    config: ModelConfig
    table: tuple[int, int] | None  # the shape of trained word vectors; None if they are frozen
    words: int

    @nn.compact
    def __call__(self, batch: Batch, key: Array | None = None) -> tuple[Choices, Memory]:
        """Dropout applies only if there is a `key`."""
        config, drop = self.config, Dropout(self.config.dropout, key, batch.example)
        embed = (
            TrainedVectors(*self.table, name="embed")
            if self.table
            else FrozenVectors(config, name="embed")
        )
        read_question, read_facts = self._question_and_input_modules()
        question = read_question(embed(batch.question), batch, drop)
        facts = read_facts(embed(batch.tokens), batch, question, drop)
        memory = self._memory_module()(facts, question.vector)
        return self._answer_module()(question.vector, memory, facts, batch, drop), memory

    @nn.nowrap
    def _question_and_input_modules(self) -> tuple[nn.Module, nn.Module]:
        config = self.config
        if config.input_module == "question_aware":
            encoder = BiGRU(config.hidden, name="encoder")
            question = SharedQuestion(encoder, name="question")
            return question, QuestionAware(config, encoder, name="input")
        kind = PageGRU if config.input_module == "page_gru" else Fusion
        return GRUQuestion(config.hidden, name="question"), kind(config.hidden, name="input")

    @nn.nowrap
    def _memory_module(self) -> nn.Module:
        if self.config.memory_module == "gated_gru":
            return GatedMemory(self.config.hops, name="memory")
        recurrent = self.config.memory_module == "attention_gru"
        return SoftmaxMemory(self.config.hops, recurrent, name="memory")

    @nn.nowrap
    def _answer_module(self) -> nn.Module:
        if self.config.answer_module == "span":
            return SpanAnswer(self.config.max_answer, name="answer")
        return SoftmaxAnswer(self.words, name="answer")


@dataclasses.dataclass(frozen=True, eq=False)
class DMN:
    """The network as the trainer sees it: an `interface.Model`."""

    config: ModelConfig
    vocabulary: Vocabulary

    @property
    def is_frozen(self) -> bool:
        """Whether the word vectors are a pretrained part, kept out of checkpoints."""
        return self.vocabulary.vectors is not None and not self.config.train_vectors

    @property
    def stores_vectors(self) -> bool:
        """Frozen vectors that are not on the hub have to travel with the run."""
        return self.is_frozen and isinstance(self.vocabulary, WholeWords)

    @property
    def network(self) -> Network:
        if not isinstance(self.vocabulary, WholeWords):
            return Network(self.config, None, 0)
        width = self.vocabulary.width or self.config.embedding
        table = None if self.is_frozen else (self.vocabulary.readable, width)
        return Network(self.config, table, len(self.vocabulary.words))

    def frozen(self) -> Variables:
        return {"frozen": {"embed": {"table": self.vocabulary.vectors}}} if self.is_frozen else {}

    def init(self, key: Array, batch: Batch) -> Variables:
        def create(frozen: Variables, key: Array, batch: Batch) -> Any:
            return self.network.apply(frozen, batch, rngs={"params": key}, mutable="params")[1]

        # This runs once, so optimising it would take longer than it saves.
        quick = {"xla_backend_optimization_level": 0}
        variables = jax.jit(create, compiler_options=quick)(self.frozen(), key, batch)
        if self.vocabulary.vectors is not None and not self.is_frozen:
            variables["params"]["embed"]["table"] = jnp.array(self.vocabulary.vectors, jnp.float32)
        return variables | self.frozen()

    def loss(self, variables: Variables, batch: Batch, key: Array | None) -> Loss:
        choices, memory = self._apply(variables, batch, key)
        value = cross_entropy(choices.logits, choices.target)
        if self.config.gate_loss and self.config.hops:
            # Of several supporting facts, the latest in the page.
            support = batch.support.max(1)
            value += self.config.gate_loss * cross_entropy(memory.scores[-1], support)
        is_best = pick(choices.logits, choices.target) == choices.logits.max(1)
        return Loss(value, is_best & (choices.target != ABSENT))

    def predict(self, variables: Variables, batch: Batch) -> Prediction:
        choices, memory = self._apply(variables, batch, None)
        count = min(CANDIDATES, choices.logits.shape[1])
        probability, choice = jax.lax.top_k(jax.nn.softmax(choices.logits), count)
        first, last = choices.unpack(choice)
        loss = cross_entropy(choices.logits, choices.target)
        return Prediction(first, last, probability, memory.gates.transpose(1, 2, 0), loss)

    def _apply(
        self, variables: Variables, batch: Batch, key: Array | None
    ) -> tuple[Choices, Memory]:
        return self.network.apply(variables, batch, key)  # type: ignore[return-value]
