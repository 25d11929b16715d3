"""The bundled readers, which need their frozen parts from the hub or the hub's cache."""

import csv
import dataclasses
import json
import os
import subprocess
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from dmn_jax import InputError, Reader, train
from dmn_jax.runs.finding import find_run
from dmn_jax.runs.migrations import EARLIER_READERS
from dmn_jax.runs.saved_model import SavedModel
from dmn_jax.scoring.evaluation import Evaluation
from dmn_jax.scoring.measures import percent
from dmn_jax.scoring.splits import encode
from dmn_prep.corpus import Corpus
from dmn_prep.pages import load_page
from dmn_prep.pages.load import page_text
from dmn_prep.sources.formats import read_corpus
from dmn_prep.text.answers import exact_match, f1
from samples import metrics_of, town_rows, write_rows

ROOT, RELEASE = Path(__file__).parents[1], "c26313e"
LIGHTHOUSE = ROOT / "examples/lighthouse.md"
ANSWERS = {
    "when was the lighthouse first lit": "14 October 1873",
    "how tall is the tower": "41 metres",
    "where was the granite quarried": "Dunmarrow",
    "who won the world cup 2010": None,
}
# Exact match and F1 on the pinned questions.
SCORES = {"fast": (66.33, 74.04), "accurate": (76.0, 80.34)}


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
    assert size < 8_000_000


def test_a_file_that_only_asks_the_question_does_not_hide_the_answer(reader):
    answer = reader.open(LIGHTHOUSE.parent).ask("how tall is the tower")
    assert (answer.text, Path(answer.source).name) == ("41 metres", LIGHTHOUSE.name)


def test_it_answers_and_abstains_from_several_threads(reader):
    page = reader.read(load_page(LIGHTHOUSE))
    with ThreadPoolExecutor(4) as pool:
        answers = list(pool.map(page.ask, [*ANSWERS] * 5))
    texts = [answer.text and answer.text.removesuffix(" on the mainland") for answer in answers]
    assert texts == [*ANSWERS.values()] * 5


def test_a_tiny_page_does_not_answer_an_unrelated_question(reader):
    page = reader.read("The bridge opened in 1932. It is made of steel.")
    assert page.ask("when did the bridge open").text == "1932"
    assert page.ask("when did the war end").text is None


def test_a_companys_year_is_not_taken_for_its_founders(reader):
    company = "Brill Foods makes soups. It was founded by Anders Holm in Aarhus in 1962."
    assert reader.read(company).ask("when was the founder of brill foods born").text is None
    page = reader.read("Anders Holm (3 May 1930 - 9 June 2004) founded Brill Foods.")
    assert page.ask("when was the founder of brill foods born").text == "3 May 1930"
    page = reader.read("The founder of Brill Foods, Anders Holm, trained at Odense College.")
    assert page.ask("where did the founder of brill foods study").text == "Odense College"


def test_it_works_offline(reader, name, command):
    offline = os.environ | {"HF_HUB_OFFLINE": "1"}
    arguments = [f"--checkpoint={name}", "--page=-", "--json", "How tall is the tower?"]
    done = command("dmn_jax.ask", *arguments, input=load_page(LIGHTHOUSE), env=offline)
    assert (json.loads(done.stdout)["answer"], done.stderr) == ("41 metres", "")


@pytest.fixture(scope="module")
def recorded(name, data_dir):
    """300 dev questions, each with what the release answered."""
    dev = read_corpus(data_dir / "squad/dev-v1.1.json")
    with (Path(__file__).parent / f"fixtures/pinned/{name}.csv").open() as file:
        rows = {row["id"]: row for row in csv.DictReader(file)}
    corpus = Corpus(dev.pages, [question for question in dev.questions if question.id in rows])
    return corpus, list(rows.values())


@pytest.fixture(scope="module")
def pinned(reader, recorded):
    """The same, and what is answered now."""
    return *recorded, answers_to(recorded[0], reader)


def answers_to(corpus, reader):
    pages = [reader.read(text) for text in corpus.pages]
    return [pages[q.page].ask(q.text, threshold=0) for q in corpus.questions]


@pytest.fixture(scope="module")
def released(reader, name, tmp_path_factory):
    """The reader that the first release bundled under this name, from the repository's history."""
    folder, inside = tmp_path_factory.mktemp("released"), f"{RELEASE}:src/dmn_jax/readers/{name}"
    if subprocess.run(["git", "cat-file", "-e", RELEASE], cwd=ROOT).returncode:
        pytest.skip("needs the git history")
    packed = subprocess.run(["git", "archive", inside], cwd=ROOT, capture_output=True, check=True)
    subprocess.run(["tar", "-x"], cwd=folder, input=packed.stdout, check=True)
    return folder


@pytest.mark.slow
def test_the_released_reader_gives_its_pinned_answers(released, pinned):
    corpus, rows, _ = pinned
    answers = answers_to(corpus, Reader.load(released))
    assert [(a.start, a.end) for a in answers] == [(int(r["start"]), int(r["end"])) for r in rows]
    # Three are on a page where the release ran several sentences together.
    drift = sorted(
        abs(a.confidence - float(r["confidence"])) for a, r in zip(answers, rows, strict=True)
    )
    assert drift[-4] < 1e-3 and drift[-1] < 0.025


@pytest.mark.slow
def test_a_run_that_began_from_a_released_reader_resumes_by_its_name(released, name, tmp_path):
    if name != "fast":
        assert SavedModel.load(released).fingerprint() in EARLIER_READERS[name]
        return
    flags = [f"--data={write_rows(tmp_path / 'towns.jsonl', town_rows(10))}", "--noscore_test"]
    flags += [f"--run_dir={tmp_path / 'run'}"]
    train.main([*flags, f"--init_from={released}", "--epochs=1"])
    train.main([*flags, f"--init_from={name}", "--epochs=2"])
    assert metrics_of(tmp_path / "run", "epoch") == [1, 2]


@pytest.mark.slow
def test_it_has_not_lost_two_points(pinned, name):
    corpus, _, answers = pinned
    pairs = [(a.text, q.answers) for a, q in zip(answers, corpus.questions, strict=True)]
    for measure, recorded in zip((exact_match, f1), SCORES[name], strict=True):
        assert percent([measure(*pair) for pair in pairs]) > recorded - 1.9


@pytest.mark.slow
def test_asking_and_evaluating_agree_on_real_questions(reader, recorded):
    saved, corpus = reader.saved, Corpus(recorded[0].pages, recorded[0].questions[::5])
    # In low precision another shape of batch rounds otherwise, which can tip a near tie.
    if saved.config.to_json().get("low_precision"):
        reader = Reader(
            dataclasses.replace(saved, config=saved.config.replace(low_precision=False))
        )
    evaluation = Evaluation.of(reader.engine, encode(saved, corpus), saved.calibration)
    lines = evaluation.followed_up(reader.fetcher).predictions
    for answer, line in zip(answers_to(corpus, reader), lines, strict=True):
        assert (answer.text, answer.start) == (line["answer"], line["start"])
        assert answer.confidence == pytest.approx(line["confidence"], abs=1e-3)


def test_it_reads_headings_mends_a_typo_and_never_answers_yes_or_no_with_a_span(reader):
    notes = "# Plan\n\n## Wren\n\n- Budget: $900\n\n## Swift\n\n- Budget: $250\n"
    page = reader.read(page_text(notes.encode(), "plan.md"))
    asked = ["what is the budget for swift", "what is the bugdet for wren"]
    assert [answer.text for answer in page.ask_many(asked)] == ["$250", "$900"]
    verdict = reader.open(LIGHTHOUSE).ask("is the tower made of granite")
    assert verdict.kind == "yes" or verdict.undecided
    assert verdict.start is None and "granite" in verdict.evidence
