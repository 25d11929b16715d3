"""How long a page may be."""

from dmn_prep.errors import InputError

MAX_PAGE_CHARACTERS = 10_000_000
MAX_PAGE_BYTES = 4 * MAX_PAGE_CHARACTERS  # no encoding needs more, so reading can stop here


def too_long(name: str) -> InputError:
    return InputError(f"{name}: the page is over the limit of {MAX_PAGE_CHARACTERS:,} characters")


def check_page(text: str, name: str) -> None:
    if len(text) > MAX_PAGE_CHARACTERS:
        raise too_long(name)
    if not text.strip():
        raise InputError(f"{name}: the page is empty")
