"""A fact knows where it stands, and an answer says so."""

import json
from pathlib import Path

import pytest

from dmn_jax import Reader, ask
from dmn_prep.config import DataConfig, TextConfig
from dmn_prep.pages import load_page
from dmn_prep.prepare import prepare
from dmn_prep.retrieval.indexing import index_page
from dmn_prep.text.pretrained import WordPieces
from document_files import pdf
from samples import WORDS, write_rows

CASES = Path(__file__).parent / "fixtures/cases"
TOWNS = "# Towns\n\n## Averil\n\nThe gate is made of iron.\n\n"
TOWNS += "## Dunmarrow\n\nThe mill was built in 1875.\n"
MILL = "when was the mill built"


@pytest.fixture(scope="module")
def reader(pointer, pretrained_dir):
    return Reader.load(pointer, pretrained_dir)


@pytest.mark.parametrize(
    ("name", "answer", "labels", "others"),
    [
        ("projects.md", "$12,500", ["Budget", "Heron"], "Falcon"),
        ("projects.md", "30 June", ["Deadline", "Heron"], "Falcon"),
        ("list.md", "honey", ["Ingredients"], "Method"),
        ("table-18col.md", "1702", ["Averil", "Pubs: 1702"], "Dunmarrow"),
        ("data.csv", "1950", ["Averil", "Population: 1950"], "Dunmarrow"),
        ("charset-iso-8859-2.html", "Łukasz Dvořák", ["designed"], "�"),
        ("chrome.mhtml", "José Müller", ["designed", "Tessock Bridge"], "="),
        ("list-caps.txt", "Joe Bell", ["Lighthouse keeper"], "\n"),
        ("home.txt", "tuesday", ["bins"], "\n"),
        ("double-spaced.txt", "puffins", ["The cliffs", "seals"], "keeper"),
        ("hyphens.txt", "Annika Soder", ["laboratory", "lund"], "\n\n"),
    ],
)
def test_an_answer_is_in_a_fact_with_its_own_labels(name, answer, labels, others, pretrained_dir):
    # The stand-in spells most words letter by letter, so its facts need more room.
    pieces, config = WordPieces.latest("tiny", pretrained_dir), TextConfig(max_words=160)
    page = index_page(load_page(CASES / name), pieces, config)
    starts, ends = page.tokens.fact_start, page.tokens.fact_start + page.tokens.fact_length - 1
    texts = [
        page.text[a:b]
        for a, b in zip(page.tokens.start[starts], page.tokens.end[ends], strict=True)
    ]
    (fact,) = (number for number, text in enumerate(texts) if answer in text)
    known = " ".join([*page.text.context_at(page.bounds(fact)[0]).headings, texts[fact]])
    assert all(label in known for label in labels) and others not in known


def test_an_answer_names_its_file_and_section(reader, tmp_path):
    (path := tmp_path / "towns.md").write_text(TOWNS)
    opened, read = (
        p.ask(MILL, threshold=0) for p in (reader.open(path), reader.read(load_page(path)))
    )
    for answer in (opened, read):
        assert (answer.text, answer.section, answer.page_number) == (
            "1875",
            "Towns > Dunmarrow",
            None,
        )
        assert (answer.source, answer.confidence) == (str(path), opened.confidence)
    plain = reader.read("The mill was built in 1875.").ask(MILL)
    assert (plain.source, plain.section) == (None, "")


def test_a_later_sentence_of_a_row_is_shown_with_the_rows_key(reader, tmp_path):
    table = "Town,Notes\nAveril,It is small. The mill was built in 1875.\nDunmarrow,Oak.\n"
    (tmp_path / "towns.csv").write_text(table)
    answer = reader.open(tmp_path / "towns.csv").ask(MILL, threshold=0)
    assert (answer.evidence, answer.section) == ("The mill was built in 1875.", "Averil")


def test_the_command_shows_a_pdfs_page_and_section(pointer, pretrained_dir, tmp_path, capsys):
    first = [(72, 100, "Averil", 18, True), (72, 130, "The gate is made of iron.")]
    second = [(72, 100, "Dunmarrow", 18, True), (72, 130, "The mill was built in 1875.")]
    (tmp_path / "towns.pdf").write_bytes(pdf(first, second))
    flags = [f"--checkpoint={pointer}", f"--pretrained_dir={pretrained_dir}", "--threshold=0", MILL]
    ask.main([f"--page={tmp_path / 'towns.pdf'}", *flags])
    assert capsys.readouterr().out.endswith("built in [1875].\n  (Dunmarrow, page 2)\n")
    ask.main([f"--page={tmp_path / 'towns.pdf'}", "--json", *flags])
    line = json.loads(capsys.readouterr().out)
    assert (line["section"], line["page_number"]) == ("Dunmarrow", 2)

    german = (
        "Die Mühle wurde im Jahr 1875 von dem Müller gebaut, und sie ist nicht mehr in Betrieb."
    )
    ask.main([f"--story={german}", *flags])
    assert "note: The page does not seem to be in English" in capsys.readouterr().err


def test_prepared_data_keeps_its_pages_structure(tmp_path):
    def stored_page(text):
        (tmp_path / "towns.md").write_text(text)
        row = {"question": MILL, "answer": "1875", "page_file": "towns.md"}
        rows = write_rows(tmp_path / "t.jsonl", [row | {"split": s} for s in ("train", "valid")])
        return prepare(DataConfig(data=str(rows)), WORDS).split("train").corpus().pages[0]

    page = stored_page(TOWNS)
    assert (page.page_title, page.blocks) == ("Towns", load_page(tmp_path / "towns.md").blocks)
    flat = stored_page(
        TOWNS.replace("## ", "")
    )  # the same text, so only structure tells them apart
    assert flat == page and flat.context_at(page.index("1875")).headings == ("Towns",)
