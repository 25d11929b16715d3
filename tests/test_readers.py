"""The bundled reader, which needs its word-piece table from the hub or the hub's cache."""

import json
import os
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from dmn_jax import InputError, Reader
from dmn_jax.evaluation import Evaluation, encode
from dmn_jax.run_directory import find_run
from dmn_prep.corpus import Corpus
from dmn_prep.formats import read_corpus
from dmn_prep.pages import load_page

LIGHTHOUSE = Path(__file__).parents[1] / "examples/lighthouse.md"
ANSWERS = {
    "when was the lighthouse first lit": "14 October 1873",
    "how tall is the tower": "41 metres",
    "where was the granite quarried": "Dunmarrow",
    "who won the world cup 2010": None,
}


@pytest.fixture(scope="module")
def fast():
    try:
        return Reader.load("fast")
    except InputError as error:
        if "cannot be fetched" not in str(error) or os.environ.get("CI"):
            raise
        pytest.skip("needs huggingface.co")


def test_it_is_small_and_has_its_card():
    files = {path.name: path.stat().st_size for path in find_run("fast").path.iterdir()}
    assert "MODEL_CARD.md" in files
    assert sum(files.values()) < 8_000_000


def test_it_answers_and_abstains_from_several_threads(fast):
    page = fast.read(load_page(LIGHTHOUSE))
    with ThreadPoolExecutor(4) as pool:
        answers = list(pool.map(page.ask, [*ANSWERS] * 5))
    assert [answer.text for answer in answers] == [*ANSWERS.values()] * 5


def test_a_tiny_page_does_not_answer_an_unrelated_question(fast):
    page = fast.read("The bridge opened in 1932. It is made of steel.")
    assert page.ask("when did the bridge open").text == "1932"
    assert page.ask("when did the war end").text is None


def test_it_is_the_default_and_works_offline(fast, command):
    offline = os.environ | {"HF_HUB_OFFLINE": "1"}
    arguments = ["--page=-", "--json", "How tall is the tower?"]
    done = command("dmn_jax.ask", *arguments, input=load_page(LIGHTHOUSE), env=offline)
    assert (json.loads(done.stdout)["answer"], done.stderr) == ("41 metres", "")


def test_asking_and_evaluating_agree_on_real_questions(fast, data_dir):
    dev = read_corpus(data_dir / "squad/dev-v1.1.json")
    questions = dev.questions[::40]
    evaluation = Evaluation.of(fast.trained, encode(fast.trained, Corpus(dev.pages, questions)))
    assert evaluation.scores()["exact_match"] > 60
    pages = [fast.read(text) for text in dev.pages]
    for question, line in zip(questions, evaluation.predictions, strict=True):
        answer = pages[question.page].ask(question.text, threshold=0)
        assert (answer.text, answer.start) == (line["answer"], line["start"])
        assert answer.confidence == pytest.approx(line["confidence"], abs=1e-3)
