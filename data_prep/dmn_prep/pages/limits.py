"""How long a page may be, and how far a compressed one may expand."""

from dmn_prep.errors import InputError

MAX_PAGE_CHARACTERS = 10_000_000
MAX_PAGE_BYTES = 4 * MAX_PAGE_CHARACTERS  # no encoding needs more, so reading can stop here
MAX_UNZIPPED_BYTES = 500_000_000  # a Word file, pictures and all
MAX_XML_BYTES = 60_000_000  # the parts of it that are parsed
MAX_WORD_BLOCKS = 500_000  # paragraphs and cells
MAX_PDF_MEMORY = 1_000_000_000
MAX_PDF_SECONDS = 120


def too_long(name: str) -> InputError:
    return _about(name, f"the page is over the limit of {MAX_PAGE_CHARACTERS:,} characters")


def too_large(name: str) -> InputError:
    return InputError(f"{name}: the file is over the limit of {MAX_PAGE_BYTES // 10**6} MB")


def check_page(text: str, name: str = "") -> None:
    if len(text) > MAX_PAGE_CHARACTERS:
        raise too_long(name)
    if not text.strip():
        raise _about(name, "the page is empty")


def _about(name: str, problem: str) -> InputError:
    return InputError(f"{name}: {problem}" if name else problem)
