"""Settings of the model and its training. The defaults are those of the `fast` reader."""

import dataclasses

from dmn_prep.config import TextConfig
from dmn_prep.errors import InputError
from dmn_prep.settings import Settings, setting


@dataclasses.dataclass(frozen=True)
class ModelConfig(Settings):
    """Model"""

    input_module: str = setting(
        "question_aware",
        "How facts are read: with the question in view, by the paper's one GRU, or as in DMN+.",
        choices=("question_aware", "page_gru", "fusion"),
    )
    memory_module: str = setting(
        "weighted_sum",
        "How a hop sums up the facts: by softmax gates, by the paper's gated GRU, or as in DMN+.",
        choices=("weighted_sum", "gated_gru", "attention_gru"),
    )
    answer_module: str = setting(
        "span",
        "Point at a span of the page, or choose from the vocabulary.",
        choices=("span", "softmax"),
    )
    hidden: int = setting(128, "Width of facts, question and memory.", minimum=1)
    hops: int = setting(2, "Passes of the episodic memory over the facts.")
    layers: int = setting(2, "Attention layers of the question-aware input module.")
    embedding: int = setting(50, "Width of word vectors when --vectors=none.", minimum=1)
    train_vectors: bool = setting(False, "Train the word vectors that --vectors gives.")
    tuned_words: int = setting(4000, "With frozen vectors, the first so many get a trained part.")
    max_answer: int = setting(20, "Most tokens in a span.", minimum=1)
    dropout: float = setting(0.2, "Share of units dropped in training.", below=1)
    gate_loss: float = setting(0.5, "Weight of training the last hop on the answer's fact.")

    def check_against(self, text: TextConfig) -> None:
        if self.answer_module == "softmax" and text.tokens != "words":
            raise InputError("--answer_module=softmax needs --tokens=words")
        if self.answer_module == "span" and self.input_module != "question_aware":
            raise InputError("--answer_module=span needs --input_module=question_aware")
        if self.input_module == "question_aware" and self.hidden % 2:
            raise InputError("--input_module=question_aware needs an even --hidden")
        if self.train_vectors and text.tokens != "words":
            raise InputError("--train_vectors needs --tokens=words")


@dataclasses.dataclass(frozen=True)
class TrainConfig(Settings):
    """Training"""

    epochs: int = setting(7, "Stop after this many epochs.", minimum=1, free=True)
    max_steps: int = setting(0, "Stop after this many steps; 0 is no limit.", free=True)
    patience: int = setting(0, "Stop after this many epochs with no better validation; 0 never.")
    keep: str = setting(
        "best", "The weights to use: the best on validation, or the last.", choices=("best", "last")
    )
    seed: int = setting(0, "Seeds the weights, the order of examples and dropout.", below=2**31)
    batch_size: int = setting(64, "Examples in a step, over all devices.", minimum=1)
    optimizer: str = setting(
        "muon", "Adam, or Muon for matrices with Adam for the rest.", choices=("muon", "adam")
    )
    learning_rate: float = setting(3e-3, "The peak learning rate.")
    warmup_steps: int = setting(100, "Steps up to the peak; at most a tenth of the horizon.")
    decay_epochs: int = setting(7, "The horizon over which the rate falls; 0 keeps it constant.")
    weight_decay: float = setting(0.1, "Decoupled weight decay on matrices.")
    l2: float = setting(0.0, "Adds l2/2 times the matrices' squared norm to what is minimised.")
    clip: float = setting(1.0, "Largest gradient norm; 0 is no limit.")
    checkpoint_seconds: float = setting(60.0, "Time between checkpoints.", free=True)
    score_test: bool = setting(True, "Score the test split at the end.", free=True)


# A trained reader needs only a nudge: the rates that trained it would undo what it knows.
FINE_TUNING = TrainConfig(optimizer="adam", learning_rate=3e-4, batch_size=16)


@dataclasses.dataclass(frozen=True)
class DeviceConfig(Settings):
    """Devices"""

    cpu_devices: int = setting(0, "Devices to divide a CPU into; 0 decides from its cores.")
    distributed: bool = setting(False, "Train over several hosts, as Slurm or the flags below say.")
    coordinator: str = setting("", "HOST:PORT of process 0, for a launch by hand.")
    processes: int = setting(1, "How many processes there are, with --coordinator.", minimum=1)
    process_id: int = setting(0, "Which of them this is, from 0.")

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.process_id >= self.processes:
            raise InputError("--process_id must be below --processes")
        if self.processes > 1 and not self.coordinator:
            raise InputError("--processes needs --coordinator")
