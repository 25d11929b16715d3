"""Copies a run's kept weights to a small folder that can answer, but not resume.

dmn export --checkpoint=runs/reader_fast --output=my-reader
"""

import dataclasses
from pathlib import Path

from dmn_jax.models.plugins import PluginFlags
from dmn_prep import cli
from dmn_prep.errors import InputError
from dmn_prep.settings import Settings, setting


@dataclasses.dataclass(frozen=True)
class ExportFlags(Settings):
    """Export"""

    checkpoint: str = setting("", "A run directory.")
    output: str = setting("", "The folder to make; it must not exist.")


def main(argv: list[str]) -> None:
    flags = cli.Flags(argv, __doc__, ExportFlags, cli.Folders, PluginFlags)
    options = flags.read(ExportFlags)
    if not options.checkpoint or not options.output:
        raise InputError("give --checkpoint and --output")

    from dmn_jax.runs.saved_model import SavedModel

    folder, plugins = flags.read(cli.Folders).pretrained_dir, flags.read(PluginFlags).plugin
    SavedModel.load(options.checkpoint, folder, plugins).export(Path(options.output))
    print(options.output)


if __name__ == "__main__":
    cli.run(main)
