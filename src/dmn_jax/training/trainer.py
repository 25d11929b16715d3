"""The training loop: epochs, validation, early stopping and checkpoints, for any `Model`."""

import collections
import contextlib
import dataclasses
import math
import time
from typing import Any

import jax
import numpy as np
from tqdm import tqdm

from dmn_jax.answering.engine import Predictor
from dmn_jax.config import TrainConfig
from dmn_jax.hardware.devices import batch_mesh, place, sum_over_processes, to_host
from dmn_jax.interface import Model, Variables
from dmn_jax.runs.checkpoints import Checkpoints
from dmn_jax.runs.directory import RunDirectory
from dmn_jax.scoring.measures import exact_match, f1, has_loss, merit
from dmn_jax.training.events import Events
from dmn_jax.training.feed import Feed
from dmn_jax.training.optimizers import make_optimizer
from dmn_jax.training.step import State, initial_state, make_steps
from dmn_jax.training.stopping import Alarm, Interrupted
from dmn_prep.cli import note
from dmn_prep.errors import InputError
from dmn_prep.store.prepared import Prepared, Split

CALLS_IN_FLIGHT = 2


@dataclasses.dataclass
class Progress:
    """All that a run knows besides its arrays; saved with them."""

    step: int = 0
    history: list[dict[str, Any]] = dataclasses.field(default_factory=list)
    best: dict[str, Any] | None = None  # the metrics of the step that is kept
    seconds: float = 0.0


class Trainer:
    def __init__(
        self,
        model: Model,
        data: Prepared,
        config: TrainConfig,
        run: RunDirectory,
        start_from: Any = None,
    ) -> None:
        """`start_from` gives trained parameters to begin with, in place of random ones."""
        self.config, self.run = config, run
        self.valid = data.split("valid") if data.has("valid") else None
        self.mesh = batch_mesh(jax.devices())
        self.feed = Feed(data.split("train"), config, self.mesh)
        self.predictor = Predictor(model, data.vocabulary)
        optimizer = make_optimizer(config, self.feed.steps_an_epoch)
        self.steps = make_steps(model, optimizer, self.mesh)
        self.frozen = dict(model.init(jax.random.key(config.seed), self.feed.sample()))
        params = self.frozen.pop("params")
        self.is_fine_tuning = start_from is not None
        state = initial_state(start_from if self.is_fine_tuning else params, optimizer)
        self.state: State = jax.tree.map(np.array, state)
        self.progress, self.unsaved_best = Progress(), None
        self.is_leader = jax.process_index() == 0

    def train(self) -> Variables:
        """Trains, or resumes, until a stopping point. Returns the variables that are kept."""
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
        return {"params": Checkpoints(self.run.best, read_only=True).restore()[0], **self.frozen}

    def _resume(self) -> None:
        if self.latest.step is not None:
            self.state, notes = self.latest.restore(self.state)
            self.progress = Progress(**notes)
            self._say(f"Resuming from step {self.progress.step:,}.")
        was_kept = self.progress.best is not None
        # After a kill between the two saves, best/ is ahead of what latest/ knows of it.
        self.progress.best = None if self.best.step is None else self.best.restore()[1]
        self.state = place(self.state, self.mesh)
        self.placed_frozen = place(self.frozen, self.mesh)
        self.started = time.monotonic() - self.progress.seconds
        # A base to fine-tune, or what is left after best/ was lost, is the model to beat.
        if self.progress.best is None and (self.is_fine_tuning or was_kept):
            self._validate({"epoch": len(self.progress.history), "step": self.progress.step})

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
        if self.valid is not None:
            line |= self._scores({"params": params, **self.frozen}, self.valid)
        best = self.progress.best
        if best is None or self.config.keep == "last" or merit(line) > merit(best):
            self.progress.best, self.unsaved_best = line, params

    def _scores(self, variables: Variables, valid: Split) -> dict[str, float]:
        rows = np.arange(jax.process_index(), len(valid), jax.process_count())
        sums = np.zeros(4)
        for row, guess in zip(rows, self.predictor.guesses(variables, valid, rows), strict=True):
            text, answers = guess.best.text, valid.question(row).answers
            is_right = exact_match(text, answers)
            sums += (is_right, f1(text, answers), guess.loss, has_loss(guess.loss, is_right))
        matches, overlap, loss, with_target = sum_over_processes(sums.tolist())
        return {
            "valid_loss": loss / max(with_target, 1),
            "valid_exact_match": 100 * matches / len(valid),
            "valid_f1": 100 * overlap / len(valid),
        }

    def _checkpoint_if_due(self) -> None:
        if self.alarm.rings():
            self._save()
        if self.alarm.stop_requested:
            self._say(f"Stopped at step {self.progress.step:,}; the same command resumes.")
            raise Interrupted

    def _save(self) -> None:
        progress = self.progress
        if progress.step == self.latest.step and self.unsaved_best is None:
            return
        state = to_host(self.state)
        if not all(np.isfinite(array).all() for array in jax.tree.leaves(state)):
            raise self._diverged()
        progress.seconds = time.monotonic() - self.started
        if self.is_leader:  # these spoke of an earlier end
            for path in (self.run.result, self.run.calibration, self.run.examples):
                path.unlink(missing_ok=True)
        if self.unsaved_best is not None and progress.best:
            self.best.save(progress.best["step"], self.unsaved_best, progress.best)
            self.best.wait()  # the latest step must never speak of a best that is not there
            self.unsaved_best = None
        self.latest.save(progress.step, state, dataclasses.asdict(progress))

    def _diverged(self) -> InputError:
        return InputError(
            f"{self.run.path}: the loss is no longer finite by step {self.progress.step:,}; "
            "earlier checkpoints are kept. Try a lower --learning_rate in a new --run_dir"
        )

    def _say(self, message: str) -> None:
        if self.is_leader:
            note(message)
