"""Settings of the model and its training. The defaults are those of `reader_fast`."""

import dataclasses
from typing import TYPE_CHECKING, Any

from dmn_jax.models.catalogue import ModuleFlags, choose, known_settings
from dmn_jax.models.parts import Materials, Part
from dmn_jax.models.plugins import Plugins, load_plugins
from dmn_prep.config import TextConfig
from dmn_prep.errors import InputError
from dmn_prep.settings import Settings, setting, settings_of
from dmn_prep.store.buckets import MIN_TOKENS_SAVED

if TYPE_CHECKING:
    from dmn_jax.interface import Model


class ModelConfig:
    """A model as its flags describe it: which parts it has, and their settings, side by side.

    Each part is a frozen config of its own, and takes the settings that are its own. Those that
    belong only to parts that were not chosen are dropped.
    """

    def __init__(
        self,
        model: str = ModuleFlags.model,
        input_module: str = ModuleFlags.input_module,
        memory_module: str = ModuleFlags.memory_module,
        answer_module: str = ModuleFlags.answer_module,
        *,
        plugins: Plugins = (),
        **settings: Any,
    ) -> None:
        self.plugins = load_plugins(plugins)
        if unknown := settings.keys() - known_settings(self.plugins):
            raise InputError(f"--{min(unknown)}: no model or module has this setting")
        flags = ModuleFlags(model, input_module, memory_module, answer_module)
        kinds = choose(flags, self.plugins)
        self.names = {slot: getattr(flags, slot) for slot in kinds}

        def make(kind: type[Part], **modules: Part) -> Any:
            own = {field.name for field in settings_of(kind)} & settings.keys()
            return kind(**{name: _frozen(settings[name]) for name in own}, **modules)

        modules = {slot: make(kind) for slot, kind in kinds.items() if slot != "model"}
        self.network = make(kinds["model"], **modules)
        self.parts: list[Part] = [self.network, *modules.values()]

    @property
    def points(self) -> bool:
        """Whether its answers are spans of the page."""
        return self.network.points

    @property
    def selector(self) -> str:
        """The trained model, if any, that it needs among its materials."""
        return self.to_json().get("selector", "")

    def build(self, materials: Materials) -> "Model":
        is_mixed = self.to_json().get("bfloat16", False)
        model = self.network.build(materials._replace(bfloat16=is_mixed))
        return dataclasses.replace(model, bfloat16=True) if is_mixed else model

    def check(self, text: TextConfig) -> None:
        for part in self.parts:
            part.check(text)

    def used(self, text: TextConfig) -> set[str]:
        """The flags that have an effect on it."""
        return self.to_json().keys() - {name for part in self.parts for name in part.unused(text)}

    def replace(self, **changes: Any) -> "ModelConfig":
        return ModelConfig(plugins=self.plugins, **self.to_json() | changes)

    def to_json(self) -> dict[str, Any]:
        return self.names | {k: v for part in self.parts for k, v in part.to_json().items()}

    def fixed(self) -> dict[str, Any]:
        return self.names | {k: v for part in self.parts for k, v in part.fixed().items()}

    def structure(self) -> dict[str, Any]:
        """The settings that trained parameters depend on."""
        fields = (field for part in self.parts for field in settings_of(part))
        tunable = {field.name for field in fields if field.metadata["tunable"]}
        return {name: value for name, value in self.to_json().items() if name not in tunable}

    def __eq__(self, other: object) -> bool:
        return isinstance(other, ModelConfig) and self.network == other.network

    def __hash__(self) -> int:
        return hash(self.network)

    def __repr__(self) -> str:
        return f"ModelConfig({', '.join(f'{k}={v!r}' for k, v in self.to_json().items())})"


def _frozen(value: Any) -> Any:
    return tuple(value) if isinstance(value, list) else value  # as JSON stored it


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
    accumulate: int = setting(
        1, "Work through a batch in so many parts, to need less memory.", minimum=1, free=True
    )
    shape_tokens: int = setting(
        MIN_TOKENS_SAVED, "Padding that a further shape of batch must save, to be worth compiling."
    )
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
