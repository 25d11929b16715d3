"""The settings of a pretrained encoder as the input module."""

import dataclasses
import math
from typing import TYPE_CHECKING, Any, ClassVar

from dmn_jax.models.dmn.config import InputConfig, Module
from dmn_jax.models.parts import Materials
from dmn_prep.config import TextConfig
from dmn_prep.errors import InputError
from dmn_prep.settings import setting
from dmn_prep.text.encoder_files import MARKERS

if TYPE_CHECKING:
    from dmn_jax.interface import Model
    from dmn_jax.models.encoders.shortlist import Shortlist

MAX_TOKENS = 448  # of BERT's 512 positions, which the question shares


@dataclasses.dataclass(frozen=True)
class EncoderConfig(InputConfig):
    """--input_module=encoder"""

    adapter_rank: int = setting(32, "The rank of the encoder's adapters; 0 tunes it in full.")
    low_precision: bool = setting(
        False, "Answer in int8 or bfloat16, on hardware where that is quicker.", tunable=True
    )
    encoder_pointers: bool = setting(
        False, "If --pretrained answers questions, add its scores to the answer module's."
    )
    selector: str = setting("", "A reader, such as fast, whose gates shortlist the facts.")
    train_shortlist: int = setting(
        112, "With --selector, the encoder's tokens in training.", tunable=True
    )
    read_shortlist: int = setting(160, "The same, for any other question.", tunable=True)
    selector_vote: float = setting(
        0.0, "The weight of the selector's own scores in an answer.", tunable=True
    )
    keeps_tokens: ClassVar[bool] = True

    def build(self, hidden: int, materials: Materials) -> Module:
        from dmn_jax.models.encoders.encoded import Encoded

        encoder, shortlist = materials.pieces.encoder, self._shortlist()
        if self.encoder_pointers and not encoder.has_pointers:
            raise InputError(f"--encoder_pointers: {materials.pieces.source.name} has none")
        settings = self.adapter_rank, materials.bfloat16, self.encoder_pointers
        return Encoded(encoder, hidden, *settings, shortlist, name="input")

    def as_model(self, network: Any, materials: Materials) -> "Model":
        from dmn_jax.models.encoders.model import WithEncoder

        encoder = materials.pieces.encoder
        return WithEncoder(
            network, encoder, self.low_precision, self._shortlist(), materials.selector
        )

    def _shortlist(self) -> "Shortlist | None":
        from dmn_jax.models.encoders.shortlist import Shortlist

        settings = self.train_shortlist, self.read_shortlist, self.selector_vote
        return Shortlist(*settings) if self.selector else None

    def check(self, text: TextConfig) -> None:
        if text.tokens != "pieces":
            raise InputError("--input_module=encoder needs --tokens=pieces")
        least = math.ceil(1.5 * (text.max_words + MARKERS))  # the question may take a third
        for name, tokens in (("train", self.train_shortlist), ("read", self.read_shortlist)):
            if self.selector and not least <= tokens <= MAX_TOKENS:
                raise InputError(f"--{name}_shortlist must be from {least} to {MAX_TOKENS}")
            if not self.selector and text.token_budget(name == "train") > MAX_TOKENS:
                raise InputError(
                    f"the encoder needs a --selector, or --{name}_tokens up to {MAX_TOKENS}"
                )

    def unused(self, text: TextConfig) -> set[str]:
        return set() if self.selector else {"train_shortlist", "read_shortlist", "selector_vote"}
