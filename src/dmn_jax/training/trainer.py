"""The training loop: epochs, validation, early stopping and checkpoints, for any `Model`."""

import collections
import contextlib
import dataclasses
import math
import time
from typing import Any

import jax
import numpy as np
from flax.traverse_util import flatten_dict, unflatten_dict
from tqdm import tqdm

from dmn_jax.config import TrainConfig
from dmn_jax.hardware.devices import batch_mesh, place, to_host
from dmn_jax.interface import Model
from dmn_jax.runs.checkpoints import Checkpoints
from dmn_jax.runs.directory import RunDirectory, merit
from dmn_jax.runs.kept import Kept
from dmn_jax.runs.saved_model import SavedModel
from dmn_jax.training.events import Events
from dmn_jax.training.feed import Feed
from dmn_jax.training.optimizers import make_optimizer
from dmn_jax.training.step import State, initial_state, make_steps
from dmn_jax.training.stopping import Alarm, Interrupted
from dmn_jax.training.validation import Validator
from dmn_prep.cli import note
from dmn_prep.errors import InputError
from dmn_prep.store.prepared import Prepared

CALLS_IN_FLIGHT = 2
MIN_CHANGED = 3.5  # questions; three that all go one way do so by luck one time in four


@dataclasses.dataclass
class Progress:
    """All that a run knows besides its arrays; saved with them."""

    step: int = 0
    history: list[dict[str, Any]] = dataclasses.field(default_factory=list)
    best: dict[str, Any] | None = None  # the metrics of the step that is kept
    seconds: float = 0.0
    base: dict[str, Any] | None = None  # the metrics of the model that it fine-tunes


class Trainer:
    def __init__(
        self,
        model: Model,
        data: Prepared,
        config: TrainConfig,
        run: RunDirectory,
        base: SavedModel | None = None,
    ) -> None:
        """It begins with the parameters of `base`, if there is one, in place of random ones."""
        self.config, self.run, self.is_fine_tuning = config, run, base is not None
        self.mesh = batch_mesh(jax.devices())
        self.feed = Feed(data.split("train"), config, self.mesh)
        self.validator = Validator(model, data, base.calibration if base else None)
        optimizer = make_optimizer(config, self.feed.steps_an_epoch, model.needs.stacked)
        self.steps = make_steps(model, optimizer, self.mesh, config.accumulate)
        self.frozen = model.frozen()
        key = jax.random.key(config.seed)
        params = model.init(key, self.feed.sample())["params"]
        if base:  # it may lack a part that is now asked for, as with --kinds
            trained, fresh = flatten_dict(base.params), flatten_dict(params)
            params = unflatten_dict({name: trained.get(name, fresh[name]) for name in fresh})
        self.state: State = jax.tree.map(np.array, initial_state(params, optimizer))
        self.progress = Progress()
        self.saved_step: int | None = None
        self.unsaved_best: Kept | None = None
        self.is_leader = jax.process_index() == 0

    def train(self) -> Kept:
        """Trains, or resumes, until a stopping point."""
        self.alarm = Alarm(self.config.checkpoint_seconds)
        with (
            contextlib.closing(Checkpoints(self.run.best)) as self.best,
            contextlib.closing(Checkpoints(self.run.latest)) as self.latest,
            contextlib.closing(Events(self.run.events)) as self.events,
            self.alarm.listening(),
        ):
            self._resume()
            while self.progress.step < self._last_step():
                self._train_epoch()
            self._save()
        self._compare_with_base()
        return Kept.restore(Checkpoints(self.run.best, read_only=True), self.run)

    def _resume(self) -> None:
        if self.latest.step is not None:
            self.state, notes = self.latest.restore(self.state)
            self.progress, self.saved_step = Progress(**notes), notes["step"]
            self._say(f"Resuming from step {self.progress.step:,}.")
        was_kept = self.progress.best is not None
        # After a kill between the two saves, best/ is ahead of what latest/ knows of it.
        kept = None if self.best.step is None else Kept.restore(self.best, self.run)
        self.progress.best = kept.metrics if kept else None
        self.state = place(self.state, self.mesh)
        self.placed_frozen = place(self.frozen, self.mesh)
        self.started = time.monotonic() - self.progress.seconds
        if kept and kept.calibration:
            self._show_calibration(kept)
        elif kept:
            self.validator.validate({"params": kept.params, **self.frozen})
            self.unsaved_best = kept._replace(calibration=self.validator.calibrate())
        elif self.is_fine_tuning or was_kept:
            # A base to fine-tune, or what is left after best/ was lost, is the model to beat.
            self._validate({"epoch": len(self.progress.history), "step": self.progress.step})
            if not self.progress.step:
                self.progress.base = self.progress.best

    def _compare_with_base(self) -> None:
        base, best = self.progress.base, self.progress.best
        if base and best and "valid_f1" in base:
            then, now = (
                f"{m['valid_exact_match']:.1f} / {m['valid_f1']:.1f}" for m in (base, best)
            )
            self._say(f"Validation exact match / F1: {then} before fine-tuning, {now} now.")
            self._say(_verdict(base, best, len(self.validator.valid or ())))

    def _last_step(self) -> int:
        config, best, epoch = self.config, self.progress.best, self.feed.steps_an_epoch
        last = min(config.epochs * epoch, config.max_steps or math.inf)
        if config.patience and best:
            last = min(last, (best["epoch"] + config.patience) * epoch)
        if best and best.get("valid_loss", math.inf) < config.target_loss:
            last = min(last, best["epoch"] * epoch)
        return int(last)

    def _train_epoch(self) -> None:
        """Trains to the end of the epoch, or to the last step if that comes first."""
        progress, length = self.progress, self.feed.steps_an_epoch
        epoch, done = progress.step // length + 1, progress.step % length
        end = min(epoch * length, self._last_step())
        in_flight: collections.deque[jax.Array] = collections.deque()
        hidden = None if self.is_leader else True
        with tqdm(None, f"Epoch {epoch}", length, False, initial=done, disable=hidden) as bar:
            for batches, steps in self.feed.calls(progress.step, end):
                self.state, totals = self.steps(
                    self.state, self.placed_frozen, batches, steps, self.config.seed
                )
                progress.step += steps
                # Waiting on an earlier call bounds the queue, and never leaves a device idle.
                in_flight.append(totals)
                if len(in_flight) > CALLS_IN_FLIGHT:
                    bar.set_postfix(self._averages(in_flight.popleft()), refresh=False)
                bar.update(steps)
                if progress.step < end:
                    self._checkpoint_if_due()
        self._end_epoch(epoch)
        self._checkpoint_if_due()

    def _end_epoch(self, epoch: int) -> None:
        progress = self.progress
        line = {"epoch": epoch, "step": progress.step, **self._averages(self.state.totals)}
        self._validate(line)
        line["seconds"] = round(time.monotonic() - self.started, 1)
        # An epoch cut short by --max_steps has its line replaced once it is completed.
        progress.history = [*progress.history[: epoch - 1], line]
        if progress.step % self.feed.steps_an_epoch == 0:
            self.state = self.state._replace(totals=place(np.zeros(3, np.float32), self.mesh))
        if self.is_leader:
            self.run.write_metrics(progress.history)
            self.events.add(line)
        self._say("  ".join(f"{name} {round(value, 4)}" for name, value in line.items()))

    def _averages(self, totals: jax.Array) -> dict[str, float]:
        loss, correct, examples = to_host(totals).tolist()
        if not math.isfinite(loss):
            raise self._diverged()
        examples = max(examples, 1)
        return {"train_loss": loss / examples, "train_accuracy": 100 * correct / examples}

    def _validate(self, line: dict[str, Any]) -> None:
        """Adds the validation metrics to `line`, and keeps the parameters if they are the best."""
        params = to_host(self.state.params)
        line |= self.validator.validate({"params": params, **self.frozen})
        best = self.progress.best
        if best is None or self.config.keep == "last" or merit(line) > merit(best):
            self.progress.best = line
            self.unsaved_best = Kept(params, line, self.validator.calibrate())

    def _checkpoint_if_due(self) -> None:
        if self.alarm.rings():
            self._save()
        if self.alarm.stop_requested:
            self._say(f"Stopped at step {self.progress.step:,}; the same command resumes.")
            raise Interrupted

    def _save(self) -> None:
        progress = self.progress
        if progress.step == self.saved_step and self.unsaved_best is None:
            return
        state = to_host(self.state)
        if not all(np.isfinite(array).all() for array in jax.tree.leaves(state)):
            raise self._diverged()
        progress.seconds = time.monotonic() - self.started
        if self.is_leader:  # these spoke of an earlier end
            for path in (self.run.result, self.run.examples):
                path.unlink(missing_ok=True)
        if self.unsaved_best:  # first: the latest step must never speak of a best that is not there
            self.unsaved_best.save(self.best)
            self._show_calibration(self.unsaved_best)
        self.latest.save(progress.step, state, dataclasses.asdict(progress))
        self.saved_step, self.unsaved_best = progress.step, None

    def _show_calibration(self, kept: Kept) -> None:
        if self.is_leader and kept.calibration:
            kept.calibration.write(self.run.calibration)

    def _diverged(self) -> InputError:
        return InputError(
            f"{self.run.path}: the loss is no longer finite by step {self.progress.step:,}; "
            "earlier checkpoints are kept. Try a lower --learning_rate in a new --run_dir"
        )

    def _say(self, message: str) -> None:
        if self.is_leader:
            note(message)


def _verdict(base: dict[str, Any], best: dict[str, Any], questions: int) -> str:
    if not best["step"]:
        return "Fine-tuning did not help, so the run keeps the weights that it began with."
    gain = (best["valid_exact_match"] - base["valid_exact_match"]) * questions / 100
    if abs(gain) < MIN_CHANGED:
        return f"{questions:,} validation questions show no clear change."
    return "Fine-tuning helped." if gain > 0 else "Fine-tuning did harm, and --keep=last keeps it."
