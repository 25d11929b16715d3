"""What the markup readers keep, and the headings, labels and keys that they keep it under."""

from pathlib import Path

import pytest

from dmn_prep.errors import InputError
from dmn_prep.pages.markup.html import read_html
from dmn_prep.pages.markup.markdown import read_markdown
from dmn_prep.pages.wiki.wikitext import read_wikitext
from samples import assert_linear


def texts(document):
    return [document[block.start : block.end] for block in document.blocks]


def headings_over(document, words):
    (block,) = [block for block in document.blocks if words in document[block.start : block.end]]
    return block.headings


def table(*rows, kind=""):
    return read_html(f"<table {kind}><tr>{'<tr>'.join(rows)}</table>", "page")


@pytest.mark.parametrize(
    ("html", "kept"),
    [
        ("<div>It opened.</div><article><p>Next.</article>", ["It opened.", "Next."]),
        ("<h3>See also</h3><ul><li><a>Ferries</a></ul><p>It opened.",
         ["See also", "Ferries", "It opened."]),
        ("<section id=menu><h2>Menu</h2><p>Soup</section>", ["Menu", "Soup"]),
        ("<ul class=menu><li><a>Home</a><li><a>Soup $9</a></ul>", ["Soup $9"]),
        ("<main><aside>Port 8443</aside></main>", ["Port 8443"]),
        ("<h2><button>When?</button></h2><div hidden><p>At 5.</div>", ["When?", "At 5."]),
        ("<a href=#b>Hours</a> here<p>Open.<p id=b hidden>At 5.", ["Hours here", "Open.", "At 5."]),
        ("<p>Now $35.<p hidden>Once $50.<p style='display:none'>Or $9.", ["Now $35."]),
        ("<div class=faq><div>Dogs</div><div hidden>Allowed.</div></div>", ["Dogs", "Allowed."]),
        ("<div aria-hidden=true><p>It opened.</div>", ["It opened."]),
        ("It costs <del>$50</del><s>$45</s><ins>$35</ins>.", ["It costs $35."]),
        ("It is <span style='text-decoration: line-through'>not </span>free.", ["It is free."]),
        ("<s><p>It opened.<p>It shut.", ["It opened.", "It shut."]),
        ("<nav><h2>Site</h2><a>Home</a> | <a>Shop</a></nav><footer>Closed Mondays",
         ["Closed Mondays"]),
        ("<style>.c3{text-decoration:line-through}</style>Due <span class=c3>May </span>June.",
         ["Due June."]),
        ("<li><span>2</span><span>10-inch tins</span><p><span>Bud</span><span>get</span>",
         ["2 10-inch tins", "Budget"]),
        ("$35<sup>99</sup> a <a href=#m>m<sup>2</sup></a><a href=#n><sup>1</sup></a>",
         ["$35.99 a m²"]),
        ("Monday 9–5<br>Sunday closed<address>Mill<br>Ely</address>",
         ["Monday 9–5", "Sunday closed", "Mill Ely"]),
        ("<article><header><a>Ann Lee</a></header></article><blockquote><footer>Bo",
         ["Ann Lee", "Bo"]),
        ("Skerrow<br>Point", ["Skerrow Point"]),
        ("Name<input value=Ann><input type=hidden value=x>", ["Name Ann"]),
        ("<div class=mw-parser-output><h2>Notes</h2><ul><li>It stacks.", ["Notes", "It stacks."]),
        ("<pre>port = 80\ngit add .</pre>", ["port = 80", "git add ."]),
    ],
)  # fmt: skip
def test_what_is_kept_of_html(html, kept):
    assert texts(read_html(html, "page")) == kept


@pytest.mark.parametrize(
    ("markdown", "kept"),
    [
        ("Add a <script> tag.\n\nThe limit is 40.", ["Add a <script> tag.", "The limit is 40."]),
        ("<style> is a tag.\n\n*It* is old.", ["<style> is a tag.", "It is old."]),
        ("<style>\na {}\n\nb {}\n</style>\n\n<!-- a\n\nb -->\nShown.", ["Shown."]),
        ("Open <script> here, end </script>.", ["Open <script> here, end </script>."]),
        ("Give a List<String> or `<b>`.", ["Give a List<String> or <b>."]),
        ("## References\n\nAsk Carol White.", ["References", "Ask Carol White."]),
        ("It is ~~$50~~ ~5 or 6~.", ["It is ~5 or 6~."]),
        ("It is tall.[^1]\n\n[^1]: A survey.", ["It is tall.", "A survey."]),
        ("**Owner:** Ann\n**Due:** May", ["Owner: Ann", "Due: May"]),
        ("milk 2 l\neggs 12\nbread", ["milk 2 l", "eggs 12", "bread"]),
        ("| Ann | 40 |\n| Bob | 31 |", ["| Ann | 40 |", "| Bob | 31 |"]),
        ("---\ntitle: Ann\nborn: 1990\n---\nA cook.", ["born: 1990", "A cook."]),
        ('+++\ntitle = "Ann"\nborn = 1990\n+++\nA cook.', ["born: 1990", "A cook."]),
        ("It was said by\nAnn: it is tall.", ["It was said by Ann: it is tall."]),
    ],
)
def test_what_is_kept_of_markdown(markdown, kept):
    assert texts(read_markdown(markdown, "page")) == kept


@pytest.mark.parametrize(
    ("name", "words", "context"),
    [
        ("accordion.html", "5 pm", "When does the museum close?"),
        ("angle-script.md", "limit is 40", "Limits"),
        ("article-teaser-divs.html", "1932", "Bridge"),
        ("cv-references.md", "Carol White", "References"),
        ("deep-list.md", "1932", "Next"),
        ("docs-aside.html", "8443", "Install"),
        ("infobox-header.html", "Influenced by: Marl", "Quill"),
        ("list.md", "honey", "Ingredients"),
        ("mathml.html", "is A=πr² where", "Disc"),
        ("menu-class.html", "9 dollars", "Menu"),
        ("modal-aria-hidden.html", "1932", "Bridge"),
        ("projects.md", "Budget: $12,500", "Project Heron"),
        ("projects.md", "Deadline: 30 June", "Project Heron"),
        ("seealso-mid.html", "1932", "Bridge"),
        ("strike.html", "costs $35.", "T"),
        ("table-18col.md", "Pubs: 1702", "Averil"),
        ("table-4col.md", "Households: 9435", "Dunmarrow"),
        ("table-colspan.html", "Tuesday: 9 am", "Museum"),
        ("table-second-year-header.html", "2000: 270", "Averil"),
        ("table-share-cell.html", "Share: 31%", "Green"),
        ("table-td-header.html", "Population: 1950", "Averil"),
        ("templates.wikitext", "Averish, Skerric", "Languages"),
        ("templates.wikitext", "state—Halvern. Its football final was won by Dunmarrow.", ""),
    ],
)
def test_an_answer_is_in_a_block_with_its_label_and_context(name, words, context):
    path = Path(__file__).parent / "fixtures" / "cases" / name
    read = {".html": read_html, ".md": read_markdown, ".wikitext": read_wikitext}[path.suffix]
    page = read(path.read_text(encoding="utf-8"), name)
    (block,) = [block for block in page.blocks if words in page[block.start : block.end]]
    assert context in (page.page_title, *block.headings, block.key)


def test_blocks_know_their_kind_and_headings():
    page = read_markdown(
        "# Plan\nAll.\n## Falcon\n### Cost\n- $48\n## Heron\n|A|B|\n|-|-|\n|x|y|", "a"
    )
    assert [(block.kind, block.headings, block.key) for block in page.blocks] == [
        ("heading", (), ""),
        ("paragraph", ("Plan",), ""),
        ("heading", ("Plan",), ""),
        ("heading", ("Plan", "Falcon"), ""),
        ("item", ("Plan", "Falcon", "Cost"), ""),
        ("heading", ("Plan",), ""),
        ("row", ("Plan", "Heron"), "x"),
    ]


@pytest.mark.parametrize(
    ("read", "source"),
    [
        (read_markdown, "## Falcon\n- Budget: $48\n## Heron\n- Budget: $12"),
        (read_markdown, "- Falcon\n  - Budget: $48\n- Heron\n  - Budget: $12"),
        (read_markdown, "**Falcon**\n\nBudget: $48\n\n**Heron**\n\nBudget: $12"),
        (read_wikitext, "* Falcon\n** Budget: $48\n* Heron\n** Budget: $12"),
        (read_markdown, "Falcon:\n- Budget: $48\n\nHeron:\n- Budget: $12"),
        (read_markdown, "Falcon\n- Budget: $48\n\nHeron\n- Budget: $12"),
        (read_wikitext, "; Falcon\n: $48\n; Heron\n: $12"),
        (read_html, "<p><b>Falcon</b><br>$48<p><b>Heron</b><br>$12"),
        (read_html, "<h2>Heron</h2><div class=note><h4>Note</h4>$48</div><p>$12"),
        (read_html, "<a role=tab aria-controls=h>Heron</a><div role=tabpanel id=h hidden>$12"),
        (read_html, "<h2 class=header>Heron</h2><p>$12"),
        (read_html, "<dl><dt>Falcon<dd>$48<dt>Heron<dd>$12</dl>"),
        (read_html, "<h2>Heron</h2><aside><h2>Falcon</h2>$48</aside><p>$12"),
        (read_html, "<table><tr><th colspan=2>Falcon<tr><td>a<td>$48"
                    "<tr><th colspan=2>Heron<tr><td>a<td>$12"),
    ],
)  # fmt: skip
def test_a_fact_is_under_its_own_heading(read, source):
    assert headings_over(read(source, "page"), "$12") == ("Heron",)


@pytest.mark.parametrize(
    ("read", "source", "title"),
    [
        (read_html, "<title>Quill - Wiki</title><h1>Quill</h1>", "Quill"),
        (read_html, "<title>Plan</title><h1>Falcon</h1><h1>Heron</h1>", "Plan"),
        (read_html, "<svg><title>Logo</title></svg><p>Text.", ""),
        (read_markdown, '---\ntitle: "The plan"\n---\n# Falcon', "The plan"),
    ],
)
def test_page_title(read, source, title):
    assert read(source, "page").page_title == title


@pytest.mark.parametrize(
    ("rows", "facts"),
    [
        (["<th>Party<th>Share<th>Seats", "<td>Green<td class=share>31%<td>12"],
         ["Party: Green; Share: 31%; Seats: 12."]),
        (["<td><b>Town</b><td><b>Mayor</b>", "<td>Averil<td>Ann", "<td><b>Ely</b><td><b>Bo</b>"],
         ["Town: Averil; Mayor: Ann.", "Town: Ely; Mayor: Bo."]),
        (["<td><p>Town<td><p>Mayor<td><p>Notes", "<td><p>Averil<td><p>Ann<td><p>Old.<p>Small."],
         ["Town: Averil; Mayor: Ann; Notes: Old. Small."]),
        (["<td>Name<td>Ann", "<td>Age<td>30", "<td>Town<td>Ely"],
         ["Name: Ann.", "Age: 30.", "Town: Ely."]),
        (["<td><b>Name</b><td>Ann<td><b>Age</b><td>30"], ["Name: Ann; Age: 30."]),
        (["<td>#<td><b>King</b><td><b>From</b><td><b>To</b>", "<td>1<td>Onjo<td>18<td>28"],
         ["#: 1; King: Onjo; From: 18; To: 28."]),
        (["<td>Maker<td>Orbea", "<td>Year<td>2019", "<td>Gears<td>22"],
         ["Maker: Orbea.", "Year: 2019.", "Gears: 22."]),
        (["<td>Monday<td>Closed", "<td>Tuesday<td>9 am", "<td>Friday<td>10 am"],
         ["Monday: Closed.", "Tuesday: 9 am.", "Friday: 10 am."]),
        (["<td>Brand<td>Name Co", "<td>Range<td>K2"], ["Brand: Name Co.", "Range: K2."]),
        (["<td>Name<td>Ann<td>Role<td>Chair", "<td>Phone<td>555<td>Room<td>B12"],
         ["Name: Ann; Role: Chair.", "Phone: 555; Room: B12."]),
        (["<th><th>", "<td>Owner<td>Ann"], ["Owner: Ann."]),
        (["<td>Name:<td>Ann<td>Age:<td>30"], ["Name: Ann; Age: 30."]),
        (["<th>Plan<th>Mon<th>Tue<th>Sun", "<td>Museum<td colspan=2>9 am<td>11 am"],
         ["Plan: Museum; Mon: 9 am; Tue: 9 am; Sun: 11 am."]),
        (["<th>Town<th>1990<th>2000", "<td>Ely<td>1<td>2",
          "<th>Town<th>2010<th>2020", "<td>Ely<td>3<td>4"],
         ["Town: Ely; 1990: 1; 2000: 2.", "Town: Ely; 2010: 3; 2020: 4."]),
        (["<td rowspan=2>Town<td colspan=2>Height", "<td>low<td>high", "<td>Ely<td>1<td>2"],
         ["Town: Ely; Height low: 1; Height high: 2."]),
        (["<th>Town<th>A<th>B", "<td>Ely<td hidden>1<td>2"], ["Town: Ely; B: 2."]),
        (["<th>Town<th hidden>A<th>B", "<td>Ely<td hidden>1<td>2"], ["Town: Ely; B: 2."]),
        (["<th>Town<th>A<th>B", "<td>Ely<td style='text-decoration:line-through'>1<td>2"],
         ["Town: Ely; B: 2."]),
        (["<th>Plan<th>SSO", "<td>Pro<td><svg aria-label=Yes></svg>"], ["Plan: Pro; SSO: Yes."]),
        (["<th>Plan<th>Email", "<td>Pro<td><img alt=Yes src=tick.png>"],
         ["Plan: Pro; Email: Yes."]),
    ],
)  # fmt: skip
def test_values_have_their_labels(rows, facts):
    assert texts(table(*rows)) == facts


def test_an_infobox_header_labels_the_cell_below():
    rows = ["<th colspan=2>Influenced by", "<td colspan=2>Marl", "<th colspan=2>Influenced"]
    page = table(*rows, "<td colspan=2>Tansy", kind="class=infobox")
    assert texts(page) == ["Influenced by: Marl.", "Influenced: Tansy."]


def test_every_part_of_a_long_row_names_it():
    fields = [(f"Column{chr(97 + n)}", str(1700 + n)) for n in range(18)]
    labels, values = ("|".join(part) for part in zip(*fields, strict=True))
    page = read_markdown(f"|Rank|Town|{labels}|\n{'|-' * 20}|\n|1|Averil|{values}|", "page")
    assert {block.key for block in page.blocks} == {"Averil"}
    parts = [text.removesuffix(".").split("; ") for text in texts(page)]
    assert {tuple(part[:2]) for part in parts} == {("Rank: 1", "Town: Averil")}
    assert [tuple(field.split(": ")) for part in parts for field in part[2:]] == fields
    assert max(map(len, parts)) <= 10


def test_every_part_of_a_long_cell_has_its_label():
    sentences = [f"The ferry sailed on day {day} of the fair." for day in range(20)]
    parts = texts(table("<th>Town<th>Notes", f"<td>Ely<td>{' '.join(sentences)}"))
    assert len(parts) > 4 and all(part.startswith("Town: Ely; Notes: The") for part in parts)
    assert " ".join(part.split("Notes: ")[1] for part in parts) == " ".join(sentences)


def test_a_nested_table_is_under_its_row():
    inner = "<table><tr><th>Day<th>Opens<tr><td>Monday<td>9 am</table>"
    page = table("<th>Place<th>Hours", f"<td>Museum<td>{inner}")
    assert headings_over(page, "Day: Monday; Opens: 9 am.") == ("Museum, Hours",)


@pytest.mark.parametrize(
    "unit",
    ["<p><font size=@>x", "<font><p>x</font></p>", "<dd><li>x", "<t@>x</z>", "<tr><th>a@<th>b@",
     "<tr><td rowspan=0 colspan=999>x", "<div><span>ab</span><span>cd", "<article><header>x",
     "<style>.a@{text-decoration:line-through}</style>x"],
)  # fmt: skip
def test_cost_is_linear(unit):
    def read(count):
        body = "".join(unit.replace("@", str(number)) for number in range(count))
        assert read_html(f"<table><td>{body}<tr><td>1<td>Lit.", "page").endswith("Lit.")

    assert_linear(read, 12_000)


def test_a_table_cannot_grow_past_the_page_limit(monkeypatch):
    monkeypatch.setattr("dmn_prep.pages.dom.outline.MAX_PAGE_CHARACTERS", 1000)
    with pytest.raises(InputError, match="over the limit"):
        table(f"<th>{'a' * 90}<th>b", *["<td>1<td>2"] * 20)
