"""The structure of plain text: items, wrapped prose, headings, hyphens and stray marks."""

import textwrap
from pathlib import Path

import pytest

from dmn_prep.pages import load_page
from dmn_prep.text.layout import as_document
from dmn_prep.text.sentences import split_sentences
from dmn_prep.text.words import split_words, words_of
from samples import assert_linear

LISTS = [
    "wifi password: bluefox-42\nplumber - Dave Mills\nboiler serviced 12 Jan 2026\n"
    "bins go out tuesday\ncar insurance renews 3 Sept\ndentist Dr. Shah",
    "Harbour master: Ann Lee\nChief engineer: Tom Reed\nLighthouse keeper: Joe Bell\n"
    "Ferry captain of the boat: Sue King\nTreasurer of the trust: Max Ford",
    "Ann Lee runs the harbour office in Averil\nTom Reed looks after the ferry engines\n"
    "Joe Bell keeps the light at Skerrow Point\nSue King is the captain of the ferry.",
    "the spare key is under the blue pot\nthe boiler was serviced in January\n"
    "the bins go out on tuesday night\nthe car insurance renews in autumn",
    "[10:01] Ann: is the launch on friday\n[10:02] Bob: no it moved to monday\n[10:03] Ann: ok.",
    "eggs, large\nmilk\nbread, brown\nbutter",
    "1. Buy the timber\n2. Paint the boathouse\n3. Hire Ann",
    "Mary went to the garden.\nJohn took the milk there.",
]


def sentences(text):
    return [" ".join(text[start:end].split()) for start, end, _ in split_sentences(text)]


def outline(text):
    return [(b.kind, text[b.start : b.end], *b.headings) for b in as_document(text).blocks]


@pytest.mark.parametrize("newline", ["\n", "\r\n", "\n\n"])
@pytest.mark.parametrize("items", LISTS)
def test_one_item_a_line_is_one_block_and_sentence_a_line(items, newline):
    text = items.replace("\n", newline)
    assert [line for _, line, *_ in outline(text)] == sentences(text) == items.split("\n")


@pytest.mark.parametrize(
    ("line_end", "paragraph_end"),
    [
        ("\n", "\n\n"),
        ("\n", "\n"),
        ("\n\n", "\n\n"),
        ("\r\n\r\n", "\r\n" * 4),
        ("\r\r\n", "\r\r\n"),
    ],
)
@pytest.mark.parametrize("width", [32, 50, 80, 120])
def test_wrapped_and_double_spaced_prose_keeps_its_sentences(width, line_end, paragraph_end):
    page = load_page(Path(__file__).parents[1] / "examples" / "lighthouse.md")
    prose = [page[b.start : b.end] for b in page.blocks if b.kind == "paragraph"]
    lines = [textwrap.wrap(text, width, break_on_hyphens=False) for text in prose]
    wrapped = paragraph_end.join(map(line_end.join, lines))
    assert sentences(wrapped) == [sentence for text in prose for sentence in sentences(text)]


def test_a_wrapped_item_is_one_item():
    text = "- ask the harbour master\n  Ann Lee about fees\n- paint"
    assert sentences(text) == ["- ask the harbour master Ann Lee about fees", "- paint"]
    text = "Welcome\nReport from the treasurer on the accounts for last\nyear\nPlans\nClose"
    assert sentences(text)[1] == "Report from the treasurer on the accounts for last year"


def test_a_name_heads_the_list_below_it():
    notes = outline("Falcon\nbudget 5k\nowner Ann\n\nHeron\nbudget 7k\nowner Bob")
    assert ("item", "budget 7k", "Heron") in notes
    assert outline("JOBS\nAcme Ltd\n- led five")[-1] == ("item", "- led five", "JOBS", "Acme Ltd")


@pytest.mark.parametrize(
    ("top", "section"),
    [
        ("Projects\n========", "{}\n------"),
        ("========\nProjects\n========", "{}\n~~~~~~\n"),
        ("# Projects", "## {} ##"),
        ("== Projects ==", "=== {} ==="),
        ("# Projects", "{}"),
        ("# Projects", "{}:"),
        ("# Projects", "{}:\n"),
        ("PROJECTS", "{}\n"),
    ],
)
def test_blocks_carry_the_headings_above_them(top, section):
    falcon, heron = section.format("Falcon"), section.format("Heron")
    text = f"{top}\n\n{falcon}\nBudget: $40\nLead: Ann\n\n{heron}\nBudget: $12\nLead: Tom\n"
    name = top.strip("=#\n ")
    assert [row for row in outline(text) if row[0] != "heading"] == [
        ("item", "Budget: $40", name, "Falcon"),
        ("item", "Lead: Ann", name, "Falcon"),
        ("item", "Budget: $12", name, "Heron"),
        ("item", "Lead: Tom", name, "Heron"),
    ]
    assert not {"=", "#", "~", "-"} & set(split_words(text, True).forms)


@pytest.mark.parametrize(
    "text",
    [
        *LISTS,
        "It rained.\n\n-----\n\nIt stopped.",
        "#1 is Ann\n#2 is Tom",
        "Dear Ann,\n\nIt is up.",
    ],
)
def test_ordinary_lines_are_no_headings(text):
    assert "heading" not in [kind for kind, *_ in outline(text)]


@pytest.mark.parametrize("newline", ["\n", "\r\n", " \n\n"])
def test_broken_words_are_whole_and_cover_both_parts(newline):
    text = (
        "The laboratory was founded by the bio-\nchemist Annika Soder-\nlund in 1974. Its first "
        "prod-\nuct was an anti-\nbiotic called velo-\nmycin."
    ).replace("\n", newline)
    words = split_words(text, False)
    forms = [words.forms[form] for form in words.form]
    assert forms == words_of(text, False)
    assert " ".join(forms) == (
        "The laboratory was founded by the biochemist Annika Soderlund in 1974 Its first product "
        "was an antibiotic called velomycin"
    )
    assert text[words.start[8] : words.end[8]] == f"Soder-{newline}lund"
    assert words.sentence.tolist() == [0] * 11 + [1] * 8


@pytest.mark.parametrize(
    "text",
    [
        "a well-\nknown bell",
        "the Anglo-\nSaxon bell",
        "from 1914-\n18 on",
        "pre-\nand post-war",
        "a state-of-the-\nart lens",
        "a co-\nowner, the co-owner",
    ],
)
def test_compounds_keep_their_hyphen(text):
    assert words_of(text, True) == words_of(text.replace("\n", " "), True)


@pytest.mark.parametrize(
    "expected",
    [
        ['The pipe is 5" wide.', "It was laid in May.", 'The other is 7" wide.', "It is new."],
        ['It is 5" wide.', 'He said "go on" to him.', "I went."],
        ["In the '90s it grew.", "It was big.", "The boys' club shut.", "It ended."],
        ["It ended.", "'90s music played.", "The boys' club shut."],
        ["He said “go home.", "It was late.", "She said “fine” to him."],
        ['He said "go home.', "It was late.", 'She said "fine" to him.'],
        ['He said "Go home. Now."', "Then he left (at six. Or so) by car.", "It rained."],
    ],
)
def test_only_marks_that_pair_hold_sentences_together(expected):
    assert sentences(" ".join(expected)) == expected


@pytest.mark.parametrize(
    "sentence", ["这是一个很长的句子，没有空格。", "He said “go on. ", "Dr. Lee (a vet) left. "]
)
def test_a_long_paragraph_is_split_in_linear_time(sentence):
    def split(count):
        assert sentences(sentence * count) == [sentence.strip()] * count

    assert_linear(split, 30_000)


def test_a_number_that_ends_a_long_line_begins_no_item():
    text = "It is a gas " + "and a gas " * 20 + "with the formula O\n2. It is common."
    assert sentences(text)[-1] == "It is common."
