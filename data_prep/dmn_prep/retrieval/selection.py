"""Trims a page to the facts that one question will read, and finds its targets among them."""

import zlib

import numpy as np

from dmn_prep.arrays import ABSENT, LOST, Examples, Tokens, ranges
from dmn_prep.config import TextConfig
from dmn_prep.corpus import Question, answer_class, find_answer
from dmn_prep.retrieval.indexing import IndexedPage
from dmn_prep.retrieval.ranking import is_content, stems_of
from dmn_prep.shapes import Float, Int
from dmn_prep.text.vocabulary import UNKNOWN, Vocabulary, WholeWords
from dmn_prep.text.words import question_words, words_of


def make_example(
    page: IndexedPage, question: Question, vocabulary: Vocabulary, config: TextConfig
) -> Examples:
    """`page` must be only as much of the page as the question may see."""
    tokens, training = page.tokens, question.split == "train"
    words = question_words(question.text, config.punctuation, config.verbatim)
    priority, relevance = _prioritise(page, words, config)

    support = [_fact_at(tokens, position) for position in question.support]
    places = _answer_places(page, question, priority, support)
    needed = support or [_fact_at(tokens, start) for start, _ in places[:1]]
    if training and config.keep_answer:
        priority[needed] = np.inf
    facts = _trim(priority, tokens.fact_length, config.max_facts, config.token_budget(training))

    chosen = ranges(tokens.fact_start[facts], tokens.fact_length[facts])
    spans = [_span(page, chosen, place) for place in places]
    slots = {fact: slot for slot, fact in enumerate(facts.tolist())}
    kept = slots.keys() >= set(support) if support else any(s[0] != ABSENT for s in spans)
    number, stem, rarity = _encode_question(page, words, vocabulary)
    row = Examples(
        facts=facts.astype(np.int32),
        relevance=relevance[facts].astype(np.float16),
        question=number,
        question_stem=stem,
        question_rarity=rarity,
        size=np.array([len(chosen), len(facts), len(number)], np.int32),
        answer=np.array(_answer_number(question, vocabulary), np.int32),
        span=np.array(spans[0] if spans else (ABSENT, ABSENT), np.int32),
        support=np.array([slots.get(fact, LOST) for fact in needed] or [ABSENT], np.int32),
        answer_kept=np.array(kept),
        answer_found=np.array(bool(places)),
    )
    return Examples(*(array[None] for array in row))


def _prioritise(
    page: IndexedPage, words: list[str], config: TextConfig
) -> tuple[Float[np.ndarray, " facts"], Float[np.ndarray, "facts R"]]:
    """Each fact's claim to be read, and what the model is told of the reasons."""
    count = len(page.tokens.fact_start)
    if config.selection == "ranked":
        signals = page.ranker.signals(words)
        score = signals @ np.array(config.ranking_weights)
        return score, np.column_stack([signals, np.exp(score - score.max())])
    if config.selection == "latest":
        return np.arange(count, dtype=float), np.zeros((count, 0))
    # Seeded by the question, so that evaluation and asking read the same facts.
    rng = np.random.default_rng([config.trim_seed, zlib.crc32(" ".join(words).encode())])
    return rng.random(count), np.zeros((count, 0))


def _trim(
    priority: np.ndarray, lengths: np.ndarray, max_facts: int, budget: int
) -> Int[np.ndarray, " F"]:
    """The facts of highest priority that fit the budget, in page order."""
    chosen = []
    for fact in np.argsort(-priority, kind="stable")[:max_facts].tolist():
        if lengths[fact] <= budget:
            chosen.append(fact)
            budget -= lengths[fact]
    return np.sort(chosen)


def _fact_at(tokens: Tokens, position: int) -> int:
    token = tokens.start.searchsorted(np.int32(position), side="right") - 1
    return max(int(tokens.fact_start.searchsorted(token, side="right")) - 1, 0)


def _answer_places(
    page: IndexedPage, question: Question, priority: np.ndarray, support: list[int]
) -> list[tuple[int, int]]:
    """Where the answers stand: where the data says, or else in the likeliest fact to hold them."""
    if not question.wants_span:
        return []
    given = zip(question.answers, question.answer_starts, strict=False)
    if places := [(s, s + len(answer)) for answer, s in given if page.text.startswith(answer, s)]:
        return places

    def merit(place: tuple[int, int]) -> tuple[bool, bool, float]:
        fact = _fact_at(page.tokens, place[0])
        is_evidence = any(start <= place[0] < end for start, end in question.evidence)
        return fact in support, is_evidence, priority[fact]

    found = (find_answer(answer, page.text) for answer in question.answers)
    return [max(places, key=merit) for places in found if places]


def _span(page: IndexedPage, chosen: np.ndarray, place: tuple[int, int]) -> tuple[int, int]:
    """The answer's first and last token among those chosen, unless trimming took a word of it."""
    start, end = page.tokens.start[chosen], page.tokens.end[chosen]
    inside = np.flatnonzero((end > place[0]) & (start < place[1]) & (start < end))
    gaps = zip([place[0], *end[inside].tolist()], [*start[inside].tolist(), place[1]], strict=True)
    if not len(inside) or any(words_of(page.text[a:b], punctuation=False) for a, b in gaps):
        return ABSENT, ABSENT
    return int(inside[0]), int(inside[-1])


def _encode_question(
    page: IndexedPage, words: list[str], vocabulary: Vocabulary
) -> tuple[Int[np.ndarray, " Q"], Int[np.ndarray, " Q"], Float[np.ndarray, " Q"]]:
    rows = []
    for word, stem, pieces in zip(words, stems_of(words), vocabulary.encode(words), strict=True):
        number = page.ranker.stem_numbers.get(stem, ABSENT)
        rarity = is_content(word) * (1.0 if number == ABSENT else page.stem_rarity[number])
        rows += [(piece, number, rarity) for piece in pieces]
    tokens, stems, rarities = zip(*rows or [(UNKNOWN, ABSENT, 0)], strict=True)
    return np.array(tokens, np.int32), np.array(stems, np.int32), np.array(rarities, np.float16)


def _answer_number(question: Question, vocabulary: Vocabulary) -> int:
    if question.answers and isinstance(vocabulary, WholeWords):
        return vocabulary.numbers.get(answer_class(question.answers[0], vocabulary.cased), ABSENT)
    return ABSENT
