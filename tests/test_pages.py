"""Loading a page: telling its form, refusing what is not one, and the real samples."""

import io
import json
import os
import re
import sys
from pathlib import Path

import pytest

from dmn_prep.errors import InputError
from dmn_prep.pages import MAX_PAGE_CHARACTERS, check_page, load_page
from dmn_prep.pages.load import page_text
from samples import SAVED

MARKDOWN = "# Tower\n\nIt is **tall**\nand [white](a.html).\n"
HTML = "<!DOCTYPE html><h1>Tower</h1><p>It is <b>tall</b>\nand white."
WIKITEXT = "== Tower ==\nIt is '''tall'''\nand [[White paint|white]]."
TEXT = "Tower\n\nIt is tall and white."


@pytest.fixture
def load(tmp_path):
    def load(name, content):
        path = tmp_path / name
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return load_page(path)

    return load


def query(**page):
    return json.dumps({"query": {"pages": [{"title": "Tower", **page}]}})


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "windows-1252"])
@pytest.mark.parametrize("name", ["page.txt", "page"])
def test_plain_text_is_unchanged(load, name, encoding):
    text = " The café is\r\nopen [1], if a <b> c.\r\n\r\n# 2 is  shut.\r\n"
    assert load(name, text.encode(encoding)) == text


@pytest.mark.parametrize(
    ("name", "content"), [("a.MD", MARKDOWN), ("a.Htm", HTML), ("a.wiki", WIKITEXT)]
)
def test_form_comes_from_the_extension_or_else_the_content(load, name, content):
    assert load(name, content) == TEXT
    assert load("page", content.replace("\n", "\r\n")) == TEXT
    assert load("page.txt", content) == content


@pytest.mark.parametrize("saved", SAVED)
@pytest.mark.parametrize(
    ("name", "content"),
    [("a.md", "#\xa0Café\nIt is\nold.\n* One"), ("a.wiki", "== Café ==\nIt is\nold.\n* One")],
)
def test_markup_reads_the_same_however_it_was_saved(name, content, saved):
    assert page_text(SAVED[saved](content), name) == "Café\n\nIt is old.\n\nOne"


def test_standard_input(monkeypatch):
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(HTML.encode())))
    assert load_page("-") == TEXT


def test_markdown_loses_front_matter_and_keeps_footnotes(load):
    page = "---\ntitle: x\n---\nIt is tall.[^1] ![](a.png)\n\n- one\n- two\n\n[^1]: A survey.\n"
    assert load("a.md", page) == "It is tall.\n\none\n\ntwo\n\nA survey."


@pytest.mark.parametrize(
    "reply",
    [
        json.dumps({"parse": {"title": "Tower", "text": "<p>It is tall and white.</p>"}}),
        json.dumps({"parse": {"title": "Tower", "wikitext": {"*": "It is [[tall]] and white."}}}),
        query(extract="It is tall and white.\n\n\n== References ==\nA book."),
        query(extract="<p>It is <b>tall</b> and white.</p>"),
        query(revisions=[{"slots": {"main": {"content": "It is [[tall]] and white."}}}]),
    ],
)
def test_saved_api_replies(load, reply):
    assert load("a.json", reply) == load("reply", reply) == TEXT


def test_extract_keeps_the_words_between_formulas(load):
    formula = "\n  \n    \n      r\n    \n    {\\displaystyle r^{2}}\n  "
    extract = f"It grows as {formula} does, or {formula}, daily.The end."
    assert load("a.json", query(extract=extract)) == (
        "Tower\n\nIt grows as r² does, or r², daily. The end."
    )


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("a.txt", b"", "empty"),
        ("a.txt", b" \r\n", "empty"),
        ("a.html", "<nav>Home</nav><script>go()</script>", "empty"),
        ("a.png", b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR", "binary"),
        ("my page.pdf", b"%PDF-1.7\n", "PDF file.*damaged"),
        ("my page.rtf", b"{\\rtf1", "RTF file.*soffice.*'.*my page.rtf'"),
        ("a.docx", b"\xd0\xcf\x11\xe0" + "EncryptedPackage".encode("utf-16-le"), "encrypted"),
        ("a.xlsx", b"PK\x03\x04\0xl/workbook.xml", "Excel file.*CSV"),
        ("a.mhtml", "Subject: Hello\n\nNo page.", "not an MHTML file"),
        ("a.csv", 'a,b\n1,2\n"3,4\n5,6\n', "quotation marks"),
        ("a.docx", b"PK\x03\x04\0word/document.xml", "Word file is damaged"),
        ("a.doc", b"\xd0\xcf\x11\xe0\0", "Word file.*soffice"),
        ("a", "#Redirect [[Tower]]", 'redirect to "Tower"'),
        ("a.wiki", "* [[Tower A|A]]\n* [[Tower B]]\n{{disambig}}", '"Tower A", "Tower B"'),
        ("a.json", query(missing=True), "missing"),
        ("a.json", query(), "none of its text"),
        ("a.json", '{"data": []}', "not a MediaWiki API reply"),
        ("a.json", "[1,", "not valid JSON.*line 1"),
    ],
)
def test_what_is_not_a_page_is_named(load, name, content, cause):
    with pytest.raises(InputError, match=rf"\A.*{re.escape(name)}(, line 3)?: .*{cause}.*\Z"):
        load(name, content)


def test_missing_file_and_folder(tmp_path):
    with pytest.raises(InputError, match="no such file"):
        load_page(tmp_path / "absent.txt")
    with pytest.raises(InputError, match="folder"):
        load_page(tmp_path)


def test_size_limit(load):
    check_page("a" * MAX_PAGE_CHARACTERS, "page")
    with pytest.raises(InputError, match="limit of 10,000,000 characters"):
        load("a.html", b"a" * (MAX_PAGE_CHARACTERS + 1))


def test_example_page():
    text = load_page(Path(__file__).parents[1] / "examples" / "lighthouse.md")
    assert "The lighthouse was first lit on 14 October 1873." in text
    assert "Building: Boathouse; Completed: 1923; Material: oak; Present use: café." in text


def real_page(name):
    if "DMN_DATA_DIR" not in os.environ:
        pytest.skip("DMN_DATA_DIR is not set")
    return load_page(Path(os.environ["DMN_DATA_DIR"], "pages", name))


@pytest.mark.parametrize(
    ("name", "fact"),
    [
        ("Bodmin.wikitext", "Population: 14,736."),
        ("royal_cinema.wikitext", "Capacity: 390."),
        ("toronto.wikitext", "of 630 km²"),
        ("Mozilla.html", "Founded: February 28, 1998."),
        ("Hermitian_matrix.html", "A^H"),
        ("api_extracts_Area.json", "(x_i,y_i) (i=0"),
        ("api_extracts_Chess_5_sentences.json", "64 squares"),
        ("api_extracts_Python_programming_language.json", "1991"),
        ("api_revisions_wikitext_Edsger_Dijkstra.json", "Born: 11 May 1930, Rotterdam"),
    ],
)
def test_real_pages_read_cleanly(name, fact):
    text = real_page(name)
    assert fact in text
    debris = r"\{\{|\[\[|<ref|thumb\||displaystyle|\[edit\]|\.\[\d+\]|Retrieved |Jump to|&nbsp;"
    assert re.findall(debris, text) == []


@pytest.mark.parametrize(
    ("name", "cause"),
    [
        ("redirect.wikitext", "only a redirect"),
        ("api_info_redirect_BPP.json", "only a redirect"),
        ("api_info_missing_page.json", "is missing"),
        ("api_info_missing_pageid.json", "is missing"),
        ("api_info_disambiguation_Bush.json", "a disambiguation page"),
        ("api_revisions_html_disambiguation_Bush.json", "a disambiguation page; choose"),
    ],
)
def test_real_non_articles_are_named(name, cause):
    with pytest.raises(InputError, match=cause):
        real_page(name)
