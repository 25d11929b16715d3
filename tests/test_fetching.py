"""Questions that take two steps: making them, training on them, and fetching the second step."""

import dataclasses
import random

import numpy as np
import pytest

from dmn_jax.answering import display
from dmn_jax.answering.collection import Collection
from dmn_jax.answering.decoding import Candidate, Guess, Match, agreed
from dmn_jax.answering.fetching import Fetcher
from dmn_jax.answering.page import Page
from dmn_jax.runs.calibration import Calibration
from dmn_prep.arrays import ABSENT, LOST, Kind
from dmn_prep.collection.index import Held
from dmn_prep.config import TextConfig
from dmn_prep.corpus import Corpus, Question
from dmn_prep.pages.load import page_text
from dmn_prep.retrieval.following import onward_words
from dmn_prep.retrieval.indexing import index_page
from dmn_prep.retrieval.selection import make_example
from dmn_prep.sources.keywords import as_keywords
from dmn_prep.sources.two_step import joined_in_pairs
from dmn_prep.text.questions import is_keywords
from samples import hub_pieces

TEXT = TextConfig(selection="learned", context=True, fetches=True, train_tokens=64, read_tokens=64)
DESIGN, BIRTH = "The viaduct was designed by Maud Ferreira.", "She came into the world in 1851."
ASKED = "when was the designer of the viaduct born"
OTHERS = "".join(f"## Bridge {n}\n\nIts builder was born in {1700 + n}.\n\n" for n in range(12))
VIADUCT, LIFE = f"## Harlow\n\n{DESIGN}\n\n{OTHERS}", f"## Maud Ferreira\n\n{BIRTH}\n\n"


def document(markdown, name="a.md"):
    page = page_text(markdown.encode(), name)
    page.source = name
    return page


@pytest.fixture(scope="module")
def pieces():
    return hub_pieces("sentence-transformers/all-MiniLM-L6-v2")


def two_step(page, name):
    evidence = tuple((page.index(s), page.index(s) + len(s)) for s in (BIRTH, DESIGN))
    return Question(ASKED, name, answers=("1851",), split="train", evidence=evidence)


def test_training_reads_both_steps_or_only_the_first_and_then_teaches_more(pieces):
    page, kinds = index_page(document(VIADUCT + LIFE), pieces, TEXT), []
    for number in range(30):
        example = make_example(page, two_step(page.text, str(number)), pieces, TEXT)
        read = [page.text[slice(*page.bounds(fact))] for fact in example.facts[0]]
        first, last = example.support[0]
        assert read[first] == DESIGN
        if example.answer[0] == Kind.MORE:
            assert BIRTH not in read and last == LOST and example.span[0, 0] == ABSENT
        else:
            assert read[last] == BIRTH and example.answer[0] == ABSENT
        kinds.append(example.answer[0])
    assert 5 <= kinds.count(Kind.MORE) <= 15


def test_a_one_step_question_teaches_both_hops_its_fact(pieces):
    page = index_page(document(VIADUCT + LIFE), pieces, TEXT)
    question = dataclasses.replace(two_step(page.text, "0"), evidence=())
    first, last = make_example(page, question, pieces, TEXT).support[0]
    assert first == last >= 0


def test_the_onward_words_are_what_is_left_and_the_new_names():
    page = document(VIADUCT)
    place = page.index(DESIGN), page.index(DESIGN) + len(DESIGN)
    assert onward_words(["viaduct", "designer", "born"], page, *place) == [
        "born", "harlow", "maud", "ferreira",
    ]  # fmt: skip


@dataclasses.dataclass
class Oracle:
    """Stands in for a trained engine: it answers if it is shown both steps, or asks for more."""

    vocabulary: object
    reads: int = 0
    halfway: float = 0.1  # its confidence before it has read both

    def guesses(self, asked, plan):
        self.reads += 1
        tokens, facts = asked.tokens, asked.examples.facts[0]
        first, last = tokens.fact_start[facts], tokens.fact_start[facts] + tokens.fact_length[facts]
        bounds = np.stack([tokens.start[first], tokens.end[last - 1]], 1)
        read = [asked.text[start:end] for start, end in bounds]
        lead = read.index(DESIGN) if DESIGN in read else 0
        is_done = DESIGN in read and BIRTH in read
        fact, gates = read.index(BIRTH) if is_done else lead, np.zeros((len(read), 2))
        gates[lead, 0] = gates[fact, 1] = 1
        end = int(bounds[fact, 1]) - 1
        best = Candidate(
            asked.text[end - 4 : end], end - 4, end, 0.9 if is_done else self.halfway, fact
        )
        guess = Guess(
            [best], bounds, gates, np.zeros((len(read), 0)), Match(1, 1, 0, False, False), 0
        )
        is_one_step = asked.questions[0].text != ASKED
        return {
            0: dataclasses.replace(
                guess, wants_more=0.051 * float(DESIGN in read and not (is_done or is_one_step))
            )
        }


@pytest.fixture
def fetcher(pieces):
    return Fetcher(Oracle(pieces), TEXT, Calibration())


def test_a_second_fetch_finds_a_fact_that_shares_no_word_with_the_question(fetcher):
    page = Page(fetcher, document(VIADUCT + LIFE))
    answer = page.ask(ASKED)
    assert (answer.text, answer.evidence, fetcher.engine.reads) == ("1851", BIRTH, 2)
    assert display.as_text(answer, show_gates=False).splitlines()[1:] == [
        f"  Hop 1: {DESIGN}",
        "  (Harlow)",
        "  Hop 2: She came into the world in [1851].",
        "  (Maud Ferreira)",
    ]
    assert page.ask("who designed the viaduct").steps == () and fetcher.engine.reads == 3


@pytest.mark.parametrize("halfway", [0.1, 0.95])
def test_the_second_step_may_be_in_another_document(fetcher, halfway):
    fetcher.engine.halfway = halfway
    texts = {"viaduct.md": VIADUCT, "maud.md": LIFE, "tea.md": "Tea is at four."}
    collection = Collection(fetcher, Held([document(text, name) for name, text in texts.items()]))
    answer = collection.ask(ASKED)
    (step,) = answer.steps
    assert (answer.text, answer.source, step.source) == ("1851", "maud.md", "viaduct.md")
    own, other = collection.text_of(answer.source), collection.text_of(step.source)
    assert own[answer.start : answer.end] == "1851" and other[slice(*step.fact[1:])] == DESIGN
    assert all(own[start:end] == text != DESIGN for text, start, end in answer.facts)


def test_a_first_step_that_leads_nowhere_is_only_a_guess(fetcher):
    fetcher.engine.halfway = 0.8
    viaduct, tea = document(VIADUCT, "viaduct.md"), document("Tea is at four.", "tea.md")
    for asked in (Page(fetcher, viaduct), Collection(fetcher, Held([viaduct, tea]))):
        assert asked.ask(ASKED).confidence == pytest.approx(0.4)


def test_a_sure_selection_reads_a_shorter_length_and_keeps_what_is_likely(pieces):
    text = dataclasses.replace(TEXT, read_tokens=288, max_facts=64, least_share=0.01)
    page = index_page(document(VIADUCT + LIFE + OTHERS.replace("Bridge", "Arch")), pieces, text)
    for asked, length in [("who came into the world in 1851", 72), ("builder born", 288)]:
        short, whole = (
            make_example(
                page, Question(asked), pieces, dataclasses.replace(text, least_share=share)
            )
            for share in (0.01, 0)
        )
        assert length - 72 < short.size[0, 0] <= length
        assert set(whole.facts[whole.relevance[..., -1] > 0.01]) <= set(short.facts[0])


def test_two_questions_are_joined_through_a_name():
    page = f"{DESIGN} {'Trains cross it. ' * 20}{BIRTH}"
    first = Question("Who designed the viaduct?", "a", 0, ("Maud Ferreira",), (page.index("Maud"),))
    seconds = [
        "When was Maud Ferreira born?",
        "When was Ann Maud Ferreira born?",
        "When was she born?",
    ]
    others = [Question(text, "b", 0, ("1851",), (page.index("1851"),)) for text in seconds]
    (joined,) = joined_in_pairs(Corpus([page], [first, *others])).questions
    assert joined.text == "When was the person who designed the viaduct born?"
    assert [page[start:end] for start, end in joined.evidence] == ["Maud Ferreira", "1851"]


@pytest.mark.parametrize(
    ("question", "keywords"),
    [
        ("What is the capital of Peru?", {"peru capital"}),
        ("How tall is Ada's tower?", {"ada tower height"}),
        ("where is the old mill", {"old mill location", "old mill where", "old mill"}),
        ("Is the mill old?", {""}),
        ("Who is Ada?", {""}),
    ],
)
def test_questions_as_keywords(question, keywords):
    assert {as_keywords(question, random.Random(seed)) for seed in range(20)} == keywords
    assert not is_keywords(question) and all(map(is_keywords, keywords))


def test_spans_that_overlap_outvote_one_that_stands_alone():
    texts = {"Leeds": 0.4, "Maud Ferreira": 0.35, "Ferreira": 0.25}
    ranked = agreed([Candidate(text, 0, 1, p, 0) for text, p in texts.items()])
    assert [(c.text, c.probability) for c in ranked] == [
        ("Maud Ferreira", pytest.approx(0.35 + 0.75 * 0.25 * 2 / 3)),
        ("Ferreira", pytest.approx(0.25 + 0.75 * 0.35 * 2 / 3)),
        ("Leeds", pytest.approx(0.4)),
    ]
