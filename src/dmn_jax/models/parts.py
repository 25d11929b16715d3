"""How a model, or a module of one, is described: by frozen settings that can build it.

Flags are checked against these before JAX is loaded, so each `build` imports what it builds.
"""

import dataclasses
from typing import TYPE_CHECKING, NamedTuple

from dmn_prep.config import TextConfig
from dmn_prep.settings import Settings, setting
from dmn_prep.store.prepared import Sizes
from dmn_prep.text.pretrained import WordPieces
from dmn_prep.text.vocabulary import Vocabulary, WholeWords

if TYPE_CHECKING:
    from dmn_jax.interface import Model, Variables


class Selector(NamedTuple):
    """A trained model whose gates choose the facts for another."""

    model: "Model"
    variables: "Variables"


class Materials(NamedTuple):
    """What a model is built from, besides its settings."""

    vocabulary: Vocabulary
    sizes: Sizes = Sizes()
    selector: Selector | None = None
    bfloat16: bool = False  # its training step will multiply in it

    @property
    def words(self) -> WholeWords:
        """The vocabulary, for a part whose `check` asks for --tokens=words."""
        assert isinstance(self.vocabulary, WholeWords)
        return self.vocabulary

    @property
    def pieces(self) -> WordPieces:
        assert isinstance(self.vocabulary, WordPieces)
        return self.vocabulary


@dataclasses.dataclass(frozen=True)
class Part(Settings):
    def check(self, text: TextConfig) -> None:
        """Raises InputError if it cannot work on text that is prepared in this way."""

    def unused(self, text: TextConfig) -> set[str]:
        """Those of its settings that the others, or the text's, leave with no effect."""
        return set()


@dataclasses.dataclass(frozen=True)
class NetworkConfig(Part):
    """A choice of --model."""

    @property
    def points(self) -> bool:
        """Whether its answers are spans of the page."""
        return False

    def build(self, materials: Materials) -> "Model":
        raise NotImplementedError


# Settings that parts in several rooms have, each as one flag.


def hidden_setting() -> int:
    return setting(128, "Width of facts, question and memory, or of a recurrent layer.", minimum=1)


def embedding_setting() -> int:
    return setting(50, "Width of word vectors when --vectors=none.", minimum=1)


def hops_setting() -> int:
    help = "Passes over the facts; -1 is as many as the supporting facts need."
    return setting(2, help, minimum=-1)


def bfloat16_setting() -> bool:
    return setting(False, "Train with products in bfloat16: faster on some hardware.", tunable=True)


def dropout_setting() -> float:
    return setting(0.2, "Share of units dropped in training.", below=1, tunable=True)
