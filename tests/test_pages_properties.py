"""Generated pages: whatever a browser would show is in the text, under the right label."""

import itertools

from hypothesis import given
from hypothesis import strategies as st

from dmn_prep.pages.markup.html import read_html
from dmn_prep.pages.markup.markdown import read_markdown

MARKED = "The zebra was sold for 73 crowns"
NAMES = "menu nav sidebar footer share comments toc references navbar advert metadata".split()
BOXES = "div section article aside main header footer nav form figure blockquote address".split()

INLINE = [
    *(f"<{tag}>@</{tag}>" for tag in "b i font span code label button ins sup q".split()),
    "<a href=/x>@</a>", "<span aria-hidden=true>@</span>", "<b>@", "Before.<br>@", "@",
]  # fmt: skip
LINES = [
    *(f"<{tag}>@</{tag}>" for tag in "p h1 h2 h6 pre div".split()),
    "<details><summary>@</summary>More.</details>", "<fieldset><legend>@</legend></fieldset>",
    "<dl><dt>@<dd>Defined.</dl>", "<table><caption>@</caption><tr><td>1<td>2</table>",
    "<table><tr><th>@<th>B<tr><td><td>2</table>", "<table><tr><th>A<th>@</table>",
    "<table class=infobox><tr><th colspan=2>@<tr><th>A<td>1</table>",
    "<table class=infobox><tr><th>@<td><tr><td colspan=2>1</table>",
    "<table class=infobox><tr><th>A<th>B<th>@<tr><td>1<td>2<td>3</table>", "@",
]  # fmt: skip
WRAPPERS = [
    *(f"<{tag}>@</{tag}>" for tag in BOXES),
    *(f"<div {attribute}={name}>@</div>" for attribute in ("id", "class") for name in NAMES),
    "<div aria-hidden=true>@</div>", "<div role=dialog>@</div>", "<dialog open>@</dialog>",
    "<details><summary>Why?</summary>@</details>", "<ul><li>One<li>@</ul>", "<dl><dt>A<dd>@</dl>",
    "<h3><button aria-expanded=false>Why</button></h3><div hidden>@</div>",
    "<div role=tabpanel style='display:none'>@</div>", "<table><tr><td>@</table>",
    "<table><tr><th>A<th>B<tr><td>1<td>@</table>", "<table><tr><th>A<th>@<tr><td>1<td>2</table>",
    "<table><tr><th>A<th>B<tr><td rowspan=2>@<td>1<tr><td>2</table>",
    "<table><tr><td>A<td>B<td>C<tr><td colspan=3>@</table>",
    "<table class=infobox><tr><th>A<td>@</table>", "<table class=infobox><tr><td>@<td>1</table>",
]  # fmt: skip
NEIGHBOURS = [
    "", "<h2>References</h2>", "<h2>See also</h2>", "<main><h1>Other</h1><p>Other.</p></main>",
    "<article><h1>Next</h1><p>One.</p><p>Two.</p></article>", "<nav><a href=/>Home</a></nav>",
    "<p>Was <s>cheap</p>", "<font size=2>", "<script>if (a<b) c('<!--')</script>", "<!-- <s> -->",
]  # fmt: skip


@given(
    st.sampled_from(INLINE),
    st.sampled_from(LINES),
    st.lists(st.tuples(*map(st.sampled_from, [NEIGHBOURS, WRAPPERS, NEIGHBOURS])), max_size=4),
)
def test_html_keeps_a_sentence_wherever_it_is_shown(inline, line, layers):
    html = line.replace("@", inline.replace("@", f"{MARKED}."))
    for before, wrapper, after in layers:
        html = before + wrapper.replace("@", html) + after
    assert MARKED in read_html(html, "page")


MARKDOWN_LINES = [
    "@", "# @", "@\n===", "**@**", "[@](a.html)", "`@`", "```\n@\n```", "<div>@</div>", "- [x] @",
    "| A | B |\n|-|-|\n| 1 | @ |", "| A | @ |\n|-|-|", "Noted.[^1]\n\n[^1]: @", "~5 km. @ 6~",
    "<details>\n<summary>Why?</summary>\n\n@\n\n</details>", "Use <script> here. @",
]  # fmt: skip
MENTIONS = "script style textarea title iframe template select svg math s del pre table".split()
MARKDOWN_NEIGHBOURS = [
    "Plain.", "## References", "## See also", "Open it with <!-- first.", "<!-- starts a comment.",
    "A --> B", "<!-- hidden\n\nnote -->", "<?php starts it.", '<div class="never closed',
    "```html\n<script>go()</script>\n```", "End it with `</script>` or `</style>` or `-->`.",
    "End it with </script> as usual.", "".join(f"{'  ' * n}- level\n" for n in range(40)),
    *(f"Add a <{tag}> tag." for tag in MENTIONS), *(f"<{tag}> is a tag." for tag in MENTIONS),
]  # fmt: skip
markdown_neighbours = st.lists(st.sampled_from(MARKDOWN_NEIGHBOURS), max_size=3)


@given(
    markdown_neighbours,
    st.sampled_from(MARKDOWN_LINES),
    st.lists(st.sampled_from([("> ", "> "), ("- ", "  "), ("1. ", "   ")]), max_size=14),
    markdown_neighbours,
)
def test_markdown_keeps_a_sentence_wherever_it_is_shown(before, line, containers, after):
    block = line.replace("@", f"{MARKED}.")
    for first, later in containers:
        block = first + block.replace("\n", f"\n{later}")
    assert MARKED in read_markdown("\n\n".join([*before, "Then:", block, *after]), "page")


HEADERS = ["<th>@", "<td><b>@</b>", "<td>@", "<th><button>@ <i aria-hidden=true>▲</i></button>"]
HIDDEN = ["<td hidden>secret", "<td style='display: none'>secret"]
BLANKED = ["", "<s>secret</s>", "<span hidden>secret</span>", "<script>secret</script>"]


@st.composite
def tables(draw):
    """A table's HTML, and the value under each key and label, from the rectangles that tile it."""
    height, width = draw(st.integers(1, 5)), draw(st.integers(2, 20))
    labels = [f"Label{chr(97 + column)}" for column in range(width)]
    if draw(st.booleans()):
        labels = [str(1990 + column) for column in range(width)]
    form = draw(st.sampled_from(HEADERS))
    header = "<tr>" + "".join(form.replace("@", label) for label in ["Town", *labels])
    html, values, numbers = header, {}, itertools.count(50_001)
    for row in range(height):
        is_free = not any((row, column) in values for column in range(width))
        html += header if row and is_free and draw(st.booleans()) else ""
        html += f"<tr>{draw(st.sampled_from(['<td>', '<th>', '<th scope=row>']))}Town{row}"
        for column in range(width):
            if (row, column) in values:
                continue
            free = next(n for n in (1, 2, 3) if n == 3 or (row, column + n) in values)
            columns = draw(st.integers(1, min(free, width - column)))
            rows = draw(st.integers(1, min(3, height - row)))
            value = str(next(numbers)) if draw(st.integers(0, 5)) else ""
            html += draw(st.sampled_from(["", "", *HIDDEN]))
            html += f"<td class={draw(st.sampled_from(NAMES))} colspan={columns} rowspan={rows}>"
            html += value or draw(st.sampled_from(BLANKED))
            places = itertools.product(range(row, row + rows), range(column, column + columns))
            values |= dict.fromkeys(places, value)
    expected = {(f"Town{row}", labels[column], value) for (row, column), value in values.items()}
    return f"<table>{html}</table>", {fact for fact in expected if fact[2]}


@given(tables())
def test_each_value_has_its_own_key_and_label(table):
    html, expected = table
    document = read_html(html, "page")
    found = set()
    for block in document.blocks:
        first, *fields = document[block.start : block.end].removesuffix(".").split("; ")
        assert (block.kind, first) == ("row", f"Town: {block.key}")
        assert len(fields) <= 10
        found |= {(block.key, *field.split(": ")) for field in fields}
    assert found == expected
