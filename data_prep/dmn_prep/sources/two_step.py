"""Questions that take two steps, each made of two that people wrote about the same page.

"Who designed the viaduct?" and "When was Maud Ferreira born?" become "When was the person who
designed the viaduct born?". No person or model has checked them.
"""

import collections
import dataclasses
import re

import regex

from dmn_prep.corpus import Corpus, Question, find_answer
from dmn_prep.document import title_of

NAME = re.compile(r"(?:[Tt]he )?([A-Z][\w.'-]+(?: (?:of |de |von |van )?[A-Z][\w.'-]+){0,3})")
# The whole of a name, and not a word of a longer one.
MENTION = r"(?:\b[Tt]he |(?<! [A-Z]\w+ |\bthe \w+ ))\b{}\b(?!['’]| [A-Z])"
VERB = r"(?:\w+ed|led|wrote|won|built|made|took|became|began|gave|held|ran|sang|has|had)"
DESCRIPTIONS = (
    (r"(?:who|what|which) (?:is|was) (?:the name of )?(the .+(?<!ed)(?<! as))", r"\1"),
    (r"(?:who|what) (?:is|was) ([\w ]+'s \w+(?: \w+)?)", r"\1"),
    (rf"who ({VERB} .+)", r"the person who \1"),
    (rf"(?:what|which) ((?!is|was)\w+) ({VERB} .+|(?:is|was) the .+)", r"the \1 that \2"),
)
MAX_DESCRIPTION_WORDS, MAX_QUESTION_WORDS = 11, 24
MIN_CHARACTERS_APART = 200  # or one sentence could hold both steps
USES_OF_A_NAME = 4


def joined_in_pairs(corpus: Corpus) -> Corpus:
    by_page = collections.defaultdict(list)
    for question in (q for q in corpus.questions if q.answer_starts):
        by_page[question.page].append(question)
    made = []
    for number, questions in by_page.items():
        title = title_of(corpus.pages[number])
        for name, firsts in _described(questions, title).items():
            mention = regex.compile(MENTION.format(regex.escape(name)))
            seconds = (q for q in questions if name in q.text and mention.search(q.text))
            pairs = (_joined(firsts[n % len(firsts)], q, mention) for n, q in enumerate(seconds))
            made += [question for question in pairs if question][:USES_OF_A_NAME]
    return Corpus(corpus.pages, made)


def _described(questions: list[Question], title: str) -> dict[str, list[Question]]:
    """For each name that is an answer, its questions, reworded to describe it."""
    described = collections.defaultdict(list)
    for question in questions:
        name, text = NAME.fullmatch(question.answers[0]), question.text.rstrip("? ")
        matches = ((re.fullmatch(asks, text, re.IGNORECASE), says) for asks, says in DESCRIPTIONS)
        description = next((match.expand(says) for match, says in matches if match), "")
        if name and name[1] not in title and 0 < len(description.split()) <= MAX_DESCRIPTION_WORDS:
            described[name[1]].append(dataclasses.replace(question, text=description))
    return described


def _joined(first: Question, second: Question, mention: regex.Pattern[str]) -> Question | None:
    text = mention.sub(lambda _: first.text, second.text, count=1)
    is_apart = abs(first.answer_starts[0] - second.answer_starts[0]) >= MIN_CHARACTERS_APART
    gives_away = mention.search(text) or find_answer(second.answers[0], text)
    if gives_away or not is_apart or len(text.split()) > MAX_QUESTION_WORDS:
        return None
    starts = ((q.answer_starts[0], len(q.answers[0])) for q in (first, second))
    evidence = tuple((start, start + length) for start, length in starts)
    return dataclasses.replace(second, text=text, id=f"{first.id}+{second.id}", evidence=evidence)
