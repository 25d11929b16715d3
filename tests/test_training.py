import dataclasses
import json
import math
import os
import shutil
import signal
import subprocess
import sys
import time

import jax.numpy as jnp
import numpy as np
import optax
import pytest
from tensorboardX.proto.event_pb2 import Event

from dmn_jax import evaluate, train
from dmn_jax.config import ModelConfig, TrainConfig
from dmn_jax.experiment import run_experiment
from dmn_jax.interface import Model, Prediction, WordScores
from dmn_jax.runs.checkpoints import Checkpoints
from dmn_jax.runs.saved_model import SavedModel
from dmn_jax.training.optimizers import make_optimizer, schedule
from dmn_prep.config import DataConfig, TextConfig
from dmn_prep.errors import InputError
from dmn_prep.prepare import prepare
from samples import TINY_FLAGS, WORDS, assert_same_end, metrics_of, saved_arrays, write_rows

TINY = [*TINY_FLAGS, "--dropout=0.1", "--batch_size=16"]


def test_the_quickstart_learns_and_records_its_result(quickstart, capsys):
    result = json.loads((quickstart / "result.json").read_text())
    assert result["exact_match"] >= 99
    assert result["shuffled_exact_match"] < 30
    assert {"config", "data_hash", "versions", "seed", "device", "wall_seconds"} <= result.keys()
    assert metrics_of(quickstart, "epoch") == list(range(1, result["epochs"] + 1))
    evaluate.main([f"--checkpoint={quickstart}", "--json"])
    assert json.loads(capsys.readouterr().out).items() <= result.items()


def test_tensorboard_events_hold_the_metrics(quickstart):
    (path,) = (quickstart / "tensorboard").iterdir()
    records, losses = path.read_bytes(), {}
    while records:  # a length, its checksum, the event and its checksum
        end = 12 + int.from_bytes(records[:8], "little")
        event, records = Event.FromString(records[12:end]), records[end + 4 :]
        for value in event.summary.value:
            if value.tag == "train/loss":
                losses[event.step] = value.simple_value
    assert list(losses) == metrics_of(quickstart, "step")
    assert list(losses.values()) == pytest.approx(metrics_of(quickstart, "train_loss"))


def test_a_moved_run_evaluates_without_its_prepared_data(quickstart, tmp_path, capsys):
    moved = shutil.copytree(quickstart, tmp_path / "dossier déplacé")
    manifest = json.loads((moved / "run.json").read_text())
    (moved / "run.json").write_text(json.dumps(manifest | {"prepared": str(tmp_path / "gone")}))
    evaluate.main([f"--checkpoint={moved}", "--json", f"--predictions={tmp_path / 'p.jsonl'}"])
    scores = json.loads(capsys.readouterr().out)
    assert scores.items() <= json.loads((moved / "result.json").read_text()).items()
    lines = [json.loads(line) for line in (tmp_path / "p.jsonl").read_text().splitlines()]
    right = sum(line["answer"] == line["expected"][0] for line in lines)
    assert 100 * right / scores["examples"] == pytest.approx(scores["exact_match"], abs=0.01)


def test_stopping_inside_an_epoch_and_resuming_changes_nothing(tmp_path):
    whole, parts = tmp_path / "whole", tmp_path / "parts"
    train.main([*TINY, "--epochs=3", f"--run_dir={whole}"])
    for stop in ("--max_steps=10", "--epochs=3"):
        train.main([*TINY, stop, f"--run_dir={parts}"])
    assert_same_end(whole, parts, ["latest"])  # the extra validation may be the best
    scored = (parts / "result.json").stat().st_mtime_ns
    train.main([*TINY, "--epochs=3", f"--run_dir={parts}"])
    assert (parts / "result.json").stat().st_mtime_ns == scored


@pytest.mark.slow
def test_signals_lose_nothing(tmp_path, command):
    def wait_for_an_epoch_after(epoch):
        deadline = time.monotonic() + 240
        while len(metrics_of(run, "epoch")) <= epoch:
            assert process.poll() is None and time.monotonic() < deadline
            time.sleep(0.01)

    run, flags, epoch = tmp_path / "run", [*TINY, "--checkpoint_seconds=0.05"], 0
    for number in (signal.SIGTERM, signal.SIGINT):
        line = [sys.executable, "-m", "dmn_jax.train", *flags, "--epochs=9999", f"--run_dir={run}"]
        with subprocess.Popen(line) as process:
            try:
                wait_for_an_epoch_after(epoch + 1)
                process.send_signal(number)
                assert process.wait(60) == 130
            finally:
                process.kill()
        epoch = len(metrics_of(run, "epoch"))
        assert Checkpoints(run / "latest", read_only=True).step >= metrics_of(run, "step")[-1]
    for folder in (run, tmp_path / "unbroken"):
        command("dmn_jax.train", *TINY, f"--epochs={epoch + 2}", f"--run_dir={folder}")
    assert_same_end(run, tmp_path / "unbroken")


def test_accumulating_changes_no_loss_and_bfloat16_changes_it_little(tmp_path):
    def losses(flag):
        train.main([*TINY, "--epochs=2", "--noscore_test", flag, f"--run_dir={tmp_path / flag}"])
        return metrics_of(tmp_path / flag, "train_loss")

    plain, mixed = losses("--accumulate=1"), losses("--bfloat16")
    assert losses("--accumulate=3") == pytest.approx(plain, rel=1e-4)
    assert mixed == pytest.approx(plain, rel=0.02) and mixed != plain


def test_another_runs_directory_is_never_written(quickstart, tmp_path):
    flags = ["--experiment=quickstart", f"--run_dir={quickstart}"]
    with pytest.raises(InputError, match="hops was 2, now 3; seed was 0, now 1"):
        train.main([*flags, "--hops=3", "--seed=1", "--epochs=9"])
    (tmp_path / "thesis.tex").write_text("years of work")
    with pytest.raises(InputError, match="holds other files"):
        train.main(["--experiment=quickstart", f"--run_dir={tmp_path}"])


@pytest.mark.slow
def test_trained_vectors_of_any_width_restore_and_fine_tune(tmp_path):
    (tmp_path / "vectors.txt").write_text("fox 1 0 0\nowl 0 1 0\nbarn 0 0 1\n")
    vectors = [f"--vectors={tmp_path / 'vectors.txt'}", "--train_vectors", "--epochs=1"]
    train.main([*TINY, *vectors, f"--run_dir={tmp_path / 'base'}"])
    tuning = [
        *TINY,
        *vectors,
        f"--init_from={tmp_path / 'base'}",
        f"--run_dir={tmp_path / 'tuned'}",
    ]
    for epochs in (1, 2):
        train.main([*tuning, f"--epochs={epochs}"])
    assert metrics_of(tmp_path / "tuned", "epoch") == [1, 2]
    table = SavedModel.load(tmp_path / "tuned").params["embed"]["table"]
    np.testing.assert_allclose(table[3:], np.eye(3), atol=0.3)
    assert not np.array_equal(table[3:], np.eye(3))


def test_shuffling_questions_exposes_one_answer_a_page(tmp_path, capsys):
    """The paper's DS1: a page's questions share their answer, and appear in every split."""
    rows = [
        {"question": f"what of {n}", "answer": f"a{page}", "page": f"Page p{page}.", "split": split}
        for page in range(8)
        for n, split in enumerate(["train"] * 8 + ["valid"] + ["test"] * 3)
    ]
    flags = ["--experiment=quickstart", "--gate_loss=0", "--epochs=20", "--decay_epochs=0"]
    train.main(
        [*flags, f"--data={write_rows(tmp_path / 'd.jsonl', rows)}", f"--run_dir={tmp_path / 'r'}"]
    )
    capsys.readouterr()
    evaluate.main([f"--checkpoint={tmp_path / 'r'}", "--json"])
    scores = json.loads(capsys.readouterr().out)
    assert scores["shuffled_exact_match"] == scores["exact_match"] == 100


@dataclasses.dataclass(frozen=True)
class Prior(Model):
    """A user's own model: it ignores the page and learns how common each answer is."""

    words: int
    poisoned_above: float = math.inf

    def init(self, key, inputs):
        return {"params": {"logits": jnp.zeros(self.words)}}

    def predict(self, variables, inputs):
        logits = variables["params"]["logits"]
        return Prediction(WordScores(jnp.tile(logits, (len(inputs.example), 1))))

    def loss(self, variables, batch, key):
        loss = super().loss(variables, batch, key)
        is_poisoned = variables["params"]["logits"].max() > self.poisoned_above
        return loss._replace(value=loss.value * jnp.where(is_poisoned, jnp.nan, 1))


@pytest.fixture
def skewed(tmp_path):
    """Training says that the answer is mostly oak; validation, that it is not."""
    answers = {"train": ["oak"] * 3 + ["iron"], "valid": ["iron"], "test": ["oak", "iron"]}
    rows = [
        {"question": "what", "answer": answer, "page": "Oak or iron.", "split": split}
        for split in answers
        for answer in answers[split]
    ]
    return prepare(DataConfig(data=str(write_rows(tmp_path / "d.jsonl", rows))), WORDS)


PLAIN = TrainConfig(50, optimizer="adam", learning_rate=0.3, warmup_steps=0, decay_epochs=0)


def test_a_users_model_trains_and_stops_early(skewed, tmp_path):
    words = len(skewed.vocabulary.words)
    result = run_experiment(
        Prior(words), skewed, dataclasses.replace(PLAIN, patience=3), tmp_path / "r"
    )
    matches = metrics_of(tmp_path / "r", "valid_exact_match")
    assert metrics_of(tmp_path / "r", "train_loss")[0] == pytest.approx(math.log(words))
    assert result["best"]["epoch"] == 1 + np.argmax(matches) == result["epochs"] - 3
    assert result["exact_match"] == 50


def test_a_loss_gone_nan_keeps_the_last_good_checkpoint(skewed, tmp_path):
    model = Prior(len(skewed.vocabulary.words), poisoned_above=1)
    with pytest.raises(InputError, match="no longer finite"):
        run_experiment(
            model, skewed, dataclasses.replace(PLAIN, checkpoint_seconds=0), tmp_path / "r"
        )
    arrays = saved_arrays(tmp_path / "r" / "latest")
    assert arrays and all(np.isfinite(array).all() for array in arrays)


def test_the_schedule_and_l2():
    rate = schedule(TrainConfig(learning_rate=1, warmup_steps=9, decay_epochs=1), 109)
    assert [float(rate(step)) for step in (0, 9, 59, 500)] == pytest.approx([0.1, 1, 0.5, 0.01])

    params = {"kernel": jnp.array([[1.0, -2.0]]), "bias": jnp.ones(2)}
    gradients = {"kernel": jnp.array([[-0.4, 0.4]]), "bias": -0.4 * jnp.ones(2)}
    ours, adam = (
        make_optimizer(dataclasses.replace(PLAIN, l2=0.5, weight_decay=0), 1),
        optax.adam(0.3),
    )
    penalised = gradients | {"kernel": gradients["kernel"] + 0.5 * params["kernel"]}
    expected = adam.update(penalised, adam.init(params))[0]
    for name, update in ours.update(gradients, ours.init(params), params)[0].items():
        np.testing.assert_allclose(update, expected[name], rtol=1e-5)


def test_prepared_data_trains_with_only_the_training_libraries(tmp_path):
    flags = train.parse_flags(TINY)
    prepared = prepare(flags.read(DataConfig), flags.read(TextConfig)).folder
    absent = "bs4 filelock huggingface_hub jaxtyping platformdirs pooch regex safetensors"
    absent += " flask jinja2 matplotlib selectolax sentencex Stemmer tensorboardX tokenizers"
    code = f"import sys; sys.modules.update(dict.fromkeys({absent.split()}))\n"
    code += "from dmn_jax.train import main; main(sys.argv[1:])"
    line = [sys.executable, "-c", code, *TINY, f"--prepared={prepared}", f"--run_dir={tmp_path}"]
    environment = {name: value for name, value in os.environ.items() if name != "DMN_CACHE_DIR"}
    output = subprocess.check_output([*line, "--epochs=1"], env=environment)
    assert json.loads(output)["examples"] == 100


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (["--dropout=1"], "must be at least 0 and below 1"),
        (["--learning_rate=nan"], "must be at least 0"),
        (["--hops=many"], "hops"),
        (["--selection=best"], "choose learned, ranked, random, latest"),
        (["--answer_module=softmax"], "needs --tokens=words"),
        (["--input_module=page_gru"], "needs --input_module=question_aware"),
        (["--keep_answer", "false"], "unexpected argument 'false'"),
        (["--experiment=ds9"], "choose .*ds1, ds2"),
        (["--model=lstm"], "needs --tokens=words and --vectors=none"),
        (["--end_of_passes"], "needs --gate_targets=in_order"),
        (["--tasks=2"], "needs --dataset=babi"),
        (["--dataset=babi", "--tasks=3-21"], "give numbers from 1 to 20"),
        (["--hopz=2"], "Did you mean: hops"),
        (["--experiment=babi_keras", "--keep=best", "--data="], "no validation split"),
        (["--dataset=babi", "--tasks=2"], "and no --data"),
        (["--vectors=none"], "needs --tokens=words"),
        (["--tokens=words", "--vectors=glove.6B.60d"], "no such file, nor one of"),
        (["--ranking_weights=1,1,1,1,1,1,1,nan"], "needs 8 numbers"),
        (["--memory_module=gru"], "choose weighted_sum, .* or give the file"),
        (["--input_module=encoder"], "needs a --selector, or --read_tokens up to 448"),
        (["--experiment=reader_accurate", "--selector=quick"], "no such run directory"),
        (["--experiment=reader_accurate", "--read_shortlist=50"], "must be from 101 to 448"),
        (["--experiment=reader_accurate", "--max_answer=9"], "the model of --selector has 20"),
        (["--init_from=fast", "--hidden=64"], "the model of --init_from has 128"),
    ],
)
def test_wrong_flags_are_refused_before_any_work(flags, message, tmp_path):
    with pytest.raises(InputError, match=message):
        train.main([f"--data_dir={tmp_path}", "--data=absent.csv", *flags])


def test_the_fast_readers_settings_are_the_defaults():
    flags = train.parse_flags(["--experiment=reader_fast"])
    for group in (DataConfig, TextConfig, TrainConfig):
        assert flags.read(group) == group()
    assert train.Job.read(flags).settings.model == ModelConfig()


@pytest.mark.slow
def test_overfit_learns_its_25_examples(data_dir, tmp_path, capsys):
    if not (data_dir / "glove/glove.6B.50d.txt").exists():
        pytest.skip("needs GloVe")
    train.main(
        ["--experiment=overfit", "--max_facts=5", "--batch_size=25", f"--run_dir={tmp_path}"]
    )
    capsys.readouterr()
    evaluate.main([f"--checkpoint={tmp_path}", "--split=train", "--json"])
    assert (
        json.loads(capsys.readouterr().out).items() >= {"examples": 25, "exact_match": 100}.items()
    )
