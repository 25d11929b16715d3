"""The bundled `stories` model, which needs no download."""

import json

import pytest

from dmn_jax import Reader, ask, evaluate
from dmn_jax.answering.decoding import picks
from dmn_jax.playground.app import make_app
from dmn_jax.runs.finding import find_run
from dmn_prep.sources.errands import generate_errands

RUN = find_run("stories")
EXAMPLES = RUN.read_examples()


@pytest.fixture(scope="module")
def reader():
    return Reader.load("stories")


def test_it_is_under_a_megabyte():
    assert sum(path.stat().st_size for path in RUN.path.iterdir()) < 1_000_000


@pytest.mark.parametrize("example", EXAMPLES, ids=[e["question"] for e in EXAMPLES])
def test_it_answers_its_examples(reader, example):
    answer = reader.read(example["story"]).ask(example["question"])
    assert [answer.text] == (example["expected"] or [None])


def test_three_hops_follow_the_apple(reader):
    answer = reader.read(EXAMPLES[1]["story"]).ask(EXAMPLES[1]["question"])
    assert [answer.facts[fact].text for fact in picks(answer.attention)] == [
        "Sandra put down the apple",
        "Sandra went back to the bedroom",
        "Sandra journeyed to the kitchen",
    ]


@pytest.mark.parametrize(
    "question", ["Where is Alice?", "Is John in the garden?", "What is Mary carrying?"]
)
def test_it_says_when_someone_is_not_in_the_story(question, capsys):
    ask.main(["--checkpoint=stories", f"Daniel went to the garden. {question}"])
    assert capsys.readouterr().out.startswith("The page does not seem to say")


@pytest.mark.parametrize(
    ("story", "question", "expected"),
    [
        ("Sandra went to the office. Sandra grabbed the milk.", "Where is Sandra?", "office"),
        ("John went to the garden. Emily went to the park.", "Where is Emily?", "park"),
        ("Greg took the apple. Greg moved to the cinema.", "Where is the apple?", "cinema"),
        (
            "Sandra took the milk. Sandra gave the milk to Bill.",
            "Who gave the milk to Bill?",
            "sandra",
        ),
    ],
)
def test_a_story_may_mix_what_the_tasks_keep_apart(reader, story, question, expected):
    assert reader.read(story).ask(question).text == expected


def replayed(story):
    """The answer to every question, from the story's words alone."""
    answers, where, held, seen = {}, {}, {}, {}
    for line in story.replace(" there", "").replace(".", "").splitlines():
        person, verb, *rest, last = line.split()
        things = held.setdefault(person, [])
        if verb in ("gave", "handed", "passed"):
            assert where[person] == where[last]
            things.remove(thing := rest[1])
            held[last].append(thing)
            answers[f"Who gave the {thing} to {last}?"] = person
            answers[f"Who did {person} give the {thing} to?"] = last
            answers[f"Who received the {thing}?"] = last
        elif last in things:
            things.remove(last)
        elif last in ("apple", "football", "milk"):
            assert seen.setdefault(last, where[person]) == where[person]
            things.append(last)
        else:
            for mover in [person, rest[0]] if verb == "and" else [person]:
                for thing in held.setdefault(mover, []):
                    answers[f"Where was the {thing} before the {last}?"] = where[mover]
                    seen[thing] = last
                where[mover] = last
    for person, things in held.items():
        answers[f"Where is {person}?"] = where[person]
        answers[f"Is {person} in the {where[person]}?"] = "yes"
        answers[f"What is {person} carrying?"] = ",".join(things) or "nothing"
        count = ["none", "one", "two", "three"][len(things)]
        answers[f"How many objects is {person} carrying?"] = count
    return answers | {f"Where is the {thing}?": place for thing, place in seen.items()}


def test_generated_errands_have_the_answers_that_their_words_give():
    corpus = generate_errands(300, 0.1, seed=0)
    for question in corpus.questions:
        page = corpus.pages[question.page]
        assert question.answers == (replayed(page).get(question.text, "no"),)
        assert all(at == 0 or page[at - 1] == "\n" for at in question.support)
    assert {q.page for q in corpus.questions if q.split == "valid"} == set(range(30))


def test_it_names_no_place_that_the_story_lacks(reader):
    assert reader.read("Fred took the apple.").ask("Where is Fred?").text is None


def test_the_playground_offers_its_examples(reader):
    described = make_app(reader, []).test_client().get("/api/model").json
    assert [e["question"] for e in described["examples"]] == [e["question"] for e in EXAMPLES]


def test_it_solves_three_supporting_facts_and_withholds_nothing(data_dir, capsys):
    path = data_dir / "babi/tasks_1-20_v1-2/en/qa3_three-supporting-facts_test.txt"
    evaluate.main(["--checkpoint=stories", f"--data={path}", "--sample=200", "--json"])
    scores = json.loads(capsys.readouterr().out)
    assert scores["exact_match"] >= 98 and scores["withholds_right"] == 0
