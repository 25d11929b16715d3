"""Trains a model, or resumes its training, and prints the result as JSON.

python -m dmn_jax.train --flagfile=experiments/ds2.flags [--run_dir=runs/ds2]
python -m dmn_jax.train --experiment=quickstart
python -m dmn_jax.train --data=questions.csv --init_from=fast --run_dir=runs/mine
"""

import dataclasses
import json
from pathlib import Path
from typing import Any

from dmn_jax.config import FINE_TUNING, DeviceConfig, ModelConfig, TrainConfig
from dmn_jax.huge_pages import restart_with_huge_pages
from dmn_jax.run_directory import RunDirectory, find_run
from dmn_prep import cli
from dmn_prep.config import DataConfig, TextConfig
from dmn_prep.errors import InputError
from dmn_prep.prepared import Prepared
from dmn_prep.settings import Settings, setting

EXPERIMENTS = Path(__file__).parent / "experiments"


@dataclasses.dataclass(frozen=True)
class RunFlags(Settings):
    """Run"""

    experiment: str = setting("", "A bundled flag file, such as ds2; other flags override it.")
    run_dir: str = setting("", "Where the run is kept. Default: runs/ and the flag file's name.")
    prepared: str = setting("", "Train on this folder of prepared data, and read nothing else.")
    init_from: str = setting("", "Fine-tune this run directory or bundled reader.")


GROUPS = (RunFlags, DataConfig, TextConfig, ModelConfig, TrainConfig, DeviceConfig, cli.Folders)


def main(argv: list[str]) -> None:
    flags = parse_flags(argv)
    options, folders = flags.read(RunFlags), flags.read(cli.Folders)
    data = Prepared(options.prepared, folders.pretrained_dir) if options.prepared else None
    groups = read_groups(flags, options, data)
    run = RunDirectory(options.run_dir or default_run_dir(flags, groups["data"]))
    run.check_resumable(groups, {})

    from dmn_jax import runtime

    runtime.start(flags.read(DeviceConfig))

    from dmn_jax.experiment import run_experiment
    from dmn_jax.trained import Trained

    base = Trained.load(options.init_from, folders.pretrained_dir) if options.init_from else None
    if data is None:
        from dmn_prep.prepare import prepare

        vocabulary = base.model.vocabulary if base else None
        data = prepare(
            groups["data"], groups["text"], folders.data_dir, folders.pretrained_dir, vocabulary
        )
    cli.note(data.describe())
    if result := run_experiment(groups["model"], data, groups["training"], run.path, base):
        print(json.dumps({k: v for k, v in result.items() if k not in ("config", "versions")}))


def parse_flags(argv: list[str]) -> cli.Flags:
    flags = cli.Flags(argv, __doc__, *GROUPS)
    if name := flags.read(RunFlags).experiment:
        return cli.Flags([f"--flagfile={experiment_file(name)}", *argv], __doc__, *GROUPS)
    return flags


def read_groups(flags: cli.Flags, options: RunFlags, data: Prepared | None) -> dict[str, Any]:
    """The settings: flags, over those of the prepared data or the model to fine-tune."""
    text, model, training = TextConfig(), ModelConfig(), TrainConfig()
    if options.init_from:
        base = find_run(options.init_from).read_manifest()
        text, model = TextConfig.from_json(base["text"]), ModelConfig.from_json(base["model"])
        training = FINE_TUNING
    groups: dict[str, Any] = {
        "data": flags.read(DataConfig, data.data_config if data else None).with_absolute_paths(),
        "text": flags.read(TextConfig, data.text_config if data else text),
        "model": flags.read(ModelConfig, model),
        "training": flags.read(TrainConfig, training),
    }
    groups["model"].check_against(groups["text"])
    if data:
        asked = groups["data"].fixed() | groups["text"].fixed()
        for name, value in (data.data_config.fixed() | data.text_config.fixed()).items():
            if asked[name] != value:
                raise InputError(
                    f"{data.folder}: prepared with --{name}={value}, not {asked[name]}"
                )
    return groups


def experiment_file(name: str) -> Path:
    files = {path.stem: path for path in sorted(EXPERIMENTS.glob("*.flags"))}
    if name not in files:
        raise InputError(f"--experiment={name}: choose {', '.join(files)}")
    return files[name]


def default_run_dir(flags: cli.Flags, data: DataConfig) -> Path:
    return Path("runs") / Path(flags.flagfile or data.data or data.dataset).stem


if __name__ == "__main__":
    restart_with_huge_pages()
    cli.run(main)
