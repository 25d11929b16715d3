"""Scores the accurate reader on validation with one choice changed at a time.

python experiments/accurate_choices.py runs/reader_accurate
"""

import dataclasses
import json
import sys
from typing import Any

from dmn_jax import runtime
from dmn_jax.answering.engine import Engine
from dmn_jax.config import DeviceConfig
from dmn_jax.interface import Model, Prediction, Variables
from dmn_jax.models.parts import Selector
from dmn_jax.runs.saved_model import SavedModel
from dmn_jax.scoring.evaluation import Evaluation
from dmn_jax.scoring.splits import own_split
from dmn_prep.store.batches import Inputs


@dataclasses.dataclass(frozen=True, eq=False)
class RankingForGates(Model):
    """BM25 makes the shortlist. The selector still votes."""

    selector: Model

    def init(self, key: Any, inputs: Inputs) -> Variables:
        return self.selector.init(key, inputs)

    def predict(self, variables: Variables, inputs: Inputs) -> Prediction:
        scores, _ = self.selector.predict(variables, inputs)
        return Prediction(scores, inputs.relevance[..., -1:])


def with_settings(saved: SavedModel, **settings: Any) -> SavedModel:
    return dataclasses.replace(saved, config=saved.config.replace(**settings))


def with_ranking_for_gates(saved: SavedModel) -> SavedModel:
    assert saved.selector
    selector = Selector(RankingForGates(saved.selector.model), saved.selector.variables)
    return dataclasses.replace(saved, materials=saved.materials._replace(selector=selector))


def scores(saved: SavedModel) -> dict[str, float]:
    engine = Engine(saved.model, saved.vocabulary).load(saved.variables)
    evaluation = Evaluation.of(engine, own_split(saved, "valid"), saved.calibration)
    facts = evaluation.split.examples.support[:, 0].tolist()
    pairs = zip(evaluation.guesses, facts, strict=True)
    # Only a fact that the encoder has read gets a gate.
    read = [fact >= 0 and guess.attention[fact].any() for guess, fact in pairs]
    row = {name: evaluation.scores()[name] for name in ("exact_match", "f1")}
    return row | {"fact_read": round(100 * float(sum(read)) / len(read), 2)}


if __name__ == "__main__":
    runtime.start(DeviceConfig())
    shipped = SavedModel.load(sys.argv[1])
    wider = dataclasses.replace(shipped.text, max_facts=50, read_tokens=1024)
    choices = {
        "as shipped": shipped,
        "no vote": with_settings(shipped, selector_vote=0.0),
        "ranking for gates": with_ranking_for_gates(shipped),
        "gates over 50 facts": dataclasses.replace(shipped, text=wider),
    }
    for name, saved in choices.items():
        print(json.dumps({"choice": name, **scores(saved)}), flush=True)
