"""Processor time to load 1 MB of each text form, a Word file of as much text, and a 100-page PDF.

python benchmarks/loading.py dev-v1.1.json [FILE ...]
"""

import argparse
import html
import io
import json
import os
import quopri
import sys
import textwrap
from pathlib import Path

import docx

from dmn_prep.pages.load import page_text
from dmn_prep.sources.formats import read_corpus
from dmn_prep.text.words import split_words

sys.path.append(str(Path(__file__).parents[1] / "tests"))
from document_files import pdf

SIZE, PAGES, LINES_A_PAGE, REPEATS = 1_000_000, 100, 54, 3
MHTML = b"Content-Type: text/html\nContent-Transfer-Encoding: quoted-printable\n\n"


def text_forms(paragraphs: list[str]) -> dict[str, bytes]:
    prose = "\n\n".join(paragraphs)
    wrapped = "\n\n".join(textwrap.fill(paragraph, 72) for paragraph in paragraphs)
    page = "<p>" + html.escape(prose).replace("\n\n", "</p><p>")
    rows = (f"Town {n},{1700 + n % 300},{n * 37},on the coast road" for n in range(SIZE // 30))
    forms = {
        "prose.txt": prose,
        "wrapped.txt": wrapped,
        "double-spaced.txt": wrapped.replace("\n", "\n\n"),
        "list.txt": "\n".join(f"Keeper of light {n}: Joe Bell" for n in range(SIZE // 25)),
        "chinese.txt": "这是一个很长的句子，没有空格。" * (SIZE // 40),
        "unclosed-quotes.txt": "He said “go on. " * (SIZE // 16),
        "page.md": prose.replace(" the ", " *the* "),
        "page.html": page,
        "page.wikitext": prose.replace(" the ", " [[the]] "),
        "table.csv": "Town,Founded,Population,Notes\n" + "\n".join(rows),
    }
    files = {
        name: text.encode()[:SIZE].decode(errors="ignore").encode() for name, text in forms.items()
    }
    return files | {"page.mhtml": MHTML + quopri.encodestring(page.encode())[:SIZE]}


def word_file(paragraphs: list[str]) -> bytes:
    document, data = docx.Document(), io.BytesIO()
    for paragraph in "\n".join(paragraphs)[:SIZE].split("\n"):
        document.add_paragraph(paragraph)
    document.save(data)
    return data.getvalue()


def pdf_file(paragraphs: list[str]) -> bytes:
    plain = (text.encode("ascii", "ignore").decode() for text in paragraphs)
    lines = [line for text in plain for line in (*textwrap.wrap(text, 100), "")]
    lines = [line.translate({ord(mark): f"\\{mark}" for mark in "()\\"}) for line in lines]
    pages = (lines[n * LINES_A_PAGE :][:LINES_A_PAGE] for n in range(PAGES))
    return pdf(*([(72, 72 + 12 * n, line) for n, line in enumerate(page)] for page in pages))


def processor_seconds() -> float:
    return sum(os.times()[:4])  # with children, since a PDF is read in a process of its own


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("squad_file", type=Path)
    parser.add_argument("files", type=Path, nargs="*", help="others to time")
    args = parser.parse_args()
    paragraphs = [" ".join(page.split()) for page in read_corpus(args.squad_file).pages]
    files = text_forms(paragraphs)
    files |= {"page.docx": word_file(paragraphs), "100-pages.pdf": pdf_file(paragraphs)}
    for name, data in (files | {path.name: path.read_bytes() for path in args.files}).items():
        loading, splitting = [], []
        for _ in range(REPEATS):
            start = processor_seconds()
            document = page_text(data, name)
            loading.append(processor_seconds() - start)
            split_words(document, punctuation=True)
            splitting.append(processor_seconds() - start - loading[-1])
        row = {"file": name, "characters": len(document), "load_seconds": round(min(loading), 2)}
        print(json.dumps(row | {"split_seconds": round(min(splitting), 2)}), flush=True)


if __name__ == "__main__":
    main()
