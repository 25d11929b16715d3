"""One training run as its flags describe it. Reading one is quick: only running it loads JAX."""

import dataclasses
from pathlib import Path
from typing import Any

from dmn_jax.config import FINE_TUNING, DeviceConfig, ModelConfig, TrainConfig
from dmn_jax.models.catalogue import check_names, flag_groups
from dmn_jax.models.parts import Part
from dmn_jax.models.plugins import PluginFlags, load_plugins
from dmn_jax.runs.compatibility import check_base, check_selector, check_validation
from dmn_jax.runs.directory import RunDirectory
from dmn_jax.runs.finding import find_run
from dmn_jax.runs.migrations import EARLIER_READERS
from dmn_jax.runs.settings import RunSettings
from dmn_prep import cli
from dmn_prep.config import DataConfig, TextConfig
from dmn_prep.errors import InputError
from dmn_prep.settings import Settings, setting
from dmn_prep.store.prepared import Prepared

# A wheel has them in the package, and a checkout beside src/.
EXPERIMENTS = Path(__file__).with_name("experiments")
EXPERIMENTS = EXPERIMENTS if EXPERIMENTS.is_dir() else Path(__file__).parents[2] / "experiments"
# Fine-tuned on answers alone, a reader would learn that there always is one.
STILL_DECLINING = DataConfig(made_unanswerable=0.15)


@dataclasses.dataclass(frozen=True)
class RunFlags(Settings):
    """Run"""

    experiment: str = setting("", "A bundled flag file, such as ds2; other flags override it.")
    run_dir: str = setting("", "Where the run is kept. Default: runs/ and the flag file's name.")
    prepared: str = setting("", "Train on this folder of prepared data, and read nothing else.")
    init_from: str = setting("", "Fine-tune this run directory or bundled reader.")


@dataclasses.dataclass(frozen=True)
class Job:
    settings: RunSettings
    options: RunFlags
    devices: DeviceConfig
    folders: cli.Folders
    ignored: set[str]  # flags that were given, and have no effect on this run

    @classmethod
    def read(cls, flags: cli.Flags, run: RunDirectory | None = None) -> "Job":
        """The settings are the flags, over those of the prepared data or the model to fine-tune."""
        options, plugins = flags.read(RunFlags), load_plugins(flags.read(PluginFlags).plugin)
        if run and _has_outlived_its_base(run, options.init_from):
            options = dataclasses.replace(options, init_from=str(run.path))
        data = Prepared(options.prepared) if options.prepared else None
        base = find_run(options.init_from) if options.init_from else None
        model, text = (
            base.read_model(plugins) if base else (ModelConfig(plugins=plugins), TextConfig())
        )
        source = STILL_DECLINING if model.to_json().get("kinds") else DataConfig()
        source, text = (data.data_config, data.text_config) if data else (source, text)
        model, text = (
            model.replace(**flags.given(*flag_groups(plugins))),
            flags.read(TextConfig, text),
        )
        source = flags.read(DataConfig, source).with_absolute_paths()
        training = flags.read(TrainConfig, FINE_TUNING if base else None)
        if data:
            _check_prepared(data, source.fixed() | text.fixed())
        model.check(text)
        check_validation(training, source.valid_share > 0)
        if base:
            check_base(base, model, text)
        elif model.selector:
            check_selector(model, text)
        settings = RunSettings(source, text, model, training)
        ignored = flags.given(*setting_groups(plugins)).keys() - settings.used()
        return cls(settings, options, flags.read(DeviceConfig), flags.read(cli.Folders), ignored)

    def run(self, directory: RunDirectory) -> dict[str, Any]:
        directory.check_resumable(self.settings, {})
        note_ignored(self.ignored)

        from dmn_jax import runtime
        from dmn_jax.experiment import run_experiment
        from dmn_jax.runs.saved_model import SavedModel

        runtime.start(self.devices)
        settings, options, folders = self.settings, self.options, self.folders
        assert settings.model
        base = None
        if options.init_from:
            base = SavedModel.load(
                options.init_from, folders.pretrained_dir, settings.model.plugins
            )
        if options.prepared:
            data = Prepared(options.prepared, folders.pretrained_dir)
        else:
            from dmn_prep.prepare import prepare

            places = folders.data_dir, folders.pretrained_dir
            data = prepare(settings.data, settings.text, *places, base.vocabulary if base else None)
        cli.note(data.describe())
        return run_experiment(settings.model, data, settings.training, directory.path, base)


def _has_outlived_its_base(run: RunDirectory, name: str) -> bool:
    """The name now stands for a newer bundled reader, so the run goes on from its own weights."""
    earlier = EARLIER_READERS.get(name, ())
    return bool(earlier) and run.best.is_dir() and run.read_manifest().get("init_from") in earlier


def note_ignored(names: set[str]) -> None:
    if listed := ", ".join(f"--{name}" for name in sorted(names)):
        cli.note(f"note: with these modules and this data, {listed} will have no effect")


def setting_groups(plugins: list[type[Part]]) -> list[type[Settings]]:
    """The flags that a run records."""
    return [DataConfig, TextConfig, *flag_groups(plugins), TrainConfig]


def parse_flags(argv: list[str], usage: str | None = None, *own: type[Settings]) -> cli.Flags:
    """A job's flags, its plug-ins' included, and the command's `own`."""
    if name := cli.peek(argv, RunFlags).experiment:
        argv = [f"--flagfile={experiment_file(name)}", *argv]
    plugins = load_plugins(cli.peek(argv, PluginFlags).plugin)
    groups = [*own, RunFlags, *setting_groups(plugins), DeviceConfig, cli.Folders, PluginFlags]
    check_names(groups)
    return cli.Flags(argv, usage, *groups)


def experiment_file(name: str) -> Path:
    files = {path.stem: path for path in sorted(EXPERIMENTS.glob("*.flags"))}
    if name not in files:
        raise InputError(f"--experiment={name}: choose {', '.join(files)}")
    return files[name]


def run_path(flags: cli.Flags, *suffixes: str) -> Path:
    if given := flags.read(RunFlags).run_dir:
        return Path(given).expanduser()
    data = Job.read(flags).settings.data
    stem = Path(flags.flagfile or data.data or ("mixture" if data.mixture else data.dataset)).stem
    return Path("runs") / "-".join([stem, *suffixes])


def _check_prepared(data: Prepared, asked: dict[str, Any]) -> None:
    for name, value in (data.data_config.fixed() | data.text_config.fixed()).items():
        if asked[name] != value:
            raise InputError(f"{data.folder}: prepared with --{name}={value}, not {asked[name]}")
