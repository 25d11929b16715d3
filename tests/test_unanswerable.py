"""Questions with no answer, or with yes or no, in training and in scores."""

import json
from pathlib import Path

import pytest

from dmn_jax import InputError, evaluate, train
from dmn_jax.scoring.measures import abstention_scores
from dmn_prep.arrays import ABSENT
from dmn_prep.corpus import Corpus, Question
from samples import encode, town_rows, write_rows

CASES = Path(__file__).parent / "fixtures/cases"


def line(answer, expected, confidence, f1=0.0):
    scores = {"exact_match": f1 == 1, "f1": f1, "confidence": confidence}
    return {"answer": answer, "expected": expected, "abstains": confidence < 0.2, **scores}


def test_abstention_scores_on_known_values():
    answerable = [
        line("oak", ["oak"], 0.9, f1=1),
        line("oak", ["oak"], 0.1, f1=1),
        line("red oak", ["oak beam"], 0.7, f1=0.5),
        line("iron", ["oak"], 0.8),
    ]
    unanswerable = [line("oak", [], 0.1), line("oak", [], 0.5), line("oak", [], 0.95)]
    assert abstention_scores(answerable + unanswerable) == {
        "declines_unanswerable": 33.33,
        "withholds_right": 50,
        "sure_answers": 4,
        "sure_but_wrong": 50,
        "squad2_exact_match": round(100 * 2 / 7, 2),
        "squad2_f1": round(100 * 2.5 / 7, 2),
    }
    assert abstention_scores(answerable[1:2]) == {
        "declines_unanswerable": None,
        "withholds_right": 100,
        "sure_answers": 0,
        "sure_but_wrong": None,
    }


@pytest.fixture
def scores(pointer, pretrained_dir, capsys):
    def of(path, *flags):
        local = [f"--checkpoint={pointer}", f"--pretrained_dir={pretrained_dir}", "--json"]
        evaluate.main([*local, f"--data={path}", *flags])
        return json.loads(capsys.readouterr().out)

    return of


def test_unanswerable_questions_leave_exact_match_alone(scores, tmp_path):
    rows = town_rows(4, seed=8)
    none = [row | {"question": "who sang first", "answer": ""} for row in rows[::6]]
    plain, mixed, only = (
        scores(write_rows(tmp_path / "rows.jsonl", given)) for given in (rows, rows + none, none)
    )
    for name in ("exact_match", "f1", "answer_kept", "loss", "withholds_right"):
        assert mixed[name] == pytest.approx(plain[name], abs=1e-3)
    assert (mixed["examples"], mixed["declines_unanswerable"]) == (28, 100)
    assert (only["exact_match"], only["squad2_f1"]) == (None, 100) and "squad2_f1" not in plain


@pytest.mark.parametrize(
    ("name", "examples"), [("annotation_export.csv", 2), ("hub_rows.jsonl", 2), ("squad2.json", 3)]
)
def test_files_from_other_tools_are_evaluated(scores, name, examples):
    assert scores(CASES / name)["examples"] == examples


def test_a_files_splits_are_those_that_training_gave_it(scores, pointer, tmp_path):
    tested = json.loads((pointer / "result.json").read_text())
    moved = write_rows(tmp_path / "moved.jsonl", town_rows(350))
    assert scores(moved, "--split=test") == pytest.approx(
        {name: tested[name] for name in scores(moved, "--split=valid")}, abs=1e-3
    )
    with pytest.raises(InputError, match="no row has the split test, nor did training"):
        scores(write_rows(moved, town_rows(20)), "--split=test")


def test_only_a_span_is_looked_for_and_first_in_its_evidence():
    page = "Oak is no metal. The gate is oak. The mill is oak."
    questions = [
        Question("what is the gate", answers=("No",)),
        Question("what is the gate"),
        Question(
            "what is the gate", answers=("oak",), evidence=((page.index("The mill"), len(page)),)
        ),
    ]
    split, _ = encode(Corpus([page], questions), selection="ranked")
    assert split.examples.support[:, 0].tolist() == [ABSENT, ABSENT, 2]
    assert split.answers_not_in_page() == []


def test_training_takes_unanswerable_questions_and_counts_them(tmp_path, capsys):
    rows = [r | {"answer": ""} if n % 6 == 0 else r for n, r in enumerate(town_rows(10))]
    flags = ["--tokens=words", "--vectors=none", "--hidden=8", "--layers=0", "--max_steps=1"]
    data = f"--data={write_rows(tmp_path / 'rows.jsonl', rows)}"
    train.main([*flags, data, f"--run_dir={tmp_path / 'run'}"])
    out, err = capsys.readouterr()
    assert "answer_kept 100.0%, answer in the vocabulary 100.0%; unanswerable: 8\n" in err
    assert json.loads(out)["declines_unanswerable"] == 0


def test_a_sample_is_the_same_each_time(scores, tmp_path):
    path = write_rows(tmp_path / "towns.jsonl", town_rows(5, seed=3))
    assert scores(path, "--sample=7") == scores(path, "--sample=7") | {"examples": 7}
