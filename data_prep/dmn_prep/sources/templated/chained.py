"""Short pages that name who made or runs a thing, and elsewhere say something of that person.

What is said is borrowed from another page, so only this page can tell the answer.
"""

import random
import re
from collections.abc import Iterator
from typing import NamedTuple

from dmn_prep.document import Document
from dmn_prep.sources.templated.asked import DATE, Asked, some, subject_of
from dmn_prep.sources.templated.labelled import Cell, infobox, tables
from dmn_prep.sources.templated.notes import Writer
from dmn_prep.sources.templated.wordings import wording

VERBS = {
    "architect": "designed", "author": "written", "builder": "built", "chairman": "chaired",
    "coach": "coached", "composer": "composed", "creator": "created", "designer": "designed",
    "director": "directed", "editor": "edited", "founder": "founded", "leader": "led",
    "manager": "managed", "owner": "owned", "presenter": "presented", "producer": "produced",
    "writer": "written",
}  # fmt: skip
PERSON = re.compile(r"[A-Z][a-z]+ [A-Z][a-z]+")
EVENTS = ("opened", "began", "was finished", "was released", "closed", "was sold")
PAGES_A_LINK = 10


class Link(NamedTuple):
    subject: str
    role: str
    name: str


def pages(
    documents: list[Document], rng: random.Random
) -> Iterator[tuple[int, Document, list[Asked]]]:
    """Each with the number of the document whose subject it asks about."""
    boxes = [infobox(document) for document in documents]
    links = [
        (number, Link(subject_of(documents[number]), role, cell.value))
        for number, cells in enumerate(boxes)
        for cell in cells
        if (role := _role(cell.label.lower())) and PERSON.fullmatch(cell.value)
    ]
    lives = [life for cells in boxes if (life := _life(cells))]
    rows = [row.cells[:3] for document in documents for t in tables(document)[:1] for row in t[:2]]
    for number, link in links * PAGES_A_LINK if lives and rows else ():
        others = [other for _, other in some(links, rng.randint(0, 2), rng)]
        if len({word for one in (link, *others) for word in one[::2]}) == 2 + 2 * len(others):
            link = link._replace(role=rng.choice([link.role, *VERBS]))
            yield number, *_page(link, others, lives if rng.random() < 0.6 else rows, rng)


def _role(label: str) -> str:
    is_its = (role in label.split() or label == f"{verb} by" for role, verb in VERBS.items())
    return next((role for role, fits in zip(VERBS, is_its, strict=True) if fits), "")


def _life(cells: list[Cell]) -> list[Cell]:
    """A person's infobox, with the birth first."""
    dates = ((re.search(DATE, c.value), c.label.lower()) for c in cells)
    born = [
        Cell("Born", date[0], 0) for date, label in dates if date and re.search("bor|birth", label)
    ]
    return born and born[:1] + [
        c for c in cells if not re.search(r"(?i)born|of birth|name", c.label)
    ]


def _page(
    link: Link, others: list[Link], said: list[list[Cell]], rng: random.Random
) -> tuple[Document, list[Asked]]:
    writer, links = Writer(rng), some([link, *others], 3, rng)
    is_prose, is_known = rng.random() < 0.6, rng.random() < 0.8
    leads = {one: _write_link(writer, one, is_prose, rng) for one in links}
    told = {
        one: [first, *some(rest, 2, rng)] for one in links for first, *rest in [rng.choice(said)]
    }
    places: dict[tuple[Link, Cell], tuple[int, int]] = {}
    for one in some([one for one in links if one != link or is_known], 3, rng):
        writer.add("heading", one.name)
        places |= {(one, cell): writer.add_cell(cell, (one.name,)) for cell in told[one]}
    subject, role, name = link
    described = [f"the {role} of {subject}", f"{subject}'s {role}", f"the {subject} {role}"]
    named, made = described if is_known else [*described, name, name], []
    for cell in told[link][:2]:
        asked = wording(cell.label, cell.value, rng.choice(named), rng)
        made.append(Asked(asked, places.get((link, cell)), lead=leads[link]))
    start = writer.text.index(name, leads[link][0])
    own = Asked(
        rng.choice([f"who is the {role} of {subject}", f"{subject} {role}"]),
        (start, start + len(name)),
    )
    return writer.document(), made + [own] * (rng.random() < 0.3)


def _write_link(writer: Writer, link: Link, is_prose: bool, rng: random.Random) -> tuple[int, int]:
    subject, role, name = link
    done = f"{VERBS[role]} by {name}"
    if not is_prose:
        return writer.add("item", rng.choice([f"{subject}: {done}", f"{subject} {role}: {name}"]))
    # A date beside the name is the wrong answer that is easiest to give.
    event = f"{rng.choice(EVENTS)} in {rng.randint(1800, 2020)}"
    writer.add("heading", subject)
    ways = [
        f"It was {done} and {event}.",
        f"{subject}, {done}, {event}.",
        f"It {event}, with {name} as {role}.",
    ]
    return writer.add("paragraph", rng.choice(ways), (subject,))
