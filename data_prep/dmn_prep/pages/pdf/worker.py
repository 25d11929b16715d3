"""Prints the runs of text on each page of the PDF that is on standard input, as JSON.

This is a process of its own, because PDFium is not safe in threads and has no limit on how far a
file may expand. To start quickly it imports nothing of ours.
"""

import contextlib
import ctypes
import itertools
import json
import math
import re
import sys
from collections.abc import Iterator
from typing import Any

import pypdfium2 as pdfium
import pypdfium2.raw as raw

# PDFium puts \x02 or \ufffe in place of a hyphen and the line break after it.
LINE = re.compile(r"[^\r\n\x02\ufffe]+[\x02\ufffe]?")
WORD = re.compile(r"\S+")
BOLD = re.compile(rb"bold|black|demi|medi\b|cmbx|sfbx|cmb10", re.IGNORECASE)
MARK = re.compile(r"[^\w/.~$€£]|o|\(?\w{1,2}[.)]|\d+(?:\.\d+)+\.?")  # of a list item or a section
GAP, SPACELESS_GAP = 0.85, 0.45  # in ems, between a table's cells
FEW_CHARACTERS = 100


class TextPage:
    def __init__(self, page: pdfium.PdfPage) -> None:
        self._owner = page.get_textpage()
        self._page, count = self._owner.raw, self._owner.count_chars()
        self.text = self._owner.get_text_range(errors="replace")
        if len(self.text) != count:  # then offsets into it are not PDFium's
            codes = (raw.FPDFText_GetUnicode(self._page, index) for index in range(count))
            self.text = "".join(chr(code if code <= sys.maxunicode else 0xFFFD) for code in codes)
        self._box, self._matrix = raw.FS_RECTF(), raw.FS_MATRIX()
        self._x, self._y = ctypes.c_double(), ctypes.c_double()
        self._font = ctypes.create_string_buffer(128)
        spaces = [space.start() for space in itertools.islice(re.finditer(" ", self.text), 200)]
        self._draws_spaces = sum(map(self._is_drawn, spaces)) > len(spaces) / 2

    def runs(self) -> Iterator[tuple[Any, ...]]:
        """Each line, cut where it has a gap: text, left, right, baseline, size, and if bold."""
        for line in LINE.finditer(self.text):
            if not (words := [word.span() for word in WORD.finditer(self.text, *line.span())]):
                continue
            size, cos, sin = self._frame(words[len(words) // 2][0])
            edges = [self._extent(start, end - 1, cos, sin) for start, end in words]
            cuts = [0, *self._cuts(words, edges, size), len(words)]
            for first, stop in itertools.pairwise(cuts):
                start, end = words[first][0], words[stop - 1][1]
                longest = max(words[first:stop], key=lambda span: span[1] - span[0])[0]
                baseline = self._baseline(longest, cos, sin)
                is_bold = all(map(self._is_bold, (longest, start, end - 1)))
                place = edges[first][0], edges[stop - 1][1], baseline
                own_size = self._frame(longest)[0]
                text = self._marked(start, end, baseline - own_size / 5, cos, sin)
                yield text, *place, round(own_size, 1), is_bold

    def _cuts(
        self, words: list[tuple[int, int]], edges: list[tuple[float, float]], size: float
    ) -> list[int]:
        gaps = [(edges[n][0] - edges[n - 1][1]) / size for n in range(1, len(edges))]
        if not gaps or max(gaps) < SPACELESS_GAP:
            return []
        is_lower = sum(self.text[start].islower() for start, _ in words) * 2 >= len(words)
        if is_lower and len(gaps) > 1 and max(gaps) < min(2.5, 2 * min(gaps)):
            return []  # a justified line, whose spaces are all stretched
        ends = [end for _, end in words]
        cuts = [n for n, gap in enumerate(gaps, 1) if gap >= self._least_gap(ends[n - 1], is_lower)]
        return cuts[1:] if cuts == [1] and MARK.fullmatch(self.text, *words[0]) else cuts

    def _least_gap(self, space: int, in_prose: bool) -> float:
        if not self._draws_spaces:  # as with TeX, which stretches the space after a stop the most
            return 2 * GAP if in_prose and self.text[space - 1] in ".,:;?!" else GAP
        return GAP if self._is_drawn(space) else SPACELESS_GAP

    def _marked(self, start: int, end: int, above: float, cos: float, sin: float) -> str:
        """The text with its raised digits written as such: 10⁶ must not read as 106."""

        def written(digit: re.Match[str]) -> str:
            is_raised = self._baseline(start + digit.start(), cos, sin) < above
            return "⁰¹²³⁴⁵⁶⁷⁸⁹"[int(digit[0])] if is_raised else digit[0]

        return re.sub("[0-9]", written, self.text[start:end])

    def _baseline(self, index: int, cos: float, sin: float) -> float:
        """It grows down the page."""
        raw.FPDFText_GetCharOrigin(self._page, index, self._x, self._y)
        return self._x.value * sin - self._y.value * cos

    def _is_drawn(self, index: int) -> bool:
        return not raw.FPDFText_IsGenerated(self._page, index)

    def _frame(self, index: int) -> tuple[float, float, float]:
        """A character's size, and the direction in which its line runs."""
        matrix = self._matrix
        raw.FPDFText_GetMatrix(self._page, index, matrix)
        size = abs(raw.FPDFText_GetFontSize(self._page, index)) * math.hypot(matrix.c, matrix.d)
        angle = math.atan2(matrix.b, matrix.a)
        return max(size, 0.1), math.cos(angle), math.sin(angle)

    def _extent(self, first: int, last: int, cos: float, sin: float) -> tuple[float, float]:
        box = self._box
        raw.FPDFText_GetLooseCharBox(self._page, first, box)
        left = min(box.left * cos, box.right * cos) + min(box.top * sin, box.bottom * sin)
        raw.FPDFText_GetLooseCharBox(self._page, last, box)
        return left, max(box.left * cos, box.right * cos) + max(box.top * sin, box.bottom * sin)

    def _is_bold(self, index: int) -> bool:
        raw.FPDFText_GetFontInfo(self._page, index, self._font, len(self._font), None)
        return bool(BOLD.search(self._font.value))


def is_picture(page: pdfium.PdfPage, text: str) -> bool:
    """A scan may carry a few words, such as a stamp. A blank page is no picture."""
    if len(text) >= FEW_CHARACTERS:
        return False
    if not text.strip():
        return raw.FPDFPage_CountObjects(page.raw) > 20 or any(_picture_areas(page))
    return sum(_picture_areas(page)) > page.get_width() * page.get_height() / 2


def _picture_areas(page: pdfium.PdfPage) -> Iterator[float]:
    for picture in page.get_objects([raw.FPDF_PAGEOBJ_IMAGE]):
        left, bottom, right, top = picture.get_bounds()
        yield (right - left) * (top - bottom)


def typed_in(page: pdfium.PdfPage) -> Iterator[str]:
    """What was typed into a form's fields or onto the page, which is not part of its text."""
    for index in range(raw.FPDFPage_GetAnnotCount(page.raw)):
        note = raw.FPDFPage_GetAnnot(page.raw, index)
        kind = raw.FPDFAnnot_GetSubtype(note)
        if kind == raw.FPDF_ANNOT_FREETEXT:
            yield _entry(note, b"Contents")
        elif kind == raw.FPDF_ANNOT_WIDGET and (value := _entry(note, b"V")) not in ("", "Off"):
            label = _entry(note, b"TU") or _entry(note, b"T")
            yield f"{label.rstrip(': ')}: {value}" if label else value
        raw.FPDFPage_CloseAnnot(note)


def _entry(note: Any, key: bytes) -> str:
    size = raw.FPDFAnnot_GetStringValue(note, key, None, 0)
    buffer = (ctypes.c_ushort * (size // 2))()
    raw.FPDFAnnot_GetStringValue(note, key, buffer, size)
    return bytes(buffer)[:-2].decode("utf-16-le", "replace")


def read(data: bytes, most_characters: int) -> dict[str, Any]:
    document, pages = pdfium.PdfDocument(data), []
    for page in document:
        text = TextPage(page)
        if (most_characters := most_characters - len(text.text)) < 0:
            return {"error": "long"}
        pages.append(
            {
                "runs": list(text.runs()),
                "typed": list(typed_in(page)),
                "is_picture": is_picture(page, text.text),
            }
        )
        page.close()
    outline = [
        (place.get_index(), mark.get_title(), mark.level)
        for mark in document.get_toc()
        if (place := mark.get_dest())
    ]
    return {"pages": pages, "outline": outline}


def main() -> None:
    most_memory, most_characters = map(int, sys.argv[1:])
    with contextlib.suppress(ImportError, ValueError):  # not every system can limit memory
        import resource

        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
        resource.setrlimit(resource.RLIMIT_DATA, (most_memory, most_memory))
    try:
        result = read(sys.stdin.buffer.read(), most_characters)
    except pdfium.PdfiumError as error:
        is_locked = error.err_code in (raw.FPDF_ERR_PASSWORD, raw.FPDF_ERR_SECURITY)
        result = {"error": "encrypted" if is_locked else "damaged"}
    sys.stdout.write(json.dumps(result))


if __name__ == "__main__":
    main()
