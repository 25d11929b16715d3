"""The `dmn` command, the cache, transformers' way of asking, and very small data."""

import json
import subprocess
import sys
from pathlib import Path

import pytest

from dmn_jax import InputError, Reader, cache, train
from dmn_jax.__main__ import COMMANDS
from dmn_jax.training.events import Events
from samples import THINGS, write_rows

DMN = Path(sys.executable).with_name("dmn")
TOWN = "The gate is made of red brick.\r\nThe mill was built in 1875. The mill is made of slate."
WHEN, WHAT = "when was the mill built", "what is the gate made of"


def dmn(*arguments, status=0):
    done = subprocess.run([DMN, *map(str, arguments)], capture_output=True, text=True)
    assert done.returncode == status, done.stderr
    return done.stdout + done.stderr


def test_one_command_leads_to_the_others():
    assert all(f"\n  {name} " in dmn("--help") for name in ("ask", "prepare", "cache"))
    assert dmn("--version").startswith("dmn-jax 0.")
    assert dmn("tarin", status=2).startswith("error: 'tarin' is not one of ask")
    for name in COMMANDS:  # train and sweep start themselves over on the way
        assert f"dmn {name} " in dmn(name, "--help")


def test_a_terminal_gets_a_summary(quickstart, capsys, monkeypatch):
    monkeypatch.setattr(sys.stdout, "isatty", lambda: True)
    train.main(["--experiment=quickstart", f"--run_dir={quickstart}"])
    result = json.loads((quickstart / "result.json").read_text())
    _, _, test, hint = capsys.readouterr().out.splitlines()
    assert test.split()[:2] == ["Test", f"{result['exact_match']:.1f}%"] and str(quickstart) in hint


def test_clearing_the_cache_spares_data_and_other_files(tmp_path, monkeypatch, capsys):
    monkeypatch.setenv("DMN_CACHE_DIR", str(tmp_path))
    for name in ("compiled", "data", "mine"):
        (tmp_path / name).mkdir()
        (tmp_path / name / "file").write_bytes(bytes(1_500_000))
    cache.main([])
    assert "1.5 MB  compiled" in capsys.readouterr().out
    cache.main(["--clear"])
    assert sorted(path.name for path in tmp_path.iterdir()) == ["data", "mine"]
    cache.main(["--clear", "data"])
    with pytest.raises(InputError, match="'mine' is not one of"):
        cache.main(["--clear", "mine"])
    assert [path.name for path in tmp_path.iterdir()] == ["mine"]


def test_an_epochs_values_reach_tensorboard_at_once(tmp_path):
    events = Events(tmp_path)
    events.add({"step": 3, "train_loss": 0.5})
    assert b"train/loss" in next(tmp_path.iterdir()).read_bytes()
    events.close()


@pytest.fixture(scope="module")
def reader(pointer, pretrained_dir):
    return Reader.load(pointer, pretrained_dir)


def test_it_is_called_as_the_pipeline_was(reader):
    one = reader(question=WHEN, context=TOWN)
    assert one == {"score": one["score"], "start": 54, "end": 58, "answer": "1875"}
    assert one["score"] == reader.read(TOWN).ask(WHEN).confidence
    assert reader(WHEN, TOWN) == reader({"question": WHEN, "context": TOWN}) == one
    assert reader(question=[WHEN], context=[TOWN]) == one
    other = TOWN.replace("1875", "1702")
    several = reader(question=[WHEN, WHEN, WHAT], context=[TOWN, other, TOWN])
    assert [result["answer"] for result in several] == ["1875", "1702", "red brick"]
    ranked = reader([{"question": q, "context": TOWN} for q in (WHEN, WHAT)], top_k=2)
    assert [len(results) for results in ranked] == [2, 2] and ranked[0][0] == one
    with pytest.raises(InputError, match="2 questions for 1 contexts"):
        reader(question=[WHEN, WHAT], context=[TOWN])
    with pytest.raises(InputError, match="give question= and context="):
        reader(WHEN)


def test_it_declines_only_when_the_pipeline_would_have(reader):
    asked = {"question": "who painted a chapel", "context": TOWN}
    assert reader(**asked)["answer"]
    declined = reader(**asked, handle_impossible_answer=True)
    assert declined == {"score": declined["score"], "start": 0, "end": 0, "answer": ""}


def test_fine_tuning_on_one_page_says_whether_it_helped(pointer, pretrained_dir, tmp_path, capsys):
    page = " ".join(f"The {thing} was built in {1800 + n}." for n, thing in enumerate(THINGS))
    rows = [
        {"page": page, "question": f"{way} {thing} built", "answer": str(1800 + n)}
        for n, thing in enumerate(THINGS)
        for way in ("when was the", "when was")
    ]
    flags = [f"--init_from={pointer}", f"--pretrained_dir={pretrained_dir}", "--epochs=1"]
    train.main(
        [
            *flags,
            f"--data={write_rows(tmp_path / 'q.jsonl', rows)}",
            f"--run_dir={tmp_path / 'run'}",
        ]
    )
    printed = capsys.readouterr()
    assert "has 1 page(s)" in printed.err and json.loads(printed.out)["examples"] == 2
    assert "did not help" in printed.err or "no clear change" in printed.err
