"""A pretrained model's word pieces, their table and its encoder, from the hub or a folder."""

import dataclasses
import functools
import hashlib
import os
from concurrent.futures import Future, ThreadPoolExecutor
from pathlib import Path
from typing import Any

import numpy as np

from dmn_prep.cli import note
from dmn_prep.errors import InputError
from dmn_prep.files import digest, intact, read_json, stamp
from dmn_prep.mapped import mapped
from dmn_prep.shapes import Float
from dmn_prep.text.encoder_files import TABLE, WEIGHTS, Encoder, read_encoder

FILES = ("tokenizer.json", WEIGHTS)
ENCODER_FILES = (*FILES, "config.json")
MAX_PIECES_A_WORD = 12
MAX_WAIT_SECONDS = 1_000_000


@dataclasses.dataclass(frozen=True)
class Source:
    """What a run records in place of the table itself."""

    name: str
    commit: str | None  # unknown when first read from a plain folder
    checksum: str


class WordPieces:
    """Loads nothing until it is used, so that prepared data can be trained on without the hub."""

    def __init__(self, source: Source, local_dir: str | Path = "") -> None:
        self.source, self.local_dir = source, local_dir

    @classmethod
    def latest(cls, name: str, local_dir: str | Path = "") -> "WordPieces":
        folder = _locate(name, None, local_dir)
        commit = folder.name if folder.parent.name == "snapshots" else None
        return cls(Source(name, commit, _read(folder)[1]), local_dir)

    def encode(self, words: list[str]) -> list[list[int]]:
        encodings = self._tokenizer.encode_batch(words, add_special_tokens=False)
        return [encoding.ids[:MAX_PIECES_A_WORD] for encoding in encodings]

    @functools.cached_property
    def reads_spaces(self) -> bool:
        """Byte pairs, as RoBERTa has, depend on the space before a word and on its capitals."""
        bare, spaced = self.encode(["a", " a"])
        return bare != spaced

    @functools.cached_property
    def vectors(self) -> Float[np.ndarray, "V D"]:
        """The table, standardised in each dimension."""
        stamps = [stamp((self._folder / file).stat()) for file in FILES]
        return mapped("tables", digest(self.source.checksum, stamps), self._standardised)

    def _standardised(self) -> Float[np.ndarray, "V D"]:
        table, checksum = _read(self._folder)
        if checksum != self.source.checksum:
            raise InputError(
                f"{self._folder}: not the copy of {self.source.name} that this model was trained "
                f"with (commit {self.source.commit})"
            )
        table = table - table.mean(0)
        return (table / table.std(0)).astype(np.float16)

    def pieces(self) -> Any:
        """Each piece's number. Models that agree on them can read the same tokens."""
        with intact(self._folder / FILES[0]):
            return read_json(self._folder / FILES[0])["model"]["vocab"]

    @functools.cached_property
    def encoder(self) -> Encoder:
        return read_encoder(
            _locate(self.source.name, self.source.commit, self.local_dir, ENCODER_FILES)
        )

    @functools.cached_property
    def _folder(self) -> Path:
        return _locate(self.source.name, self.source.commit, self.local_dir)

    def start_loading(self) -> Future[Any]:
        """The tokenizer takes a while, for which it needs no interpreter."""
        path = self._folder / FILES[0]
        return _loading(path, stamp(path.stat()))

    @functools.cached_property
    def _tokenizer(self) -> Any:
        return self.start_loading().result()


@functools.lru_cache(maxsize=4)
def _loading(path: Path, version: str) -> Future[Any]:
    return ThreadPoolExecutor(1).submit(_read_tokenizer, path)


def _read_tokenizer(path: Path) -> Any:
    from tokenizers import Tokenizer

    try:
        tokenizer: Any = Tokenizer.from_file(str(path))
    except Exception:  # the library raises nothing more specific
        raise InputError(f"{path}: damaged") from None
    if not hasattr(tokenizer, "compile"):  # before version 1
        tokenizer.no_padding()
        tokenizer.no_truncation()
        return tokenizer
    tokenizer.padding = tokenizer.truncation = None
    return tokenizer.compile()


def _locate(
    name: str, commit: str | None, local_dir: str | Path, files: tuple[str, ...] = FILES
) -> Path:
    short_name = name.rpartition("/")[2]
    if local_dir:
        parent = Path(local_dir).expanduser()
        folder = parent / short_name if (parent / short_name).is_dir() else parent
        if missing := [file for file in files if not (folder / file).is_file()]:
            raise InputError(
                f"{folder}: has no {missing[0]}; it, or {short_name}/ in it, should hold {name}"
            )
        return folder

    from huggingface_hub import constants  # the rest of it is slow to import

    snapshots = Path(constants.HF_HUB_CACHE, f"models--{name.replace('/', '--')}", "snapshots")
    folders = [snapshots / commit] if commit else _latest_first(snapshots)
    for folder in folders:
        if all((folder / file).is_file() for file in files):
            return folder

    hub = hub_client()
    try:
        # One request that fails at once; a download would retry, aloud, for half a minute.
        address = hub.hf_hub_url(name, WEIGHTS, revision=commit)
        size = hub.get_hf_file_metadata(address, timeout=constants.HF_HUB_ETAG_TIMEOUT).size
        if not any((folder / WEIGHTS).is_file() for folder in folders):  # the rest are small
            megabytes = f" ({size / 1e6:.0f} MB)" if size else ""
            note(f"Downloading {name}{megabytes}; this happens once.")
        paths = [hub.hf_hub_download(name, file, revision=commit) for file in files]
        return Path(paths[0]).parent
    except Exception as error:  # the hub's errors share no base class across its versions
        raise InputError(
            f"{name}: cannot be fetched from huggingface.co ({type(error).__name__}); put its "
            f"{' and '.join(files)} in DIR/{short_name}/ and give --pretrained_dir=DIR"
        ) from None


def hub_client() -> Any:
    import huggingface_hub
    from huggingface_hub import constants

    # Its HTTP client overflows on a longer wait, which people set to mean for ever.
    constants.HF_HUB_ETAG_TIMEOUT = min(constants.HF_HUB_ETAG_TIMEOUT, MAX_WAIT_SECONDS)
    return huggingface_hub


def _latest_first(snapshots: Path) -> list[Path]:
    """The main branch's, then any: a download by commit, as a trained model's, leaves no name."""
    main = [snapshots / ref.read_text() for ref in snapshots.parent.glob("refs/main")]
    return main + sorted(snapshots.glob("*"), key=os.path.getmtime, reverse=True)


def _read(folder: Path) -> tuple[Float[np.ndarray, "V D"], str]:
    """The raw table, and a checksum of it and the tokenizer."""
    from safetensors import SafetensorError, safe_open

    try:
        with safe_open(folder / FILES[1], "numpy") as weights:
            names = weights.keys()
            table = weights.get_tensor(next(name for name in names if name.endswith(TABLE)))
    except (SafetensorError, StopIteration):
        raise InputError(f"{folder / FILES[1]}: damaged, or has no {TABLE}") from None
    checksum = hashlib.sha256((folder / FILES[0]).read_bytes())
    checksum.update(table)
    return table.astype(np.float32, copy=False), checksum.hexdigest()
