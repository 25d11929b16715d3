"""Whatever a file holds, each of our parsers reads it or says in one line why it cannot."""

import copy
import json
from pathlib import Path

import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from dmn_prep.errors import InputError
from dmn_prep.pages.load import page_text
from dmn_prep.sources.formats import read_corpus
from dmn_prep.store.encoding import encode_corpus
from dmn_prep.text.layout import as_document
from dmn_prep.text.sentences import split_sentences
from dmn_prep.text.vectors import read_vectors
from dmn_prep.text.words import split_words
from document_files import docx, paragraph, pdf, table
from samples import WORDS, vocabulary_of

ITEM = {"id": "a", "question": "When?", "answers": [{"text": "1911", "answer_start": 3}]}
ROW = {"question": "When?", "answer": "1911", "page": "In 1911.", "answer_start": 3, "id": "a"}
DOCUMENTS = [{"data": [{"paragraphs": [{"context": "In 1911.", "qas": [ITEM]}]}]}, [ROW], ROW]
REPLIES = [
    {"parse": {"title": "T", "text": "<p>Hi.</p>", "properties": {}}},
    {"query": {"pages": [{"title": "T", "extract": "Hi.", "revisions": [{"content": "Hi."}]}]}},
    {"error": {"code": "x", "info": "y"}},
]
ODD = [None, True, -5, 1.5, 10**30, "", " ", "?", "a\nb", "\0", "\ud800", [], [[]], {}, {"a": 1}]


def texts(*pieces):
    return st.lists(st.sampled_from(pieces), max_size=30).map("".join)


@st.composite
def spoiled(draw, documents):
    """A valid document as JSON, with one value somewhere in it replaced."""
    parent = root = [copy.deepcopy(draw(st.sampled_from(documents)))]
    key = 0
    while isinstance(parent[key], dict | list) and parent[key] and draw(st.integers(0, 7)):
        parent = parent[key]
        key = draw(st.sampled_from(list(parent if isinstance(parent, dict) else [0])))
    parent[key] = draw(st.sampled_from(ODD))
    return json.dumps(root[0])


@pytest.fixture(scope="module")
def path(tmp_path_factory):
    return tmp_path_factory.mktemp("fuzz") / "données"


def attempt(read, *arguments):
    try:
        return read(*arguments)
    except InputError as error:
        assert "\n" not in str(error) and str(error).startswith((str(arguments[-1]), "question"))


CELLS = texts(*'12 ,;"\t\n\r?{}[]a²', "question", "answer", "page", "\nWho?,a,a b.")
LINES = texts(*"12 \t\n\r?a²,\x85", "\n1 Al ran.", "\n2 Who?\tAl\t1", "\n3 ...")


@given(
    spoiled(DOCUMENTS) | CELLS | CELLS.map("question,answer,page".__add__) | LINES.map("1 ".__add__)
)
@example("[" * 100_000)
@example('{"answer": ' + "1" * 5000 + "}")
@example("question,answer,page,answer_start\nWho?,a,a b.," + "9" * 5000)
def test_questions_that_are_read_can_be_prepared(path, text):
    def prepare(path):
        corpus = read_corpus(path)
        return corpus, encode_corpus(corpus.as_split("train"), vocabulary_of(corpus), WORDS)

    path.write_text(text, encoding="utf-8")
    if result := attempt(prepare, path):
        assert len(result[1]["train"]) == len(result[0].questions)


@given(texts(*"a1 \t\n\r.-e", "nan", "1e99", "1e6", "\nthe 1 2", "2 2\n"))
def test_vectors_that_are_read_are_finite_and_one_a_word(path, text):
    path.write_text(text, encoding="utf-8")
    if result := attempt(read_vectors, path):
        words, vectors = result
        assert len(set(words)) == len(vectors) and (abs(vectors) < 65_504).all()


@given(
    spoiled(REPLIES).map(str.encode) | st.binary(),
    st.sampled_from(["", ".txt", ".md", ".html", ".wikitext", ".json", ".csv", ".mhtml"]),
)
def test_a_page_that_is_read_has_text(content, extension):
    text = attempt(page_text, content, Path(f"page{extension}"))
    assert text is None or text.strip()


def assert_well_formed(document):
    edges = [edge for block in document.blocks for edge in (block.start, block.end)]
    assert edges == sorted(edges) and 0 <= min(edges, default=0) <= max(edges, default=0)
    assert all(document[block.start : block.end].strip() for block in document.blocks)
    assert {number for *_, number in split_sentences(document)} == set(range(len(document.blocks)))


LAYOUT = texts(
    *"\n\r\f -\xad#=:.\"'(“𝔞é中。\t", "\n\n", "\n===\n", "\n# ", "\n- ", "\n2. ", "-\n",
    "Title", "the", "word and " * 6, "'90s",
)  # fmt: skip


@given(LAYOUT)
def test_plain_text_keeps_every_letter_in_one_word_of_one_block(text):
    document, words = as_document(text), split_words(text, False)
    assert document == text
    assert_well_formed(document)
    assert "".join(words.forms[form] for form in words.form).replace(".", "") == "".join(
        filter(str.isalnum, text)
    )
    for start, end, number in zip(words.start, words.end, words.paragraph, strict=True):
        assert document.blocks[number].start <= start < end <= document.blocks[number].end


@given(CELLS)
def test_a_delimited_page_is_read_or_refused(text):
    if document := attempt(page_text, text.encode(), Path("page.csv")):
        assert_well_formed(document)


@given(st.integers(0, 2000), st.binary(max_size=4))
def test_a_spoiled_word_file_is_read_or_refused(place, noise):
    data = docx(paragraph("It is tall.") + table([["Town", "Size"], ["Averil", "12"]]))
    if document := attempt(page_text, data[:place] + noise + data[place + 4 :], Path("a.docx")):
        assert "It is tall." in document


RUNS = st.tuples(
    st.sampled_from([72, 80, 200, 400]),
    st.sampled_from([100, 112, 124, 127, 300]),
    st.sampled_from(["Alpha", "beta of the", "Gamma.", "12", "1.", "-", "Delta: epsilon " * 4]),
    st.sampled_from([6, 10, 18]),
    st.booleans(),
)


@settings(max_examples=settings().max_examples // 10)
@given(st.lists(st.lists(RUNS, min_size=1, max_size=12), min_size=3, max_size=30))
def test_text_anywhere_on_a_pdfs_pages_makes_ordered_blocks(pages):
    if document := attempt(page_text, pdf(*pages), Path("a.pdf")):
        assert_well_formed(document)
        assert {block.page_number for block in document.blocks} <= set(range(1, len(pages) + 1))
