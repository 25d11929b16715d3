"""Shows what is in the cache, or clears it. All of it is made or fetched again when it is needed.

dmn cache [--clear] [PART ...]

Pretrained models are in Hugging Face's own cache: see `hf cache --help`.
"""

import dataclasses
import shutil
from pathlib import Path

from dmn_prep import cli
from dmn_prep.errors import InputError
from dmn_prep.files import cache_dir
from dmn_prep.settings import Settings, setting

# Nothing else is touched: DMN_CACHE_DIR may be a folder with other uses.
PARTS = {
    "collections": "Indexes of your folders",
    "wikipedia": "Articles and searches",
    "weights": "Encoders, ready to answer",
    "tables": "Word-piece vectors",
    "remembered": "Checksums of large files",
    "traced": "Traced programs",
    "compiled": "Compiled programs",
    "prepared": "Prepared data",
    "data": "Data sets; cleared only by name, since you may have put files there",
}


@dataclasses.dataclass(frozen=True)
class CacheFlags(Settings):
    """Cache"""

    clear: bool = setting(False, "Delete the parts that are named, or else all but data.")


def main(argv: list[str]) -> None:
    flags = cli.Flags(argv, __doc__, CacheFlags, arguments=True)
    if unknown := set(flags.arguments) - PARTS.keys():
        raise InputError(f"{min(unknown)!r} is not one of {', '.join(PARTS)}")
    clears = flags.read(CacheFlags).clear
    names = flags.arguments or [name for name in PARTS if not (clears and name == "data")]
    print(cache_dir())
    for name in names:
        if (folder := cache_dir() / name).is_dir():
            size = _bytes_in(folder)
            if clears:
                shutil.rmtree(folder)
            print(f"{size / 1e6:9,.1f} MB  {name:12} {'Cleared' if clears else PARTS[name]}")


def _bytes_in(folder: Path) -> int:
    return sum(path.lstat().st_size for path in folder.rglob("*") if path.is_file())


if __name__ == "__main__":
    cli.run(main)
