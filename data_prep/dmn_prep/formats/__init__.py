"""Reads a file of questions in whichever supported form it has."""

import re
from pathlib import Path

from dmn_prep.corpus import Corpus
from dmn_prep.errors import InputError
from dmn_prep.files import read_text
from dmn_prep.formats import babi, squad, table


def read_corpus(path: Path) -> Corpus:
    text = read_text(path)
    start = text.lstrip()[:1]
    if start in ("{", "["):
        is_squad = re.search(r'"paragraphs"\s*:\s*\[', text)
        parse = squad.parse if is_squad else table.parse_json
    elif re.match(r"\s*1 ", text) and path.suffix.lower() not in (".csv", ".tsv"):
        parse = babi.parse
    else:
        parse = table.parse_delimited
    corpus = parse(text, path)
    if not corpus.questions:
        raise InputError(f"{path}: holds no questions")
    return corpus
