"""Makes a bundled reader of a run: drawn back towards its start, calibrated again, and exported."""

import argparse
import dataclasses
import json
from pathlib import Path
from typing import Any

import jax

from dmn_jax import runtime
from dmn_jax.answering.confidence import calibrate
from dmn_jax.answering.engine import Engine
from dmn_jax.config import DeviceConfig
from dmn_jax.runs.saved_model import SavedModel
from dmn_jax.scoring.evaluation import Evaluation, guess_split
from dmn_jax.scoring.splits import encode, own_split


def averaged(params: Any, base: Any) -> Any:
    mean = jax.tree.map(lambda ours, theirs: (ours + theirs) / 2, params, base)
    mean["answer"]["more"] = params["answer"]["more"]  # the base never learnt to fetch
    return mean


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("run")
    parser.add_argument("output", type=Path)
    parser.add_argument("--average_with", help="the run that it was trained on from")
    parser.add_argument("--selection_vote", type=float, default=0.5)
    args = parser.parse_args()
    runtime.start(DeviceConfig())

    trained = SavedModel.load(args.run)
    params = trained.params
    if args.average_with:
        params = averaged(params, SavedModel.load(args.average_with).params)
    config = trained.config.replace(selection_vote=args.selection_vote)
    saved = dataclasses.replace(trained, params=params, config=config)

    valid = encode(saved, own_split(trained, "valid").corpus())
    guesses = guess_split(Engine(saved.model, saved.vocabulary).load(saved.variables), valid)
    asking = trained.calibration.asking_words  # these come from the data, not from the weights
    calibration = dataclasses.replace(calibrate(valid, guesses), asking_words=asking)
    saved = dataclasses.replace(saved, calibration=calibration)
    print(json.dumps(Evaluation(valid, guesses, saved.calibration).scores()))
    saved.export(args.output)


if __name__ == "__main__":
    main()
