"""A Word file (.docx): its body, notes, and page headers and footers."""

import html
import io
import zipfile
import zlib

from docx.opc.constants import RELATIONSHIP_TYPE as RELATION
from docx.opc.exceptions import OpcError
from docx.opc.package import OpcPackage
from docx.oxml.exceptions import XmlchemyError
from lxml import etree

from dmn_prep.document import Document
from dmn_prep.errors import InputError
from dmn_prep.pages.limits import MAX_UNZIPPED_BYTES, MAX_WORD_BLOCKS, MAX_XML_BYTES
from dmn_prep.pages.markup.html import read_html
from dmn_prep.pages.word.markup import WordMarkup
from dmn_prep.pages.word.xml import Element

_DAMAGE = (
    zipfile.BadZipFile, zlib.error, EOFError, RuntimeError, LookupError, ValueError, TypeError,
    AttributeError, OpcError, XmlchemyError, etree.LxmlError,
)  # fmt: skip
_PARTS_READ = (
    RELATION.STYLES, RELATION.FOOTNOTES, RELATION.ENDNOTES, RELATION.HEADER, RELATION.FOOTER,
    RELATION.DIAGRAM_DATA,
)  # fmt: skip
_COUNT_BLOCKS = "count(//*[local-name()='p' or local-name()='tc'])"
_PICTURES = (".png", ".jpg", ".jpeg", ".gif", ".bmp", ".tif", ".tiff", ".emf", ".wmf")


def read_word(data: bytes, name: str) -> Document:
    try:
        _check_size(data, name)
        parts = _parts(data)
        count = sum(part.xpath(_COUNT_BLOCKS) for kind in parts.values() for part in kind)
        if count > MAX_WORD_BLOCKS:
            raise InputError(f"{name}: this Word file has over {MAX_WORD_BLOCKS:,} paragraphs")
        page = _html(parts)
    except InputError:
        raise
    except _DAMAGE:
        raise InputError(f"{name}: this Word file is damaged; open it and save it again") from None
    return read_html(page.replace("\xa0", " "), name)


def _parts(data: bytes) -> dict[str, list[Element]]:
    main = OpcPackage.open(io.BytesIO(data)).main_document_part
    kinds = {r.target_part: r.reltype for r in main.rels.values() if r.reltype in _PARTS_READ}
    parts = {RELATION.OFFICE_DOCUMENT: [_parse(main.blob)]}
    for part, kind in kinds.items():
        parts.setdefault(kind, []).append(_parse(part.blob))
    return parts


def _html(parts: dict[str, list[Element]]) -> str:
    notes = [*parts.get(RELATION.FOOTNOTES, []), *parts.get(RELATION.ENDNOTES, [])]
    markup = WordMarkup(parts.get(RELATION.STYLES, []), notes)
    margins = [*parts.get(RELATION.HEADER, []), *parts.get(RELATION.FOOTER, [])]
    # These go first, where they fall under none of the body's headings.
    above = "".join(dict.fromkeys(markup.blocks(part) for part in margins))
    diagrams = "".join(
        f"<p>{html.escape(''.join(text.text or '' for text in paragraph.iter('{*}t')))}</p>"
        for part in parts.get(RELATION.DIAGRAM_DATA, [])
        for paragraph in part.iter("{*}p")
    )
    return above + diagrams + markup.blocks(parts[RELATION.OFFICE_DOCUMENT][0])


def _parse(xml: bytes) -> Element:
    return etree.fromstring(xml, etree.XMLParser(resolve_entities=False, remove_comments=True))


def _check_size(data: bytes, name: str) -> None:
    """`zipfile` never inflates a member past its stated size, so those sizes can be trusted."""
    members = zipfile.ZipFile(io.BytesIO(data)).infolist()
    everything = sum(member.file_size for member in members)
    xml = sum(m.file_size for m in members if not m.filename.lower().endswith(_PICTURES))
    for size, limit in ((xml, MAX_XML_BYTES), (everything, MAX_UNZIPPED_BYTES)):
        if size > limit:
            raise InputError(
                f"{name}: this Word file expands past the limit of {limit // 10**6} MB"
            )
