"""A row's answers, in the many shapes that tools give them."""

import itertools
from collections.abc import Container
from typing import Any, NamedTuple

from dmn_prep.corpus import find_answer
from dmn_prep.errors import InputError
from dmn_prep.sources.formats.printed import is_printed, unpack
from dmn_prep.sources.formats.values import Row, answer_start, is_blank

ANSWER_COLUMNS = ("answer", "answers", "answer_text", "answers.text", "detected_answers")
YES_OR_NO = {"yes": "yes", "true": "yes", "no": "no", "false": "no"}
GAPS = ("nan", "null", "none", "na", "n/a", "#n/a", "<na>", "\\n")  # as programs write them


class Answer(NamedTuple):
    text: str
    start: int | None = None


def answer_columns(names: Container[str]) -> list[str]:
    """An annotation tool calls the answer `text`, which elsewhere is the page."""
    columns = [name for name in ANSWER_COLUMNS if name in names]
    return ["text"] if not columns and "text" in names and "answer_start" in names else columns


def texts_and_starts(answers: list[Answer]) -> tuple[tuple[str, ...], tuple[int, ...]]:
    """Answers with an offset come first, so that the two line up."""
    ordered = sorted(answers, key=lambda answer: answer.start is None)
    return tuple(a.text for a in ordered), tuple(a.start for a in ordered if a.start is not None)


def answer_as_written(row: Row, place: str) -> list[Answer]:
    return [Answer(str(row["answer"]).strip(), answer_start(row.get("answer_start"), place))]


def read_answers(row: Row, page: str, place: str) -> list[Answer]:
    """Empty if the page does not say."""
    if str(row.get("is_impossible")).strip().lower() in ("true", "1", "1.0", "yes"):
        return []
    if verdict := category_verdict(row):
        return [Answer(verdict)]
    answers = [a for a in _given(row, page, place) if not _is_gap(a.text, page)]
    if detected := _detected(row.get("detected_answers"), page, place):
        texts = {answer.text for answer in detected}
        answers = detected + [answer for answer in answers if answer.text not in texts]
    verdicts = [_verdict(answer, page) for answer in answers]
    return [Answer(word) for word in dict.fromkeys(verdicts)] if all(verdicts) else answers


def category_verdict(row: Row) -> str:
    """An annotation tool marks yes and no as a kind of answer, with no text of their own."""
    return YES_OR_NO.get(str(row.get("answer_category")).strip().lower(), "")


def _verdict(answer: Answer, page: str) -> str:
    """A "No" that the data points at in the page is a span like any other."""
    if answer.start is not None and page.startswith(answer.text, answer.start):
        return ""
    return YES_OR_NO.get(answer.text.lower().removesuffix("."), "")


def _is_gap(text: str, page: str) -> bool:
    return not text or (text.lower() in GAPS and not find_answer(text, page))


def _given(row: Row, page: str, place: str) -> list[Answer]:
    for column in answer_columns(row):
        if column == "detected_answers" or is_blank(row[column]):
            continue
        value = row[column]
        if is_printed(value) and (value == "[]" or value not in page):  # "[1]" may be a span
            value = unpack(value)
            if isinstance(value, str):
                raise InputError(f"{place}: {column} opens like a list, but cannot be read as one")
        starts = unpack(row.get("answer_start", row.get("answers.answer_start")))
        items = _listed(value)
        if all(isinstance(item, dict) and "text" in item for item in items):
            pairs = [(item["text"], item.get("answer_start", item.get("start"))) for item in items]
        else:
            pairs = [(items, starts)]
        return [answer for pair in pairs for answer in _paired(*pair, place)]
    return []


def _paired(texts: Any, starts: Any, place: str) -> list[Answer]:
    texts, starts = _listed(texts), _listed(starts)
    if len(starts) != len(texts):  # which belongs to which is unknown, so they are looked for
        starts = [None] * len(texts)
    return [_answer(text, start, place) for text, start in zip(texts, starts, strict=True)]


def _answer(value: Any, start: Any, place: str) -> Answer:
    if isinstance(value, list | dict):
        raise InputError(f"{place}: an answer must be text, or an object with 'text'")
    if is_blank(value):
        return Answer("")
    text, offset = str(value), answer_start(start, place)
    indent = len(text) - len(text.lstrip())
    return Answer(text.strip(), None if offset is None else offset + indent)


def _detected(items: Any, page: str, place: str) -> list[Answer]:
    """MRQA's answers as the page spells them. Its spans include their last character."""
    answers = []
    for text, first, last in _first_spans(unpack(items), place):
        answer, end = _answer(text, first, place), answer_start(last, place)
        if answer.start is not None and end is not None:
            spelled = page[answer.start : end + 1].rstrip()
            if "".join(spelled.lower().split()) == "".join(answer.text.lower().split()):
                answer = answer._replace(text=spelled)
        answers.append(answer)
    return [answer for answer in dict.fromkeys(answers) if answer.text]


def _first_spans(items: Any, place: str) -> list[tuple[Any, Any, Any]]:
    if is_blank(items):
        return []
    try:
        if isinstance(items, dict):  # Hugging Face turns each list of objects inside out
            pairs = zip(items["text"], items["char_spans"], strict=True)
            spans = [(t, zip(s["start"], s["end"], strict=True)) for t, s in pairs]
        else:
            spans = [(item["text"], item["char_spans"]) for item in items]
        return [(t, first, last) for t, s in spans for first, last in itertools.islice(s, 1)]
    except (KeyError, TypeError, ValueError):
        raise InputError(f"{place}: detected_answers need text and char_spans") from None


def _listed(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [value]
