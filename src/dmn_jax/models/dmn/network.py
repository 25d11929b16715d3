"""The four modules joined into one network."""

import flax.linen as nn
from jax import Array

from dmn_jax.config import ModelConfig
from dmn_jax.models.dmn.answer import FROM_VOCABULARY, SpanAnswer
from dmn_jax.models.dmn.embedding import FrozenVectors, TrainedVectors
from dmn_jax.models.dmn.input import Facts, Fusion, PageGRU
from dmn_jax.models.dmn.linked import Linked
from dmn_jax.models.dmn.memory import GatedMemory, SoftmaxMemory, WeightedGRUMemory
from dmn_jax.models.dmn.question import GRUQuestion, Question, SharedQuestion
from dmn_jax.models.dmn.supervision import gate_loss, gate_targets
from dmn_jax.models.encoders.encoded import Encoded
from dmn_jax.models.readers.question_aware import QuestionAware
from dmn_jax.nn.layers import BiGRU, Dropout
from dmn_jax.nn.scores import Output
from dmn_prep.store.batches import Batch
from dmn_prep.text.pretrained import WordPieces
from dmn_prep.text.vocabulary import Vocabulary, WholeWords


class DMN(nn.Module):
    config: ModelConfig
    vocabulary: Vocabulary
    has_frozen_vectors: bool

    @nn.compact
    def __call__(self, batch: Batch, key: Array | None = None) -> Output:
        config, drop = self.config, Dropout(self.config.dropout, key, batch.example)
        question, facts = self._read(batch, drop)
        targets = gate_targets(batch, config)
        forced = targets if config.teacher_forcing and key is not None else None
        memory = self._memory_module()(facts, question.vector, forced)
        answers = self._answer_module()(question.vector, memory, facts, batch, drop)
        loss = answers.loss()
        if config.gate_loss:
            loss += config.gate_loss * gate_loss(memory.scores, targets)
        return Output(answers, memory.gates.transpose(1, 2, 0), loss)

    @nn.nowrap
    def _read(self, batch: Batch, drop: Dropout) -> tuple[Question, Facts]:
        if self.config.input_module == "encoder":
            assert isinstance(self.vocabulary, WordPieces)
            return Encoded(self.config, self.vocabulary.encoder, name="input")(batch, drop)
        embed = self._word_vectors()
        read_question, read_facts = self._question_and_input_modules()
        question = read_question(embed(batch.question), batch, drop)
        words = drop(embed(batch.tokens), rate=self.config.word_dropout)
        return question, read_facts(words, batch, question, drop)

    @nn.nowrap
    def _word_vectors(self) -> nn.Module:
        if self.has_frozen_vectors:
            return FrozenVectors(self.config, name="embed")
        assert isinstance(self.vocabulary, WholeWords)
        width = self.vocabulary.width or self.config.embedding
        return TrainedVectors(self.vocabulary.readable, width, name="embed")

    @nn.nowrap
    def _question_and_input_modules(self) -> tuple[nn.Module, nn.Module]:
        config = self.config
        if config.input_module == "question_aware":
            encoder = BiGRU(config.hidden, name="encoder")
            shared = SharedQuestion(encoder, name="question")
            return shared, QuestionAware(config, encoder, name="input")
        question = GRUQuestion(config.hidden, name="question")
        if config.input_module == "page_gru":
            return question, PageGRU(config.hidden, config.time_scale, name="input")
        if config.input_module == "linked":
            return question, Linked(config, name="input")
        return question, Fusion(config.hidden, name="input")

    @nn.nowrap
    def _memory_module(self) -> nn.Module:
        kinds = {"gated_gru": GatedMemory, "weighted_gru": WeightedGRUMemory}
        return kinds.get(self.config.memory_module, SoftmaxMemory)(self.config, name="memory")

    @nn.nowrap
    def _answer_module(self) -> nn.Module:
        if self.config.answer_module == "span":
            return SpanAnswer(self.config.max_answer, name="answer")
        assert isinstance(self.vocabulary, WholeWords)
        return FROM_VOCABULARY[self.config.answer_module](self.vocabulary, name="answer")
