"""Takes and gives what transformers' question-answering pipeline did."""

import collections
from collections.abc import Callable
from typing import Any

from dmn_jax.answering.answer import Answer, Option
from dmn_jax.answering.page import Page
from dmn_prep.errors import InputError

Result = dict[str, Any]


def pairs_of(given: tuple[Any, ...], question: Any, context: Any) -> list[tuple[str, str]]:
    """Each question with its context, however they were passed."""
    if len(given) == 1 and question is context is None:
        items = given[0] if isinstance(given[0], list | tuple) else given
        if all(isinstance(item, dict) for item in items):
            question, context = (
                [item.get(key) for item in items] for key in ("question", "context")
            )
    elif len(given) == 2:
        question, context = given
    questions = list(question) if isinstance(question, list | tuple) else [question]
    contexts = list(context) if isinstance(context, list | tuple) else [context] * len(questions)
    if len(questions) != len(contexts):
        raise InputError(f"there are {len(questions)} questions for {len(contexts)} contexts")
    if not all(isinstance(text, str) for text in questions + contexts):
        raise InputError("give question= and context=, each a string or a list of them")
    return list(zip(questions, contexts, strict=True))


def results(
    read: Callable[[str], Page], pairs: list[tuple[str, str]], top_k: int, may_decline: bool
) -> Any:
    """As there, a list of one is given as its item."""
    numbers = collections.defaultdict(list)
    for number, (_, context) in enumerate(pairs):
        numbers[context].append(number)
    found: dict[int, list[Result]] = {}
    for context, own in numbers.items():
        answers = read(context).ask_many([pairs[number][0] for number in own], top_k)
        found |= {n: _ranked(a, may_decline)[:top_k] for n, a in zip(own, answers, strict=True)}
    return _unwrapped([_unwrapped(found[number]) for number in range(len(pairs))])


def _ranked(answer: Answer, may_decline: bool) -> list[Result]:
    nothing = {"score": 1 - answer.confidence, "start": 0, "end": 0, "answer": ""}
    return [nothing] * (may_decline and answer.text is None) + list(map(_result, answer.options))


def _result(option: Option) -> Result:
    """A yes or a no has the offsets of its evidence."""
    _, start, end = option.evidence if option.start is None else option[:3]
    return {"score": option.confidence, "start": start, "end": end, "answer": option.text}


def _unwrapped(items: list[Any]) -> Any:
    return items[0] if len(items) == 1 else items
