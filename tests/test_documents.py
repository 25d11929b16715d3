"""Word, MHTML and CSV files, declared encodings, and the note on a page's language."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from dmn_prep.errors import InputError
from dmn_prep.pages import language_note
from dmn_prep.pages.load import page_text
from document_files import cell, docx, paragraph, run, table

MARKED = "The heron nests in 1932."
TOWNS = [["Town", "Founded", "Population"], ["Averil", "1820", "1950"], ["Tessock", "", "870"]]
TOWN_FACTS = ["Town: Averil; Founded: 1820; Population: 1950.", "Town: Tessock; Population: 870."]
GROUPED_FACT = "Town: Averil; 1990 men: 1; 1990 all: 2; 2000 all: 4."


def texts(document, kind=None):
    return [document[b.start : b.end] for b in document.blocks if kind in (None, b.kind)]


def word(body, **parts):
    return page_text(docx(body, **parts), "upload")


def test_word_headings_come_from_styles_outline_levels_and_bold():
    document = word(
        paragraph("Report", "Titel")
        + paragraph("Projects", "Kop1")
        + paragraph("Falcon", "Kop2")
        + paragraph("It costs $40.", "Loop")
        + paragraph("Heron", "Mine")
        + paragraph(run("Tasks", "<w:b/>"))
        + paragraph("paint", properties="<w:numPr/>")
        + paragraph("Staff", properties='<w:outlineLvl w:val="0"/>')
        + paragraph(run("Lead: Ann") + "<w:r><w:br/></w:r>" + run("Cook: Tom"))
    )
    assert document.page_title == "Report"
    found = [(b.kind, document[b.start : b.end], b.headings) for b in document.blocks]
    assert [block for block in found if block[0] != "heading"] == [
        ("paragraph", "It costs $40.", ("Report", "Projects", "Falcon")),
        ("item", "paint", ("Report", "Projects", "Heron", "Tasks")),
        ("paragraph", "Lead: Ann", ("Report", "Staff")),
        ("paragraph", "Cook: Tom", ("Report", "Staff")),
    ]


def test_word_drops_what_was_deleted_struck_or_hidden():
    gone = [run("$1 ", f"<w:{how}/>") for how in ("strike", "dstrike", "vanish")]
    gone += [f"<w:{how}>{run('$2 ')}</w:{how}>" for how in ("del", "moveFrom")]
    gone += ["<w:r><w:instrText>PAGEREF x</w:instrText></w:r>"]
    kept = run("$10", '<w:strike w:val="0"/>') + run("6", '<w:vertAlign w:val="superscript"/>')
    assert word(paragraph(run("It costs ") + "".join(gone) + kept)) == "It costs $10⁶"


def test_a_word_equation_keeps_its_grouping():
    def part(tag, inside):
        namespace = "http://schemas.openxmlformats.org/officeDocument/2006/math"
        return f'<m:{tag} xmlns:m="{namespace}">{inside}</m:{tag}>'

    fraction = part("f", part("num", part("t", "1+2")) + part("den", part("t", "n-1")))
    equation = part("oMath", fraction + part("t", "=") + part("rad", part("t", "a+b")))
    assert word(paragraph(run("So ") + equation)) == "So (1+2)/(n-1)=√(a+b)"


def test_word_lists_nest_and_end():
    def item(text, level):
        return paragraph(text, properties=f'<w:numPr><w:ilvl w:val="{level}"/></w:numPr>')

    numbered = paragraph("Plans", "Kop1", "<w:numPr/>")
    document = word(numbered + item("Heron", 0) + item("$12", 1) + table(TOWNS[:2]))
    headings = [block.headings for block in document.blocks[1:]]
    assert headings == [("Plans",), ("Plans", "Heron"), ("Plans",)]


def test_word_drops_text_that_its_style_strikes_out():
    styles = '<w:style w:styleId="Gone"><w:rPr><w:strike/></w:rPr></w:style>'
    text = run("May ", '<w:rStyle w:val="Gone"/>') + run("June")
    assert word(paragraph(text), styles=styles) == "June"


def test_word_tables_keep_their_labels():
    assert texts(word(table(TOWNS))) == TOWN_FACTS
    merged = [
        TOWNS[0],
        [cell("Averil", '<w:vMerge w:val="restart"/>'), "1820", "1950"],
        [cell("", "<w:vMerge/>"), "1821", "1960"],
        ["<w:trPr><w:del/></w:trPr>", "Marl", "1", "2"],
        ['<w:trPr><w:gridBefore w:val="2"/></w:trPr>', "870"],
    ]
    assert texts(word(table(merged))) == [
        TOWN_FACTS[0],
        "Town: Averil; Founded: 1821; Population: 1960.",
        "Population: 870.",
    ]
    labels = [["Keeper", "Joe Bell"], ["Cook", "Sue King"]]
    assert texts(word(table(labels))) == ["Keeper: Joe Bell.", "Cook: Sue King."]
    form = [["Owner", "Ann Lee"], ["Due", "3 May"], ["Budget", "5,000"]]
    assert texts(word(table(form))) == ["Owner: Ann Lee.", "Due: 3 May.", "Budget: 5,000."]
    bold = [paragraph(run(label, "<w:b/>")) for label in ("Country", "Capital")]
    assert texts(word(table([bold, ["Peru", "Lima"]]))) == ["Country: Peru; Capital: Lima."]


def text_box(blocks):
    box = f"<v:textbox><w:txbxContent>{blocks}</w:txbxContent></v:textbox>"
    both = f"<mc:Choice>{box}</mc:Choice><mc:Fallback>{box}</mc:Fallback>"
    return paragraph(f"<w:r><mc:AlternateContent>{both}</mc:AlternateContent></w:r>")


AROUND_RUNS = [
    *(f"<w:{tag}>{{}}</w:{tag}>" for tag in "ins moveTo hyperlink smartTag fldSimple dir".split()),
    "<w:sdt><w:sdtContent>{}</w:sdtContent></w:sdt>",
]
AROUND_BLOCKS = [
    text_box,
    "<w:sdt><w:sdtContent>{}</w:sdtContent></w:sdt>".format,
    "<w:customXml>{}</w:customXml>".format,
    lambda blocks: table([[blocks]]),
    lambda blocks: table([["Name", "Note", "Size"], ["Averil", blocks, "12"]]),
    lambda blocks: table([[blocks, "Note", "Size"], ["Averil", "old", "12"]]),
    lambda blocks: paragraph("References", "Kop1") + blocks + paragraph("The end."),
]


@given(
    st.integers(0, len(MARKED)),
    st.lists(st.sampled_from(AROUND_RUNS), max_size=2),
    st.sampled_from(["", "<w:b/>", '<w:vanish w:val="false"/>']),
    st.sampled_from(["", "Titel", "Kop1", "Unknown"]),
    st.lists(st.sampled_from(AROUND_BLOCKS), max_size=3),
    st.sampled_from(["body", "header", "footer", "footnote", "endnote"]),
)
def test_a_sentence_is_found_wherever_word_shows_it(cut, inline, look, style, around, part):
    runs = run(MARKED[:cut], look) + run(MARKED[cut:], look)
    for wrapper in inline:
        runs = wrapper.format(runs)
    blocks = paragraph(runs, style)
    for wrap in around:
        blocks = wrap(blocks)
    if part.endswith("note"):
        mark = paragraph(run("See.") + f'<w:r><w:{part}Reference w:id="2"/></w:r>')
        document = word(mark, **{f"{part}s": f'<w:{part} w:id="2">{blocks}</w:{part}>'})
    else:
        document = word(blocks) if part == "body" else word(paragraph("See."), **{part: blocks})
    assert MARKED in document


def test_a_text_box_is_read_once_and_cuts_no_sentence():
    box = text_box(paragraph("Aside.")).removesuffix("</w:p>")
    body = box.replace("</w:pPr>", "</w:pPr>" + run("It is "), 1) + run("tall.") + "</w:p>"
    assert texts(word(body)) == ["It is tall.", "Aside."]


def test_a_word_file_may_expand_only_so_far():
    with pytest.raises(InputError, match="expands past the limit of 60 MB"):
        word(" " * 61_000_000)
    with pytest.raises(InputError, match="over 500,000 paragraphs"):
        word("<w:p/>" * 500_001)


@pytest.mark.parametrize("name", ["a.mhtml", "upload"])
@pytest.mark.parametrize(
    ("charset", "transfer", "body"),
    [
        ("", "quoted-printable", "<p>By Jos=C3=A9 Dvo=\r\n=C5=99=C3=A1k."),
        ("; charset=iso-8859-2", "base64", "PHA+QnkgSm9z6SBEdm/44Wsu"),
    ],
)
def test_mhtml_is_its_first_page(name, charset, transfer, body):
    message = (
        "From: <Saved by Blink>\r\nContent-Type: multipart/related;\r\n"
        '\tboundary="x"\r\n\r\n--x\r\n'
        f"Content-Type: text/html{charset}\r\nContent-Transfer-Encoding: {transfer}\r\n\r\n{body}"
        "\r\n--x\r\nContent-Type: text/css\r\n\r\np {}\r\n--x--\r\n"
    )
    assert page_text(message.encode(), name) == "By José Dvořák."


@pytest.mark.parametrize(
    ("declared", "encoding", "text"),
    [
        ("iso-8859-2", "iso-8859-2", "Łukasz Dvořák"),
        ("Shift_JIS", "shift_jis", "灯台"),
        ("ISO-8859-1", "cp1252", "“Café” €5"),
        ("iso-8859-2", "utf-8", "Łukasz Dvořák"),  # saved again, with the label left as it was
        ("nonsense", "cp1252", "Café"),
    ],
)
def test_meta_charset(declared, encoding, text):
    assert page_text(f'<meta charset="{declared}"><p>{text}'.encode(encoding), "a.html") == text


@pytest.mark.parametrize("separator", [",", ";", "\t", "|", ", "])
@pytest.mark.parametrize("above", ["", "\ufeff", "Towns\n\n", "Towns,,\n,,\nExported,3 May,\n"])
def test_a_delimited_file_is_a_table(above, separator):
    lines = above + "\n,,\n".join(map(",".join, TOWNS))
    document = page_text(lines.replace(",", separator).encode(), "a.csv")
    assert texts(document, "row") == TOWN_FACTS
    assert [block.key for block in document.blocks[-2:]] == ["Averil", "Tessock"]
    assert document.page_title == ("Towns" if "Towns" in above else "")


@pytest.mark.parametrize(
    ("name", "content", "facts"),
    [
        ("a.csv", 'Town,Motto\nAveril,"<On>, ""up"""', ['Town: Averil; Motto: <On>, "up".']),
        ("a.tsv", 'Town\tMotto\nAveril\t"On" and up', ['Town: Averil; Motto: "On" and up.']),
        ("a.csv", "sep=;\nItem;Cost\nOak;1,5", ["Item: Oak; Cost: 1,5."]),
        ("a.csv", "Town,1990,2000\nAveril,250,270", ["Town: Averil; 1990: 250; 2000: 270."]),
        ("a.csv", ",1990,,2000,\nTown,men,all,men,all\nAveril,1,2,,4", [GROUPED_FACT]),
        ("a.csv", ",Cost\nOak,12", ["Oak; Cost: 12."]),
        ("a.csv", "Averil,1950\nTessock,870", ["Averil: 1950.", "Tessock: 870."]),
        ("a.csv", "Name,1st choice\nAnn,tea", ["Name: Ann; 1st choice: tea."]),
        ("a.csv", "Name,Ann Lee\nRole,Chair", ["Name: Ann Lee.", "Role: Chair."]),
        ("a.csv", "Account,12\nMonth,May\nDay,To,Sum\n1,Ann,5", ["Day: 1; To: Ann; Sum: 5."]),
        ("a.csv", "Name,Phone,,\nAnn,101,,left", ["Name: Ann; Phone: 101; left."]),
        ("a.csv", "Name,Town,Age\nAnn,Ely, UK,40\nBo,Ely,3", ["Name: Bo; Town: Ely; Age: 3."]),
        ("a.csv", "A,Cost\nOak,1\n\nB,Role\nAnn,cook", ["A: Oak; Cost: 1.", "B: Ann; Role: cook."]),
        ("-", "\n".join(map(",".join, TOWNS)), TOWN_FACTS),
        ("-", "Ann, the cook\nTom, the mate\nSue, the boss", []),
    ],
)
def test_delimited_rows(name, content, facts):
    assert texts(page_text(content.encode(), name), "row") == facts


def test_a_long_cell_and_a_row_with_too_many_cells_are_kept():
    page = page_text(b"Name,Notes\nAnn," + b"word " * 30_000 + b"\nBo,Ely, UK", "a.csv")
    assert page.count("word") == 30_000
    assert texts(page, "paragraph") == ["Bo, Ely, UK"]


def test_bytes_of_no_known_encoding_are_read_quietly(caplog):
    assert page_text(b"Caf\xe9 \x81\x8d opens.", "a.txt") == "Café \x81\x8d opens."
    assert not caplog.records


@pytest.mark.parametrize(
    ("text", "is_noted"),
    [
        ("Der Turm wurde 1873 gebaut und ist aus Granit. Er steht auf einer Klippe.", True),
        ("Le phare est construit en granit et il se trouve sur une falaise de la côte.", True),
        ("Маяк был построен из гранита в 1873 году.", True),
        ("这座灯塔建于一八七三年，由花岗岩砌成，高四十一米。", True),
        ("The café in São Paulo was built by José de la Cruz, who called it Η Ωραία.", False),
        ("Town: São João; Région: Île de France; Size: 12.\n" * 30, False),
        ("wifi password bluefox\nbins go out tuesday\ncar insurance renews sept\n" * 3, False),
        ("Bonjour.", False),
    ],
)
def test_language_note(text, is_noted):
    assert ("not seem to be in English" in language_note(text)) == is_noted
