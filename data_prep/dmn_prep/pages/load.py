"""Reading a file or standard input, and telling which form the page is in."""

__lazy_modules__ = [  # a page has one form, and each form's library is slow to import
    f"dmn_prep.pages.{name}"
    for name in (
        "markup.delimited markup.html markup.markdown markup.mhtml pdf.read wiki.api_reply "
        "wiki.wikitext word.read"
    ).split()
]

import re
import shlex
import sys
from pathlib import Path

from dmn_prep.document import Document
from dmn_prep.errors import InputError
from dmn_prep.files import decode
from dmn_prep.pages.limits import MAX_PAGE_BYTES, check_page, too_large
from dmn_prep.pages.markup.delimited import looks_delimited, read_delimited
from dmn_prep.pages.markup.html import read_html
from dmn_prep.pages.markup.markdown import read_markdown
from dmn_prep.pages.markup.mhtml import is_mhtml, read_mhtml
from dmn_prep.pages.pdf.read import read_pdf
from dmn_prep.pages.wiki.api_reply import read_saved_reply
from dmn_prep.pages.wiki.wikitext import read_wikitext
from dmn_prep.pages.word.read import read_word
from dmn_prep.text.layout import as_document

_FORM_OF_EXTENSION = {
    **dict.fromkeys([".txt", ".text"], "text"),
    **dict.fromkeys([".md", ".markdown"], "markdown"),
    **dict.fromkeys([".html", ".htm", ".xhtml"], "html"),
    **dict.fromkeys([".wikitext", ".wiki", ".mediawiki"], "wikitext"),
    **dict.fromkeys([".csv", ".tsv"], "delimited"),
    ".json": "reply",
}

_OPENINGS = {
    "html": r"\s*(<\?xml[^>]*>\s*)?(?><!--.*?-->\s*)*<(!doctype html|html|head|body|main|article"
    r"|section|div|p|h[1-6]|table|meta|title)[\s>]",
    "reply": r'\s*\{\s*"(batchcomplete|continue|error|parse|query|warnings)"\s*:',
    "wikitext": r"\s*(#redirect\s*:?\s*\[\[|\{\{\s*infobox)",
}
# Prose may hold any one of these by chance; two different ones settle it.
_SIGNS = {
    "wikitext": [r"\[\[\w.{0,200}?\]\]", r"^==.{1,200}==\s*$", r"'''\w", r"<ref[ >]", r"\{\{\w"],
    "markdown": [r"^#{1,6} \w", r"\w\]\(\S{1,300}\)", r"\*\*\w", r"^```", r"^\| ?:?---"],
}
_SNIFFED_CHARACTERS = 20_000


def load_page(source: str | Path) -> Document:
    """The plain text of the file at `source`, or of standard input if that is "-"."""
    document = page_text(_read_bytes(source, _name_of(source)), source)
    document.source = str(source)
    return document


def page_text(data: bytes, source: str | Path) -> Document:
    """The plain text of a file's content. `source` only names it, and is never opened."""
    name = _name_of(source)
    _refuse_other_documents(data, source, name)
    if len(data) > MAX_PAGE_BYTES:
        raise too_large(name)
    document = _read(data, Path(source).suffix.lower(), name)
    check_page(document, name)
    return document


def _read(data: bytes, extension: str, name: str) -> Document:
    if data.startswith(b"%PDF-") or (extension == ".pdf" and b"%PDF-" in data[:1024]):
        return read_pdf(data, name)
    if data.startswith(b"PK\x03\x04") and b"word/" in data:
        return read_word(data, name)
    if extension in (".mhtml", ".mht") or (extension != ".txt" and is_mhtml(data)):
        return read_mhtml(data, name)
    text = decode(data, name)
    check_page(text, name)
    form = _FORM_OF_EXTENSION.get(extension) or _form_of_content(text)
    if form == "text":
        return as_document(text)
    text = re.sub(r"\r\n?", "\n", text).replace("\xa0", " ")
    match form:
        case "markdown":
            return read_markdown(text, name)
        case "html":
            return read_html(text, name)
        case "wikitext":
            return read_wikitext(text, name)
        case "delimited":
            return read_delimited(text, name)
    return read_saved_reply(text, name)


def _name_of(source: str | Path) -> str:
    return "standard input" if str(source) == "-" else str(source)


def _read_bytes(source: str | Path, name: str) -> bytes:
    if str(source) == "-":
        return sys.stdin.buffer.read(MAX_PAGE_BYTES + 1)
    if Path(source).is_dir():
        raise InputError(f"{name}: this is a folder, not a page")
    try:
        with Path(source).open("rb") as file:
            return file.read(MAX_PAGE_BYTES + 1)
    except FileNotFoundError:
        hint = "; a Wikipedia address goes in --wikipedia" if "://" in name else ""
        raise InputError(f"{name}: no such file{hint}") from None
    except OSError as error:
        raise InputError(f"{name}: cannot be read: {error.strerror}") from error


def _refuse_other_documents(data: bytes, source: str | Path, name: str) -> None:
    def is_office_file_with(stream: str) -> bool:
        return data.startswith(b"\xd0\xcf\x11\xe0") and stream.encode("utf-16-le") in data

    if is_office_file_with("EncryptedPackage"):
        raise InputError(f"{name}: this Office file is encrypted; save a copy with no password")
    if is_office_file_with("" if name.lower().endswith(".doc") else "WordDocument"):
        kind = "an old Word file"
    elif data.startswith(b"{\\rtf"):
        kind = "an RTF file"
    elif data.startswith(b"PK\x03\x04") and b"opendocument.text" in data[:100]:
        kind = "an OpenDocument file"
    elif data.startswith(b"PK\x03\x04") and b"xl/workbook" in data and b"word/" not in data:
        raise InputError(f"{name}: this is an Excel file; save the sheet as CSV first")
    else:
        return
    path = "FILE" if str(source) == "-" else shlex.quote(name)
    command = f"soffice --headless --convert-to docx {path}"
    raise InputError(f"{name}: this is {kind}; convert it first: {command}")


def _form_of_content(text: str) -> str:
    start = text[:_SNIFFED_CHARACTERS]
    for form, opening in _OPENINGS.items():
        if re.match(opening, start, re.IGNORECASE | re.DOTALL):
            return form
    for form, signs in _SIGNS.items():
        if sum(bool(re.search(sign, start, re.MULTILINE)) for sign in signs) >= 2:
            return form
    return "delimited" if looks_delimited(start) else "text"
