"""Reads a file of questions in whichever supported form it has."""

import gzip
import io
import re
import zlib
from pathlib import Path

from dmn_prep.corpus import Corpus
from dmn_prep.errors import InputError
from dmn_prep.files import decode
from dmn_prep.sources.formats import babi, rows, squad, table

GZIP_OPENING = b"\x1f\x8b"
MAX_UNPACKED_BYTES = 1_000_000_000


def read_corpus(path: Path, needs_pages: bool = True) -> Corpus:
    text, ending = _text_and_ending(path)
    is_table = ending in (".csv", ".tsv")
    if ending in (".json", ".jsonl") or (text.lstrip()[:1] in ("{", "[") and not is_table):
        if re.search(r'"paragraphs"\s*:\s*\[', text):
            corpus = squad.parse(text, path)
        else:
            corpus = table.parse(rows.json_rows(text, path), path, needs_pages)
    elif babi.OPENING.match(text) and not is_table:
        corpus = babi.parse(text, path)
    else:
        corpus = table.parse(rows.delimited_rows(text, path), path, needs_pages)
    if not corpus.questions:
        raise InputError(f"{path}: holds no questions")
    return corpus


def _text_and_ending(path: Path) -> tuple[str, str]:
    data, name = path.read_bytes(), path.name.lower()
    if data.startswith(GZIP_OPENING):
        data, name = _unpack(data, path), name.removesuffix(".gz")
    ending = Path(name).suffix
    if ending in (".xlsx", ".xls", ".ods", ".numbers"):
        raise InputError(f"{path}: this is a spreadsheet; save it as CSV")
    if ending in (".parquet", ".arrow"):
        raise InputError(f"{path}: this is a binary table; save it as JSON Lines")
    return decode(data, str(path)), ending


def _unpack(packed: bytes, path: Path) -> bytes:
    try:
        with gzip.open(io.BytesIO(packed)) as file:
            # Measured first, so that a file which is refused never takes up the memory.
            if file.seek(MAX_UNPACKED_BYTES + 1) <= MAX_UNPACKED_BYTES:
                file.seek(0)
                return file.read()
    except (gzip.BadGzipFile, EOFError, zlib.error):
        raise InputError(f"{path}: this gzip file is damaged or cut short") from None
    raise InputError(f"{path}: expands to over {MAX_UNPACKED_BYTES:,} bytes; unpack it first")
