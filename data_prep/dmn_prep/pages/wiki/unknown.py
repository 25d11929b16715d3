"""A template that we cannot run, as the plain words among its arguments."""

import re

from dmn_prep.pages.wiki.infobox import infobox_html

# These show no words of the article's own: citations, notices, hatnotes, navigation and layout.
SILENT = (
    r"#.*|cit(e\b|ation).*|cn|fact|sfn\w*|harv\w*|efn\b.*|refn|r|rp|ref\b.*|ref(list|begin|end)"
    r"|note(list| label|tag|foot).*|.*\b(needed|missing|inline|stub|icon|sidebar|navbox(es)?)"
    r"|dead link|webarchive|wayback|isbn|issn|doi|oclc|pmid|in lang|official( .*)?|imdb.*"
    r"|clarify|when|who|whom|by whom|which|where|why|vague|dubious|failed verification|update.*"
    r"|more (citations|footnotes).*|refimprove.*|unreferenced.*|cleanup.*|expand.*|merge.*|split.*"
    r"|multiple issues|pov.*|original research.*|close paraphras.*|better source.*|copy ?edit"
    r"|use .*|pp(-.*)?|short description|authority control|persondata|taxonbar|italic title"
    r"|main( article| list)?|see ?also\d?|further\d?|details|for\d?|about|redirect.*|hatnote"
    r"|other (uses|people|places|ships).*|distinguish\d?|portal.*|commons.*|sister.*|wiki.*"
    r"|ipa.*|respell|pronunciation|audio.*|listen|.*\bimages?\b.*|.*\bmap\b.*|gallery|flagicon.*"
    r"|anchors?|toc.*|clear.*|(div )?col(umn)?s?([ -](\d|begin|end|break|start))?|legend\d?|-"
    r"|geographic location|tooltip color|0|color box|increase|decrease|steady"
)
_TEXT_PARAMETERS = ("text", "content", "quote", "body", "message")
_SETTING = re.compile(
    r"\S*\.(jpe?g|png|svg|gif)|(https?:)?//\S*|[\d.x]+(px|em)|#[\da-f]{3,6}|[a-z-]+:[^ ;]+;.*"
    r"|left|right|center|none|on|off|",
    re.IGNORECASE,
)


def unknown_html(name: str, positional: list[str], named: dict[str, str]) -> str:
    values = [*positional, *(named[key] for key in _TEXT_PARAMETERS if key in named)]
    if words := [value for value in values if not _SETTING.fullmatch(value)]:
        return " ".join(words)
    if len(named) > 3:  # a box of some kind, such as a match's result
        return infobox_html(named)
    return name if re.fullmatch("[A-Z]{3}", name) else ""  # {{FRA}} is a country
