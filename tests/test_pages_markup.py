"""HTML, wikitext and TeX as plain text."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from dmn_prep.pages.dom.formulas import formula_text
from dmn_prep.pages.markup.html import read_html
from dmn_prep.pages.markup.markdown import read_markdown
from dmn_prep.pages.wiki.wikitext import read_wikitext
from samples import assert_linear

seeded = settings(derandomize=True, max_examples=100, deadline=None, database=None)


def html_blocks(html):
    return read_html(html, "page").split("\n\n")


def wiki_blocks(wikitext):
    return read_wikitext(wikitext, "page").split("\n\n")


def test_wiki_html_keeps_only_the_article():
    assert html_blocks("""
        <div id=mw-navigation>Main page</div><h1 id=firstHeading>Tower</h1>
        <div id=mw-content-text><div class=hatnote>For the bridge, see Bridge.</div>
        <table class="infobox vcard"><tr><th colspan=2>Tower
          <tr><th>Lit<td>1873<span style="display:none">(1873-10-14)</span><br>Halvern
          <tr><th colspan=2>Height<tr><th>• Total<td>41&nbsp;m
          <tr><th>Colours<td><ul><li>red<li>white</ul></table>
        <p>It (<span class=IPA>/ta/</span>) is tall.<sup class=reference><a>[1]</a></sup>
        <h2>Sources<span class=mw-editsection>[edit]</span></h2><p>Two springs feed the well.
        <h2>Notes</h2><ol class=references><li>A survey.</ol>
        <h2>External links</h2><h3>Maps</h3><p>A map.<div class=navbox>Towers</div></div>
    """) == [
        "Tower",
        "Lit: 1873, Halvern.",
        "Height, Total: 41 m.",
        "Colours: red, white.",
        "It is tall.",
        "Sources",
        "Two springs feed the well.",
    ]


def test_other_html_loses_its_menus():
    assert html_blocks("""
        <header><a>Shop</a></header><nav>Home</nav><div class=cookie-banner>Accept?</div>
        <form><table><tr><td><h1>Tower</h1>One<br>line.<br><br>Another.</table></form>
        <h2>Notes</h2><ul><li>Bring boots.<ul><li>Dry ones.</ul></ul><footer>© Trust</footer>
    """) == ["Tower", "One line.", "Another.", "Notes", "Bring boots.", "Dry ones."]


@pytest.mark.parametrize(
    ("html", "text"),
    [
        ("10<sup>6</sup> and 10<sup>−3</sup>", "10⁶ and 10⁻³"),
        ("2<sup>n+1</sup> on the 4<sup>th</sup>", "2^(n+1) on the 4th"),
        ("CO<sub>2</sub> and 101<sub>2</sub>", "CO2 and 101₂"),
        ("in 1873<sup><a href='#note'>2</a></sup>", "in 1873"),
        (r"so <math alttext='{\displaystyle A=\pi r^{2}}'><mi>A</mi></math>.", "so A=πr²."),
        ('<math data-mw=\'{"body":{"extsrc":"r^{2}"}}\'><mi>?</mi></math>', "r²"),
        ("<math><mi>A</mi><mo>=</mo><mi>π</mi><msup><mi>r</mi><mn>2</mn></msup></math>", "A=πr²"),
        ("<math><mfrac><msqrt><mi>x</mi></msqrt><mn>2</mn></mfrac></math>", "((√x)/2)"),
    ],
)
def test_raised_lowered_and_mathematical_text(html, text):
    assert html_blocks(html) == [text]


@pytest.mark.parametrize(
    ("tex", "text"),
    [
        (r"{\frac {a+b}{2}}h", "((a+b)/2)h"),
        (r"x_{ij}\times 10^{-12}", "x_ij×10⁻¹²"),
        (r"\frac{x^{2}}{\sqrt{y}}", "(x²/(√y))"),
        (r"\begin{bmatrix}1&2\end{bmatrix}", ""),
    ],
)
def test_formulas(tex, text):
    assert formula_text(tex) == text


def test_table_rows_carry_their_headers_through_spans():
    assert html_blocks("""
        <table><caption>Lamps</caption>
        <tr><th rowspan=2>Fuel<th colspan=2>Used<tr><th>from<th>until
        <tr><td rowspan=2>oil<td>1873<td>1902<tr><td><td>1958
        <tr><th>All<th>1873<th>1958</table>
        <table><tr><th>Range<td>24 miles<tr><td>red<td>white</table>
    """) == [
        "Lamps",
        "Fuel: oil; Used from: 1873; Used until: 1902.",
        "Fuel: oil; Used until: 1958.",
        "Fuel: All; Used from: 1873; Used until: 1958.",
        "Range: 24 miles.",
        "red; white.",
    ]


@pytest.mark.parametrize(
    ("wikitext", "text"),
    [
        ("{{convert|41|m|ft|0|abbr=on}} tall", "41 m tall"),
        ("{{Convert|5|to|8|km2|sqmi}}", "5 to 8 km²"),
        ("{{cvt|6|ft|2|in|m}}, {{convert|3|mm|0}}", "6 ft 2 in, 3 mm"),
        ("{{start date and age|1873|10|04|df=y}}", "4 October 1873"),
        ("{{As of|2009|5}}, {{formatnum:12000}} came", "As of May 2009, 12000 came"),
        ("{{val|1.5|e=6|u=kg}} or {{frac|2|1|4}}", "1.5×10⁶ kg or 2 1/4"),
        ("{{coord|58|12|N|6|30|W|type:landmark}}", "58°12′N 6°30′W"),
        ("{{nowrap|{{lang|fr|le [[phare]]}}}}", "le phare"),
        ("Lit<ref name=a/> at dusk.<ref>{{cite|b}}</ref>{{cn}}<!-- c -->", "Lit at dusk."),
        ("{{start date|2001|May|4}}[[File:a.jpg|thumb|200px]]", "4 May 2001"),
        ("[[File:a.jpg|A [[b]] [http://c.example d]]]Two [[lamp]]s[[de:X]]", "Two lamps"),
        ("[[File:a.jpg|thumb|A [[b]] [http://c.example d]]]", "A b d"),
        ("[http://a.example The trust] says a<x or y>d", "The trust says a<x or y>d"),
        ("<nowiki>{{a|b}}</nowiki> <math>x^2</math>", "{{a|b}} x²"),
        (
            "won by {{fb|Dunmarrow}} and {{unheard of|Averil|20px|size=2}}.",
            "won by Dunmarrow and Averil.",
        ),
        ("one{{mdashb}}two{{spnd}}{{ublist |a |b}} {{FRA}}", "one—two – a, b FRA"),
        ("{{Main|Lamp}}Lit{{sfn|Bell|1990|p=4}}{{clarify|why}}{{efn|At dusk}}.", "Lit."),
        ("{{Infobox country|cctld=.av}}", "Internet TLD: .av."),
        ("{{Infobox country|GDP_PPP=9}}", "GDP PPP: 9."),
        ("{{Infobox building|architectural_style=Gothic}}", "Architectural style: Gothic."),
        ("{{Infobox a|module={{Infobox b|child=yes|topSpeed=9}}}}", "Top speed: 9."),
        ("A {{stray and [[another, {{convert|2|m}} on", "A stray and another, 2 m on"),
    ],
)
def test_wikitext_inline(wikitext, text):
    assert wiki_blocks(wikitext) == [text]


def test_wikitext_blocks():
    assert wiki_blocks("""{{Infobox keeper
        | image = a.jpg | birth_place = [[Halvern]] | birth_date = {{birth date|1850|5|1}}
        | leader_title = Owner | leader_name = The Trust | height_m = 41 | empty =
        | lamps = {{plainlist|
        * oil
        * paraffin}}
        }}
        It is
        tall.
        * one
        ** two
        {| class="wikitable
        ! Fuel !! Year
        |-
        | rowspan="2" | [[Colza oil|oil]] || 1873
        |-
        | 1880
        |}
        == References ==
        * A survey.
    """) == [
        "Born: 1 May 1850, Halvern.",
        "Owner: The Trust.",
        "Height: 41 m.",
        "Lamps: oil, paraffin.",
        "It is tall.",
        "one",
        "two",
        "Fuel: oil; Year: 1873.",
        "Fuel: oil; Year: 1880.",
    ]


@pytest.mark.parametrize("opener", ["{{a|", "[[a|", "<ref>", "<div>", "<b>", "{|\n|", "[//a "])
def test_unclosed_markup_takes_linear_time(opener):
    def read(count):
        assert read_wikitext("Lit.\n\n" + opener * count, "page").startswith("Lit.")

    assert_linear(read, 20_000)


def test_deep_nesting():
    assert html_blocks("<div>" * 50_000 + "Lit." + "</div>" * 50_000) == ["Lit."]
    assert wiki_blocks("{{nowrap|" * 5_000 + "a" + "}}" * 5_000 + "Lit.") == ["Lit."]


FRAGMENTS = [
    "{{", "}}", "[[", "]]", "|", "=", "\n", "\n\n", "\r", " ", "{|", "|}", "|-", "!", "*", "''",
    "{{convert|", "{{infobox|", "{{frac|", "{{coord|", "{{dob|", "birth_date=", "1", "²", "word",
    "<table>", "<tr>", "<th colspan=2>", "<td rowspan=9>", "</table>", "<br>", "<sup>", "<math>",
    "<table class=infobox>", "<td>", "<td hidden>", "<td colspan=3>", "<th>", "•", ":", "<nav>",
    "<b>", "<s>", "<ul>", "</ul>", "<a>", "<h1>", "<p hidden>", "<caption>", "<msup>", "<!--",
    "</math>", "<ref>", "<pre>", "<li>", "<h2>", "&#10;", "\u2028", "\\frac", "{", "}", "^",
]  # fmt: skip
markup = st.lists(st.sampled_from(FRAGMENTS) | st.text(max_size=2), max_size=40).map("".join)


@pytest.mark.parametrize("read", [read_html, read_wikitext, read_markdown])
@seeded
@given(markup)
def test_any_markup_gives_one_line_blocks(read, source):
    text = read(source, "page")
    blocks = [text[block.start : block.end] for block in text.blocks]
    assert "\n\n".join(blocks) == text
    for block in blocks:
        assert block.splitlines() == [block.strip()]
        assert "\0" not in block


@seeded
@given(markup)
def test_formulas_leave_no_tex(source):
    assert not set(formula_text(source)) & set("\\{}")


WRAPPERS = ["[[{}]]", "[[Page|{}]]", "'''{}'''", "{{{{nowrap|{}}}}}", "{}<ref>x</ref>", "<i>{}</i>"]


@seeded
@given(st.lists(st.tuples(st.text("aZé7क", min_size=1), st.sampled_from(WRAPPERS)), min_size=1))
def test_wikitext_keeps_every_word_in_order(words):
    wikitext = " ".join(wrapper.format(word) for word, wrapper in words)
    assert wiki_blocks(wikitext) == [" ".join(word for word, _ in words)]
