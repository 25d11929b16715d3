"""What SQuAD files and tables have in common: JSON, titles, and an answer's offset."""

import contextlib
import json
from pathlib import Path
from typing import Any
from urllib.parse import unquote

from dmn_prep.errors import InputError
from dmn_prep.pages import MAX_PAGE_CHARACTERS

Row = dict[str, Any]
MISSING = ("", "none", "null", "nan", "na", "n/a", "#n/a", "<na>", "-1", "-1.0")


def load_json(text: str, path: Path, first_line: int = 1) -> Any:
    """NaN, which is how pandas marks a gap, comes out as None."""
    try:
        return json.loads(text, parse_constant=lambda _: None)
    except json.JSONDecodeError as error:
        line = first_line + error.lineno - 1
        raise InputError(f"{path}, line {line}: not valid JSON ({error.msg})") from None
    except (ValueError, RecursionError):
        raise InputError(f"{path}: holds a huge number, or is nested too deeply") from None


def answer_start(value: Any, place: str) -> int | None:
    """Spreadsheets and pandas write whole numbers as 12.0 once a column has a gap."""
    text = str(value).strip()
    if text.lower() in MISSING:
        return None
    with contextlib.suppress(ValueError):
        if (number := float(text)).is_integer() and 0 <= number <= MAX_PAGE_CHARACTERS:
            return int(number)
    raise InputError(f"{place}: answer_start is {text[:20]!r}, not a place in a page")


def is_blank(value: Any) -> bool:
    return value is None or value == "" or (isinstance(value, str) and value.isspace())


def text_of(row: Row, column: str, place: str) -> str:
    value = row.get(column)
    if isinstance(value, list | dict):
        raise InputError(f"{place}: {column} must be text")
    return "" if value is None else str(value)


def page_title(value: Any) -> str:
    """SQuAD spells a title as it stands in the article's address."""
    title = str(value) if isinstance(value, str | int) else ""
    return " ".join((title if " " in title else unquote(title)).replace("_", " ").split())
