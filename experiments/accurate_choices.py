"""Scores the accurate reader on validation with one choice changed at a time.

python experiments/accurate_choices.py runs/reader_accurate
"""

import dataclasses
import json
import sys
from typing import Any

from dmn_jax import runtime
from dmn_jax.config import DeviceConfig
from dmn_jax.nn.scores import Output
from dmn_jax.runs.saved_model import Trained
from dmn_jax.scoring.evaluation import Evaluation, own_split
from dmn_prep.store.batches import Batch


def with_settings(trained: Trained, **settings: Any) -> Trained:
    config = dataclasses.replace(trained.model.config, **settings)
    return dataclasses.replace(trained, model=dataclasses.replace(trained.model, config=config))


def with_ranking_for_gates(trained: Trained) -> Trained:
    """BM25 makes the shortlist. The selector still votes."""
    selector: Any = trained.model.selector

    def apply(variables: Any, batch: Batch, key: None) -> Output:
        return selector.apply(variables, batch, key)._replace(attention=batch.relevance[..., -1:])

    model = dataclasses.replace(trained.model, selector=selector._replace(apply=apply))
    return dataclasses.replace(trained, model=model)


def scores(trained: Trained) -> dict[str, float]:
    evaluation = Evaluation.of(trained, own_split(trained, "valid"))
    facts = evaluation.split.examples.support[:, 0].tolist()
    pairs = zip(evaluation.guesses, facts, strict=True)
    # Only a fact that the encoder has read gets a gate.
    read = [fact >= 0 and guess.attention[fact].any() for guess, fact in pairs]
    row = {name: evaluation.scores()[name] for name in ("exact_match", "f1")}
    return row | {"fact_read": round(100 * float(sum(read)) / len(read), 2)}


if __name__ == "__main__":
    runtime.start(DeviceConfig())
    shipped = Trained.load(sys.argv[1])
    wider = dataclasses.replace(shipped.text, max_facts=50, read_tokens=1024)
    choices = {
        "as shipped": shipped,
        "no vote": with_settings(shipped, selector_vote=0.0),
        "ranking for gates": with_ranking_for_gates(shipped),
        "gates over 50 facts": dataclasses.replace(shipped, text=wider),
    }
    for name, trained in choices.items():
        print(json.dumps({"choice": name, **scores(trained)}), flush=True)
