"""HotpotQA's context: titled paragraphs, each a list of sentences."""

from typing import Any

from dmn_prep.sources.formats.printed import unpack
from dmn_prep.sources.formats.values import Row

Section = tuple[str, list[str]]


def sections(context: Any) -> list[Section]:
    """Empty if the context has any other shape."""
    pairs = _pairs(context, "title", "sentences")
    return pairs if all(_is_sentences(sentences) for _, sentences in pairs) else []


def page_of(sections: list[Section]) -> str:
    """Markdown, with a heading for each paragraph."""
    return "\n\n".join(
        f"## {title}\n\n{' '.join(map(str.strip, sentences))}" for title, sentences in sections
    )


def supporting_sentences(row: Row) -> list[str]:
    """A few of the published facts name a sentence that is not there; they are passed over."""
    if not (facts := _pairs(row.get("supporting_facts"), "title", "sent_id")):
        return []
    sentences = {
        (title, number): sentence.strip()
        for title, paragraph in sections(row.get("context"))
        for number, sentence in enumerate(paragraph)
    }
    return [sentences[f] for f in facts if isinstance(f[1], int) and sentences.get(f)]


def _pairs(cell: Any, first: str, second: str) -> list[tuple[str, Any]]:
    """The authors write a list of pairs, and Hugging Face a pair of lists."""
    value = unpack(cell)
    if isinstance(value, dict):
        titles, others = value.get(first), value.get(second)
        if isinstance(titles, list) and isinstance(others, list) and len(titles) == len(others):
            value = list(map(list, zip(titles, others, strict=True)))
    if isinstance(value, list) and all(map(_is_titled_pair, value)):
        return [(title, other) for title, other in value]
    return []


def _is_titled_pair(value: Any) -> bool:
    return isinstance(value, list) and len(value) == 2 and isinstance(value[0], str)


def _is_sentences(value: Any) -> bool:
    return isinstance(value, list) and all(isinstance(sentence, str) for sentence in value)
