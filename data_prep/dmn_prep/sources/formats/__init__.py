"""Reads a file of questions in whichever supported form it has."""

import re
from pathlib import Path

from dmn_prep.corpus import Corpus
from dmn_prep.errors import InputError
from dmn_prep.files import read_text
from dmn_prep.sources.formats import babi, squad, table


def read_corpus(path: Path) -> Corpus:
    ending = path.suffix.lower()
    if ending in (".xlsx", ".xls", ".ods", ".numbers"):
        raise InputError(f"{path}: this is a spreadsheet; save it as CSV")
    text = read_text(path)
    is_table = ending in (".csv", ".tsv")
    if ending in (".json", ".jsonl") or (text.lstrip()[:1] in ("{", "[") and not is_table):
        is_squad = re.search(r'"paragraphs"\s*:\s*\[', text)
        parse = squad.parse if is_squad else table.parse_json
    elif babi.OPENING.match(text) and not is_table:
        parse = babi.parse
    else:
        parse = table.parse_delimited
    corpus = parse(text, path)
    if not corpus.questions:
        raise InputError(f"{path}: holds no questions")
    return corpus
