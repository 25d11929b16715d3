"""What every command shares: flags made from settings, grouped help, and one-line errors."""

import dataclasses
import os
import re
import sys
import textwrap
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

from absl import flags

from dmn_prep.errors import InputError
from dmn_prep.files import read_text
from dmn_prep.settings import Settings, setting, settings_of

MAX_FLAGFILE_DEPTH = 20
# These flags of train bring other settings with them, so passing over them would change the data.
SOURCES_OF_SETTINGS = ("experiment", "init_from", "prepared")
EXTRAS = {"flask": "serve", "waitress": "serve", "jinja2": "plots", "matplotlib": "plots"}
DEFINE: dict[type, Any] = {
    bool: flags.DEFINE_bool,
    int: flags.DEFINE_integer,
    float: flags.DEFINE_float,
    str: flags.DEFINE_string,
    tuple: flags.DEFINE_list,
}


@dataclasses.dataclass(frozen=True)
class Folders(Settings):
    """Folders"""

    data_dir: str = setting("", "Holds downloads. Default: $DMN_DATA_DIR, or the user's cache.")
    pretrained_dir: str = setting("", "A copy of the hub's model, or a folder of several by name.")


class Flags:
    """A command's parsed flags. Each command has its own, so that any can be called in-process."""

    def __init__(
        self,
        argv: list[str],
        usage: str | None,
        *groups: type[Settings],
        arguments: bool = False,
        shares_flagfiles: bool = False,
    ) -> None:
        """A command that `shares_flagfiles` with `train` passes over the flags it lacks in them."""
        if {"--help", "-h"} & set(argv):
            print(_help(usage or "", groups))
            raise SystemExit(0)
        named = re.findall(r"--flagfile[=\0]([^\0]+)", "\0".join(argv))
        self.flagfile = named[-1] if named else ""
        self._values, self._groups = _define(groups), groups
        self.expanded = _with_flagfiles_read(argv)
        if shares_flagfiles:
            self.expanded = [arg for arg in self.expanded if arg in argv or self._shares(arg)]
        self.arguments = _parse(self._values, self.expanded)
        if self.arguments and not arguments:
            raise InputError(
                f"unexpected argument {self.arguments[0]!r}; write --name=value, --name or --noname"
            )

    def followed_by(self, argv: list[str]) -> "Flags":
        followed = Flags([*self.expanded, *argv], None, *self._groups)
        followed.flagfile = self.flagfile
        return followed

    def _shares(self, argument: str) -> bool:
        name = argument.lstrip("-").partition("=")[0]
        if name in SOURCES_OF_SETTINGS:
            raise InputError(f"{self.flagfile}: only train can follow its --{name}")
        return name in self._values or name.removeprefix("no") in self._values

    def given(self, *groups: type[Settings]) -> dict[str, Any]:
        return _given(self._values, groups)

    def read[S: Settings](self, group: type[S], base: S | None = None) -> S:
        return dataclasses.replace(base or group(), **self.given(group))


def peek[S: Settings](argv: list[str], group: type[S]) -> S:
    """One group's flags, before it is known which others there are."""
    values = _define([group])
    _parse(values, _with_flagfiles_read(argv), known_only=True)
    return group(**_given(values, [group]))


def _define(groups: Sequence[type[Settings]]) -> flags.FlagValues:
    """Groups that have a setting of the same name share its flag."""
    values = flags.FlagValues()
    for name, field in {f.name: f for group in groups for f in settings_of(group)}.items():
        define = flags.DEFINE_multi_string if field.default == () else DEFINE[type(field.default)]
        define(name, None, "", flag_values=values)
    return values


def _parse(values: flags.FlagValues, argv: list[str], known_only: bool = False) -> list[str]:
    try:
        return values(["", *argv], known_only)[1:]
    except flags.Error as error:
        raise InputError(str(error)) from None


def _given(values: flags.FlagValues, groups: Sequence[type[Settings]]) -> dict[str, Any]:
    found = ((f, values[f.name].value) for group in groups for f in settings_of(group))
    return {field.name: _typed(field, value) for field, value in found if value is not None}


def _with_flagfiles_read(argv: list[str], depth: int = 0) -> list[str]:
    """absl would read them itself, but not with a byte-order mark."""
    expanded, arguments = [], iter(argv)
    for argument in arguments:
        name, equals, value = argument.partition("=")
        if name != "--flagfile":
            expanded.append(argument)
            continue
        path = Path(value if equals else next(arguments, "")).expanduser()
        if depth > MAX_FLAGFILE_DEPTH:
            raise InputError(f"{path}: flag files include each other in a circle")
        lines = map(str.strip, read_text(path).splitlines())
        wanted = [line for line in lines if line and not line.startswith(("#", "//"))]
        expanded += _with_flagfiles_read(wanted, depth + 1)
    return expanded


def _typed(field: dataclasses.Field, value: Any) -> Any:
    if isinstance(value, str) and value.startswith("~/"):  # shells leave it alone after an =
        return str(Path(value).expanduser())
    if not isinstance(value, list):
        return value
    try:
        return tuple(value if field.default == () else map(float, value))
    except ValueError:
        raise InputError(f"--{field.name} takes numbers separated by commas") from None


def _help(usage: str, groups: tuple[type[Settings], ...]) -> str:
    lines, listed = [usage.strip()], set()
    for group in groups:
        # An inherited setting is listed once, under the first group that has it.
        fields = [field for field in settings_of(group) if field not in listed]
        listed.update(fields)
        lines += ["", f"{group.__doc__}:"] if fields else []
        for field in fields:
            default: Any = field.default
            if isinstance(default, bool):
                lines.append(f"  --[no]{field.name}  ({'on' if default else 'off'})")
            else:
                shown = ",".join(map(str, default)) if isinstance(default, tuple) else default
                lines.append(f"  --{field.name}={shown}")
            choices = ", ".join(field.metadata["choices"])
            text = field.metadata["help"] + (f" One of: {choices}." if choices else "")
            lines.append(textwrap.indent(textwrap.fill(text, 90), " " * 6))
    return "\n".join(lines)


def note(message: str) -> None:
    print(message, file=sys.stderr)


def run(main: Callable[[list[str]], object]) -> None:
    sys.stdout.reconfigure(errors="backslashreplace")  # type: ignore[union-attr]
    try:
        main(sys.argv[1:])
    except KeyboardInterrupt:
        raise SystemExit(130) from None
    except BrokenPipeError:  # as when piped into `head`
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    except ModuleNotFoundError as error:
        if not (extra := EXTRAS.get(error.name or "")):
            raise
        note(f"error: this needs {error.name}; install dmn-jax with its [{extra}] or [all] extra")
        raise SystemExit(2) from None
    except (InputError, OSError) as error:
        named = (
            isinstance(error, OSError) and error.filename and f"{error.filename}: {error.strerror}"
        )
        note(f"error: {named or error}")
        raise SystemExit(2) from None
