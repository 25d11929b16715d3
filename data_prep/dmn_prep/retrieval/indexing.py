"""Turns a page into facts: sentences, or parts of long ones, as tokens. Done once a page."""

import dataclasses
import itertools
from collections.abc import Iterator

import numpy as np

from dmn_prep.arrays import ABSENT, Form, Tokens, ranges
from dmn_prep.config import TextConfig
from dmn_prep.document import Document
from dmn_prep.errors import InputError
from dmn_prep.retrieval.context import parents, with_context
from dmn_prep.retrieval.learned import LearnedRanker, meanings
from dmn_prep.retrieval.ranking import Ranker, stems_of
from dmn_prep.retrieval.spelling import Speller
from dmn_prep.shapes import Float, Int
from dmn_prep.text.layout import as_document
from dmn_prep.text.pretrained import WordPieces
from dmn_prep.text.vocabulary import END, Vocabulary
from dmn_prep.text.words import Words, as_running_text, split_words

CLAUSE_MARKS = (",", ";", ":", "—")


@dataclasses.dataclass(frozen=True)
class IndexedPage:
    text: Document
    tokens: Tokens
    ranker: Ranker
    stem_rarity: Float[np.ndarray, " stems"]
    speller: Speller
    parent: Int[np.ndarray, " F"]  # the heading that is read with each fact, or ABSENT
    learned: LearnedRanker | None

    def bounds(self, fact: int) -> tuple[int, int]:
        """Its characters."""
        tokens, first = self.tokens, self.tokens.fact_start[fact]
        return int(tokens.start[first]), int(tokens.end[first + tokens.fact_length[fact] - 1])


def start_tokenizers(vocabulary: Vocabulary, config: TextConfig) -> None:
    """Those that `index_page` will need."""
    if isinstance(vocabulary, WordPieces):
        vocabulary.start_loading()
        if config.selection == "learned":
            meanings(vocabulary.local_dir).start_loading()


def index_page(text: str, vocabulary: Vocabulary, config: TextConfig) -> IndexedPage:
    text = as_document(text)
    words = split_words(text, config.punctuation)
    has_words = any(form[0].isalnum() for form in words.forms)
    words = with_context(words, text) if config.context else words
    token, word = _encode(words, vocabulary)
    if not len(token) or not has_words:
        raise InputError("the page holds no words")
    opens_word = np.diff(word, prepend=ABSENT) != 0
    closes_clause = np.array([form in CLAUSE_MARKS for form in words.forms])[words.form[word]]
    cut_merit = opens_word * (1 + np.roll(closes_clause, 1))
    starts, lengths = np.array(list(_fact_bounds(words.sentence[word], cut_merit, config))).T
    sentence, block = words.sentence[word[starts]], words.paragraph[word[starts]]
    kept = ranges(starts, lengths)
    token, word, opens_word = token[kept], word[kept], opens_word[kept]

    stem_numbers: dict[str, int] = {}
    stems = [stem_numbers.setdefault(s, len(stem_numbers)) for s in stems_of(words.forms)]
    stem = np.array(stems)[words.form[word]]
    form = np.array([form_of(spelling) for spelling in words.forms])[words.form[word]]
    indexed = opens_word & (form != Form.MARK)
    fact = np.repeat(np.arange(len(lengths)), lengths)
    ranker = Ranker(stem_numbers, stem[indexed], fact[indexed], sentence, block - min(block[0], 0))
    stem_rarity = np.zeros(len(stem_numbers), np.float16)
    stem_rarity[ranker.by_fact.terms] = ranker.by_fact.idf
    parent = parents(text, block) if config.context else np.full(len(block), ABSENT)
    learned = None
    if config.selection == "learned":
        assert isinstance(vocabulary, WordPieces)
        described = words.form[word[indexed]], form[indexed], fact[indexed]
        pieces = meanings(vocabulary.local_dir)
        learned = LearnedRanker(text, ranker, pieces, words.forms, *described, block, parent)

    form = np.where(opens_word, form, Form.CONTINUATION)
    tokens = Tokens(
        token=token.astype(np.int32),
        stem=stem.astype(np.int32),
        rarity=stem_rarity[stem],
        form=np.where(words.start[word] < words.end[word], form, Form.NONE).astype(np.int8),
        start=words.start[word],
        end=words.end[word],
        fact_start=np.cumsum(lengths) - lengths,
        fact_length=lengths,
    )
    tokens = _end_facts(tokens) if config.end_token else tokens
    return IndexedPage(text, tokens, ranker, stem_rarity, Speller(words), parent, learned)


def form_of(word: str) -> Form:
    if word[0].isdigit():
        return Form.YEAR if len(word) == 4 and word.isdigit() else Form.NUMBER
    if not word[0].isalnum():
        return Form.MARK
    if word[0].isupper():
        return Form.UPPER if len(word) > 1 and word.isupper() else Form.CAPITAL
    return Form.LOWER


def _encode(
    words: Words, vocabulary: Vocabulary
) -> tuple[Int[np.ndarray, " tokens"], Int[np.ndarray, " tokens"]]:
    """Each token, and the word that it belongs to."""
    words = _respaced(words) if vocabulary.reads_spaces else words
    pieces = vocabulary.encode(words.forms)
    counts = np.array([len(numbers) for numbers in pieces], int)
    flat = np.fromiter(itertools.chain.from_iterable(pieces), int)
    tokens = flat[ranges((np.cumsum(counts) - counts)[words.form], counts[words.form])]
    return tokens, np.repeat(np.arange(len(words.form)), counts[words.form])


def _respaced(words: Words) -> Words:
    """The same words, with forms that show how they stand in running text."""
    forms = [words.forms[form] for form in words.form.tolist()]
    is_spaced = (np.diff(words.sentence, prepend=ABSENT) != 0) | (
        words.start > np.roll(words.end, 1)
    )
    is_spaced |= (words.end == 0) & np.array(
        [form[0].isalnum() for form in forms], bool
    )  # a title's
    numbers: dict[str, int] = {}
    spelt = as_running_text(forms, is_spaced.tolist())
    form = np.array([numbers.setdefault(one, len(numbers)) for one in spelt], np.int32)
    return dataclasses.replace(words, forms=list(numbers), form=form)


def _fact_bounds(
    sentence: Int[np.ndarray, " tokens"], cut_merit: Int[np.ndarray, " tokens"], config: TextConfig
) -> Iterator[tuple[int, int]]:
    """The start and length of each fact. A long sentence is split at a clause if one is near."""
    edges = [*np.flatnonzero(np.diff(sentence, prepend=ABSENT)).tolist(), len(sentence)]
    limit = config.max_words
    for start, end in itertools.pairwise(edges):
        while end - start > limit and config.long_sentences == "split":
            margin = max(limit // 3, 1)  # neither part should be a scrap
            latest = min(start + limit, end - margin)
            cut = latest - int(cut_merit[start + margin : latest + 1][::-1].argmax())
            yield start, cut - start
            start = cut
        yield start, min(end - start, limit)


def _end_facts(tokens: Tokens) -> Tokens:
    """Closes each fact with the end-of-sentence token, which covers no characters."""
    after = tokens.fact_start + tokens.fact_length
    position = tokens.end[after - 1]
    return Tokens(
        token=np.insert(tokens.token, after, END),
        stem=np.insert(tokens.stem, after, ABSENT),
        rarity=np.insert(tokens.rarity, after, 0),
        form=np.insert(tokens.form, after, Form.NONE),
        start=np.insert(tokens.start, after, position),
        end=np.insert(tokens.end, after, position),
        fact_start=tokens.fact_start + np.arange(len(after)),
        fact_length=tokens.fact_length + 1,
    )
