"""Settings of the model and its training. The defaults are those of the `fast` reader."""

import dataclasses
import math

from dmn_prep.config import TextConfig
from dmn_prep.errors import InputError
from dmn_prep.settings import Settings, setting

MAX_ENCODER_TOKENS = 448  # of BERT's 512 positions, which the question shares
MARKERS = 3  # [CLS] and two [SEP]


@dataclasses.dataclass(frozen=True)
class ModelConfig(Settings):
    """Model"""

    model: str = setting(
        "dmn",
        "The DMN, the Memory Network with a ranking loss, or one of the second paper's four.",
        choices=("dmn", "memory_network", "simple_rnn", "lstm", "gru", "keras_memnn"),
    )
    input_module: str = setting(
        "question_aware",
        "How facts are read: the fast reader's, the paper's or DMN+'s way, linked by shared words, "
        "or by the encoder of --pretrained.",
        choices=("question_aware", "page_gru", "fusion", "linked", "encoder"),
    )
    memory_module: str = setting(
        "weighted_sum",
        "How hops sum up the facts: the readers', the paper's, the original DMN's or DMN+'s way.",
        choices=("weighted_sum", "gated_gru", "weighted_gru", "attention_gru"),
    )
    answer_module: str = setting(
        "span",
        "Point at a span of the page, choose from the vocabulary, or spell out a list.",
        choices=("span", "softmax", "gru"),
    )
    hidden: int = setting(128, "Width of facts, question and memory.", minimum=1)
    hops: int = setting(
        2, "Passes over the facts; -1 is as many as the supporting facts need.", minimum=-1
    )
    layers: int = setting(2, "Layers of attention in question_aware, or of links in linked.")
    word_match: bool = setting(True, "linked marks words of the question and the fact last read.")
    adapter_rank: int = setting(32, "The rank of the encoder's adapters; 0 tunes it in full.")
    bfloat16: bool = setting(False, "Train the encoder in bfloat16: faster on some hardware.")
    selector: str = setting(
        "", "A reader, such as fast, whose gates shortlist the encoder's facts."
    )
    train_shortlist: int = setting(112, "With --selector, the encoder's tokens in training.")
    read_shortlist: int = setting(160, "The same, for any other question.")
    selector_vote: float = setting(0.0, "The weight of the selector's own scores in an answer.")
    embedding: int = setting(50, "Width of word vectors when --vectors=none.", minimum=1)
    train_vectors: bool = setting(False, "Train the word vectors that --vectors gives.")
    tuned_words: int = setting(4000, "With frozen vectors, the first so many get a trained part.")
    max_answer: int = setting(20, "Most tokens in a span.", minimum=1)
    dropout: float = setting(0.2, "Share of units dropped in training.", below=1)
    word_dropout: float = setting(0.0, "The same, for the page's word vectors.", below=1)
    time_scale: int = setting(
        0, "Start page_gru with units that remember for up to so many tokens, to tell the time by."
    )
    gate_loss: float = setting(0.5, "Weight of training the gates on --gate_targets.")
    gate_targets: str = setting(
        "last",
        "Train the last hop on the answer's fact, or each hop on the next supporting fact.",
        choices=("last", "in_order"),
    )
    end_of_passes: bool = setting(False, "Add a fact that ends the hops once it is chosen.")
    relative_time: bool = setting(False, "Gates know where a fact stands against those read.")
    recency: bool = setting(False, "Gates can prefer the latest, or earliest, fact that fits.")
    teacher_forcing: bool = setting(False, "In training, hops read the facts they should choose.")

    @property
    def points(self) -> bool:
        """Whether its answers are spans of the page."""
        return self.model == "dmn" and self.answer_module == "span"

    def shortlist(self, training: bool) -> int:
        """How many tokens the encoder reads after a selector, the question's included."""
        return self.train_shortlist if training else self.read_shortlist

    def check_against(self, text: TextConfig) -> None:
        for name in ("selector", "bfloat16"):
            if getattr(self, name) and (self.model, self.input_module) != ("dmn", "encoder"):
                raise InputError(f"--{name} needs --input_module=encoder")
        if self.model != "dmn":
            if (text.tokens, text.vectors) != ("words", "none"):
                raise InputError(f"--model={self.model} needs --tokens=words and --vectors=none")
            return
        for name in ("end_of_passes", "teacher_forcing"):
            if getattr(self, name) and not (self.gate_loss and self.gate_targets == "in_order"):
                raise InputError(f"--{name} needs --gate_targets=in_order and a --gate_loss")
        for name in ("end_of_passes", "teacher_forcing", "relative_time", "recency"):
            if getattr(self, name) and self.memory_module == "gated_gru":
                raise InputError(f"--{name} needs softmax gates, not --memory_module=gated_gru")
        if not self.points and text.tokens != "words":
            raise InputError(f"--answer_module={self.answer_module} needs --tokens=words")
        keeps_tokens = self.input_module in ("question_aware", "encoder")
        if self.points and not keeps_tokens:
            raise InputError("--answer_module=span needs --input_module=question_aware or encoder")
        if keeps_tokens and self.hidden % 2:
            raise InputError(f"--input_module={self.input_module} needs an even --hidden")
        if self.input_module == "encoder":
            self._check_encoder(text)
        if self.train_vectors and text.tokens != "words":
            raise InputError("--train_vectors needs --tokens=words")

    def _check_encoder(self, text: TextConfig) -> None:
        if text.tokens != "pieces":
            raise InputError("--input_module=encoder needs --tokens=pieces")
        least = math.ceil(1.5 * (text.max_words + MARKERS))  # the question may take a third
        most = MAX_ENCODER_TOKENS
        for training, name in ((True, "train"), (False, "read")):
            if self.selector and not least <= self.shortlist(training) <= most:
                raise InputError(f"--{name}_shortlist must be from {least} to {most}")
            if not self.selector and text.token_budget(training) > most:
                raise InputError(f"the encoder needs a --selector, or --{name}_tokens up to {most}")


@dataclasses.dataclass(frozen=True)
class TrainConfig(Settings):
    """Training"""

    epochs: int = setting(7, "Stop after this many epochs.", minimum=1, free=True)
    max_steps: int = setting(0, "Stop after this many steps; 0 is no limit.", free=True)
    patience: int = setting(0, "Stop after this many epochs with no better validation; 0 never.")
    target_loss: float = setting(0.0, "Stop once the validation loss is below this.")
    keep: str = setting(
        "best", "The weights to use: the best on validation, or the last.", choices=("best", "last")
    )
    seed: int = setting(0, "Seeds the weights, the order of examples and dropout.", below=2**31)
    batch_size: int = setting(64, "Examples in a step, over all devices.", minimum=1)
    optimizer: str = setting(
        "muon",
        "Muon is for matrices, with Adam for the rest.",
        choices=("muon", "adam", "rmsprop", "sgd"),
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
