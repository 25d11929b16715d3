"""What a second fetch gains on a file of two-step questions, and how often it is made.

python experiments/hops.py hotpot/distractor.jsonl SPLIT [CHECKPOINT]
"""

import json
import sys
from pathlib import Path

from dmn_jax import runtime
from dmn_jax.answering.reader import Reader
from dmn_jax.config import DeviceConfig
from dmn_jax.scoring.evaluation import Evaluation
from dmn_jax.scoring.measures import percent
from dmn_jax.scoring.splits import file_split


def summary(evaluation: Evaluation) -> dict[str, float | None]:
    has_all = [
        all(
            ((guess.facts[:, 0] < end) & (start < guess.facts[:, 1])).any()
            for start, end in q.evidence
        )
        for q, guess in zip(evaluation.questions, evaluation.guesses, strict=True)
    ]
    scores = evaluation.scores()
    names = ("exact_match", "f1", "withholds_right", "sure_answers", "sure_but_wrong")
    return {name: scores[name] for name in names} | {"all_evidence_read": percent(has_all)}


def main(path: str, split: str, checkpoint: str = "accurate") -> None:
    runtime.start(DeviceConfig())
    reader = Reader.load(checkpoint)
    saved, fetcher = reader.saved, reader.fetcher
    once = Evaluation.of(reader.engine, file_split(saved, Path(path), split), saved.calibration)
    named = {"checkpoint": checkpoint, "data": "/".join(Path(path).parts[-2:]), "split": split}
    print(json.dumps(named | {"fetches": 0.0} | summary(once)), flush=True)
    fetches = percent([fetcher.wants_more(guess) for guess in once.guesses])
    print(json.dumps(named | {"fetches": fetches} | summary(once.followed_up(fetcher))))


if __name__ == "__main__":
    main(*sys.argv[1:])
