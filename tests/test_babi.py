"""The bAbI tasks as data, and training on them from end to end."""

import dataclasses
import json

import pytest

from dmn_jax import Reader, evaluate, train
from dmn_jax.job import parse_flags
from dmn_prep.__main__ import STORIES
from dmn_prep.config import DataConfig, TextConfig
from dmn_prep.errors import InputError
from dmn_prep.prepare import prepare
from samples import WORDS, babi_text, metrics_of


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    """Laid out as the archive is, with stories of our own."""
    root = tmp_path_factory.mktemp("data")
    for variant, stories in (("en", 200), ("hn-10k", 30)):
        (tasks := root / "babi/tasks_1-20_v1-2" / variant).mkdir(parents=True)
        for task in (1, 2, 12):
            (tasks / f"qa{task}_lists_train.txt").write_text(babi_text(stories, task))
            (tasks / f"qa{task}_lists_test.txt").write_text(babi_text(20, -task - 50))
    return root


def ids(data, name):
    split = data.split(name)
    return {split.question(row).id for row in range(len(split))}


@pytest.mark.parametrize(
    ("text", "numbers"), [("7", [7]), ("4-6, 1,5", [1, 4, 5, 6]), ("All", list(range(1, 21)))]
)
def test_tasks_are_listed_as_people_write_them(text, numbers):
    assert DataConfig("babi", tasks=text).task_numbers() == numbers


def test_preparing_babi_alone_prepares_it_for_the_original_dmn():
    assert parse_flags(["--experiment=babi_dmn"]).read(TextConfig) == STORIES


def test_each_tasks_last_stories_validate(folder):
    data = prepare(DataConfig("babi", "1,12", "hn-10k"), WORDS, folder)
    assert ids(data, "valid") == {f"task{t}-train-{n}" for t in (1, 12) for n in (28, 29, 30)}
    assert (len(ids(data, "train")), len(ids(data, "test"))) == (54, 40)
    assert {"key,lamp", "rope"} <= set(data.vocabulary.words)
    with pytest.raises(InputError, match=r"hn-10k: has no qa3_\*_train.txt"):
        prepare(DataConfig("babi", "1-3", "hn-10k"), WORDS, folder)


def test_questions_that_lose_a_supporting_fact_are_counted(folder):
    text = (folder / "babi/tasks_1-20_v1-2/en/qa1_lists_test.txt").read_text()
    # The first statement always supports the answer, and three statements fit.
    lost = sum(int(line.split()[0]) > 4 for line in text.splitlines() if "?" in line)
    data = prepare(DataConfig("babi"), dataclasses.replace(WORDS, max_facts=3), folder)
    assert 0 < lost == data.summary["test"]["support_lost"]
    assert data.describe().endswith(f"lose a supporting fact to --max_facts: {lost}")


@pytest.mark.slow
def test_the_original_dmn_spells_lists_and_ends_its_passes(folder, tmp_path, capsys):
    flags = ["--experiment=babi_dmn", "--tasks=1-2", "--hidden=24", "--epochs=25"]
    train.main([*flags, "--decay_epochs=25", f"--data_dir={folder}", f"--run_dir={tmp_path}"])
    result = json.loads(capsys.readouterr().out)
    assert result["task_1"] == result["task_2"] == result["gates_in_order"] == 100
    reader = Reader.load(tmp_path)
    two = reader.read("Ada took the rope. Ada took the key. Bo sat down.").ask("What has Ada got?")
    assert (two.text, two.evidence) == ("rope,key", "Ada took the key")
    assert two.attention.round().tolist() == [[1, 0, 0], [0, 1, 0], [0, 0, 0]]
    assert reader.read("Ada took the lamp.").ask("What has Ada got?").text == "lamp"

    # Part of a list, or its items in another order, counts for nothing.
    story = "1 Ada took the rope.\n2 Ada took the key.\n3 What has Ada got?\t{}\t1 2\n"
    answers = ("rope,key", "key,rope", "rope", "rope,key,lamp")
    (tmp_path / "lists.txt").write_text("".join(map(story.format, answers)))
    evaluate.main([f"--checkpoint={tmp_path}", f"--data={tmp_path / 'lists.txt'}", "--json"])
    scores = json.loads(capsys.readouterr().out)
    assert scores["exact_match"] == scores["f1"] == 25


@pytest.mark.slow
def test_a_keras_model_trains_on_everything_and_answers(folder, tmp_path, capsys):
    flags = ["--experiment=babi_keras", f"--data_dir={folder}", "--learning_rate=0.01"]
    train.main([*flags, "--epochs=40", f"--run_dir={tmp_path / 'run'}"])
    assert json.loads(capsys.readouterr().out)["exact_match"] > 80
    assert metrics_of(tmp_path / "run", "step")[0] == 7  # all 200 questions, in batches of 32
    story = "Bo sat down. " * 50 + "Ada took the key. Bo sat down."
    answer = Reader.load(tmp_path / "run").read(story).ask("what has Ada got?")
    assert (answer.unknown_words, answer.evidence) == (["what"], "")
    with pytest.raises(InputError, match="no validation split needs --keep=last"):
        train.main([*flags, "--keep=best", f"--run_dir={tmp_path / 'other'}"])


@pytest.mark.slow
def test_the_memory_network_follows_two_facts(data_dir, tmp_path, capsys):
    flags = ["--experiment=babi_memory_network", "--tasks=2", "--epochs=15", "--noscore_test"]
    train.main([*flags, f"--run_dir={tmp_path}"])
    assert json.loads(capsys.readouterr().out)["best"]["valid_exact_match"] >= 95
