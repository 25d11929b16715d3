"""The models and modules that flags can name: the built-in ones, and those of plug-ins."""

import collections
import dataclasses

from dmn_jax.models.baselines import config as baselines
from dmn_jax.models.dmn import choices as dmn
from dmn_jax.models.dmn.config import (
    AnswerConfig,
    DMNConfig,
    InputConfig,
    MemoryConfig,
    WordInputConfig,
)
from dmn_jax.models.encoders.config import EncoderConfig
from dmn_jax.models.parts import NetworkConfig, Part
from dmn_jax.models.readers.config import QuestionAwareConfig, SpanConfig
from dmn_prep.errors import InputError
from dmn_prep.settings import Settings, setting, settings_of

SLOTS: dict[str, type[Part]] = {
    "model": NetworkConfig,
    "input_module": InputConfig,
    "memory_module": MemoryConfig,
    "answer_module": AnswerConfig,
}
BUILT_IN: dict[str, type[Part]] = {
    "model=dmn": DMNConfig,
    "input_module=question_aware": QuestionAwareConfig,
    "input_module=page_gru": dmn.PageGRUConfig,
    "input_module=fusion": dmn.FusionConfig,
    "input_module=linked": dmn.LinkedConfig,
    "input_module=encoder": EncoderConfig,
    "memory_module=weighted_sum": dmn.WeightedSumConfig,
    "memory_module=gated_gru": dmn.GatedGRUConfig,
    "memory_module=weighted_gru": dmn.WeightedGRUConfig,
    "memory_module=attention_gru": dmn.AttentionGRUConfig,
    "memory_module=paths": dmn.PathsConfig,
    "answer_module=span": SpanConfig,
    "answer_module=softmax": dmn.SoftmaxAnswerConfig,
    "answer_module=gru": dmn.GRUAnswerConfig,
    "model=memory_network": baselines.MemoryNetworkConfig,
    "model=simple_rnn": baselines.SimpleRNNConfig,
    "model=lstm": baselines.LSTMConfig,
    "model=gru": baselines.GRUConfig,
    "model=keras_memnn": baselines.KerasMemNNConfig,
}
# Listed first in --help, so that what several modules inherit stands under a fitting title.
SHARED = (
    DMNConfig,
    WordInputConfig,
    MemoryConfig,
    dmn.SoftmaxGatesConfig,
    baselines.BaselineConfig,
)


@dataclasses.dataclass(frozen=True)
class ModuleFlags(Settings):
    """Model; each of these may also name a class of a --plugin"""

    model: str = setting(
        "dmn",
        "dmn; memory_network, with a ranking loss; or the MemNN paper's simple_rnn, lstm, gru or "
        "keras_memnn.",
    )
    input_module: str = setting(
        "question_aware",
        "How facts are read: question_aware (the fast reader's way), page_gru (the paper's), "
        "fusion (DMN+'s), linked by shared words, or by the encoder of --pretrained.",
    )
    memory_module: str = setting(
        "weighted_sum",
        "How hops sum up the facts: weighted_sum (the readers' way), gated_gru (the paper's), "
        "weighted_gru (the original DMN's) or attention_gru (DMN+'s).",
    )
    answer_module: str = setting(
        "span", "Point at a span, choose from the vocabulary by softmax, or spell a list by gru."
    )


def flag_groups(plugins: list[type[Part]]) -> list[type[Settings]]:
    return [ModuleFlags, *SHARED, *BUILT_IN.values(), *plugins]


def known_settings(plugins: list[type[Part]]) -> set[str]:
    return {field.name for group in flag_groups(plugins) for field in settings_of(group)}


def choices(slot: str, plugins: list[type[Part]]) -> dict[str, type[Part]]:
    found = {key.partition("=")[2]: k for key, k in BUILT_IN.items() if issubclass(k, SLOTS[slot])}
    for kind in plugins:
        if issubclass(kind, SLOTS[slot]) and found.setdefault(kind.__name__, kind) is not kind:
            raise InputError(f"--plugin: two choices of --{slot} are named {kind.__name__}")
    return found


def choose(flags: ModuleFlags, plugins: list[type[Part]]) -> dict[str, type[Part]]:
    """The model's config, and one for each of the modules that it has a field for."""
    kinds = {}
    for slot, name in flags.to_json().items():
        if name not in (offered := choices(slot, plugins)):
            advice = f"choose {', '.join(offered)}, or give the file that defines it as --plugin"
            raise InputError(f"--{slot}={name}: {advice}")
        kinds[slot] = offered[name]
    slots = {"model"} | {field.name for field in dataclasses.fields(kinds["model"])}
    kinds = {slot: kind for slot, kind in kinds.items() if slot in slots}
    owners = collections.Counter(f.name for kind in kinds.values() for f in settings_of(kind))
    if shared := [name for name in owners if owners[name] > 1]:
        raise InputError(f"--{shared[0]} is a setting of two of the chosen parts; rename one")
    return kinds


def check_names(groups: list[type[Settings]]) -> None:
    """Flags are flat. A part may share one only with other parts, and as the same type."""
    taken = {f.name for group in groups if not issubclass(group, Part) for f in settings_of(group)}
    types: dict[str, type] = {}
    for kind in (group for group in groups if issubclass(group, Part)):
        for field in settings_of(kind):
            own = type(field.default)
            if field.name in taken or types.setdefault(field.name, own) is not own:
                raise InputError(f"{kind.__name__}: --{field.name} is another flag; rename it")
