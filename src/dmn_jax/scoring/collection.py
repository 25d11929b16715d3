"""Scores a reader that must find each question's page for itself."""

from pathlib import Path
from typing import Any

from dmn_jax.answering.collection import Collection
from dmn_jax.answering.page import Page
from dmn_jax.scoring.measures import abstention_scores, percent, prediction
from dmn_prep.corpus import Corpus


def put_to(pages: Page | Collection, corpus: Corpus) -> tuple[dict[str, Any], list[dict[str, Any]]]:
    """The scores, and a line for each question."""
    answers = pages.ask_many([question.text for question in corpus.questions])
    lines: list[dict[str, Any]] = []
    found = []
    for question, answer in zip(corpus.questions, answers, strict=True):
        best = answer.options[0][:3] if answer.options else ("", None, None)
        line = prediction(question, *best, answer.confidence, answer.text is None)
        lines.append(line | {"source": answer.source})
        if own := getattr(corpus.pages[question.page], "source", None):
            found.append(answer.source is not None and Path(answer.source).samefile(own))
    answerable = [line for line in lines if line["expected"]]
    means = {name: percent([line[name] for line in answerable]) for name in ("exact_match", "f1")}
    counts = {"examples": len(lines), **means, "from_its_page": percent(found)}
    return counts | abstention_scores(lines), lines
