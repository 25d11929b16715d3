"""A wiki's replies, kept on disk: a fresh one is used again, and an old one if the wiki is down."""

import json
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

from dmn_prep.cli import note
from dmn_prep.errors import InputError
from dmn_prep.files import cache_dir, digest, private_cache, write_json

FOLDER = "wikipedia"
AS_JSON = {"format": "json", "formatversion": "2"}


def cached_reply[T](
    endpoint: str, asked: dict[str, str], name: str, seconds: float, read: Callable[[Any, str], T]
) -> T:
    """What `read` makes of the reply. One that it refuses is not kept."""
    path = cache_dir() / FOLDER / f"{digest(endpoint, asked)}.json"
    cached, saved_at = _read_cache(path)
    if cached and time.time() - saved_at < seconds:
        return read(cached, name)

    from dmn_prep.pages.wiki.api_client import Unavailable, get_json

    try:
        reply = get_json(endpoint, asked | AS_JSON)
    except Unavailable as error:
        if not cached:
            raise InputError(f"{name}: {error}") from error
        day = time.strftime("%Y-%m-%d", time.localtime(saved_at))
        note(f"{name}: using the copy saved on {day}, because {error}")
        return read(cached, name)
    result = read(reply, name)
    try:
        private_cache(FOLDER)
        write_json(path, reply)
    except (InputError, OSError) as error:
        note(f"{name}: not cached: {error}")
    return result


def _read_cache(path: Path) -> tuple[Any, float]:
    try:
        return json.loads(path.read_bytes()), path.stat().st_mtime
    except (OSError, ValueError):  # absent or damaged: fetch it again
        return None, 0
