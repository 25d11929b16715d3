"""PDF files: paragraphs, headings, tables and pages, and those that cannot be read."""

import sys
import textwrap

import pytest

from dmn_prep.errors import InputError
from dmn_prep.pages import limits
from dmn_prep.pages.load import page_text
from document_files import SCAN, drawn, pdf

PROSE = (
    "The tower was built of granite from the quarry at Dunmarrow by the Halvern Harbour Trust. "
    "It stands on a cliff above the sound and warns ships away from the reef."
)


def blocks(*pages, **entries):
    document = page_text(pdf(*pages, **entries), "upload")
    return [
        (b.page_number, b.kind, document[b.start : b.end], *b.headings) for b in document.blocks
    ]


def lines(texts, x=72, y=100, step=12):
    return [(x, y + step * number, text) for number, text in enumerate(texts)]


def grid(rows, y=100):
    return [
        (72 + 120 * column, y + 16 * number + 12 * line, text)
        for number, row in enumerate(rows)
        for column, cell in enumerate(row)
        for line, text in enumerate(cell.splitlines())
    ]


@pytest.mark.parametrize("step", [12, 24])
def test_paragraphs_items_and_headings(step):
    page = [
        (72, 40, "Report", 20),
        (72, 70, "Falcon", 14),
        *lines(textwrap.wrap(PROSE, 60), step=step),
        (72, 240, "Costs", 10, True),
        *lines(["Budget: $40", "Lead: Ann Lee"], y=260, step=step),
        (72, 340, "Heron", 14),
        *lines(
            ["It was led by the well-known bio-", "chemist Annika Soderlund."], y=370, step=step
        ),
    ]
    assert blocks(page) == [
        (1, "heading", "Report"),
        (1, "heading", "Falcon", "Report"),
        (1, "paragraph", PROSE, "Report", "Falcon"),
        (1, "heading", "Costs", "Report", "Falcon"),
        (1, "paragraph", "Budget: $40", "Report", "Falcon", "Costs"),
        (1, "paragraph", "Lead: Ann Lee", "Report", "Falcon", "Costs"),
        (1, "heading", "Heron", "Report"),
        (
            1,
            "paragraph",
            "It was led by the well-known biochemist Annika Soderlund.",
            "Report",
            "Heron",
        ),
    ]


def test_the_outline_names_a_heading_in_plain_type():
    outline = "/Outlines<</First<</Title(Design)/Dest[3 0 R/Fit]>>>>"
    assert blocks(lines(["Design", "It is tall."], step=30), catalog=outline) == [
        (1, "heading", "Design"),
        (1, "paragraph", "It is tall.", "Design"),
    ]


def test_a_sentence_runs_over_a_page_past_its_footer():
    first = lines(["The tower was built of granite from the quarry at"])
    second = lines(["Dunmarrow in 1873. It is white."])
    pages = [
        [*page, (72, 760, "Annual report"), (500, 760, str(n))]
        for n, page in [(7, first), (8, second)]
    ]
    assert blocks(*pages) == [
        (1, "paragraph", "The tower was built of granite from the quarry at Dunmarrow in 1873."),
        (1, "item", "Annual report"),
        (2, "paragraph", "It is white."),
    ]


def test_columns_are_read_one_after_the_other():
    text = " ".join([PROSE] * 9)
    wrapped = textwrap.wrap(text, 45)
    found = blocks(lines(wrapped[:18]) + lines(wrapped[18:], x=330))
    assert " ".join(block[2] for block in found) == text
    assert all(block[1] == "paragraph" and block[2].endswith(".") for block in found)


def test_a_table_keeps_its_labels_past_gaps_long_cells_and_pages():
    first = [
        ["Town", "Founded", "Notes"],
        ["Averil", "1820", "ferry"],
        ["Marl", "", "an old\nquarry"],
    ]
    assert blocks(grid(first), grid([["Tessock", "1701", "mill"]])) == [
        (1, "row", "Town: Averil; Founded: 1820; Notes: ferry."),
        (1, "row", "Town: Marl; Notes: an old quarry."),
        (2, "row", "Town: Tessock; Founded: 1701; Notes: mill."),
    ]


def test_raised_digits_are_powers_or_footnote_marks():
    raised = "4 Ts /R 6 Tf ({}) Tj 0 Ts /R 10 Tf"
    line = f"(It holds 10) Tj {raised.format(6)} ( litres.) Tj {raised.format(2)}"
    page = f"BT /R 10 Tf 72 700 Td {line} ET"
    assert blocks(page.encode()) == [(1, "paragraph", "It holds 10⁶ litres.")]
    page = f"BT /R 10 Tf 72 700 Td (It is dated by ) Tj {raised.format(14)} (C decay.) Tj ET"
    assert blocks(page.encode()) == [(1, "paragraph", "It is dated by ¹⁴C decay.")]


def test_a_forms_fields_are_read():
    field = "/Annots[<</Subtype/Widget/FT/Tx/T(Keeper)/V(Joe Bell)/Rect[0 0 9 9]>>]"
    assert blocks(lines(["A form."]), page_entries=field)[1] == (1, "item", "Keeper: Joe Bell")


def test_scanned_pages_among_others_are_named(capsys):
    found = blocks(lines(["It is tall."]), SCAN, b"", SCAN + drawn(72, 760, "Stamp"))
    assert found[:2] == [
        (1, "paragraph", "[Scanned, and so not read: pages 2, 4.]"),
        (1, "paragraph", "It is tall."),
    ]
    assert "pages 2, 4" in capsys.readouterr().err


LOCK = f"/ID[<00><00>]/Encrypt<</Filter/Standard/V 1/R 2/P -4/O<{'1' * 64}>/U<{'2' * 64}>>>"


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (pdf(SCAN, SCAN + drawn(72, 760, "Stamp")), "is scanned"),
        (pdf(lines(["Secret."]), trailer=LOCK), "is encrypted"),
        (pdf(b""), "is empty"),
    ],
    ids=["scanned", "encrypted", "blank"],
)
def test_an_unreadable_pdf_is_named(data, cause):
    with pytest.raises(InputError, match=rf"^a\.pdf: .* {cause}"):
        page_text(data, "a.pdf")


@pytest.mark.parametrize(
    ("limit", "value", "cause"),
    [
        pytest.param(
            "MAX_PDF_MEMORY",
            60_000_000,
            "expands past the limit of 60 MB",
            marks=pytest.mark.skipif(sys.platform != "linux", reason="memory has no limit here"),
        ),
        ("MAX_PDF_SECONDS", 0.001, "takes over"),
        ("MAX_PAGE_CHARACTERS", 5, "over the limit of 5 characters"),
    ],
)
def test_a_pdf_may_expand_only_so_far(monkeypatch, limit, value, cause):
    monkeypatch.setattr(limits, limit, value)
    assert limit != "MAX_PDF_MEMORY" or blocks(lines(["It is tall."]))
    with pytest.raises(InputError, match=cause):
        blocks(drawn(72, 100, "It is tall.") + b" " * 40_000_000)
