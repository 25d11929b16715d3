"""A PDF's text, with its headings and page numbers."""

import json
import re
import subprocess
import sys
import unicodedata
from pathlib import Path
from typing import Any

from dmn_prep.cli import note
from dmn_prep.document import Block, Document
from dmn_prep.errors import InputError
from dmn_prep.pages import limits
from dmn_prep.pages.pdf.flow import Flow, Piece
from dmn_prep.pages.pdf.layout import Run, split_margins, whole_lines
from dmn_prep.text.headings import Outline
from dmn_prep.text.hyphens import without, word_breaks

_WORKER = Path(__file__).with_name("worker.py")
_REFUSALS = {
    "encrypted": "this PDF is encrypted; save a copy with no password",
    "damaged": "this is a PDF file, but it is damaged",
}
_ADVICE = "recognise the text first, with ocrmypdf for example"
_PAGES_NAMED = 20


def read_pdf(data: bytes, name: str) -> Document:
    content = _extract(data, name)
    pages = content["pages"]
    runs = [
        whole_lines([Run(text, *rest) for raw, *rest in page["runs"] if (text := _clean(raw))])
        for page in pages
    ]
    pictures = [number for number, page in enumerate(pages, 1) if page["is_picture"]]
    if pictures and all(p["is_picture"] or not (p["runs"] or p["typed"]) for p in pages):
        raise InputError(f"{name}: this PDF is scanned: its pages are pictures; {_ADVICE}")
    flow = Flow(runs, content["outline"])
    for number, (margins, body) in enumerate(split_margins(runs), 1):
        typed = list(filter(None, map(_clean, pages[number - 1]["typed"])))
        flow.add_page(number, margins, body, typed)
    if pictures:
        # It goes in the text too, for those who see no standard error.
        listed = ", ".join(map(str, pictures[:_PAGES_NAMED]))
        listed += ", …" * (len(pictures) > _PAGES_NAMED)
        warning = f"scanned, and so not read: page{'s' * (len(pictures) > 1)} {listed}"
        note(f"{name}: {warning}; {_ADVICE}")
        flow.pieces.insert(0, Piece("paragraph", f"[{warning.capitalize()}.]", 1))
    return _document(flow.pieces)


def _extract(data: bytes, name: str) -> dict[str, Any]:
    bounds = str(limits.MAX_PDF_MEMORY), str(limits.MAX_PAGE_CHARACTERS)
    command = [sys.executable, "-P", str(_WORKER), *bounds]  # -P: our modules hide no others
    try:
        done = subprocess.run(
            command, input=data, capture_output=True, timeout=limits.MAX_PDF_SECONDS
        )
    except subprocess.TimeoutExpired:
        raise InputError(
            f"{name}: this PDF takes over {limits.MAX_PDF_SECONDS} s to read"
        ) from None
    if done.returncode == 1 and b"MemoryError" not in done.stderr:
        cause = done.stderr.decode(errors="replace").strip().rpartition("\n")[2]
        raise InputError(f"{name}: this PDF cannot be read ({cause})")
    if done.returncode:
        limit = f"{limits.MAX_PDF_MEMORY // 10**6:,} MB"
        raise InputError(f"{name}: this PDF expands past the limit of {limit}, or is damaged")
    content = json.loads(done.stdout)
    if content.get("error") == "long":
        raise limits.too_long(name)
    if "error" in content:
        raise InputError(f"{name}: {_REFUSALS[content['error']]}")
    return content


def _clean(text: str) -> str:
    text = re.sub(r"[\x02\ufffe\xad]$", "-", text)
    if not text.isascii():
        text = text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")
        text = re.sub(r"^[\ue000-\uf8ff](?= )", "•", text)  # a symbol font's bullet
        text = re.sub(r"[ﬀ-ﬆ]", lambda found: unicodedata.normalize("NFKC", found[0]), text)
    return " ".join(re.sub(r"[\0-\x08\x0e-\x1b\xad\ufffe]", "", text).split())


def _document(pieces: list[Piece]) -> Document:
    # Hyphens are judged by the whole text's spelling, so the pieces are mended as one.
    whole = "\0".join(piece.text for piece in pieces)
    whole = re.sub(r"(?<=\w-)\n(?!and |or )", "", without(whole, word_breaks(whole)))
    texts = whole.replace("\n", " ").split("\0")
    outline, blocks, start = Outline(), [], 0
    for piece, text in zip(pieces, texts, strict=False):
        above = (outline.above(piece.level) if piece.level else outline).headings
        outline = outline.under(piece.level, text) if piece.level else outline
        end = start + len(text)
        blocks.append(Block(piece.kind, start, end, above, piece.key, piece.page_number))
        start = end + 2
    return Document("\n\n".join(texts), blocks, _title(pieces, texts))


def _title(pieces: list[Piece], texts: list[str]) -> str:
    """The first heading, if it is on the first page and outranks all the others."""
    levels = [(piece.level, number) for number, piece in enumerate(pieces) if piece.level]
    if not levels or pieces[levels[0][1]].page_number > 1:
        return ""
    (level, number), *others = levels
    return texts[number] if all(other > level for other, _ in others) else ""
