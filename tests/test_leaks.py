"""Nothing that is scored may have had sight of its answer, and shared data is pointed out."""

import dataclasses
import json

import jax
import numpy as np
import pytest

from dmn_jax import evaluate, export, train
from dmn_jax.runs.directory import RunDirectory
from dmn_jax.runs.finding import find_run
from dmn_prep.arrays import ABSENT
from dmn_prep.config import DataConfig
from dmn_prep.corpus import Corpus, Question
from dmn_prep.prepare import prepare
from dmn_prep.sources.formats import read_corpus
from dmn_prep.store.overlap import fingerprints, overlap
from samples import WORDS, batch_of, encode, town_rows, write_rows

SMALL = ["--tokens=words", "--vectors=none", "--hidden=8", "--layers=0", "--max_steps=1"]


@pytest.mark.slow
def test_the_train_split_is_scored_without_trainings_help(tmp_path, capsys):
    data = write_rows(tmp_path / "towns.jsonl", town_rows(10))
    run = tmp_path / "run"
    train.main(
        [*SMALL, f"--data={data}", "--selection=random", "--max_facts=1", f"--run_dir={run}"]
    )
    assert "train: 48 questions on 8 pages, answer_kept 100.0%" in capsys.readouterr().err

    def scores(*flags):
        evaluate.main([f"--checkpoint={run}", "--split=train", "--json", *flags])
        return json.loads(capsys.readouterr().out)

    cached, manifest = scores(), RunDirectory(run).read_manifest()
    assert cached["answer_kept"] < 50  # one fact of six, at random
    (run / "run.json").write_text(json.dumps(manifest | {"prepared": str(tmp_path / "gone")}))
    assert cached == scores() == scores(f"--data={data}")


@pytest.mark.parametrize(
    ("answer", "options", "is_kept"),
    [
        ("red brick", {"max_words": 5, "long_sentences": "cut"}, False),
        ("red", {"max_words": 5, "long_sentences": "cut"}, True),
        ("brick. Owls", {"max_facts": 1}, False),
        ("brick. Owls nest", {"max_words": 5, "long_sentences": "cut"}, False),
        ("of red brick. Owls", {"max_words": 5, "long_sentences": "cut"}, False),
        ("brick. Owls", {}, True),
        ("here.", {"max_facts": 1}, True),
    ],
)
def test_an_answer_is_kept_only_if_all_its_words_are(answer, options, is_kept):
    question = Question("what", answers=(answer,))
    split, _ = encode(Corpus(["It is made of red brick. Owls nest here."], [question]), **options)
    assert split.examples.answer_kept[0] == is_kept == (split.examples.span[0, 0] != ABSENT)


@pytest.mark.parametrize("selection", ["ranked", "latest", "random"])
def test_what_follows_a_storys_question_changes_none_of_its_inputs(selection):
    told = "Ada took the key.\nBo sat down.\nAda went to the barn.\n"
    question = Question("where is the key now", answers=("barn",), page_end=len(told))
    later = Corpus([told + "Now the key is where the barn was.\nBo took the key.\n"], [question])
    whole, vocabulary = encode(later, selection=selection, max_facts=2)
    alone, _ = encode(
        Corpus([told], [question]), WORDS, vocabulary, selection=selection, max_facts=2
    )
    jax.tree.map(np.testing.assert_array_equal, batch_of(whole), batch_of(alone))


def test_preparation_counts_what_held_out_data_shares_with_training(tmp_path):
    seen, fresh = town_rows(3), town_rows(2, seed=9)
    reworded = [row | {"question": f"So, {row['question']}"} for row in seen[6:9]]
    files = {"data": seen, "valid_data": fresh[:1], "test_data": [*seen[:2], *reworded, fresh[6]]}
    paths = {
        name: str(write_rows(tmp_path / f"{name}.jsonl", rows)) for name, rows in files.items()
    }
    _, valid, test = prepare(DataConfig(**paths), WORDS).describe().splitlines()
    assert "also in train" not in valid
    assert test.endswith("also in train: 2 of the questions, 2 of the pages")


def test_a_story_question_is_shared_only_with_its_story():
    asked = Question("Where is Al?", answers=("barn",), support=(0,))
    pages = ["Al ran to the barn.", "Al went to the barn."]
    one, other = (Corpus(pages, [dataclasses.replace(asked, page=page)]) for page in (0, 1))
    assert (overlap(one, fingerprints(one)), overlap(other, fingerprints(one))) == ((1, 1), (0, 0))


@pytest.mark.slow
def test_testing_on_what_the_base_trained_on_is_pointed_out(tmp_path, capsys):
    old = [row for row in town_rows(4) if "built" in row["question"]]
    new = [row for row in town_rows(4, seed=5) if "built" in row["question"]]
    files = {name: write_rows(tmp_path / f"{name}.jsonl", rows) for name, rows in {
        "old": old[:9], "valid": old[9:], "new": new, "test": old[:4] + old[9:]
    }.items()}  # fmt: skip
    flags = [*SMALL, f"--valid_data={files['valid']}"]
    train.main([*flags, f"--data={files['old']}", f"--run_dir={tmp_path / 'run'}"])
    export.main([f"--checkpoint={tmp_path / 'run'}", f"--output={tmp_path / 'base'}"])
    flags += [f"--init_from={tmp_path / 'base'}", f"--run_dir={tmp_path / 'tuned'}"]
    train.main([*flags, f"--data={files['new']}", f"--test_data={files['test']}"])
    shared, notes = (
        "trained on 4 of these 7 questions and 2 of their 3 pages",
        capsys.readouterr().err,
    )
    assert f"test: base was {shared}" in notes and "valid: base was" not in notes
    evaluate.main([f"--checkpoint={tmp_path / 'tuned'}", f"--data={files['test']}"])
    assert shared in capsys.readouterr().err


@pytest.mark.parametrize("name", ["fast", "accurate"])
def test_the_bundled_readers_know_their_training_data(name, data_dir):
    trained_on = find_run(name).read_trained_on()
    taught, dev = (read_corpus(data_dir / f"squad/{n}-v1.1.json") for n in ("train", "dev"))
    assert 300 < overlap(taught, trained_on).pages < 442  # the rest were held out
    assert overlap(dev, trained_on).pages == 0
