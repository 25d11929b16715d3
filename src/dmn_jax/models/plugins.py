"""Models and modules from a user's own file. Only a file that the user names is ever run."""

import dataclasses
import functools
import importlib.machinery
import sys
import types
from collections.abc import Sequence
from pathlib import Path

from dmn_jax.models.parts import Part
from dmn_prep.errors import InputError
from dmn_prep.files import digest
from dmn_prep.settings import Settings, setting

Plugins = Sequence[str | Path | type[Part]]


@dataclasses.dataclass(frozen=True)
class PluginFlags(Settings):
    """Your own modules"""

    plugin: tuple[str, ...] = setting(
        (), "A Python file that defines models or modules. Repeat it for each file."
    )


def load_plugins(plugins: Plugins) -> list[type[Part]]:
    """Each of `plugins` is a file, or a class."""
    if isinstance(plugins, str | Path | type):
        plugins = [plugins]
    found = (
        [plugin] if isinstance(plugin, type) else _parts_in(Path(plugin).expanduser().resolve())
        for plugin in plugins
    )
    return list(dict.fromkeys(part for parts in found for part in parts))


@functools.cache
def _parts_in(path: Path) -> list[type[Part]]:
    if path.suffix != ".py" or not path.is_file():
        raise InputError(f"--plugin={path}: no such Python file")
    module = types.ModuleType(f"dmn_plugin_{digest(str(path))}")
    module.__file__ = str(path)
    sys.modules[module.__name__] = module  # dataclasses look their module up
    importlib.machinery.SourceFileLoader(module.__name__, str(path)).exec_module(module)
    classes = (value for value in vars(module).values() if isinstance(value, type))
    parts = [c for c in classes if issubclass(c, Part) and not c.__module__.startswith("dmn_jax.")]
    if not parts:
        raise InputError(f"--plugin={path}: defines no config of a model or a module")
    return parts
