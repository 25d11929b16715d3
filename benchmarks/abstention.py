"""Scores a reader on untidy questions and on questions put to the wrong article.

python benchmarks/abstention.py dev-v1.1.json [--checkpoint fast] [--every 1]
"""

import argparse
import dataclasses
import json
from pathlib import Path

from dmn_jax import runtime
from dmn_jax.answering.engine import Engine
from dmn_jax.config import DeviceConfig
from dmn_jax.runs.saved_model import SavedModel
from dmn_jax.scoring.evaluation import Evaluation
from dmn_jax.scoring.measures import percent
from dmn_jax.scoring.splits import encode
from dmn_prep.corpus import Corpus, Question
from dmn_prep.sources.formats import read_corpus
from dmn_prep.sources.probes import mismatch


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("squad_file", type=Path)
    parser.add_argument("--checkpoint", default="fast")
    parser.add_argument("--every", type=int, default=1, help="take one question in so many")
    args = parser.parse_args()
    runtime.start(DeviceConfig())
    saved, corpus = SavedModel.load(args.checkpoint), read_corpus(args.squad_file)
    engine = Engine(saved.model, saved.vocabulary).load(saved.variables)

    def predictions(questions: list[Question]) -> list[dict]:
        split = encode(saved, Corpus(corpus.pages, questions))
        return Evaluation.of(engine, split, saved.calibration).predictions

    def abstains(lines: list[dict]) -> float:
        return percent([line["abstains"] for line in lines])

    tidy = corpus.questions[:: args.every]
    untidy = [dataclasses.replace(q, text=q.text.lower().replace("?", "")) for q in tidy]
    lines = predictions(untidy)
    row = {
        "threshold": round(saved.calibration.threshold, 3),
        "questions": len(tidy),
        "tidy_exact_match": percent([line["exact_match"] for line in predictions(tidy)]),
        "untidy_exact_match": percent([line["exact_match"] for line in lines]),
        "right_answers_withheld": abstains([line for line in lines if line["exact_match"]]),
        "wrong_article_declined": abstains(predictions(mismatch(untidy))),
    }
    print(json.dumps(row))


if __name__ == "__main__":
    main()
