"""Groups examples of like size, so that few shapes are compiled and little is padding."""

from typing import NamedTuple

import numpy as np

from dmn_prep.arrays import ABSENT
from dmn_prep.shapes import Int
from dmn_prep.store.batches import Shape

MAX_BUCKETS = 4
# Another shape costs a compilation and a part-filled batch, so over a whole run it has to save
# this much.
MIN_SHARE_SAVED, MIN_TOKENS_SAVED, MIN_BATCHES = 0.04, 2_000_000, 8
USUAL_EPOCHS = 8


class Bucket(NamedTuple):
    shape: Shape
    rows: Int[np.ndarray, " N"]


def make_buckets(
    sizes: Int[np.ndarray, "all 3"],
    rows: Int[np.ndarray, " N"],
    batch_size: int,
    epochs: int = 0,
    min_tokens_saved: int = MIN_TOKENS_SAVED,
) -> list[Bucket]:
    """Keeps making the cut, along any of the three lengths, that saves the most padding.

    `epochs` is how many passes over the rows to expect, or 0 if that is not known.
    """
    groups = [rows]
    while len(groups) < MAX_BUCKETS:
        cuts = [_best_cut(sizes[group], MIN_BATCHES * batch_size) for group in groups]
        best = int(np.argmax([saving for saving, _ in cuts]))
        saving, is_small = cuts[best]
        total = sum(_padded(sizes[group]) for group in groups)
        if saving < max(MIN_SHARE_SAVED * total, min_tokens_saved / (epochs or USUAL_EPOCHS)):
            break
        groups[best : best + 1] = groups[best][is_small], groups[best][~is_small]
    return [Bucket(Shape(*sizes[group].max(0).tolist()), group) for group in groups]


def _padded(sizes: np.ndarray) -> int:
    return len(sizes) * int(sizes.max(0).sum())


def _best_cut(sizes: np.ndarray, min_rows: int) -> tuple[int, np.ndarray]:
    best = 0, np.ones(len(sizes), bool)
    for lengths in sizes.T:
        for edge in np.unique(np.quantile(lengths, np.linspace(0.05, 0.95, 19))):
            is_small = lengths <= edge
            if min_rows <= is_small.sum() <= len(sizes) - min_rows:
                saving = _padded(sizes) - _padded(sizes[is_small]) - _padded(sizes[~is_small])
                best = max(best, (saving, is_small), key=lambda cut: cut[0])
    return best


def in_batches(rows: Int[np.ndarray, " N"], batch_size: int) -> Int[np.ndarray, "batches B"]:
    """The last batch is filled up with ABSENT."""
    filler = np.full(-len(rows) % batch_size, ABSENT)
    return np.concatenate([rows, filler]).reshape(-1, batch_size)
