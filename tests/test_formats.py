import csv
import io
import json
import math

import pytest

from dmn_jax.job import parse_flags
from dmn_jax.models.dmn.config import MemoryConfig
from dmn_prep.config import DataConfig
from dmn_prep.errors import InputError
from dmn_prep.sources.formats import read_corpus
from dmn_prep.text.vectors import read_vectors
from samples import SAVED

PAGE = 'The café opened in 1911; it serves "tea", mostly.'
ROWS = [("When did it open?", "1911", PAGE), ("What does it serve?", "tea", PAGE)]
STORY = "1 The fox hid.\n2 The owl flew.\n3 Who hid? \tfox\t1\n"
STORY += "4 The hare ran.\n5 Who moved?\thare,owl\t4 2\n"


def delimited(rows, delimiter=","):
    out = io.StringIO()
    csv.writer(out, delimiter=delimiter, lineterminator="\n").writerows(rows)
    return out.getvalue()


HEADER = ("question", "answer", "page")
CLEAN = delimited([HEADER, *ROWS])
OBJECTS = [dict(zip(HEADER, row, strict=True)) for row in ROWS]
SAME_TABLE = {
    **{name: save(CLEAN) for name, save in SAVED.items()},
    "spaces after commas": CLEAN.replace(',"The', ', "The').replace("?,", "?, ").encode(),
    "semicolons": delimited([HEADER, *ROWS], ";").encode(),
    "tabs": delimited([HEADER, *ROWS], "\t").encode(),
    "title and empty rows": delimited(
        [["Quiz"], [], HEADER, ROWS[0], ["", "", ""], ROWS[1]]
    ).encode(),
    "case and order": delimited(
        [(" Page", "ANSWER", "Question"), *(r[::-1] for r in ROWS)]
    ).encode(),
    "json lines": "\r\n\r\n".join(map(json.dumps, OBJECTS)).encode("utf-8-sig"),
    "gaps as NaN": json.dumps([row | {"split": math.nan} for row in OBJECTS]).encode(),
    "json list": json.dumps(OBJECTS).replace('"1911"', "1911").encode(),
}


@pytest.fixture
def read(tmp_path):
    def read(content):
        path = tmp_path / "папка" / "données.txt"
        path.parent.mkdir(exist_ok=True)
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return read_corpus(path)

    return read


@pytest.mark.parametrize("form", SAME_TABLE)
def test_a_table_reads_the_same_however_it_was_saved(read, form):
    corpus = read(SAME_TABLE[form])
    assert corpus.pages == [PAGE]
    assert [(q.text, *q.answers, corpus.pages[q.page]) for q in corpus.questions] == ROWS


def test_optional_columns_and_page_files(read, tmp_path):
    (tmp_path / "é.md").write_text("It opened in **1911**.")
    corpus = read("id,question,answer,Page File,answer_start,split\nx,When?,1911,../é.md,13.0,Dev")
    (question,) = corpus.questions
    assert corpus.pages == ["It opened in 1911."]
    assert (question.id, question.answer_starts, question.split) == ("x", (13,), "valid")


@pytest.mark.parametrize("saved", SAVED)
@pytest.mark.parametrize("start", [3, 3.0, "3"])
def test_a_squad_page_is_the_whole_article(read, start, saved):
    item = {"id": "q", "question": "When?", "answers": [{"text": "1911", "answer_start": start}]}
    paragraphs = [{"context": "A café.", "qas": []}, {"context": "In 1911.", "qas": [item]}]
    corpus = read(
        SAVED[saved](
            json.dumps({"data": [{"paragraphs": paragraphs}]}, ensure_ascii=False, indent=1)
        )
    )
    assert corpus.pages == ["A café.\n\nIn 1911."]
    assert corpus.questions[0].answer_starts == (corpus.pages[0].index("1911"),)


@pytest.mark.parametrize("saved", SAVED)
@pytest.mark.parametrize("text", [STORY, "Task one\n\n" + STORY.replace(" ", "\xa0")])
def test_babi_keeps_support_in_reasoning_order(read, text, saved):
    corpus = read(SAVED[saved](text))
    (page,), (first, second) = corpus.pages, corpus.questions
    assert page[: first.page_end] == "The fox hid.\nThe owl flew.\n"
    assert second.answers == ("hare,owl",)
    assert [page[start:].split()[1] for start in second.support] == ["hare", "owl"]


@pytest.mark.parametrize("saved", SAVED)
@pytest.mark.parametrize("header", ["", "3 2\n", "Vectors\n\n"])
def test_glove_and_word2vec_files(tmp_path, header, saved):
    path = tmp_path / "vectors.txt"
    path.write_bytes(SAVED[saved](header + "thé 1 2 \n. . . 3 4\n\nA\xa0b\t5\t6\nThé 7 8\n"))
    words, vectors = read_vectors(path)
    assert words == ["thé", ". . .", "a\xa0b"]
    assert vectors.tolist() == [[1, 2], [3, 4], [5, 6]]
    path.write_text("the 1 2\nof 3\n")
    with pytest.raises(InputError, match="line 2: expected a word and 2 numbers"):
        read_vectors(path)


@pytest.mark.parametrize("saved", SAVED)
def test_a_flag_file_reads_the_same_however_it_was_saved(tmp_path, saved):
    (tmp_path / "a.flags").write_bytes(SAVED[saved]("--hops=5\n# Note\n--data=données.csv\n"))
    flags = parse_flags([f"--flagfile={tmp_path / 'a.flags'}"])
    assert (flags.read(MemoryConfig).hops, flags.read(DataConfig).data) == (5, "données.csv")


def test_real_files_have_their_published_sizes(data_dir):
    dev = read_corpus(data_dir / "squad/dev-v1.1.json")
    assert (len(dev.pages), len(dev.questions)) == (48, 10_570)
    for path in (data_dir / "babi/tasks_1-20_v1-2/hn").glob("*_test.txt"):
        assert len(read_corpus(path).questions) == 1_000


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "no header row"),
        ("question,answer,page\n", "holds no questions"),
        ("question,answer\nWhen?,1911", "row 2: page or page_file is missing"),
        ("question,answer,page\n,1911,text", "row 2: the question is empty"),
        ("question,answer,page\nWhen?,1911,one, two", "row 2: more cells than the header"),
        ('question,answer,page\nA,b,"c\nD,e,f', "row 2: unexpected end of data"),
        ("question,answer,page,split\nWhen?,1,text,later", "split is 'later'"),
        ("question,answer,page,Page\na,b,c,d", "two columns are named page"),
        (json.dumps(OBJECTS[0]) + "\n{oops", "line 2: not valid JSON"),
        ('{"data": [{"paragraphs": [{"qas": []}]}]}', "article 1: .*'context' is missing"),
        ("1 The fox hid.\n2 Who hid?\tfox\t7", "line 2: supporting fact 7"),
        ("1 The fox hid.\n2 Who hid? fox 1", "line 2: a question needs a tab"),
        (b"\x89PNG\0\0\0", "binary"),
    ],
)
def test_bad_files_get_one_line_with_the_place(read, content, message):
    with pytest.raises(InputError, match=f"données.txt.*{message}") as error:
        read(content)
    assert "\n" not in str(error.value)
