"""Modules and models from a user's own file, and flags that belong to the chosen parts."""

import json
import re
import shlex
import shutil
from pathlib import Path

import pytest

from dmn_jax import InputError, Reader, ask, evaluate, export, sweep, train
from dmn_jax.config import ModelConfig
from dmn_jax.job import EXPERIMENTS, Job, parse_flags
from samples import TINY_FLAGS, write_rows

OWN_PARTS = Path(__file__).parent / "own_parts.py"
PLUGIN = f"--plugin={OWN_PARTS}"
COMMANDS = {"train": train, "evaluate": evaluate, "export": export, "ask": ask}


@pytest.fixture(scope="module")
def places(tmp_path_factory):
    """Flags for one-sentence pages, whose answer even a bag of words can learn."""
    rows = [
        {"question": "where is it", "answer": place, "page": f"It is in the {place} on day {n}."}
        for place in ("barn", "pond", "hill")
        for n in range(20)
    ]
    data = write_rows(tmp_path_factory.mktemp("places") / "places.jsonl", rows)
    return ["--experiment=quickstart", f"--data={data}", "--epochs=30", "--decay_epochs=30"]


def test_the_manuals_example_trains_evaluates_exports_and_answers(tmp_path, monkeypatch, capsys):
    manual = (Path(__file__).parents[1] / "docs/extending.md").read_text()
    (tmp_path / "my_memory.py").write_text(re.search(r"```python\n(.*?)```", manual, re.S)[1])
    monkeypatch.chdir(tmp_path)
    printed = {}
    for name, arguments in re.findall(r"^dmn (\w+) (.*)", manual, re.M):
        COMMANDS[name].main(shlex.split(arguments))
        printed[name] = capsys.readouterr().out
    assert list(printed) == list(COMMANDS)
    result = json.loads(printed["train"])
    assert result["exact_match"] > 90 and f" {result['exact_match']}\n" in printed["evaluate"]
    assert printed["ask"].startswith("barn  (confidence")
    stored = json.loads(Path("dot-reader/run.json").read_text())
    assert stored["model"].items() >= {"memory_module": "DotProduct", "sharpness": 1}.items()
    assert "my_memory" not in json.dumps(stored)


@pytest.mark.parametrize(
    "flags",
    [["--model=Bag"], ["--input_module=Summed", "--answer_module=TwoLayer", "--units=9"]],
    ids=["model", "modules"],
)
def test_own_parts_train_export_and_answer(places, flags, tmp_path, capsys):
    train.main([*places, PLUGIN, *flags, f"--run_dir={tmp_path / 'run'}"])
    assert json.loads(capsys.readouterr().out)["exact_match"] == 100
    export.main([f"--checkpoint={tmp_path / 'run'}", PLUGIN, f"--output={tmp_path / 'small'}"])
    page = Reader.load(tmp_path / "small", plugins=[OWN_PARTS]).read("It is in the pond.")
    assert page.ask("where is it").text == "pond"
    with pytest.raises(InputError, match="is not built in; give the file that defines it"):
        Reader.load(tmp_path / "small")


def test_a_sweep_varies_a_plugins_setting(places, tmp_path):
    flags = [*places, PLUGIN, "--model=Bag", "--epochs=1", "--vary=self_vote=0,1"]
    sweep.main([*flags, f"--run_dir={tmp_path}"])
    results = [json.loads(p.read_text()) for p in sorted(tmp_path.rglob("result.json"))]
    assert [result["config"]["model"] for result in results] == [
        {"model": "Bag", "self_vote": vote} for vote in (0, 1)
    ]
    assert results[0]["loss"] != results[1]["loss"]


@pytest.mark.parametrize("name", ["marker.py", "marker.py:Bag", "marker.Bag", "marker:Bag"])
def test_opening_a_run_never_imports_what_it_names(name, tmp_path, monkeypatch):
    run = shutil.copytree(Path(__file__).parent / "fixtures/format1/run", tmp_path / "run")
    (run / "marker.py").write_text(f"open({str(tmp_path / 'ran')!r}, 'w').close()")
    monkeypatch.chdir(run)
    monkeypatch.syspath_prepend(run)
    stored = json.loads((run / "run.json").read_text())
    for changes in ({"memory_module": name}, {"plugin": [name]}, {"plugins": [name]}):
        (run / "run.json").write_text(json.dumps(stored | {"model": stored["model"] | changes}))
        with pytest.raises(InputError, match=r"is not built in|is unknown"):
            Reader.load(run)
    assert not (tmp_path / "ran").exists()


@pytest.mark.parametrize(
    ("source", "message"),
    [
        (None, "no such Python file"),
        ("x = 1", "defines no config"),
        ("seed: int = setting(0, 'Mine.')", "Mine: --seed is another flag"),
        ("layers: float = setting(0.5, 'Mine.')", "Mine: --layers is another flag"),
        ("layers: int = setting(1, 'Mine.')", "--layers is a setting of two of the chosen parts"),
    ],
)
def test_a_wrong_plugin_gets_one_line(source, message, tmp_path):
    if source and "setting" in source:
        source = (
            "import dataclasses\nfrom dmn_prep.settings import setting\n"
            "from dmn_jax.models.dmn.config import MemoryConfig\n"
            f"@dataclasses.dataclass(frozen=True)\nclass Mine(MemoryConfig):\n    {source}"
        )
    if source:
        (tmp_path / "mine.py").write_text(source)
    with pytest.raises(InputError, match=message):
        Job.read(parse_flags([f"--plugin={tmp_path / 'mine.py'}", "--memory_module=Mine"]))


def test_a_config_holds_only_the_settings_of_its_parts():
    config = ModelConfig("memory_network", hidden=7, hops=3, layers=9)
    assert config.to_json() == {
        "model": "memory_network",
        "embedding": 50,
        "bfloat16": False,
        "hops": 3,
    }
    assert config == ModelConfig(**config.to_json()) != config.replace(hops=1)
    with pytest.raises(InputError, match="--hopz: no model or module has this setting"):
        ModelConfig(hopz=1)


@pytest.mark.parametrize(
    "flags",
    [
        ["--experiment=ds3", "--vary=layers=1,2,3"],
        ["--experiment=ds3", "--vary=embedding=8,16"],
        ["--experiment=ds3", "--vary=gate_targets=last,in_order"],
        ["--experiment=ds3", "--vary=hops=1,2", "--vary=recency=true,false"],
        ["--experiment=babi_dmn", "--vary=trim_seed=1,2"],
        ["--experiment=babi_keras", "--model=lstm", "--vary=dropout=0,0.5"],
        ["--experiment=babi_keras", "--vary=memory_module=gated_gru,weighted_gru"],
    ],
)
def test_a_sweep_over_a_flag_with_no_effect_is_refused(flags):
    name = flags[-1].split("=")[1]
    with pytest.raises(InputError, match=f"--vary={name}: it has no effect"):
        sweep.main([*flags, "--dry_run"])


def test_a_flag_that_only_some_trials_use_gets_a_note(capsys):
    grid = ["--vary=input_module=page_gru,linked", "--vary=layers=1,2"]
    sweep.main(["--experiment=quickstart", *grid, "--dry_run"])
    assert capsys.readouterr().err == "note: --layers has no effect in 2 of the 4 settings\n"


def test_train_notes_a_flag_with_no_effect_and_does_not_record_it(tmp_path, capsys):
    train.main([*TINY_FLAGS, "--layers=3", "--recency", "--max_steps=1", f"--run_dir={tmp_path}"])
    assert "--layers, --recency will have no effect\n" in capsys.readouterr().err
    stored = json.loads((tmp_path / "run.json").read_text())["model"]
    assert "time_scale" in stored and not {"layers", "recency", "adapter_rank"} & stored.keys()


@pytest.mark.parametrize("name", sorted(path.stem for path in EXPERIMENTS.glob("*.flags")))
def test_every_flag_of_an_experiment_has_an_effect(name):
    assert not Job.read(parse_flags([f"--experiment={name}"])).ignored
