"""Finding things in Word's XML."""

from collections.abc import Iterator
from typing import Any

Element = Any  # lxml's, which has no types
W = "{http://schemas.openxmlformats.org/wordprocessingml/2006/main}"
M = "{http://schemas.openxmlformats.org/officeDocument/2006/math}"
CHOICES = "{http://schemas.openxmlformats.org/markup-compatibility/2006}AlternateContent"

UNSEEN = {W + tag for tag in "del moveFrom pPr rPr sdtPr instrText rt".split()}


def within(parent: Element, *names: str) -> Iterator[Element]:
    """The nearest such elements, through content controls and other wrappers."""
    tags = [W + name for name in names]
    for child in parent[:1] if parent.tag == CHOICES else parent:
        if child.tag in tags:
            yield child
        elif child.tag not in UNSEEN:
            yield from within(child, *names)


def value(parent: Element, name: str) -> str | None:
    child = None if parent is None else parent.find(W + name)
    return None if child is None else child.get(W + "val", "true")


def is_on(parent: Element, name: str) -> bool:
    return value(parent, name) not in (None, "0", "false", "off")
