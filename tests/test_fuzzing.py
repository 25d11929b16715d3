"""Whatever a file holds, each of our parsers reads it or says in one line why it cannot."""

import copy
import json
from pathlib import Path

import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from dmn_prep.errors import InputError
from dmn_prep.pages.load import page_text
from dmn_prep.sources.formats import read_corpus
from dmn_prep.store.encoding import encode_corpus
from dmn_prep.text.vectors import read_vectors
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
    st.sampled_from(["", ".txt", ".md", ".html", ".wikitext", ".json"]),
)
def test_a_page_that_is_read_has_text(content, extension):
    text = attempt(page_text, content, Path(f"page{extension}"))
    assert text is None or text.strip()
