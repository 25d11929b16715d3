"""Question files as other tools save them."""

import collections
import csv
import gzip
import io
import json
import time

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from dmn_prep.errors import InputError
from dmn_prep.sources import formats
from dmn_prep.sources.formats import read_corpus
from dmn_prep.sources.formats.printed import unpack

PAGE = "No ferry runs. The café was built by Maud O'Neil, in 1889.\n\nIt serves “tea” – mostly."
MAUD, YEAR = PAGE.index("Maud"), PAGE.index("1889")
ASKED = {"question": "Who built it?", "context": PAGE}
NAMES, STARTS = ["Maud O'Neil", "Maud"], [MAUD, MAUD]
HUB = {"text": NAMES, "answer_start": STARTS}
LISTED = [{"text": name, "answer_start": MAUD} for name in NAMES]
DETECTED = [{"text": name, "char_spans": [[MAUD, MAUD + len(name) - 1]]} for name in NAMES]
HUB_DETECTED = {
    "text": NAMES,
    "char_spans": [{"start": [MAUD], "end": [MAUD + len(name) - 1]} for name in NAMES],
}
ARRAYS = {"text": np.array(NAMES, object), "answer_start": np.array(STARTS, np.int32)}
SECTIONS = [["Café", ["It is old.", " Maud built it."]], ["Maud", ["She was Irish."]]]


def lines(*rows):
    return "".join(json.dumps(row) + "\n" for row in rows)


def table(*rows):
    out = io.StringIO()
    writer = csv.DictWriter(out, list(rows[0]))
    writer.writeheader()
    writer.writerows(rows)
    return out.getvalue()


def article(*items, title="Old_caf%C3%A9", context=PAGE):
    qas = [{"question": "Who built it?"} | item for item in items]
    return {"title": title, "paragraphs": [{"context": context, "qas": qas}]}


def squad(*articles):
    return json.dumps({"data": articles})


def mrqa(**item):
    qas = [{"qid": "q", "question": "Who built it?"} | item]
    return lines({"header": {"dataset": "Cafés", "split": "dev"}}, {"context": PAGE, "qas": qas})


def annotated(*rows):
    names = ("question_id", "text", "answer_start", "answer_category", "context")
    return table(
        *(
            {"answer_id": number, **ASKED} | dict(zip(names, row, strict=False))
            for number, row in enumerate(rows)
        )
    )


def answers(corpus):
    return [(question.answers, question.answer_starts) for question in corpus.questions]


@pytest.fixture(scope="module")
def read(tmp_path_factory):
    folder = tmp_path_factory.mktemp("questions")

    def read(content, name="questions"):
        (folder / name).write_bytes(content if isinstance(content, bytes) else content.encode())
        return read_corpus(folder / name)

    return read


SAME_QUESTION = {
    "hub": lines(ASKED | {"answers": HUB}),
    "hub under data": json.dumps({"data": [ASKED | {"answers": HUB}]}, indent=1),
    "hub flattened": table(ASKED | {"answers.text": NAMES, "answers.answer_start": STARTS}),
    "objects": json.dumps([ASKED | {"answers": LISTED}]),
    "two lists": lines(ASKED | {"answers": NAMES, "answer_start": STARTS}),
    "JSON in a cell": table(ASKED | {"answers": json.dumps(HUB)}),
    "Python in a cell": table(ASKED | {"answers": HUB}),
    "objects in a cell": table(ASKED | {"answers": LISTED}),
    "pandas in a cell": table(ASKED | {"answers": ARRAYS}),
    "NumPy in cells": table(ASKED | {"answers": ARRAYS["text"], "answer_start": np.array(STARTS)}),
    "annotation tool": annotated(*((7, name, MAUD, "SHORT") for name in NAMES)),
    "MRQA": mrqa(answers=NAMES, detected_answers=DETECTED),
    "MRQA from the hub": lines(ASKED | {"answers": NAMES, "detected_answers": HUB_DETECTED}),
    "SQuAD": squad(article({"answers": LISTED})),
}


@pytest.mark.parametrize("pack", [bytes, gzip.compress])
@pytest.mark.parametrize("form", SAME_QUESTION)
def test_every_form_gives_the_same_question(read, form, pack):
    corpus = read(pack(SAME_QUESTION[form].encode()))
    assert corpus.pages == [PAGE]
    assert corpus.questions[0].text == "Who built it?"
    assert answers(corpus) == [(("Maud O'Neil", "Maud"), (MAUD, MAUD))]


@pytest.mark.parametrize("save", [lines, table])
@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        ({"answers": []}, ((), ())),
        ({"answers": [""]}, ((), ())),
        ({"answers": {"text": [], "answer_start": []}}, ((), ())),
        ({"answer": None}, ((), ())),
        ({"answer": "NaN", "answer_start": "NaN"}, ((), ())),
        ({"answers": ["Maud"], "is_impossible": True}, ((), ())),
        ({"answers": [], "plausible_answers": LISTED}, ((), ())),
        ({"answer": True}, (("yes",), ())),
        ({"answer": False}, (("no",), ())),
        ({"answers": [False]}, (("no",), ())),
        ({"answers": ["Yes", "TRUE"]}, (("yes",), ())),
        ({"answers": {"text": ["yes"], "answer_start": [0]}}, (("yes",), ())),
        ({"answers": {"text": ["No"], "answer_start": [-1]}}, (("no",), ())),
        ({"answers": {"text": ["No"], "answer_start": [0]}}, (("No",), (0,))),
        ({"answers": {"text": [" 1889"], "answer_start": [YEAR - 1]}}, (("1889",), (YEAR,))),
        ({"answers": [1889, 0]}, (("1889", "0"), ())),
        ({"answers": "Maud, in 1889"}, (("Maud, in 1889",), ())),
        ({"answer": "[sic] tea"}, (("[sic] tea",), ())),
        ({"answer": "Maud", "answers": ["tea"]}, (("Maud",), ())),
    ],
)
def test_spans_yes_no_and_no_answer(read, save, cells, expected):
    assert answers(read(save(ASKED | cells))) == [expected]


def test_brackets_that_stand_in_the_page_are_not_a_list(read):
    rows = [{"question": "Which?", "context": "See [1] and [].", "answer": a} for a in ("[1]", [])]
    assert answers(read(table(*rows))) == [(("[1]",), ()), ((), ())]


def test_a_row_may_leave_its_answer_out_if_another_has_one(read):
    row = {"question": "Who?", "page": PAGE}
    assert answers(read(lines(row, row | {"answer": "Maud"}))) == [((), ()), (("Maud",), ())]


def test_boolq_calls_its_page_a_passage(read):
    corpus = read(lines({"question": "is it old", "passage": PAGE, "answer": True}))
    assert (corpus.pages, answers(corpus)) == ([PAGE], [(("yes",), ())])


def test_an_annotation_tool_has_a_row_for_each_answer(read):
    rows = [(1, "Maud", MAUD), (2, "", "", "YES"), (3, "", "", "NOT_GIVEN"), (1, "1889", YEAR)]
    rows = [(*row, "SHORT")[:4] for row in rows]
    corpus = read(annotated(*rows, (1, "Al", 0, "SHORT", "Al built it.")))
    assert [(q.id, q.page) for q in corpus.questions] == [("1", 0), ("2", 0), ("3", 0), ("1-4", 1)]
    assert answers(corpus) == [
        (("Maud", "1889"), (MAUD, YEAR)),
        (("yes",), ()),
        ((), ()),
        (("Al",), (0,)),
    ]


def test_mrqa_keeps_every_accepted_answer_behind_those_in_the_page(read):
    detected = [{"text": "maud", "char_spans": [[MAUD, MAUD + 3], [0, 3]]}]
    corpus = read(mrqa(answers=["Mrs O'Neil", "Maud"], detected_answers=detected))
    assert corpus.questions[0].id == "q"
    assert answers(corpus) == [(("Maud", "Mrs O'Neil"), (MAUD,))]


def test_squad_2(read):
    impossible = {"is_impossible": True, "plausible_answers": LISTED}
    marked = {"answers": [{"text": "", "answer_category": "NO"}]}
    corpus = read(squad(article(impossible | {"answers": []}, impossible, marked)))
    assert answers(corpus) == [((), ()), ((), ()), (("no",), ())]


def test_an_article_given_twice_is_one_page(read):
    item = {"answers": LISTED}
    corpus = read(squad(article(item), article(item, context="Other."), article(item, title="B")))
    assert [question.page for question in corpus.questions] == [0, 1, 0]
    assert (corpus.pages, corpus.pages[0].page_title) == ([PAGE, "Other."], "Old café")


def test_a_title_leaves_the_text_as_it_is(read):
    (page,) = read(table(ASKED | {"answer": "Maud", "title": "The 100%ed café"})).pages
    assert (page, page.page_title) == (PAGE, "The 100%ed café")


@pytest.mark.parametrize("save", [lines, table])
@pytest.mark.parametrize(
    ("evidence", "found"),
    [
        ("No ferry runs.", ["No ferry runs."]),
        (['it serves "tea" - mostly', "in 1889"], ["It serves “tea” – mostly.", "in 1889"]),
        (["Maud O ' Neil , in 1889 . It"], ["Maud O'Neil, in 1889.\n\nIt"]),
        (["The cafe\u0301 was built"], ["The café was built"]),
        (["Not in the page.", "", "..."], []),
        (1, []),
    ],
)
def test_evidence_is_found_whatever_its_punctuation(read, save, evidence, found):
    (question,) = read(save(ASKED | {"answer": "Maud", "evidence": evidence})).questions
    assert [PAGE[start:end] for start, end in question.evidence] == found
    assert question.support == ()


HOTPOT = {"_id": "h", "question": "Was the builder Irish?", "answer": "yes"}
HOTPOT_ROWS = [
    HOTPOT | {"context": SECTIONS, "supporting_facts": [["Café", 1], ["Maud", 0], ["Maud", 9]]},
    HOTPOT
    | {"context": {"title": ["Café", "Maud"], "sentences": [s for _, s in SECTIONS]}}
    | {"supporting_facts": {"title": ["Café", "Maud"], "sent_id": [1, 0]}},
]


@pytest.mark.parametrize("save", [lines, table])
@pytest.mark.parametrize("row", HOTPOT_ROWS)
def test_hotpotqa(read, save, row):
    corpus = read(save(row))
    (page,), (question,) = corpus.pages, corpus.questions
    assert page == "## Café\n\nIt is old. Maud built it.\n\n## Maud\n\nShe was Irish."
    assert (question.id, question.answers) == ("h", ("yes",))
    assert [page[start:end] for start, end in question.evidence] == [
        "Maud built it.",
        "She was Irish.",
    ]


def test_our_own_columns_are_taken_literally_so_that_the_hash_stays(read):
    extra = {"context": "Other.", "title": "T", "question_id": "x", "answer_id": 1, "answers": []}
    rows = [{"question": "Who?", "page": PAGE, "answer": a} | extra for a in (True, "N/A", "['a']")]
    corpus = read(lines(*rows))
    assert [(q.id, *q.answers) for q in corpus.questions] == [
        ("1", "True"),
        ("2", "N/A"),
        ("3", "['a']"),
    ]
    assert corpus.hash() == "ae9959d6d6dabc00b15b"


def test_gzip_may_expand_only_so_far(read, monkeypatch):
    content = SAME_QUESTION["hub"].encode()
    monkeypatch.setattr(formats, "MAX_UNPACKED_BYTES", len(content))
    assert read(gzip.compress(content)).pages == [PAGE]
    with pytest.raises(InputError, match=f"expands to over {len(content)} bytes"):
        read(gzip.compress(content + b"\n"))


def test_the_ending_before_gz_names_the_form(read):
    content = gzip.compress(("[draft]\n" + SAME_QUESTION["JSON in a cell"]).encode())
    assert read(content, "questions.CSV.gz").pages == [PAGE]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (lines(ASKED, ASKED | {"label": "Maud"}), ": no row has an answer or answers"),
        (table(ASKED | {"text": "Maud"}), ": found no header row"),
        ("question,context,answer\nWho?,Maud did.", ", row 2: ends before its answer's cell"),
        (table(ASKED | {"answers": "['a' ... 'z']"}), ", row 2: answers opens like a list"),
        (lines(ASKED | {"answers": {"value": "Maud"}}), ", line 1: an answer must be text"),
        (lines(ASKED | {"answer": "a", "context": ["a", "b"]}), ", line 1: context must be text"),
        (lines({"query": "Who?"}), ", line 1: question is missing"),
        (lines({"question": "Who?", "page_file": "\0"}), ", line 1: .*"),
        (mrqa(detected_answers=[{"text": "a"}]), ", line 2, question 1: detected_answers need"),
        (squad(article({})), ", question 1: 'answers' is missing"),
        (gzip.compress(b"question,answer,page")[:-9], ": this gzip file is damaged"),
    ],
)
def test_what_cannot_be_read_is_named(read, content, message):
    with pytest.raises(InputError, match=f"questions{message}"):
        read(content)


@given(st.lists(st.text(st.characters(codec="utf-8")), max_size=8))
def test_any_texts_come_back_from_a_cell(texts):
    array = np.array(texts, object)
    for cell in (json.dumps(texts), repr(texts), str(array), repr(array)):
        assert unpack(cell) == texts


KEYS = st.sampled_from(
    "question answer answers answer_start answer_id text context page page_file title evidence qas "
    "data detected_answers char_spans start end supporting_facts sentences sent_id split".split()
)
SCRAPS = st.lists(st.sampled_from([*"[]{}'\",: \\1a-.", "array(", "['a'", "\\x"])).map("".join)
VALUES = st.recursive(
    st.sampled_from([None, True, -5, 2, 1.5, 10**400, "", "Maud", "\0", "\ud800"]) | SCRAPS,
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(KEYS, inner, max_size=3),
    max_leaves=6,
)
SOUND_ROWS = [*HOTPOT_ROWS, ASKED | {"answers": HUB}, ASKED | {"detected_answers": HUB_DETECTED}]


@given(
    st.sampled_from(SOUND_ROWS),
    st.dictionaries(KEYS, VALUES, max_size=3),
    st.sampled_from([lines, table, lambda row: mrqa(**row), lambda row: squad(article(row))]),
)
def test_any_row_is_read_or_refused_in_one_line(read, row, changes, save):
    try:
        corpus = read(save(row | changes).encode(errors="replace"))
    except InputError as error:
        assert "\n" not in str(error)
        return
    for question in corpus.questions:
        assert all(answer.strip() for answer in question.answers)
        assert len(question.answer_starts) <= len(question.answers)
        assert all(0 <= a < b <= len(corpus.pages[question.page]) for a, b in question.evidence)


LONG = 200_000
AWKWARD = {
    "spaces": " " * LONG + "x",
    "columns": ",".join(["question", "answer", *map(str, range(LONG // 4))]),
    "brackets": table(ASKED | {"answer": "a", "evidence": "[" * LONG + "'"}),
    "open quotes": table(ASKED | {"answer": "a", "evidence": "['" + "\\'" * LONG}),
    "one question's answers": annotated(*[(1, "a", 0, "SHORT", "a")] * (LONG // 20)),
}


@pytest.mark.parametrize("form", AWKWARD)
def test_awkward_files_take_no_time(read, form):
    start = time.process_time()
    try:
        assert len(read(AWKWARD[form]).questions) == 1
    except InputError as error:
        assert form in ("spaces", "columns"), error
    assert time.process_time() - start < 2


@pytest.mark.parametrize(
    ("name", "sizes"),
    [
        ("nq/paragraphs.jsonl", {"train": 10_226, "valid": 491}),
        ("tydi/english.jsonl", {"train": 3_692, "valid": 440}),
        ("boolq/paragraphs.jsonl", {"train": 2_664, "valid": 398, "test": 3_270}),
        ("hotpot/distractor.jsonl", {"train": 1_309, "valid": 298, "test": 499}),
        ("nq/pages.jsonl", {"train": 632, "valid": 357, "test": 401}),
    ],
)
def test_real_sets_load_as_they_are(data_dir, name, sizes):
    questions = read_corpus(data_dir / name).questions
    assert collections.Counter(question.split for question in questions) == sizes
    if name.startswith(("hotpot", "nq/pages")):
        assert all(question.evidence for question in questions)
    if name.startswith("boolq"):
        assert {(q.answers, q.answer_starts) for q in questions} == {(("yes",), ()), (("no",), ())}


def test_real_squad_files(data_dir):
    questions = read_corpus(data_dir / "squad/dev-v2.0.json").questions
    assert (len(questions), sum(not q.answers for q in questions)) == (11_873, 5_945)
    assert read_corpus(data_dir / "squad/dev-v1.1.json").hash() == "ad7c5efb97f670a65136"
