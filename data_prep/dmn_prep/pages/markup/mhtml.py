"""A web page saved as one file, which is an e-mail message with the page as its first part."""

import email
import re

from dmn_prep.document import Document
from dmn_prep.errors import InputError
from dmn_prep.files import decode
from dmn_prep.pages.limits import check_page
from dmn_prep.pages.markup.html import read_html

_OPENING = re.compile(rb"(?:[\w-]+:.*\n(?:[ \t].*\n)*)*?content-type:\s*multipart/related", re.I)


def is_mhtml(data: bytes) -> bool:
    return bool(_OPENING.match(data[:4096]))


def read_mhtml(data: bytes, name: str) -> Document:
    try:
        parts = list(email.message_from_bytes(data.removeprefix(b"\xef\xbb\xbf")).walk())
    except RecursionError:
        parts = []
    # The parts after the first are its frames, which are mostly advertisements.
    page = next((part for part in parts if part.get_content_type() == "text/html"), None)
    content = None if page is None else page.get_payload(decode=True)
    if page is None or not isinstance(content, bytes):
        raise InputError(f"{name}: this is not an MHTML file with a web page in it")
    html = decode(content, name, page.get_content_charset())
    check_page(html, name)
    return read_html(html.replace("\xa0", " "), name)
