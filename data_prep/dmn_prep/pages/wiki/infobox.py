"""An infobox template as the table a wiki would show, labelled from its parameters' names."""

import re

_PRESENTATION = re.compile(
    r"^name$|(?<![a-z])(image\w*|img|logo|photo|caption|alt|map\w*|pushpin|flag|seal|shield"
    r"|signature|upright|link|refs?|footnotes?|embed|child|pref|(area|pop) magnitude"
    r"|coord\w* display|(body|header|label|title|frame|list|data) ?style|bg ?colou?r"
    r"|lat([dms]|ns)|long([dms]|ew)|coordinates region|code type)(?![a-z])"
)
_FILE_OR_SIZE = re.compile(r"(\.(jpe?g|png|svg|gif|ogg)|\dpx)$", re.IGNORECASE)
_UNITS = {
    "density km2": "per km²", "density sq mi": "per sq mi", "km2": "km²", "sq mi": "sq mi",
    "km": "km", "mi": "miles", "m": "m", "ft": "ft",
}  # fmt: skip
_EVENTS = {"birth": "Born", "death": "Died"}
# Parameters' names that are not words, and then words that are not written as they are named.
_LABELS = {
    "cctld": "Internet TLD", "iso3166code": "ISO 3166 code", "utc offset": "Time zone (UTC offset)",
    "timezone": "Time zone", "pop": "Population", "num employees": "Number of employees",
    "num episodes": "Number of episodes", "num seasons": "Number of seasons",
    "num locations": "Number of locations", "hq location": "Headquarters",
    "dial code": "Dialling code", "drives on": "Driving side", "foundation": "Founded",
    "yearsactive": "Years active", "birthname": "Birth name", "fullname": "Full name",
    "currentclub": "Current club", "gini": "Gini coefficient",
    "term start": "Took office", "term end": "Left office", "pub date": "Publication date",
    "runtime": "Running time",
}  # fmt: skip
_ACRONYMS = re.compile(
    r"\b(gdp|ppp|hdi|iso|isbn|issn|iata|icao|utc|dst|ceo|cpu|gpu|os|url|id|fifa|tld|oclc|uk)\b",
    re.IGNORECASE,
)
_WORD_BOUNDARY = re.compile(r"_|(?<=[a-z]{2})(?=[A-Z][a-z])")
# In `leader_title = Mayor | leader_name = …`, one parameter's value is the other's label.
_LABEL_AND_VALUE = [("title", "name"), ("title", "date"), ("type", "name"), ("name", "info")]


def infobox_html(parameters: dict[str, str]) -> str:
    fields = {
        key: value
        for name, value in parameters.items()
        if value
        and not _PRESENTATION.search(key := _WORD_BOUNDARY.sub(" ", name).lower())
        and not _FILE_OR_SIZE.search(value)
    }
    rows = []
    for key in list(fields):
        if key in fields:  # unless an earlier row took it
            label, value = _take_row(key, fields)
            # The value starts a line, as a list in it must.
            rows.append(f"<tr><th>{label}<td>\n{value}\n")
    return f'<table class="infobox">{"".join(rows)}</table>'


def _take_row(key: str, fields: dict[str, str]) -> tuple[str, str]:
    """Removes `key`, and any field that belongs in the same row, and returns that row."""
    value = fields.pop(key)
    event, _, detail = key.partition(" ")
    if event in _EVENTS and detail in ("date", "place"):
        parts = {detail: value}
        ordered = (
            parts.get(part) or fields.pop(f"{event} {part}", "") for part in ("date", "place")
        )
        return _EVENTS[event], ", ".join(filter(None, ordered))
    for label_word, value_word in _LABEL_AND_VALUE:
        partner = key.replace(f" {label_word}", f" {value_word}")
        if partner != key and partner in fields:
            return value, fields.pop(partner)
    for suffix, unit in _UNITS.items():
        if key.endswith(f" {suffix}"):
            return _label(key.removesuffix(suffix.removeprefix("density"))), f"{value} {unit}"
    return _label(key), value


def _label(key: str) -> str:
    key = key.rstrip("0123456789 ").removesuffix(" total")
    if key == "module":  # another infobox, whose rows have their own labels
        return ""
    return _LABELS.get(key) or _ACRONYMS.sub(lambda word: word[0].upper(), key.capitalize())
