"""Exports on the Hugging Face hub. Only data files are fetched, and nothing in them is run."""

import functools
import re
from pathlib import Path

from dmn_prep.errors import InputError
from dmn_prep.text.pretrained import hub_client

SCHEME = "hf://"
ADDRESS = re.compile(rf"{SCHEME}([\w.-]+/[\w.-]+)(?:@([\w./-]+))?")
FILES = ["*.json", "*.safetensors", "*.npz", "*.npy"]


@functools.cache
def from_hub(address: str) -> Path:
    """Its folder in the hub's cache: the latest, or the one there if the hub cannot be reached."""
    if not (match := ADDRESS.fullmatch(address)):
        raise InputError(f"{address}: write it as {SCHEME}OWNER/NAME, perhaps with @REVISION")
    try:
        return Path(
            hub_client().snapshot_download(match[1], revision=match[2], allow_patterns=FILES)
        )
    except Exception as error:  # the hub's errors share no base class
        raise InputError(f"{address}: cannot be fetched ({type(error).__name__})") from None
