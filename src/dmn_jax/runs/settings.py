"""All the settings of one run."""

import dataclasses
import json
from typing import Any, Self

from dmn_jax.config import ModelConfig, TrainConfig
from dmn_jax.models.catalogue import SLOTS, choices, known_settings
from dmn_jax.models.plugins import Plugins, load_plugins
from dmn_jax.runs import migrations
from dmn_prep.config import DataConfig, TextConfig
from dmn_prep.errors import InputError
from dmn_prep.settings import check_known


@dataclasses.dataclass(frozen=True)
class RunSettings:
    data: DataConfig
    text: TextConfig
    model: ModelConfig | None  # None for a model that was built in Python
    training: TrainConfig

    @classmethod
    def from_json(cls, stored: dict[str, Any], plugins: Plugins = ()) -> Self:
        groups = migrations.completed(stored)
        return cls(
            DataConfig.from_json(groups["data"]),
            TextConfig.from_json(groups["text"]),
            _stored_model(groups["model"], plugins) if "model" in groups else None,
            TrainConfig.from_json(groups["training"]),
        )

    def to_json(self) -> dict[str, dict[str, Any]]:
        return {name: group.to_json() for name, group in vars(self).items() if group}

    def used(self) -> set[str]:
        """The flags that have an effect on the run."""
        names = self.data.to_json().keys() - self.data.unused()
        names |= self.text.to_json().keys() - self.text.unused()
        return names | {
            *self.training.to_json(),
            *(self.model.used(self.text) if self.model else ()),
        }

    def changes_from(self, stored: dict[str, Any], free: bool = False) -> list[str]:
        """How it differs from stored settings; in stopping points and paths only with `free`."""
        changes, before = [], migrations.completed(stored)
        for name, group in vars(self).items():
            then = before.get(name, {})
            if not group:
                changes += [f"{name} was {then[name]}, now your own"] if then else []
                continue
            now = json.loads(json.dumps(group.to_json() if free else group.fixed()))
            changes += differences(then, now)
            if not changes:
                check_known(then, [*migrations.GROUPS[name], *group.to_json()])
        return changes


def differences(then: dict[str, Any], now: dict[str, Any]) -> list[str]:
    return [f"{k} was {then.get(k)}, now {now[k]}" for k in now if then.get(k) != now[k]]


def _stored_model(stored: dict[str, Any], plugins: Plugins) -> ModelConfig:
    """A stored name is only ever looked up, among our parts and those that the user named."""
    parts = load_plugins(plugins)
    for slot in SLOTS:
        if stored[slot] not in choices(slot, parts):
            advice = "give the file that defines it as --plugin=FILE, or upgrade dmn-jax"
            raise InputError(f"its {slot} {stored[slot]} is not built in; {advice}")
    check_known(stored, known_settings(parts))
    return ModelConfig(plugins=parts, **stored)
