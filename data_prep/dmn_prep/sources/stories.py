"""Small generated stories, so that a model can be trained with no download."""

import random

from dmn_prep.corpus import Corpus, Question

ANIMALS = ("fox", "owl", "hare", "badger", "otter", "crow")
PLACES = ("barn", "meadow", "river", "orchard", "forest", "hill", "garden", "pond")
MOVES = ("went to", "ran to", "came back to", "wandered to")


def generate_stories(count: int, seed: int) -> Corpus:
    """Distinct stories of animals that move about; each asks where two of them are now."""
    rng = random.Random(seed)
    pages: dict[str, int] = {}
    questions: list[Question] = []
    while len(pages) < count:
        page = ""
        latest: dict[str, tuple[str, int]] = {}
        for _ in range(rng.randint(2, 8)):
            animal, place = rng.choice(ANIMALS), rng.choice(PLACES)
            latest[animal] = place, len(page)
            page += f"The {animal} {rng.choice(MOVES)} the {place}.\n"
        if page in pages:
            continue
        number = pages[page] = len(pages)
        for animal in rng.sample(sorted(latest), min(2, len(latest))):
            place, position = latest[animal]
            text, name = f"Where is the {animal}?", f"{number}-{animal}"
            questions.append(Question(text, name, number, answers=(place,), support=(position,)))
    return Corpus(list(pages), questions)
