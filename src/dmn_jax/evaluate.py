"""Scores a trained model on a split of its own data, or on a file of questions.

dmn evaluate --checkpoint=runs/ds2 [--split=test] [--json]
dmn evaluate --checkpoint=fast --data=dev-v1.1.json [--predictions=FILE]
dmn evaluate --data=questions.csv --page=notes/
"""

import dataclasses
import json
from pathlib import Path
from typing import TYPE_CHECKING

from dmn_jax.config import DeviceConfig
from dmn_jax.models.plugins import PluginFlags
from dmn_jax.runs.finding import DEFAULT_READER, find_run
from dmn_prep import cli
from dmn_prep.config import SPLITS
from dmn_prep.errors import InputError
from dmn_prep.settings import Settings, setting
from dmn_prep.store.overlap import describe_overlap

if TYPE_CHECKING:
    from dmn_jax.answering.reader import Reader
    from dmn_jax.scoring.evaluation import Evaluation


@dataclasses.dataclass(frozen=True)
class EvaluateFlags(Settings):
    """Evaluation"""

    checkpoint: str = setting(DEFAULT_READER, "A run directory, or a bundled reader's name.")
    split: str = setting("", "train, valid or test. Default: test, or all of --data.")
    data: str = setting("", "SQuAD JSON, bAbI text, JSON Lines, CSV or TSV to score on.")
    page: tuple[str, ...] = setting((), "Put the questions of --data to these files or folders.")
    sample: int = setting(0, "Score only so many questions of --data, the same each time.")
    prepared: str = setting("", "The run's prepared data, if it has moved.")
    predictions: str = setting("", "Write a JSON line for each question to this file.")
    json: bool = setting(False, "Print one JSON object.")


def main(argv: list[str]) -> None:
    flags = cli.Flags(argv, __doc__, EvaluateFlags, cli.Folders, PluginFlags)
    options, folders = flags.read(EvaluateFlags), flags.read(cli.Folders)
    if options.split not in ("", *SPLITS):
        raise InputError(f"--split={options.split}: choose {', '.join(SPLITS)}")
    if options.data and Path(options.data).resolve() == Path(options.predictions).resolve():
        raise InputError(f"{options.data}: --predictions would overwrite --data")
    if (options.sample or options.page) and not options.data:
        raise InputError(f"--{'sample' if options.sample else 'page'} needs --data")
    plugins = flags.read(PluginFlags).plugin
    find_run(options.checkpoint).read_model(plugins)

    from dmn_jax import runtime

    runtime.start(DeviceConfig())

    from dmn_jax.answering.reader import Reader
    from dmn_jax.scoring.collection import put_to
    from dmn_jax.scoring.splits import file_questions

    reader = Reader.load(options.checkpoint, folders.pretrained_dir, plugins)
    if options.page:
        chosen = Path(options.data), options.split, options.sample
        corpus = file_questions(reader.saved, *chosen, needs_pages=False)
        scores, predictions = put_to(reader.open(options.page), corpus)
    else:
        evaluation = on_own_pages(reader, options, folders)
        scores, predictions = evaluation.scores(), evaluation.predictions
    lines = (f"{name:23}{'n/a' if value is None else value}" for name, value in scores.items())
    print(json.dumps(scores) if options.json else "\n".join(lines))
    if options.predictions:
        with Path(options.predictions).open("w", encoding="utf-8") as file:
            file.writelines(json.dumps(line) + "\n" for line in predictions)


def on_own_pages(reader: "Reader", options: EvaluateFlags, folders: cli.Folders) -> "Evaluation":
    from dmn_jax.scoring.evaluation import Evaluation
    from dmn_jax.scoring.splits import file_split, own_split

    saved = reader.saved
    if options.data:
        split = file_split(saved, Path(options.data), options.split, options.sample)
    else:
        split = own_split(saved, options.split or "test", folders.data_dir, options.prepared)
    if missing := split.answers_not_in_page():
        cli.note(
            f"Answers not in their page: {len(missing):,} (first ids: {', '.join(missing[:5])})"
        )
    if shared := describe_overlap(split.corpus(), saved.run.read_trained_on()):
        cli.note(f"This model, or one that it builds on, was trained on {shared}.")
    return Evaluation.of(reader.engine, split, saved.calibration).followed_up(reader.fetcher)


if __name__ == "__main__":
    cli.run(main)
