"""Which questions to use, and how text becomes arrays."""

import dataclasses
import math
import re
from pathlib import Path
from typing import Self

from dmn_prep.errors import InputError
from dmn_prep.settings import Settings, setting

SPLITS = ("train", "valid", "test")
PROBES = "probes"  # a further split, made from the validation questions to calibrate on
FILE_SETTINGS = ("data", "valid_data", "test_data")
MIXABLE = ("squad", "squad2", "squad_two_step", "nq")  # built-in data that --mixture can name
BABI_TASKS = 20
LENGTHS = 4
SIGNALS = ("fact", "sentence", "paragraph", "prefixes", "bigrams", "previous", "next", "length")


@dataclasses.dataclass(frozen=True)
class DataConfig(Settings):
    """Data"""

    dataset: str = setting(
        "squad",
        "Built-in data, used when --data is not given.",
        choices=(*MIXABLE, "ds1", "ds2", "ds3", "babi", "stories"),
    )
    tasks: str = setting("1", "For babi: a task, or several to train jointly: 1,4-6 or all.")
    babi_variant: str = setting(
        "en",
        "For babi: English, Hindi or shuffled letters, with 1,000 or 10,000 questions a task.",
        choices=("en", "en-10k", "hn", "hn-10k", "shuffled", "shuffled-10k"),
    )
    valid_share: float = setting(
        0.1, "For babi: the share of training questions, the last, held out to validate.", below=1
    )
    errands: int = setting(
        0, "For babi: add so many generated stories, which mix its tasks.", below=1_000_000
    )
    data: str = setting("", "Your own SQuAD JSON, bAbI text, JSON Lines, CSV or TSV.", free=True)
    valid_data: str = setting("", "A file of validation questions to go with --data.", free=True)
    test_data: str = setting("", "A file of test questions to go with --data.", free=True)
    mixture: tuple[str, ...] = setting(
        (),
        f"SOURCE:WEIGHT, once for each source to train on: {', '.join(MIXABLE)}, a file of "
        "questions, or a folder of pages to make questions of from templates.",
        free=True,
    )
    mixture_size: int = setting(50_000, "Training questions drawn from --mixture.", minimum=1)
    made_unanswerable: float = setting(
        0.0,
        "Add this share of questions again, with the answer taken out or on a related page.",
        below=1,
    )
    made_keywords: float = setting(
        0.0, "Cut this share of the short questions down to keywords.", below=1
    )
    max_examples: int = setting(0, "Keep this many random questions of each split; 0 keeps all.")
    split_seed: int = setting(0, "Seeds the division into training, validation and test.")

    def __post_init__(self) -> None:
        super().__post_init__()
        if (self.valid_data or self.test_data) and not self.data:
            raise InputError("--valid_data and --test_data need --data")
        if self.mixture and self.data:
            raise InputError("give --data or --mixture; a file can be a part of the mixture")
        self.task_numbers()
        self.parts()
        for name in ("tasks", "babi_variant", "valid_share", "errands"):
            is_given = getattr(self, name) != getattr(DataConfig, name)
            if is_given and (self.dataset != "babi" or self.data):
                raise InputError(f"--{name} needs --dataset=babi, and no --data")
        if self.errands and not self.babi_variant.startswith("en"):
            raise InputError("--errands are in English, and need such a --babi_variant")

    def task_numbers(self) -> list[int]:
        numbers: set[int] = set()
        for part in self.tasks.lower().replace("all", f"1-{BABI_TASKS}").split(","):
            match = re.fullmatch(r"(\d{1,2})(?:-(\d{1,2}))?", part.strip())
            first, last = (int(match[1]), int(match[2] or match[1])) if match else (0, 0)
            if not 1 <= first <= last <= BABI_TASKS:
                raise InputError(
                    f"--tasks={self.tasks}: give numbers from 1 to {BABI_TASKS}, like 1,4-6, or all"
                )
            numbers.update(range(first, last + 1))
        return sorted(numbers)

    def parts(self) -> dict[str, float]:
        """Each source of the mixture, with its weight."""
        parts: dict[str, float] = {}
        for part in self.mixture:
            match = re.fullmatch(r"(.+):(\d+\.?\d*|\.\d+)", part.strip())
            if not match or not float(match[2]) or match[1] in parts:
                raise InputError(f"--mixture: {part} should be a new SOURCE:WEIGHT, like squad:2")
            parts[match[1]] = float(match[2])
        return parts

    def unused(self) -> set[str]:
        """The settings that the others leave with no effect."""
        is_babi = self.dataset == "babi" and not (self.data or self.mixture)
        is_altered = self.max_examples or self.made_unanswerable or self.made_keywords
        is_used = {
            "dataset": not (self.data or self.mixture),
            "mixture_size": self.mixture,
            "split_seed": not is_babi or is_altered or self.errands,
        }
        return {name for name in is_used if not is_used[name]}

    def with_absolute_paths(self) -> Self:
        """So that a run can find its files again from any working directory."""
        paths = {name: getattr(self, name) for name in FILE_SETTINGS}
        absolute = {k: str(Path(path).expanduser().absolute()) for k, path in paths.items() if path}
        mixture = tuple(
            f"{path.absolute() if name not in MIXABLE and path.exists() else name}:{weight:g}"
            for name, weight in self.parts().items()
            for path in [Path(name).expanduser()]
        )
        return dataclasses.replace(self, mixture=mixture, **absolute)  # type: ignore[arg-type]


@dataclasses.dataclass(frozen=True)
class TextConfig(Settings):
    """Text to arrays"""

    tokens: str = setting(
        "pieces", "The word pieces of --pretrained, or whole words.", choices=("pieces", "words")
    )
    pretrained: str = setting(
        "sentence-transformers/all-MiniLM-L6-v2", "The hub model whose word-piece table is used."
    )
    vectors: str = setting(
        "glove.6B.50d",
        "For words: glove.6B.50d (or 100d, 200d, 300d), a GloVe or word2vec text file, or none.",
        free=True,
    )
    min_count: int = setting(
        0, "For words: rarer ones become unknown, except training answers. 0 keeps every vector."
    )
    punctuation: bool = setting(True, "Keep punctuation marks as tokens.")
    verbatim: bool = setting(False, "For words: keep capitals and the question's closing mark.")
    end_token: bool = setting(False, "End each fact with an end-of-sentence token.")
    max_words: int = setting(64, "Most tokens in a fact.", minimum=1)
    long_sentences: str = setting(
        "split", "What happens to a sentence longer than --max_words.", choices=("split", "cut")
    )
    selection: str = setting(
        "ranked",
        "Which facts are read: by a network fitted on real queries, by shared words, or otherwise.",
        choices=("learned", "ranked", "random", "latest"),
    )
    context: bool = setting(False, "Read the page's title, and the headings above each fact.")
    fetches: bool = setting(
        False, "Let a hop ask for the facts that its own leads to, and read again with those."
    )
    max_facts: int = setting(24, "Most facts read for a question.", minimum=1)
    train_tokens: int = setting(160, "Most tokens read for a training question; 0 is no limit.")
    read_tokens: int = setting(512, "Most tokens read for any other question; 0 is no limit.")
    least_share: float = setting(
        0.0,
        "With learned selection, read no fact less likely than this share of the best.",
        below=1,
    )
    keep_answer: bool = setting(True, "In training, always select the answer's fact.")
    trim_seed: int = setting(0, "Seeds random selection.")
    ranking_weights: tuple[float, ...] = setting(
        (1.26, -0.65, 2.49, 2.06, 0.46, 0.76, 0.39, 0.17),  # from experiments/fit_ranking.py
        f"For ranked selection, the weights of: {', '.join(SIGNALS)}.",
    )

    def __post_init__(self) -> None:
        super().__post_init__()
        weights = self.ranking_weights
        if len(weights) != len(SIGNALS) or not all(map(math.isfinite, weights)):
            raise InputError(f"--ranking_weights needs {len(SIGNALS)} numbers")
        for name in ("end_token", "verbatim", "vectors", "min_count"):
            if getattr(self, name) != getattr(TextConfig, name) and self.tokens == "pieces":
                raise InputError(f"--{name} needs --tokens=words")
        if self.selection == "learned" and not (self.context and self.tokens == "pieces"):
            raise InputError("--selection=learned needs --context and --tokens=pieces")
        if self.fetches and self.selection != "learned":
            raise InputError("--fetches needs --selection=learned")
        if self.verbatim and self.vectors != "none":
            raise InputError("--verbatim needs --vectors=none")
        for name in ("train_tokens", "read_tokens"):
            if 0 < getattr(self, name) < self.max_words + self.end_token:
                raise InputError(f"--{name} must hold a fact of --max_words={self.max_words}")

    def unused(self) -> set[str]:
        """The settings that the others leave with no effect."""
        is_used = {
            "pretrained": self.tokens == "pieces",
            "least_share": self.selection == "learned",
            "trim_seed": self.selection == "random",
            "ranking_weights": self.selection == "ranked",
        }
        return {name for name in is_used if not is_used[name]}

    @property
    def is_ranked(self) -> bool:
        """Whether a model is told how well each fact matches the question."""
        return self.selection in ("learned", "ranked")

    def lengths(self) -> list[int]:
        """The few sizes at which questions are read, since each is compiled."""
        longest = self.token_budget(training=False)
        shorter = [longest * n // LENGTHS for n in range(1, LENGTHS)] if self.least_share else []
        return [*(length for length in shorter if length >= self.max_words), longest]

    def token_budget(self, training: bool) -> int:
        all_facts = self.max_facts * (self.max_words + self.end_token)
        return min((self.train_tokens if training else self.read_tokens) or all_facts, all_facts)
