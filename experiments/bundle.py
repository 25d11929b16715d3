"""Makes a bundled reader of a run: averaged with its base, calibrated again, and exported.

python experiments/bundle.py RUN BASE BASE_SHARE OUTPUT [SETTING=NUMBER ...]
"""

import dataclasses
import json
import sys
from pathlib import Path

import jax
import numpy as np

from dmn_jax import runtime
from dmn_jax.answering.confidence import calibrate
from dmn_jax.answering.engine import Engine
from dmn_jax.config import DeviceConfig
from dmn_jax.runs.saved_model import SavedModel
from dmn_jax.scoring.evaluation import Evaluation
from dmn_jax.scoring.splits import own_split


def averaged(saved: SavedModel, base: SavedModel, share: float) -> SavedModel:
    params = jax.tree.map(lambda a, b: (1 - share) * a + share * b, saved.params, base.params)
    params["answer"]["more"] = saved.params["answer"]["more"]  # the base never learnt to fetch
    return dataclasses.replace(saved, params=jax.tree.map(np.asarray, params))


def main(run: str, base: str, share: str, output: str, *changes: str) -> None:
    runtime.start(DeviceConfig())
    saved = averaged(SavedModel.load(run), SavedModel.load(base), float(share))
    settings = {name: float(value) for name, value in (change.split("=") for change in changes)}
    saved = dataclasses.replace(saved, config=saved.config.replace(**settings))
    split, engine = own_split(saved, "valid"), Engine(saved.model, saved.vocabulary)
    guesses = Evaluation.of(engine.load(saved.variables), split, saved.calibration).guesses
    saved = dataclasses.replace(saved, calibration=calibrate(split, guesses))
    print(json.dumps(Evaluation(split, guesses, saved.calibration).scores()))
    saved.export(Path(output))


if __name__ == "__main__":
    main(*sys.argv[1:])
