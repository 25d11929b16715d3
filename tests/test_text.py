"""Sentences, words, facts and their selection."""

import math
import re
import textwrap

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from dmn_prep.config import TextConfig
from dmn_prep.corpus import Corpus, Question
from dmn_prep.retrieval.ranking import BM25, K1, B
from dmn_prep.sources.formats import read_corpus
from dmn_prep.text.pretrained import WordPieces
from dmn_prep.text.sentences import split_sentences
from dmn_prep.text.words import question_words, split_words, words_of
from samples import batch_of, encode, words_read

PROSE = (
    "The mill at St. Agnes was built in 1,200 days by the town of Great\n"
    "Marrow. It ground 3.5 tons of wheat a day until the flood of 1911 broke its wheel. "
    "The council, which met on Mondays, never repaired it."
).replace("\n", " ")
NUMBERED = " ".join(f"Fact {n} is about topic{n}." for n in range(200))


def sentences(text):
    return [" ".join(text[start:end].split()) for start, end, _ in split_sentences(text)]


def test_abbreviations_and_decimals_do_not_end_a_sentence():
    assert [s.split()[-1] for s in sentences(PROSE)] == ["Marrow.", "wheel.", "it."]


@pytest.mark.parametrize("newline", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize("width", [40, 66, 72, 100])
def test_hard_wrapping_changes_no_sentence(width, newline):
    wrapped = f"History\n\n{textwrap.fill(PROSE, width)}\n".replace("\n", newline)
    assert sentences(wrapped) == ["History", *sentences(PROSE)]


def test_headings_and_items_are_sentences_of_their_own():
    text = f"History\n{PROSE}\nParts\n- a wheel\n- two stones"
    assert sentences(text) == ["History", *sentences(PROSE), "Parts", "- a wheel", "- two stones"]


def test_words_keep_numbers_and_vowel_signs_whole():
    assert words_of("It's 1,200.5 km, or so.", False) == ["It", "s", "1,200.5", "km", "or", "so"]
    assert words_of("नदी किनारे है।", True) == ["नदी", "किनारे", "है", "।"]
    assert question_words("Who won in 2010? ", True) == question_words("who won in 2010", True)


def test_hindi_answers_survive_tokenising(data_dir):
    corpus = read_corpus(data_dir / "squad/xquad.hi.json")
    split, _ = encode(corpus, punctuation=True, max_facts=1000)
    starts, exact = split.tokens.start, 0
    assert split.examples.answer_kept.all()
    for question in corpus.questions[:200]:
        words = split_words(corpus.pages[question.page], True)
        start = question.answer_starts[0]
        exact += start in words.start and start + len(question.answers[0]) in words.end
    assert len(starts) and exact >= 190


@given(st.text(st.one_of(st.characters(), st.sampled_from(list(' .\n\r"-\xa0ADr.\ud800')))))
def test_any_text_splits_into_ordered_words_inside_their_sentences(text):
    words, spans = split_words(text, True), split_sentences(text)
    found = zip(words.form, words.start, words.end, words.sentence, strict=True)
    for form, start, end, sentence in found:
        assert re.sub(r"(?<=\w)[-‐\xad]\s*(?=\w)", "", text[start:end]) == words.forms[form]
        assert spans[sentence][0] <= start < spans[sentence][1]
    assert (words.start[1:] >= words.end[:-1]).all()


def test_odd_whitespace_does_not_crash_the_splitter():
    assert "".join(sentences("A\xa0.Dr. B c.")).replace(" ", "") == "A.Dr.Bc."


def test_the_paper_cuts_long_sentences():
    facts = words_read("One two three four five. Six seven.", max_words=3, long_sentences="cut")
    assert facts == ["one two three <end>", "six seven <end>"]


def test_long_sentences_split_at_a_clause():
    options = {"max_words": 7, "punctuation": True, "end_token": False}
    assert words_read("One two three, four five six seven eight.", **options) == [
        "one two three ,",
        "four five six seven eight .",
    ]


@given(st.lists(st.sampled_from(["a", "b", "c,"]), min_size=1, max_size=60), st.integers(1, 9))
def test_splitting_loses_no_word(words, limit):
    options = {"max_words": limit, "punctuation": True, "end_token": False, "max_facts": 200}
    facts = words_read(" ".join(words), **options)
    assert " ".join(facts).split() == words_of(" ".join(words), True)
    assert all(0 < len(fact.split()) <= limit for fact in facts)


def test_random_facts_are_seeded_and_in_page_order():
    def numbers(**options):
        facts = words_read(NUMBERED, selection="random", max_facts=50, **options)
        return [int(fact.split()[1]) for fact in facts]

    assert numbers() == numbers() == sorted(set(numbers()))
    assert len(numbers()) == 50
    assert numbers() not in (numbers(trim_seed=1), numbers(question="another"))


def test_ranking_finds_the_fact_by_its_stem():
    page = f"{NUMBERED} The owls nested in the belfry. {NUMBERED}"
    assert words_read(page, "Where did an owl nest?", selection="ranked", max_facts=1) == [
        "the owls nested in the belfry <end>"
    ]


def test_bm25_matches_its_formula():
    units = [[0, 1, 1], [1, 2], [3, 3, 3, 0, 2]]
    owners = np.repeat(range(3), [len(unit) for unit in units])
    expected = []
    for unit in units:
        score = 0
        for term in (1, 3):
            idf = math.log(4 / (sum(term in u for u in units) + 0.5)) / math.log(8)
            count = unit.count(term)
            score += idf * count * (K1 + 1) / (count + K1 * (1 - B + B * len(unit) / (10 / 3)))
        expected.append(score)
    np.testing.assert_allclose(
        BM25(np.concatenate(units), owners, 3).scores({1, 3, 9, -1}), expected
    )


@pytest.mark.parametrize(("split", "kept"), [("train", True), ("valid", False), ("test", False)])
def test_only_training_is_handed_the_answers_fact(split, kept):
    corpus = Corpus([NUMBERED], [Question("topic7", answers=("topic150",))])
    encoded, _ = encode(corpus, split=split, selection="ranked", max_facts=2, keep_answer=True)
    assert encoded.examples.answer_kept.tolist() == [kept]


def test_an_answer_cut_from_its_sentence_is_not_kept():
    corpus = Corpus(["One two three four."], [Question("q", answers=(a,)) for a in ("two", "four")])
    split, _ = encode(corpus, max_words=3, long_sentences="cut")
    assert split.examples.answer_kept.tolist() == [True, False]


def test_a_span_covers_the_pieces_of_the_likeliest_occurrence(pretrained_dir):
    page = "The gate is made of granite. The mill is made of Granite."
    corpus = Corpus([page], [Question("What is the mill made of?", answers=("granite",))])
    split, _ = encode(corpus, TextConfig(), WordPieces.latest("tiny", pretrained_dir))
    first, last = batch_of(split).targets.span[0]
    assert last - first == len("granite") - 1
    assert page[split.tokens.start[first] : split.tokens.end[last]] == "Granite"
    assert split.examples.support.tolist() == [[1]]


def test_a_story_question_sees_only_what_came_before():
    page = "The fox hid.\nThe owl flew.\nThe fox ran.\n"
    question = Question("where", page_end=page.index("The fox ran"))
    assert words_read(page, question, max_facts=1) == ["the owl flew <end>"]
