"""The bundled readers, which need their frozen parts from the hub or the hub's cache."""

import json
import os
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from dmn_jax import InputError, Reader
from dmn_jax.runs.directory import find_run
from dmn_jax.scoring.evaluation import Evaluation, encode
from dmn_prep.corpus import Corpus
from dmn_prep.pages import load_page
from dmn_prep.sources.formats import read_corpus

LIGHTHOUSE = Path(__file__).parents[1] / "examples/lighthouse.md"
ANSWERS = {
    "when was the lighthouse first lit": "14 October 1873",
    "how tall is the tower": "41 metres",
    "where was the granite quarried": "Dunmarrow",
    "who won the world cup 2010": None,
}


@pytest.fixture(scope="module", params=["fast", "accurate"])
def name(request):
    return request.param


@pytest.fixture(scope="module")
def reader(name):
    try:
        return Reader.load(name)
    except InputError as error:
        if "cannot be fetched" not in str(error) or os.environ.get("CI"):
            raise
        pytest.skip("needs huggingface.co")


def test_it_is_small_and_has_its_card(name):
    folder = find_run(name).path
    assert (folder / "MODEL_CARD.md").is_file()
    size = sum(path.stat().st_size for path in folder.rglob("*"))
    assert size < {"fast": 8_000_000, "accurate": 10_000_000}[name]


def test_it_answers_and_abstains_from_several_threads(reader):
    page = reader.read(load_page(LIGHTHOUSE))
    with ThreadPoolExecutor(4) as pool:
        answers = list(pool.map(page.ask, [*ANSWERS] * 5))
    assert [answer.text for answer in answers] == [*ANSWERS.values()] * 5


def test_a_tiny_page_does_not_answer_an_unrelated_question(reader):
    page = reader.read("The bridge opened in 1932. It is made of steel.")
    assert page.ask("when did the bridge open").text == "1932"
    assert page.ask("when did the war end").text is None


def test_it_works_offline(reader, name, command):
    offline = os.environ | {"HF_HUB_OFFLINE": "1"}
    arguments = [f"--checkpoint={name}", "--page=-", "--json", "How tall is the tower?"]
    done = command("dmn_jax.ask", *arguments, input=load_page(LIGHTHOUSE), env=offline)
    assert (json.loads(done.stdout)["answer"], done.stderr) == ("41 metres", "")


def test_asking_and_evaluating_agree_on_real_questions(reader, data_dir):
    dev = read_corpus(data_dir / "squad/dev-v1.1.json")
    questions = dev.questions[::40]
    evaluation = Evaluation.of(reader.trained, encode(reader.trained, Corpus(dev.pages, questions)))
    assert evaluation.scores()["exact_match"] > 60
    pages = [reader.read(text) for text in dev.pages]
    for question, line in zip(questions, evaluation.predictions, strict=True):
        answer = pages[question.page].ask(question.text, threshold=0)
        assert (answer.text, answer.start) == (line["answer"], line["start"])
        assert answer.confidence == pytest.approx(line["confidence"], abs=1e-3)
