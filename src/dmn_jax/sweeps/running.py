"""Carries a sweep out: checks every trial first, runs those not finished, and sums them up."""

import collections
import contextlib
import dataclasses
import functools
import signal
from collections.abc import Callable
from pathlib import Path

from dmn_jax.config import TrainConfig
from dmn_jax.job import Job, note_ignored, run_path, setting_groups
from dmn_jax.models.plugins import PluginFlags, load_plugins
from dmn_jax.reports import tables
from dmn_jax.runs.sweep_plan import Plan, Trial, TrialFolder
from dmn_jax.runs.sweep_results import Results
from dmn_jax.sweeps.config import Grid, Seeds
from dmn_jax.sweeps.workers import Workers
from dmn_prep import cli
from dmn_prep.config import DataConfig
from dmn_prep.errors import InputError
from dmn_prep.settings import settings_of


def run_sweep(flags: cli.Flags, grid: Grid, seeds: Seeds) -> None:
    """Exits with status 1 if a trial failed."""
    first = flags.given(TrainConfig).get("seed", 0)
    plan = Plan(_values(grid, flags), range(first, first + seeds.seeds), seeds.restart_below)
    shard, shards = grid.share()
    queues = plan.queues()[shard::shards]
    folder = run_path(flags.followed_by(plan.rows()[0][0].flags), *plan.vary or ["seeds"])
    plan.check_fits(folder)
    _check_effects(plan, flags)
    hash_of = functools.cache(_corpus_hash)
    jobs = {trial: _job(flags, folder, trial, hash_of) for queue in queues for trial in queue}
    if grid.dry_run:
        for trial, job in jobs.items():
            is_finished = TrialFolder(folder, trial).has_finished(job.settings)
            print(f"{trial.name}  (finished)" if is_finished else trial.name)
        return

    plan.write(folder)
    failures = _Schedule(plan, folder, flags, jobs).run(queues, seeds.workers)
    results = Results.read([folder])
    print(tables.as_text(results))
    if shards == 1:
        _write_files(results, folder)
    else:
        cli.note(f"Once all {shards} shards end: dmn report {folder}")
    if failures:
        raise SystemExit(1)


def _write_files(results: Results, folder: Path) -> None:
    tables.write_files(results, folder)
    try:
        from dmn_jax.reports import plots
    except ImportError:
        cli.note(f"Wrote {folder / tables.RESULTS}; the plot needs the [plots] extra.")
        return
    plots.save(plots.sweep_scores(results), folder / "results.png")
    cli.note(f"Wrote {folder / tables.RESULTS} and results.png.")


def _values(grid: Grid, flags: cli.Flags) -> dict[str, list[str]]:
    groups = setting_groups(load_plugins(flags.read(PluginFlags).plugin))
    known = {field.name for group in groups for field in settings_of(group)}
    for name in (values := grid.values()):
        if name == "seed":
            raise InputError("--vary=seed: use --seeds=N")
        if name not in known:
            raise InputError(f"--vary={name}: not a flag of the data, text, model or training")
    return values


def _check_effects(plan: Plan, flags: cli.Flags) -> None:
    """Over all settings, not this shard's alone, so that every shard decides alike."""
    ignored = [Job.read(flags.followed_by(row[0].flags)).ignored for row in plan.rows()]
    for name in plan.vary:
        if (count := sum(name in names for names in ignored)) == len(ignored):
            raise InputError(f"--vary={name}: it has no effect with these modules and this data")
        if count:
            cli.note(f"note: --{name} has no effect in {count} of the {len(ignored)} settings")
    note_ignored(set.intersection(*ignored))


def _job(flags: cli.Flags, folder: Path, trial: Trial, hash_of: Callable[[DataConfig], str]) -> Job:
    place, facts = TrialFolder(folder, trial), {}
    job = Job.read(flags.followed_by(trial.flags), place)
    if job.devices.distributed or job.devices.coordinator:
        raise InputError("a sweep's trials run on one host each; use --shard for several hosts")
    # A finished trial is not opened again, so nothing else would notice that its file has changed.
    if place.result.exists() and job.settings.data.data and not job.options.prepared:
        facts["corpus_hash"] = hash_of(job.settings.data)
    place.check_resumable(job.settings, facts)
    return job


def _corpus_hash(config: DataConfig) -> str:
    from dmn_prep.sources.datasets import load_dataset, source_files

    return load_dataset(config, source_files(config, Path())).hash()


@dataclasses.dataclass
class _Schedule:
    plan: Plan
    folder: Path
    flags: cli.Flags
    jobs: dict[Trial, Job]

    def run(self, queues: list[list[Trial]], count: int) -> int:
        """Returns how many trials failed."""
        waiting, failures = collections.deque(queues), 0
        before = signal.signal(signal.SIGTERM, signal.default_int_handler)
        with contextlib.ExitStack() as stack:
            stack.callback(signal.signal, signal.SIGTERM, before)
            workers = stack.enter_context(contextlib.closing(Workers(count, len(queues))))
            while waiting or workers.running:
                if waiting and workers.idle:
                    if queue := self._still_to_run(waiting.popleft()):
                        argv = self.flags.expanded + queue[0].flags
                        workers.start(argv, self._folder(queue[0]), queue)
                    continue
                queue, cause = workers.wait()
                self._announce(queue[0], cause)
                failures += bool(cause)
                if cause or not self.plan.is_settled_by(self._folder(queue[0]).read_result()):
                    waiting.appendleft(queue[1:])
        return failures

    def _folder(self, trial: Trial) -> TrialFolder:
        return TrialFolder(self.folder, trial)

    def _still_to_run(self, queue: list[Trial]) -> list[Trial]:
        for number, trial in enumerate(queue):
            if not self._folder(trial).has_finished(self.jobs[trial].settings):
                return queue[number:]
            if self.plan.is_settled_by(self._folder(trial).read_result()):
                break
        return []

    def _announce(self, trial: Trial, cause: str) -> None:
        folder = self._folder(trial)
        if cause:
            cli.note(f"{trial.name} failed, and the sweep goes on: {cause} (see {folder.log})")
            return
        result = folder.read_result()
        score = result["best"].get("valid_exact_match")
        validated = "" if score is None else f", validation {score:.1f}"
        cli.note(f"{trial.name}: {result['epochs']} epochs{validated}")
