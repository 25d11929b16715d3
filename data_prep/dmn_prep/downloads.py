"""Public data sets: used as they are if already in the data folder, else fetched and verified."""

import dataclasses
import os
import shutil
import sys
import tarfile
import zipfile
from collections.abc import Callable
from pathlib import Path

from dmn_prep.errors import InputError
from dmn_prep.files import cache_dir, intact, making, staged

TIMEOUT_SECONDS = 30


@dataclasses.dataclass(frozen=True)
class Download:
    path: str  # inside the data folder
    url: str
    sha256: str
    mirror: str = ""  # its makers' own, to be named if the download fails


SQUAD_TRAIN = Download(
    "squad/train-v1.1.json",
    "https://rajpurkar.github.io/SQuAD-explorer/dataset/train-v1.1.json",
    "3527663986b8295af4f7fcdff1ba1ff3f72d07d61a20f487cb238a6ef92fd955",
)
SQUAD_DEV = Download(
    "squad/dev-v1.1.json",
    "https://rajpurkar.github.io/SQuAD-explorer/dataset/dev-v1.1.json",
    "95aa6a52d5d6a735563366753ca50492a658031da74f301ac5238b03966972c9",
)
SQUAD2_TRAIN = Download(
    "squad/train-v2.0.json",
    "https://rajpurkar.github.io/SQuAD-explorer/dataset/train-v2.0.json",
    "68dcfbb971bd3e96d5b46c7177b16c1a4e7d4bdef19fb204502738552dede002",
)
SQUAD2_DEV = Download(
    "squad/dev-v2.0.json",
    "https://rajpurkar.github.io/SQuAD-explorer/dataset/dev-v2.0.json",
    "80a5225e94905956a6446d296ca1093975c4d3b3260f1d6c8f68bc2ab77182d8",
)
NATURAL_QUESTIONS = Download(
    "nq/NaturalQuestionsShort.jsonl.gz",
    "https://s3.us-east-2.amazonaws.com/mrqa/release/v2/train/NaturalQuestionsShort.jsonl.gz",
    "6cdac324664b94b60be3203a077bf361d0bfa68a17af9b71def1186a6958a68c",
)
GLOVE = Download(
    "glove/glove.6B.zip",
    "https://nlp.stanford.edu/data/glove.6B.zip",
    "617afb2fe6cbd085c235baf7a465b96f4112bd7f7ccb2b2cbd649fed9cbcf2fb",
    "https://huggingface.co/stanfordnlp/glove/resolve/main/glove.6B.zip",
)
BABI = Download(
    "babi/babi_tasks_1-20_v1-2.tar.gz",
    "https://s3.amazonaws.com/text-datasets/babi_tasks_1-20_v1-2.tar.gz",
    "84f5296ab9a1ad0dc9464e08c491d65cd08830fca3acae9ab86f75e0fb81573c",
)
GLOVE_NAMES = tuple(f"glove.6B.{width}d" for width in (50, 100, 200, 300))


def data_folder(data_dir: str | Path = "") -> Path:
    return Path(data_dir or os.environ.get("DMN_DATA_DIR") or cache_dir() / "data").expanduser()


def fetch(download: Download, folder: Path) -> Path:
    path = folder / download.path
    with making(path) as is_missing:
        if is_missing:
            _download(download, path)
    return path


def _download(download: Download, path: Path) -> None:
    import pooch
    import requests

    pooch.get_logger().setLevel("WARNING")
    downloader = pooch.HTTPDownloader(progressbar=sys.stderr.isatty(), timeout=TIMEOUT_SECONDS)
    places = " or ".join(filter(None, [download.url, download.mirror]))
    advice = f"get it from {places} and save it as {path}"
    try:
        pooch.retrieve(download.url, download.sha256, path.name, path.parent, downloader=downloader)
    except requests.RequestException as error:
        cause = type(error).__name__
        raise InputError(f"{path.name}: the download failed ({cause}); {advice}") from None
    except ValueError:
        raise InputError(f"{path.name}: the download has the wrong checksum; {advice}") from None


def fetch_member(archive: Download, name: str, folder: Path) -> Path:
    """One file of a zip archive, unpacked beside it. The archive never chooses the path."""

    def unpack(packed: Path, draft: Path) -> None:
        with zipfile.ZipFile(packed) as files, draft.open("wb") as out:
            shutil.copyfileobj(files.open(name), out)

    return _unpacked(archive, name, folder, unpack)


def fetch_folder(archive: Download, name: str, folder: Path) -> Path:
    """The top folder of a tar archive, unpacked beside it. No member may leave that folder."""

    def unpack(packed: Path, draft: Path) -> None:
        with tarfile.open(packed) as files:
            for member in files:
                top, _, rest = member.name.partition("/")
                if top == name and member.isfile():
                    files.extract(member.replace(name=rest), draft, filter="data")
        if not draft.exists():
            raise KeyError(name)

    return _unpacked(archive, name, folder, unpack)


def _unpacked(
    archive: Download, name: str, folder: Path, unpack: Callable[[Path, Path], None]
) -> Path:
    path = (folder / archive.path).with_name(name)
    with making(path) as is_missing:
        if is_missing:
            packed = fetch(archive, folder)
            with intact(packed, f", or lacks {name}; delete it and retry"), staged(path) as draft:
                unpack(packed, draft)
    return path
