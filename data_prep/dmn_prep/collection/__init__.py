"""Many documents to choose among: files and folders, a few held in memory, or a whole wiki."""

from collections.abc import Iterable
from pathlib import Path

from dmn_prep.collection.library import Library
from dmn_prep.collection.walking import expanded
from dmn_prep.document import Document
from dmn_prep.errors import InputError
from dmn_prep.pages import load_page


def open_pages(paths: Iterable[str | Path]) -> Document | Library:
    """A single file's text, or else a library of all that the paths hold."""
    roots = expanded(paths)
    if len(roots) == 1 and not Path(roots[0]).is_dir():
        return load_page(roots[0])
    if not roots or "-" in roots:
        raise InputError("give files or folders; standard input can only be the one page")

    from dmn_prep.collection.folders import Folders

    return Folders(roots)
