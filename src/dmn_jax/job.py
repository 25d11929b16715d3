"""One training run as its flags describe it. Reading one is quick: only running it loads JAX."""

import dataclasses
from pathlib import Path
from typing import Any

from dmn_jax.config import FINE_TUNING, DeviceConfig, ModelConfig, TrainConfig
from dmn_jax.runs.compatibility import check_base, check_selector, check_validation, stored_settings
from dmn_jax.runs.directory import RunDirectory, find_run
from dmn_prep import cli
from dmn_prep.config import DataConfig, TextConfig
from dmn_prep.errors import InputError
from dmn_prep.settings import Settings, setting
from dmn_prep.store.prepared import Prepared

EXPERIMENTS = Path(__file__).parent / "experiments"


@dataclasses.dataclass(frozen=True)
class RunFlags(Settings):
    """Run"""

    experiment: str = setting("", "A bundled flag file, such as ds2; other flags override it.")
    run_dir: str = setting("", "Where the run is kept. Default: runs/ and the flag file's name.")
    prepared: str = setting("", "Train on this folder of prepared data, and read nothing else.")
    init_from: str = setting("", "Fine-tune this run directory or bundled reader.")


SETTINGS = (DataConfig, TextConfig, ModelConfig, TrainConfig)
GROUPS = (RunFlags, *SETTINGS, DeviceConfig, cli.Folders)


@dataclasses.dataclass(frozen=True)
class Job:
    groups: dict[str, Any]  # the SETTINGS, under the names that run.json gives them
    options: RunFlags
    devices: DeviceConfig
    folders: cli.Folders

    @classmethod
    def read(cls, flags: cli.Flags) -> "Job":
        """The settings are the flags, over those of the prepared data or the model to fine-tune."""
        options = flags.read(RunFlags)
        data = Prepared(options.prepared) if options.prepared else None
        text, model, training = TextConfig(), ModelConfig(), TrainConfig()
        if options.init_from:
            (model, text), training = stored_settings(_base(options)), FINE_TUNING
        source, text = (data.data_config, data.text_config) if data else (DataConfig(), text)
        groups: dict[str, Any] = {
            "data": flags.read(DataConfig, source).with_absolute_paths(),
            "text": flags.read(TextConfig, text),
            "model": flags.read(ModelConfig, model),
            "training": flags.read(TrainConfig, training),
        }
        if data:
            _check_prepared(data, groups["data"].fixed() | groups["text"].fixed())
        _check(groups, options)
        return cls(groups, options, flags.read(DeviceConfig), flags.read(cli.Folders))

    def run(self, directory: RunDirectory) -> dict[str, Any]:
        directory.check_resumable(self.groups, {})

        from dmn_jax import runtime
        from dmn_jax.experiment import run_experiment
        from dmn_jax.runs.saved_model import Trained

        runtime.start(self.devices)
        groups, options, pretrained_dir = self.groups, self.options, self.folders.pretrained_dir
        base = Trained.load(options.init_from, pretrained_dir) if options.init_from else None
        if options.prepared:
            data = Prepared(options.prepared, pretrained_dir)
        else:
            from dmn_prep.prepare import prepare

            vocabulary = base.model.vocabulary if base else None
            data_dir = self.folders.data_dir
            data = prepare(groups["data"], groups["text"], data_dir, pretrained_dir, vocabulary)
        cli.note(data.describe())
        return run_experiment(groups["model"], data, groups["training"], directory.path, base)


def parse_flags(argv: list[str], usage: str | None = None, *own: type[Settings]) -> cli.Flags:
    """A job's flags, and the command's `own`."""
    flags = cli.Flags(argv, usage, *own, *GROUPS)
    if name := flags.read(RunFlags).experiment:
        return cli.Flags([f"--flagfile={experiment_file(name)}", *argv], usage, *own, *GROUPS)
    return flags


def experiment_file(name: str) -> Path:
    files = {path.stem: path for path in sorted(EXPERIMENTS.glob("*.flags"))}
    if name not in files:
        raise InputError(f"--experiment={name}: choose {', '.join(files)}")
    return files[name]


def run_path(flags: cli.Flags, *suffixes: str) -> Path:
    if given := flags.read(RunFlags).run_dir:
        return Path(given).expanduser()
    data = Job.read(flags).groups["data"]
    stem = Path(flags.flagfile or data.data or data.dataset).stem
    return Path("runs") / "-".join([stem, *suffixes])


def _base(options: RunFlags) -> dict[str, Any]:
    return find_run(options.init_from).read_built_in()


def _check(groups: dict[str, Any], options: RunFlags) -> None:
    model, text = groups["model"], groups["text"]
    model.check_against(text)
    check_validation(groups["training"], groups["data"].valid_share > 0)
    if options.init_from:
        check_base(_base(options), model, text)
    elif model.selector:
        check_selector(model, text)


def _check_prepared(data: Prepared, asked: dict[str, Any]) -> None:
    for name, value in (data.data_config.fixed() | data.text_config.fixed()).items():
        if asked[name] != value:
            raise InputError(f"{data.folder}: prepared with --{name}={value}, not {asked[name]}")
