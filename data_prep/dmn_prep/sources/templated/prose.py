"""Questions about running text: what a page's subject is, its dates, and whether a claim holds."""

import random
import re

from dmn_prep.document import Document
from dmn_prep.retrieval.ranking import is_content
from dmn_prep.sources.templated.asked import DATE, Asked, some, subject_of
from dmn_prep.sources.templated.wordings import wording
from dmn_prep.text.sentences import split_sentences

DEFINITION = re.compile(
    r"\b(is|was|are|were) ((?:an?|the) [^,.;:()]{8,110}?)(?=[,.;:] |\.$| \(| (?:that|which|who) )"
)
LIFE = re.compile(rf"(?:born |\(|; )({DATE})(?:\)| ?[–-] ?({DATE})\))")
CLAIM = re.compile(
    r"(?:^|, )((?:[\w'-]+ ){1,4}?)(is|was|are|were|can|could|has|have|does|do|did|will)"
    r"( ?not| never| no longer)? ((?:[\w'-]+ ){1,7}[\w'-]+)(?=[,.;] |\.$| \(| and | but )"
)
PRONOUNS = ("it", "he", "she", "they")
OPENINGS = (*PRONOUNS, "the", "a", "an")
CONNECTIVES = frozenset(
    "and but while if although though however that which who when where because since so also "
    "this these those then thus after before once other such his her their its".split()
)
MAX_SENTENCES = 150


def questions(document: Document, rng: random.Random) -> list[Asked]:
    subject = subject_of(document)
    sentences = [
        (start, end)
        for start, end, block in split_sentences(document)
        if document.blocks[block].kind == "paragraph"
    ][:MAX_SENTENCES]
    opening = _opening(document, sentences[0], subject, rng) if sentences and subject else []
    return opening + _claims(document, sentences, subject, rng)


def _opening(
    document: Document, sentence: tuple[int, int], subject: str, rng: random.Random
) -> list[Asked]:
    made, life = [], LIFE.search(document, *sentence)
    definition = DEFINITION.search(document, *sentence)
    if (
        definition
        and subject.lower().split()[-1] in document[sentence[0] : definition.start()].lower()
    ):
        asking = f"{'who' if life else 'what'} {definition[1]} {subject}"
        other = (
            subject if life else rng.choice([subject, f"define {subject}", f"{subject} meaning"])
        )
        made.append(Asked(asking if rng.random() < 0.7 else other, definition.span(2)))
    for group, label in enumerate(("born", "died") if life else (), 1):
        if life and life[group]:
            name = rng.choice([subject, subject.split()[-1]])
            made.append(Asked(wording(label, life[group], name, rng), life.span(group)))
    return made


def _claims(
    document: Document, sentences: list[tuple[int, int]], subject: str, rng: random.Random
) -> list[Asked]:
    """A statement turned round is a yes; a denial, or one with another's ending, is a no."""
    found = ((CLAIM.search(document[a:b].strip()), (a, b)) for a, b in sentences)
    claims = [(m, place) for m, place in found if m and _stands_alone(m)]
    denials = [claim for claim in claims if claim[0][3]]
    made = []
    for match, place in some(denials, 1, rng) + some([c for c in claims if not c[0][3]], 2, rng):
        who, verb, denial, (*said, last) = match[1].strip(), match[2], match[3], match[4].split()
        is_changed = not denial and rng.random() < 0.4
        if is_changed:
            endings = (other[4].split()[-1] for other, _ in claims)
            alike = [e for e in endings if _shape(e) == _shape(last) and e not in match.string]
            if not alike:
                continue
            last = rng.choice(alike)
        who = subject if who.lower() in PRONOUNS and subject else who
        verdict = "no" if denial or is_changed else "yes"
        made.append(Asked(" ".join([verb, who, *said, last]), place, verdict))
    return made


def _stands_alone(claim: re.Match[str]) -> bool:
    words = f"{claim[1]}{claim[4]}".lower().split()
    is_whole = is_content(words[-1]) and (words[0] in OPENINGS or is_content(words[0]))
    return is_whole and CONNECTIVES.isdisjoint(words)


def _shape(word: str) -> tuple[bool, bool, bool]:
    return word.isdigit(), word.istitle(), word.endswith("s")
