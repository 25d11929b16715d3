"""Questions cut down to keywords, as people type them: "when did it open" is "open date"."""

import dataclasses
import random
import re

from dmn_prep.corpus import Corpus, Question
from dmn_prep.retrieval.ranking import is_content

# What the opening words ask for, and the ways to say that without them.
OPENINGS = {
    r"when|(in )?wh(at|ich) year": ("{} date", "{} year", "{} when", "{}"),
    r"where": ("{} location", "{} where", "{}"),
    r"how many": ("number of {}", "{} count", "{} how many"),
    r"how much": ("{} amount", "{}"),
    r"how old": ("{} age",),
    r"how long": ("{} length", "{} how long"),
    r"how (tall|high)": ("{} height",),
    r"how (big|large)": ("{} size",),
    r"why": ("{} reason", "{} why"),
    r"who": ("{}", "{}", "{} who"),
    r"wh(at|ich)( (is|was) the name of)?": ("{}",),
}
OF = re.compile(r"\w+ (?:is|was|are|were) the (\w+(?: \w+)?) (?:of|in|for) (.+)")
MAX_KEYWORDS = 6


def with_keywords(corpus: Corpus, share: float, seed: int) -> Corpus:
    """Rewords that share of the short questions that have a span for an answer."""
    rng = random.Random(seed)

    def reworded(question: Question) -> Question:
        is_chosen = question.split != "test" and question.wants_span and rng.random() < share
        text = is_chosen and as_keywords(question.text, rng)
        return dataclasses.replace(question, text=text) if text else question

    return Corpus(corpus.pages, [reworded(question) for question in corpus.questions])


def as_keywords(text: str, rng: random.Random) -> str:
    """Empty if it is too long for keywords, or does not open as a question does."""
    text = text.lower().rstrip("?. ")
    for opening, ways in OPENINGS.items():
        if match := re.match(rf"(?:{opening}) ", text):
            turned = OF.fullmatch(text)  # the capital of Peru: "peru capital"
            rest = f"{turned[2]} {turned[1]}" if turned else text[match.end() :]
            words = [word.removesuffix("'s") for word in rest.split() if is_content(word)]
            return (
                rng.choice(ways).format(" ".join(words)) if 1 < len(words) <= MAX_KEYWORDS else ""
            )
    return ""
