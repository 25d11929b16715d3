"""Lists and objects inside a CSV cell, as JSON, Python, pandas and NumPy print them.

Python's own parser will not do: it refuses `array([1])`, and reads NumPy's `['a' 'b']` as "ab".
"""

import json
import re
from typing import Any

OPENING = re.compile(
    r"""\s*+(?:array\()?(?:[\[{][\[{\s]*+(?:['"\]]|array\(|np\.)|\[[-\d.,\s]++\]\s*+$"""
    r"|\[\s*+(?:[Tt]rue|[Ff]alse|None|null|nan)\s*+[,\]])"
)
TOKEN = re.compile(
    r"""(?P<text>'(?:[^'\\]|\\[\\'"nrtxuU])*+'|"(?:[^"\\]|\\[\\'"nrtxuU])*+")
    | (?P<number>-?\d++(?:\.\d*+)?)
    | (?P<constant>True|False|None|nan)
    | (?P<open>[\[{]) | (?P<close>[\]}])
    | (?P<filler>[\s,:)]++ | array\( | np\.\w++\( | dtype=[\w<>'|]++)
    | (?P<unknown>.)""",
    re.VERBOSE | re.DOTALL,
)
CONSTANTS = {"True": True, "False": False, "None": None, "nan": None}
MAX_DEPTH = 20


def is_printed(cell: Any) -> bool:
    return isinstance(cell, str) and bool(OPENING.match(cell))


def unpack(cell: Any) -> Any:
    """The list or object that a cell spells out. Anything else is returned as it is."""
    if is_printed(cell):
        for read in (json.loads, _read_printed):
            try:
                return read(cell)
            except (ValueError, TypeError, RecursionError):
                continue
    return cell


def _read_printed(cell: str) -> Any:
    stack: list[list[Any]] = [[]]
    for token in TOKEN.finditer(cell):
        kind, text = token.lastgroup, token[0]
        if kind == "text":
            escaped = text[1:-1].encode("latin-1", "backslashreplace")
            stack[-1].append(escaped.decode("unicode_escape"))
        elif kind == "number":
            stack[-1].append(float(text) if "." in text else int(text))
        elif kind == "constant":
            stack[-1].append(CONSTANTS[text])
        elif kind == "open" and len(stack) < MAX_DEPTH:
            stack.append([])
        elif kind == "close" and len(stack) > 1:
            items = stack.pop()
            stack[-1].append(
                items if text == "]" else dict(zip(items[::2], items[1::2], strict=True))
            )
        elif kind != "filler":
            raise ValueError(text)
    [[value]] = stack  # a ValueError too, if a bracket is left open or something follows
    return value
