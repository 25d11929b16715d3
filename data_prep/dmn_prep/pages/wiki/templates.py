"""The templates that put words or numbers in an article's prose."""

import re
from collections.abc import Callable
from functools import lru_cache

from dmn_prep.pages.wiki.infobox import infobox_html
from dmn_prep.pages.wiki.unknown import SILENT, unknown_html

_MONTHS = [
    "January", "February", "March", "April", "May", "June", "July", "August", "September",
    "October", "November", "December",
]  # fmt: skip
_UNITS = {
    "C": "°C", "F": "°F", "m2": "m²", "km2": "km²", "m3": "m³", "km3": "km³", "m3/s": "m³/s",
    "sqmi": "sq mi", "sqft": "sq ft", "cuft": "cu ft", "acre": "acres", "mi": "miles",
    "nmi": "nautical miles",
}  # fmt: skip
_RANGES = {"-": "–", "–": "–", "x": " × ", "+/-": " ± "}
_CHARACTERS = {
    "!": "|", "=": "&#61;", "'": "&#39;", "'s": "&#39;s", "nbsp": " ", "spaces": " ", "ndash": "–",
    "mdash": "—", "snd": " – ", "spaced ndash": " – ", "·": ", ", "dot": ", ", "pi": "π",
    "br": "<br>", "break": "<br>", "yes": "Yes", "no": "No", "won": "Won", "nom": "Nominated",
    "mdashb": "—", "em dash": "—", "emdash": "—", "en dash": "–", "endash": "–", "--": "—",
    "dash": " – ", "spnd": " – ", "sndash": " – ", "spndash": " – ", "snds": " – ",
    "spaced en dash": " – ", "spaced mdash": " — ", "spaced em dash": " — ", "nbhyph": "-",
    "hyphen": "-", "minus": "−", "times": "×", "•": ", ", "bull": ", ", "middot": ", ",
    "thinsp": " ", "sp": " ", "space": " ", "pipe": "&#124;", "colon": ":", "n/a": "N/A",
}  # fmt: skip
_MAX_NAME_CHARACTERS = 100

Writer = Callable[[list[str], dict[str, str]], str]


def template_html(name: str, positional: list[str], named: dict[str, str]) -> str:
    written, _, argument = " ".join(name.replace("_", " ").split()).partition(":")
    name = written.lower()
    if name == "formatnum":
        return argument
    if name.startswith(("infobox", "taxobox", "speciesbox")):
        return infobox_html(named)
    if name in _CHARACTERS:
        is_cell = name in ("yes", "no", "won", "nom", "n/a")  # these take other words to show
        return positional[0] if is_cell and positional else _CHARACTERS[name]
    write = _writer(name[:_MAX_NAME_CHARACTERS])
    return write(positional, named) if write else unknown_html(written, positional, named)


@lru_cache(maxsize=1024)
def _writer(name: str) -> Writer | None:
    return next((write for pattern, write in _WRITERS if re.fullmatch(pattern, name)), None)


def _filled(form: str) -> Writer:
    """Puts the arguments into `form`; those not given are empty."""
    return lambda values, named: form.format(*values, "", "", "").strip()


def _quantity(values: list[str], named: dict[str, str]) -> str:
    """The quantity as its author gave it (`5|to|8|km`, `6|ft|2|in`), without the conversion."""
    text = ""
    for number, word in zip(values[::2], [*values[1::2], ""], strict=False):
        if not re.match(r"[-−+.]?\d", number) or (text and not word):
            break  # the unit to convert to, or a precision
        word = word.removesuffix("(-)")
        text += number + _RANGES.get(word, f" {_UNITS.get(word, word)} ")
    return text.strip()


def _date(values: list[str], named: dict[str, str]) -> str:
    year, month, day = [*values, "", "", ""][:3]
    if not re.fullmatch(r"0?[1-9]|1[0-2]", month):
        return f"{day} {month} {year}".strip() if month in _MONTHS else year
    return f"{day.lstrip('0')} {_MONTHS[int(month) - 1]} {year}".strip()


def _as_of(values: list[str], named: dict[str, str]) -> str:
    return named.get("alt") or f"{'as' if named.get('lc') else 'As'} of {_date(values, named)}"


def _value(values: list[str], named: dict[str, str]) -> str:
    power = f"×10<sup>{named['e']}</sup>" if "e" in named else ""
    return f"{' ± '.join(values[:2])}{power} {named.get('u') or named.get('ul', '')}".strip()


def _height(values: list[str], named: dict[str, str]) -> str:
    return " ".join(f"{named[unit]} {unit}" for unit in ("m", "cm", "ft", "in") if unit in named)


def _marriage(values: list[str], named: dict[str, str]) -> str:
    return f"{values[0]} (married {values[1]})" if len(values) > 1 else "".join(values)


def _fraction(values: list[str], named: dict[str, str]) -> str:
    *whole, numerator, denominator = values if len(values) > 1 else ["1", "".join(values)]
    return " ".join([*whole, f"{numerator}/{denominator}"])


def _coordinates(values: list[str], named: dict[str, str]) -> str:
    if named.get("display") == "title":
        return ""
    text, marks = "", "°′″"
    for value in values[:8]:
        if value in ("N", "S", "E", "W"):
            text, marks = f"{text}{value} ", "°′″"
        elif re.fullmatch(r"-?[\d.]+", value):
            text, marks = text + value + marks[:1], marks[1:]
    return text.strip() if text.endswith(" ") else ", ".join(values[:2])


def _list(values: list[str], named: dict[str, str]) -> str:
    lines = (line.lstrip("*# ") for value in values for line in value.split("\n"))
    return ", ".join(filter(None, lines))


def _quotation(values: list[str], named: dict[str, str]) -> str:
    text = named.get("text") or named.get("quote") or "".join(values[:1])
    return f"<blockquote>{text}</blockquote>"


_WRITERS: list[tuple[str, Writer]] = [
    (r"convert|cvt", _quantity),
    (r"(birth|death) year and age", _filled("{0}")),
    (r"(birth|death|start|end|film)[ -](date|year)( and age)?|bda|dob|dts|date", _date),
    (r"as of", _as_of),
    (r"val", _value),
    (r"s?frac", _fraction),
    (r"coord", _coordinates),
    (r"height", _height),
    (r"(plain|flat|h|ub|b|unbulleted|bulleted|ordered|collapsible|cs|indented plain) ?list", _list),
    (r"ubl|ubt|unbullet|ublist|ubil|comma separated entries|br separated entries|enum", _list),
    (r"(block|c)?quote|quotation", _quotation),
    (
        r"nowrap|nobr|nobold|small(er|caps)?|big|em|strong|center|abbr|math|mvar|var|code|url|ill"
        r"|interlanguage link|flag(country|u)?|nihongo|nts|lang-[a-z-]+",
        _filled("{0}"),
    ),
    (r"langx?|transl(iteration)?|sort|colou?r|resize", lambda values, named: "".join(values[-1:])),
    (r"chem2?", lambda values, named: "".join(values)),
    (r"sortname|ship", _filled("{0} {1}")),
    (r"marriage", _marriage),
    (r"circa|c\.", _filled("c. {0}")),
    (r"us\$|usd", _filled("US${0}")),
    (r"gbp", _filled("£{0}")),
    (r"eur|€", _filled("€{0}")),
    (r"e", _filled("×10<sup>{0}</sup>")),
    (r"sup", _filled("<sup>{0}</sup>")),
    (r"sub", _filled("<sub>{0}</sub>")),
    (r"hms", _filled("HMS {0}")),
    (r"uss", _filled("USS {0}")),
    (r"fb[a-z]*(-[a-z]+)?|flagcountry|tooltip|flagathlete", _filled("{0}")),
    (r"strike(through)?|s|del|age( .*)?|inflation.*", _filled("")),
    (SILENT, _filled("")),
]
