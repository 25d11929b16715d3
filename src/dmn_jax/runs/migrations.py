"""The value that each setting had before runs stored it, whatever its default is now.

A new setting goes into its table with the value that gives the behaviour from before it existed.
No value here may ever change. `dmn_prep.store.migrations` has those of the data and the text.
"""

from typing import Any

from dmn_prep.store.migrations import DATA, TEXT

MODEL = {
    "model": "dmn", "input_module": "question_aware", "memory_module": "weighted_sum",
    "answer_module": "span", "hidden": 128, "hops": 2, "layers": 2, "word_match": True,
    "adapter_rank": 32, "bfloat16": False, "selector": "", "train_shortlist": 112,
    "read_shortlist": 160, "selector_vote": 0.0, "embedding": 50, "train_vectors": False,
    "tuned_words": 4000, "max_answer": 20, "dropout": 0.2, "word_dropout": 0.0, "time_scale": 0,
    "gate_loss": 0.5, "gate_targets": "last", "end_of_passes": False, "relative_time": False,
    "recency": False, "teacher_forcing": False, "kinds": False, "encoder_pointers": False,
    "low_precision": False, "selection_vote": 0.0,
}  # fmt: skip
TRAINING = {
    "epochs": 7, "max_steps": 0, "patience": 0, "target_loss": 0.0, "keep": "best", "seed": 0,
    "batch_size": 64, "optimizer": "muon", "learning_rate": 0.003, "warmup_steps": 100,
    "decay_epochs": 7, "weight_decay": 0.1, "l2": 0.0, "clip": 1.0, "checkpoint_seconds": 60.0,
    "score_test": True, "shape_tokens": 2_000_000, "accumulate": 1,
}  # fmt: skip
# The fingerprints of earlier bundled readers, as the runs that were fine-tuned from them record.
EARLIER_READERS = {"fast": ("8569e37b8ec54f989b7e",), "accurate": ("96c9497edcbbf1dc8d8c",)}
GROUPS: dict[str, dict[str, Any]] = {
    "data": DATA,
    "text": TEXT,
    "model": MODEL,
    "training": TRAINING,
}


def completed(stored: dict[str, Any]) -> dict[str, dict[str, Any]]:
    """The groups of settings that a manifest or a result holds, with none missing."""
    return {name: GROUPS[name] | stored[name] for name in GROUPS if name in stored}
