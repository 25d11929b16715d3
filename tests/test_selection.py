"""Learned selection, the context that is read with a fact, and questions as people spell them."""

import tracemalloc
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from tokenizers import Tokenizer

from dmn_prep.arrays import ABSENT, Form, Kind
from dmn_prep.config import TextConfig
from dmn_prep.corpus import Corpus, Question
from dmn_prep.pages import load_page
from dmn_prep.pages.load import page_text
from dmn_prep.retrieval.indexing import index_page
from dmn_prep.retrieval.selection import corrections
from dmn_prep.sources.formats import read_corpus
from dmn_prep.text.layout import as_document
from dmn_prep.text.lists import whole_list
from dmn_prep.text.questions import asks_for_several, asks_yes_or_no
from samples import batch_of, encode, hub_pieces, words_read

LEARNED = TextConfig(selection="learned", context=True)
LIGHTHOUSE = Path(__file__).parents[1] / "examples/lighthouse.md"
PLAN = page_text(
    b"# Plan\n\n## Wren\n\n- Cost: ten\n- Due: May\n\n## Swift\n\n- Cost: six\n- Crew: four\n\n"
    b"## Kit\n\n- rope\n- two oars\n- a pump\n\nThat is all.\n",
    "plan.md",
)
WITH_CONTEXT = {"selection": "ranked", "context": True, "end_token": False}


@pytest.fixture(scope="module")
def pieces():
    return hub_pieces("sentence-transformers/all-MiniLM-L6-v2")


def facts_read(page, question, pieces, **changes):
    split, _ = encode(Corpus([page], [Question(question)]), LEARNED, pieces, **changes)
    facts, tokens = split.examples.facts[0], split.tokens
    first = tokens.fact_start[facts]
    bounds = zip(
        tokens.start[first], tokens.end[first + tokens.fact_length[facts] - 1], strict=True
    )
    return [page[start:end] for start, end in bounds]


def test_a_fact_is_read_behind_its_own_headings():
    assert words_read(PLAN, "crew", max_facts=3, **WITH_CONTEXT) == [
        "plan :",
        "swift :",
        "crew four .",
    ]


def test_a_title_that_the_text_lacks_is_read_but_cannot_be_the_answer():
    page = as_document("It has an oak door.", page_title="Oak door")
    split, _ = encode(Corpus([page], [Question("what", answers=("oak",))]), **WITH_CONTEXT)
    batch = batch_of(split)
    assert batch.inputs.fact_length.tolist() == [[3, 6]]
    assert (batch.inputs.token_form[0, :3] == Form.NONE).all()
    assert batch.targets.span.tolist() == [[6, 6]]


def test_a_stretch_that_is_taken_out_is_not_read():
    page = "The gate is oak. The mill is iron. The gate is old."
    question = Question("what is the gate", hidden=((12, 15),))
    assert words_read(page, question, selection="ranked", end_token=False) == [
        "the mill is iron",
        "the gate is old",
    ]


@settings(max_examples=25)
@given(st.text(min_size=1), st.text(), st.integers(12, 40))
def test_context_keeps_to_the_budget_and_to_the_page(text, title, budget):
    page = as_document(f"NOTES\n\nOak {text}", page_title=title)
    options = {"max_words": 12, "read_tokens": budget, "punctuation": True}
    split, _ = encode(Corpus([page], [Question("oak")]), **WITH_CONTEXT | options)
    tokens = split.tokens
    assert 0 < split.examples.size[0, 0] <= budget
    assert (np.diff(tokens.start) >= 0).all() and tokens.end.max() <= len(page)
    assert ((tokens.form == Form.NONE) == (tokens.start == tokens.end)).all()


def test_a_question_that_is_only_the_title_reads_the_opening(pieces):
    page = load_page(LIGHTHOUSE)
    opening = next(block for block in page.blocks if block.kind == "paragraph")
    read = facts_read(page, f"what is {page.page_title}", pieces, read_tokens=64)
    assert any(page.startswith(fact, opening.start) for fact in read)


def test_a_slip_is_mended_but_another_word_is_not(pieces):
    page = "The population is small. The plane is red. The keeper is Averil."
    typed = ["popluation", "population", "plant", "plane", "zverqil", "averil"]
    split, _ = encode(Corpus([page], [Question(word) for word in typed]), LEARNED, pieces)
    asked = split.examples.question
    assert (asked[0] == asked[1]).all()
    assert (split.examples.question_stem[:, 0] != ABSENT).tolist() == [1, 1, 0, 1, 0, 1]


def test_a_name_is_not_turned_into_another(pieces):
    page = index_page("We met Daniel Halvorsen in Trondheim.", pieces, LEARNED)
    typed = ["halvorson", "daniela", "halvrosen", "trondhem"]
    assert corrections(page, typed) == {"halvrosen": "halvorsen", "trondhem": "trondheim"}


def test_it_keeps_far_more_answers_to_real_queries(pieces, data_dir):
    corpus = read_corpus(data_dir / "nq/pages.jsonl")
    valid = Corpus(corpus.pages, [q for q in corpus.questions if q.split == "valid"][:100])
    learned, ranked = (
        encode(valid, config, pieces, read_tokens=256)[0].examples.answer_kept.mean()
        for config in (LEARNED, TextConfig())
    )
    assert learned > 0.65 and learned > ranked + 0.15


def test_byte_pairs_are_those_of_the_running_text():
    pieces = hub_pieces("deepset/tinyroberta-squad2")
    page = "Ines didn't build NASA's well-known mill in 1,200 days.\n\nIt cost $5 (or so) then."
    questions = [Question("who built nasa's well-known mill"), Question("DID INES BUILD IT?")]
    split, _ = encode(Corpus([page], questions), vocabulary=pieces, config=TextConfig())
    reference = Tokenizer.from_file(str(pieces._folder / "tokenizer.json"))
    reference = reference.compile() if hasattr(reference, "compile") else reference

    def ids(text):
        return list(reference.encode_batch([text], add_special_tokens=False)[0].ids)

    assert split.tokens.token.tolist() == ids(" " + page.replace("\n\n", " "))
    asked = [row[row != ABSENT].tolist() for row in split.examples.question]
    assert asked == [ids("Who built NASA's well-known mill?"), ids("Did Ines build it?")]


def test_answers_that_are_not_spans_have_their_kind(pieces):
    answers = [(), ("Yes",), ("no",), ("oak",)]
    corpus = Corpus(["The gate is oak."], [Question("gate", answers=a) for a in answers])
    split, _ = encode(corpus, TextConfig(), pieces)
    assert split.examples.answer.tolist() == [Kind.NONE, Kind.YES, Kind.NO, ABSENT]


@pytest.mark.parametrize(
    ("question", "expected"),
    [
        ("is it open", True),
        ("Doesn't it float?", True),
        ("will it rain", True),
        ("can i park here or not", True),
        ("is it oak or iron", False),
        ("can you tell me when it opened", False),
        ("will smith age", False),
        ("island population", False),
        ("what is it", False),
    ],
)
def test_yes_no_questions_are_told_by_their_wording(question, expected):
    assert asks_yes_or_no(question) == expected


def test_a_list_is_given_whole_and_a_value_is_not():
    def widened(text):
        start = PLAN.index(text)
        return PLAN[slice(*whole_list(PLAN, start, start + len(text)))].split()

    assert widened("two oars") == ["rope", "two", "oars", "a", "pump"]
    assert [widened(text) for text in ("four", "That is all")] == [["four"], ["That", "is", "all"]]
    several = ["what are the tools", "list the kit", "ingredients", "which boats leak"]
    assert all(map(asks_for_several, several))
    assert not any(map(asks_for_several, ["what is the first tool", "who was late", "address"]))


def test_held_pages_do_not_each_keep_their_vectors_and_select_as_before(pieces):
    words = [word for word in pieces.pieces() if word.isascii() and word.isalpha()][:1000]
    texts = [f"Page {number}. " + ". ".join(words) for number in range(24)]
    first = index_page(texts[0], pieces, LEARNED)
    lexical = first.ranker.signals(["water"])
    before = first.learned.scores(["water"], lexical)
    tracemalloc.start()
    held = [index_page(text, pieces, LEARNED) for text in texts[1:]]
    size, _ = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert size < len(held) * len(words) * 384 * 4
    np.testing.assert_array_equal(first.learned.scores(["water"], lexical), before)
