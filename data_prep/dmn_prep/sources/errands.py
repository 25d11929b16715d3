"""Stories in bAbI's words that mix what its tasks keep apart.

No bAbI story both moves things and asks where a person is, and each task has its own few names. A
model learns those accidents too, and then fails on the first story that somebody types.
"""

import dataclasses
import random
from collections.abc import Iterator
from typing import NamedTuple

from dmn_prep.corpus import Corpus, Question

PEOPLE = (
    "Antoine Bernhard Bill Brian Daniel Emily Fred Gertrude Greg Jason Jeff Jessica John Julie "
    "Julius Lily Mary Sandra Sumit Winona Yann"
).split()
PLACES = "bathroom bedroom cinema garden hallway kitchen office park school".split()
THINGS = ("apple", "football", "milk")
MOVES = ("went to", "went back to", "moved to", "travelled to", "journeyed to")
TAKES, LEAVES = (
    ("got", "took", "grabbed", "picked up"),
    ("dropped", "left", "discarded", "put down"),
)
GIVES, ENDS = ("gave", "handed", "passed"), ("", " there")
COUNTS = ("none", "one", "two", "three")
QUESTIONS_A_STORY = 3
MOST_FACTS = 8  # that support a question, as in bAbI


class Arrival(NamedTuple):
    place: str
    fact: int  # where its sentence starts


@dataclasses.dataclass
class Story:
    rng: random.Random
    text: str = ""
    where: dict[str, Arrival] = dataclasses.field(default_factory=dict)  # each person
    trail: dict[str, list[Arrival]] = dataclasses.field(default_factory=dict)  # each thing
    holder: dict[str, str] = dataclasses.field(default_factory=dict)
    handled: list[tuple[str, str, int]] = dataclasses.field(default_factory=list)
    gifts: dict[str, tuple[str, str, int]] = dataclasses.field(default_factory=dict)

    def go_on(self, people: list[str], places: list[str]) -> None:
        """Adds one sentence, of something that could happen next."""
        rng, thing = self.rng, self.rng.choice(THINGS)
        person, other = rng.choice(people), rng.choice(people)
        here, there = (self.where[p].place if p in self.where else None for p in (person, other))
        carried = self._carried(person)
        lies = self.trail[thing][-1].place if thing in self.trail else here
        if carried and other != person and here == there:
            self._give(person, rng.choice(carried), other)
        elif thing in carried and rng.random() < 0.3:
            self._handle(person, thing, LEAVES)
            del self.holder[thing]
        elif here and here == lies and thing not in self.holder and rng.random() < 0.7:
            self._hold(person, thing)
            self._handle(person, thing, TAKES)
        else:
            place = rng.choice([place for place in places if place not in (here, there)])
            self._move(
                [person, other] if other != person and rng.random() < 0.2 else [person], place
            )

    def _move(self, people: list[str], place: str) -> None:
        for person in people:
            self.where[person] = Arrival(place, len(self.text))
            for thing in self._carried(person):
                self.trail[thing].append(self.where[person])
        self.text += f"{' and '.join(people)} {self.rng.choice(MOVES)} the {place}.\n"

    def _handle(self, person: str, thing: str, verbs: tuple[str, ...]) -> None:
        self.handled.append((person, thing, len(self.text)))
        self.text += f"{person} {self.rng.choice(verbs)} the {thing}{self.rng.choice(ENDS)}.\n"

    def _give(self, giver: str, thing: str, receiver: str) -> None:
        self._hold(receiver, thing)
        self.handled += [(person, thing, len(self.text)) for person in (giver, receiver)]
        self.gifts[thing] = giver, receiver, len(self.text)
        self.text += f"{giver} {self.rng.choice(GIVES)} the {thing} to {receiver}.\n"

    def _hold(self, person: str, thing: str) -> None:
        self.holder.pop(thing, None)  # things are listed in the order that they were taken
        self.holder[thing], self.trail[thing] = person, [self.where[person]]

    def _carried(self, person: str) -> list[str]:
        return [thing for thing, holder in self.holder.items() if holder == person]

    def questions(self) -> Iterator[tuple[str, str, list[int]]]:
        """With their answers, and their supporting facts in the order that bAbI gives them."""
        for person, (place, fact) in self.where.items():
            yield f"Where is {person}?", place, [fact]
            asked = self.rng.choice([place, self.rng.choice(PLACES)])
            yield f"Is {person} in the {asked}?", "yes" if asked == place else "no", [fact]
            if facts := [fact for who, _, fact in self.handled if who == person]:
                carried = self._carried(person)
                yield f"What is {person} carrying?", ",".join(carried) or "nothing", facts
                yield f"How many objects is {person} carrying?", COUNTS[len(carried)], facts
        for thing, (*earlier, last) in self.trail.items():
            touched = max(fact for _, what, fact in self.handled if what == thing)
            yield f"Where is the {thing}?", last.place, [touched, last.fact]
            for before in earlier[-1:]:
                facts = [touched, last.fact, before.fact]
                yield f"Where was the {thing} before the {last.place}?", before.place, facts
        for thing, (giver, receiver, fact) in self.gifts.items():
            yield f"Who gave the {thing} to {receiver}?", giver, [fact]
            yield f"Who did {giver} give the {thing} to?", receiver, [fact]
            yield f"Who received the {thing}?", receiver, [fact]


def generate_errands(count: int, valid_share: float, seed: int) -> Corpus:
    rng, pages = random.Random(seed), []
    questions: list[Question] = []
    for page in range(count):
        story, people = Story(rng), rng.sample(PEOPLE, rng.randint(1, 4))
        places = rng.sample(PLACES, rng.randint(3, 6))
        for _ in range(rng.randint(1, 4 + 3 * len(people))):
            story.go_on(people, places)
        pages.append(story.text)
        possible = [asked for asked in story.questions() if len(asked[2]) <= MOST_FACTS]
        split = "valid" if page < valid_share * count else "train"
        rng.shuffle(possible)
        possible.sort(key=lambda asked: not asked[0].startswith("Who"))  # few stories have a gift
        for text, answer, facts in possible[:QUESTIONS_A_STORY]:
            name = f"errand-{len(questions)}"
            questions.append(
                Question(text, name, page, (answer,), support=tuple(facts), split=split)
            )
    return Corpus(pages, questions)
