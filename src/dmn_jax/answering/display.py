"""An answer as the terminal shows it, and as JSON."""

import os
import re
import shutil
import sys
import textwrap
from typing import TYPE_CHECKING, Any

from dmn_prep.text.hyphens import without, word_breaks

if TYPE_CHECKING:
    from dmn_jax.answering.answer import Answer, Option, Step

# A page must not be able to send the terminal commands.
CONTROL = re.compile(r"[\x00-\x1f\x7f-\x9f\ud800-\udfff\s]+")
SHOWN_UNKNOWN = 30
GUESS_BELOW = 0.5


def is_guess(answer: "Answer") -> bool:
    """Whether it is given, though more likely wrong than right."""
    return answer.text is not None and answer.confidence < GUESS_BELOW


def as_json(answer: "Answer") -> dict[str, Any]:
    return {
        "question": answer.question,
        "answer": answer.text,
        "kind": answer.kind,
        "undecided": answer.undecided,
        "is_guess": is_guess(answer),
        "start": answer.start,
        "end": answer.end,
        "confidence": round(answer.confidence, 4),
        "evidence": answer.evidence,
        "source": answer.source,
        "title": answer.title,
        "section": answer.section,
        "page_number": answer.page_number,
        "attention": answer.attention.astype(float).round(4).tolist(),
        "facts": [fact._asdict() for fact in answer.facts],
        "options": [_option(option) for option in answer.options],
        "unknown_words": answer.unknown_words,
        "steps": [_step(step) for step in answer.steps],
        "corrections": answer.corrections,
    }


def _option(option: "Option") -> dict[str, Any]:
    text, start, end = option.evidence
    return option._asdict() | {"evidence": text, "evidence_start": start, "evidence_end": end}


def _step(step: "Step") -> dict[str, Any]:
    return step.fact._asdict() | {k: v for k, v in step._asdict().items() if k != "fact"}


def as_text(answer: "Answer", show_gates: bool, names_source: bool = False) -> str:
    """`names_source` is for an answer from one of several documents."""
    if not answer.options:
        return "The search found nothing to read."
    best, *others = answer.options
    if answer.undecided:
        lines, others = ["Undecided: not sure enough to say yes or no. This bears on it:"], []
    elif answer.text is None:
        pages = "pages do" if names_source else "page does"
        lines = [f"The {pages} not seem to say (confidence {best.confidence:.0%}). Nearest:"]
    else:
        lines = [_headline(best, "only a guess: " if is_guess(answer) else "")]
    for hop, step in enumerate(answer.steps, 1):
        lines += _quoted(f"Hop {hop}: {plain(step.fact.text)}", step, names_source and step.source)
    source = names_source and answer.source
    lines += _evidence(best, source, f"Hop {len(answer.steps) + 1}: " * bool(answer.steps))
    for number, option in enumerate(others, 2):
        lines += [f"{number}. {_headline(option)}", *_evidence(option, source)]
    lines += [f'Read "{typed}" as "{read}".' for typed, read in answer.corrections]
    if unknown := answer.unknown_words:
        more = f" and {len(unknown) - SHOWN_UNKNOWN} more" if unknown[SHOWN_UNKNOWN:] else ""
        lines.append(f"Unknown to this model: {plain(', '.join(unknown[:SHOWN_UNKNOWN]))}{more}")
    has_gates = show_gates and answer.attention.size
    return "\n".join([*lines, "", *gate_table(answer)] if has_gates else lines)


def gate_table(answer: "Answer") -> list[str]:
    """The paper's table 2: each fact's gate in percent, hop by hop."""
    made = answer.attention[:, answer.attention.any(0)]  # none after the end of the passes
    header = "".join(f"  hop {hop + 1}" for hop in range(made.shape[1]))
    room = max(_width() - len(header) - 2, 20)
    lines = [f"{header}  fact"]
    for fact, gates in zip(answer.facts, made, strict=True):
        text = plain(fact.text)
        text = text if len(text) <= room else text[: room - 3] + "..."
        lines.append("".join(f"{100 * gate:7.0f}" for gate in gates) + f"  {text}")
    return lines


def plain(text: str) -> str:
    return CONTROL.sub(" ", text)


def _headline(option: "Option", caveat: str = "") -> str:
    whole = without(option.text, word_breaks(option.text))
    return f"{plain(whole)}{'?' if caveat else ''}  ({caveat}confidence {option.confidence:.0%})"


def _evidence(option: "Option", source: object, label: str = "") -> list[str]:
    text, offset, _ = option.evidence
    marked = plain(text)
    if option.start is not None and option.end is not None:
        before, after = plain(text[: option.start - offset]), plain(text[option.end - offset :])
        coloured = sys.stdout.isatty() and not os.environ.get("NO_COLOR")
        opening, closing = ("\x1b[1;4m", "\x1b[0m") if coloured else ("[", "]")
        marked = before + opening + plain(option.text) + closing + after
    return _quoted(label + marked, option, source)


def _quoted(text: str, where: "Option | Step", source: object) -> list[str]:
    lines = textwrap.wrap(text, _width() - 2, break_long_words=False)
    page = where.page_number and f"page {where.page_number}"
    if place := ", ".join(str(part) for part in (source, where.section, page) if part):
        lines.append(f"({plain(place)})")
    return [f"  {line}" for line in lines]


def _width() -> int:
    return max(min(shutil.get_terminal_size((100, 24)).columns, 120), 40)
