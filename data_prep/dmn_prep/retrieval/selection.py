"""Trims a page to the facts that one question will read, and finds its targets among them."""

import zlib
from collections.abc import Iterable

import numpy as np

from dmn_prep.arrays import ABSENT, LOST, Examples, Kind, Tokens, ranges
from dmn_prep.config import TextConfig
from dmn_prep.corpus import Question, answer_class, find_answer
from dmn_prep.retrieval.following import led_on
from dmn_prep.retrieval.indexing import IndexedPage
from dmn_prep.retrieval.ranking import is_content, stems_of
from dmn_prep.shapes import Float, Int
from dmn_prep.text.pretrained import WordPieces
from dmn_prep.text.vocabulary import UNKNOWN, Vocabulary
from dmn_prep.text.words import as_running_text, question_words, spaces_before, words_of

HALFWAY = 3  # one two-step question in so many is trained on without its second step


def make_example(
    page: IndexedPage,
    question: Question,
    vocabulary: Vocabulary,
    config: TextConfig,
    leads: tuple[int, ...] = (),
) -> Examples:
    """`page` must be only as much of the page as the question may see.

    `leads` are places in the facts that the hops chose on a first reading, the first hop's first.
    """
    tokens, training = page.tokens, question.split == "train"
    words = question_words(question.text, config.punctuation, config.verbatim)
    mended = corrections(page, words)
    words = [mended.get(word, word) for word in words]
    hidden, held = _facts_over(tokens, question.hidden), [_fact_at(tokens, at) for at in leads]
    priority, relevance = _prioritise(page, words, config, hidden, held)
    priority[held] = np.inf

    support = [_fact_at(tokens, position) for position in question.support]
    places = _answer_places(page, question, priority, support)
    deciding = () if question.wants_span else question.evidence
    needed = support or [_fact_at(tokens, start) for start, _ in (places or deciding)[:1]]
    bridge = _bridge(page, question, needed, priority) if config.fetches else []
    is_halfway = training and bool(bridge) and zlib.crc32(question.id.encode()) % HALFWAY == 0
    if training and config.keep_answer:
        priority[bridge + needed] = np.inf
    if is_halfway:
        found = (place for answer in question.answers for place in find_answer(answer, page.text))
        priority[needed + _facts_over(tokens, found if places else ())] = -np.inf
        priority[bridge] = np.inf
    facts = _trim(priority, page, config.max_facts, config.token_budget(training))
    if page.learned and not training:
        facts = _enough(facts, priority, relevance[:, -1] >= config.least_share, page, config)

    chosen = ranges(tokens.fact_start[facts], tokens.fact_length[facts])
    spans = [_span(page, chosen, place) for place in places]
    slots = {fact: slot for slot, fact in enumerate(facts.tolist())}
    kept = any(span[0] != ABSENT for span in spans)
    if support or (question.answers and not question.wants_span):
        kept = slots.keys() >= set(needed)
    if config.fetches and not support:  # a fact for each of two hops
        needed = (bridge or needed) + needed
    answer = Kind.MORE if is_halfway else _answer_number(question, vocabulary)
    number, stem, rarity = _encode_question(page, words, question.text, vocabulary, config)
    row = Examples(
        facts=facts.astype(np.int32),
        relevance=relevance[facts].astype(np.float16),
        question=number,
        question_stem=stem,
        question_rarity=rarity,
        size=np.array([len(chosen), len(facts), len(number)], np.int32),
        answer=np.array(answer, np.int32),
        span=np.array(spans[0] if spans else (ABSENT, ABSENT), np.int32),
        support=np.array([slots.get(fact, LOST) for fact in needed] or [ABSENT], np.int32),
        answer_kept=np.array(kept),
        answer_found=np.array(bool(places)),
    )
    return Examples(*(array[None] for array in row))


def corrections(page: IndexedPage, words: list[str]) -> dict[str, str]:
    if not page.learned:
        return {}
    return page.speller.corrections(words, page.ranker.stem_numbers, page.learned.pieces)


def _prioritise(
    page: IndexedPage, words: list[str], config: TextConfig, hidden: list[int], held: list[int]
) -> tuple[Float[np.ndarray, " facts"], Float[np.ndarray, "facts R"]]:
    """Each fact's claim to be read, and what the model is told of the reasons."""
    count = len(page.tokens.fact_start)
    signals = np.zeros((count, 0))
    if config.is_ranked:
        signals, weights = page.ranker.signals(words), np.array(config.ranking_weights)
        score = page.learned.scores(words, signals) if page.learned else signals @ weights
        score = led_on(page, words, score, held[0]) if held else score
    elif config.selection == "latest":
        score = np.arange(count, dtype=float)
    else:  # seeded by the question, so that evaluation and asking read the same facts
        seed = [config.trim_seed, zlib.crc32(" ".join(words).encode())]
        score = np.random.default_rng(seed).random(count)
    if len(hidden) < count:
        score[hidden] = -np.inf
    if config.is_ranked:
        signals = np.column_stack([signals, np.exp(score - score.max())])
    return score, signals


def _facts_over(tokens: Tokens, places: Iterable[tuple[int, int]]) -> list[int]:
    ends = ((_fact_at(tokens, start), _fact_at(tokens, end - 1)) for start, end in places)
    return list({fact for first, last in ends for fact in range(first, last + 1)})


def _bridge(
    page: IndexedPage, question: Question, needed: list[int], priority: np.ndarray
) -> list[int]:
    """Of the evidence that lacks the answer, the fact that is likeliest to be found first."""
    if question.support or not needed or len(question.evidence) < 2:
        return []
    spans = question.answers if question.wants_span else ()
    apart = [
        (start, end)
        for start, end in question.evidence
        if needed[0] not in _facts_over(page.tokens, [(start, end)])
        and not any(find_answer(answer, page.text[start:end]) for answer in spans)
    ]
    if not 0 < len(apart) < len(question.evidence):
        return []
    is_elsewhere = page.ranker.paragraph != page.ranker.paragraph[needed[0]]
    return [max(_facts_over(page.tokens, apart), key=lambda f: (is_elsewhere[f], priority[f]))]


def _trim(
    priority: np.ndarray, page: IndexedPage, max_facts: int, budget: int
) -> Int[np.ndarray, " F"]:
    """The facts of highest priority that fit the budget, with their headings, in page order."""
    chosen: set[int] = set()
    for fact in np.argsort(-priority, kind="stable")[:max_facts].tolist():
        while fact != ABSENT and fact not in chosen and len(chosen) < max_facts:
            if page.tokens.fact_length[fact] > budget or priority[fact] == -np.inf:
                break
            chosen.add(fact)
            budget -= page.tokens.fact_length[fact]
            fact = int(page.parent[fact])
    return np.array(sorted(chosen))


def _enough(
    facts: np.ndarray,
    priority: np.ndarray,
    is_likely: np.ndarray,
    page: IndexedPage,
    config: TextConfig,
) -> Int[np.ndarray, " F"]:
    """Those of the shortest standard length that still holds every likely one of these facts."""
    likely = set(facts[is_likely[facts]].tolist())
    shorter = (_trim(priority, page, config.max_facts, n) for n in config.lengths()[:-1])
    return next((fewer for fewer in shorter if likely <= set(fewer.tolist())), facts)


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
    page: IndexedPage, words: list[str], text: str, vocabulary: Vocabulary, config: TextConfig
) -> tuple[Int[np.ndarray, " Q"], Int[np.ndarray, " Q"], Float[np.ndarray, " Q"]]:
    rows, spelt = [], words
    if vocabulary.reads_spaces and words:  # its encoder expects capitals and a question mark
        first, *rest = map(page.speller.cased, words)
        is_spaced = [False, *spaces_before(text, config.punctuation)[1:], False]
        spelt = as_running_text([first[0].upper() + first[1:], *rest, "?"], is_spaced)
        words = [*words, "?"]
    for word, stem, pieces in zip(words, stems_of(words), vocabulary.encode(spelt), strict=True):
        number = page.ranker.stem_numbers.get(stem, ABSENT)
        rarity = is_content(word) * (1.0 if number == ABSENT else page.stem_rarity[number])
        rows += [(piece, number, rarity) for piece in pieces]
    tokens, stems, rarities = zip(*rows or [(UNKNOWN, ABSENT, 0)], strict=True)
    return np.array(tokens, np.int32), np.array(stems, np.int32), np.array(rarities, np.float16)


def _answer_number(question: Question, vocabulary: Vocabulary) -> int:
    if isinstance(vocabulary, WordPieces):
        return ABSENT if question.wants_span else Kind[(*question.answers, "none")[0].upper()]
    if question.answers:
        return vocabulary.numbers.get(answer_class(question.answers[0], vocabulary.cased), ABSENT)
    return ABSENT
