"""Questions made from a folder of pages by templates. No person or model has checked them."""

import random
from pathlib import Path

from dmn_prep.corpus import Corpus, Question
from dmn_prep.errors import InputError
from dmn_prep.pages import load_page
from dmn_prep.sources.splits import divide
from dmn_prep.sources.templated import chained, labelled, notes, prose
from dmn_prep.sources.templated.asked import Asked

MAX_PAGES = 1_000
SHARES = {"train": 0.95, "valid": 0.05}


def questions_about(folder: Path, seed: int) -> Corpus:
    rng = random.Random(seed)
    files = sorted(p for p in folder.iterdir() if p.is_file() and not p.name.startswith("."))
    files = sorted(rng.sample(files, min(MAX_PAGES, len(files))))
    documents = [load_page(path) for path in files]
    infoboxes = labelled.Infoboxes(documents)
    pages: list[str] = []
    questions: list[Question] = []

    def add(page: str, made: list[Asked], origin: int) -> None:
        for one in made:
            questions.append(one.as_question(page, len(pages), f"{origin}:{len(questions)}"))
        pages.append(page)

    for number, document in enumerate(documents):
        tables = labelled.tables(document)
        made = infoboxes.questions(document, rng) + labelled.table_questions(tables, rng)
        add(document, made + prose.questions(document, rng), number)
        for page, made in notes.rewritten(document, tables, rng):
            add(page, made, number)
    for number, page, made in chained.pages(documents, rng):
        add(page, made, number)
    if len({question.page for question in questions}) < len(SHARES):
        raise InputError(f"{folder}: has too few pages that templates can make questions of")
    return Corpus(pages, divide(questions, SHARES, lambda q: q.id.partition(":")[0], seed))
