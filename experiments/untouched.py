"""Scores a reader on a file's validation split, and its encoder as it came, on the same facts.

python experiments/untouched.py nq/pages.jsonl
"""

import json
import sys
from pathlib import Path

import jax
import numpy as np

from dmn_jax import runtime
from dmn_jax.answering.engine import Engine
from dmn_jax.config import DeviceConfig
from dmn_jax.runs.saved_model import SavedModel
from dmn_jax.scoring.evaluation import Evaluation
from dmn_jax.scoring.splits import file_split


def main(path: Path) -> None:
    runtime.start(DeviceConfig())
    saved = SavedModel.load("accurate")
    split, engine = file_split(saved, path, "valid"), Engine(saved.model, saved.vocabulary)
    # Every parameter is a change or an addition, so at zero only the encoder's pointers are left.
    untouched = jax.tree.map(np.zeros_like, saved.params)
    untouched["answer"]["kinds"]["bias"][1:] = -1e4  # it knows no yes or no
    for name, params in {"untouched": untouched, "trained": saved.params}.items():
        engine.load(saved.variables | {"params": params})
        means = Evaluation.of(engine, split, saved.calibration).means()
        print(json.dumps({"weights": name} | {k: round(v, 2) for k, v in means.items()}))


if __name__ == "__main__":
    main(Path(sys.argv[1]))
