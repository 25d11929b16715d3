"""Reads files for the index, on every core."""

import collections
import itertools
from collections.abc import Iterator
from pathlib import Path

from dmn_prep.collection.index import Entry
from dmn_prep.errors import InputError
from dmn_prep.pages import load_page

PACKED = (".pdf", ".docx", ".doc", ".odt", ".xlsx")  # documents, though their bytes are not text
UTF_16 = (b"\xff\xfe", b"\xfe\xff")
SNIFFED_BYTES = 8_192
FILES_A_TASK = 8
MIN_SHARED_FILES = 32  # fewer are read before other processes could start
IDLE_SECONDS = 5  # after which a worker whose parent was killed ends too

Extracted = tuple[str, Entry | None, str]  # a file, its entry, and why it has none if it should


def extract_all(paths: list[str]) -> Iterator[Extracted]:
    if len(paths) < MIN_SHARED_FILES:
        yield from map(extract, paths)
        return

    import loky  # unlike multiprocessing, it does not run the user's script again in each worker

    cores = loky.cpu_count()
    tasks = (paths[n : n + FILES_A_TASK] for n in range(0, len(paths), FILES_A_TASK))
    pool = loky.ProcessPoolExecutor(cores, timeout=IDLE_SECONDS)
    try:
        submitted = (pool.submit(_extract_some, task) for task in tasks)
        pending = collections.deque(itertools.islice(submitted, 4 * cores))  # this bounds memory
        while pending:
            pending.extend(itertools.islice(submitted, 1))
            yield from pending.popleft().result()
    finally:
        pool.shutdown(kill_workers=True)


def _extract_some(paths: list[str]) -> list[Extracted]:
    return [extract(path) for path in paths]


def extract(path: str) -> Extracted:
    try:
        return path, Entry.of(load_page(path)) if _is_document(Path(path)) else None, ""
    except InputError as error:
        return path, None, str(error).removeprefix(f"{path}: ")
    except OSError as error:
        return path, None, f"cannot be read: {error.strerror}"


def _is_document(path: Path) -> bool:
    with path.open("rb") as file:
        head = file.read(SNIFFED_BYTES)
    is_text = head.startswith(UTF_16) or b"\0" not in head
    return bool(head) and (is_text or path.suffix.lower() in PACKED)
