"""Scores facts with a small network, from their words, their meaning and their place in the page.

People who have not seen a page do not use its words, and mostly want its opening.
"""

import functools
import itertools
import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from dmn_prep.arrays import ABSENT, Form
from dmn_prep.document import Document
from dmn_prep.files import read_json
from dmn_prep.retrieval.context import NO_BLOCK
from dmn_prep.retrieval.ranking import Ranker, is_content, stems_of
from dmn_prep.shapes import Float, Int
from dmn_prep.text.pretrained import Source, WordPieces
from dmn_prep.text.questions import asks_yes_or_no
from dmn_prep.text.words import words_of

# Trained models read what these weights select, so a refitted network needs a name of its own.
NETWORK = Path(__file__).with_name("learned.json")
MEANINGS = Source(
    "sentence-transformers/all-MiniLM-L6-v2",
    "1110a243fdf4706b3f48f1d95db1a4f5529b4d41",
    "e1994a403314fe7ced4de171574918fbf1a492843fc808afa98b9aca11d5c059",
)
BLOCK_KINDS = ("paragraph", "heading", "item", "row")
ASKS_FOR = (
    r"\b(when|year|date|birthday|born)\b",
    r"\bwho(m|se)?\b",
    r"\bwhere\b",
    r"\bhow (many|much|long|old|tall|big|far|high)\b|\b(number|population)\b",
    r"^(what|who) (is|are|was|were)\b|\b(mean|meaning|define|definition)\b",
    r"^(what|which|how|why)\b",
)


@functools.cache
def meanings(local_dir: str | Path) -> WordPieces:
    return WordPieces(MEANINGS, local_dir)


class LearnedRanker:
    """`form`, `shape` and `fact` describe each word of the page that is not a mark."""

    def __init__(
        self,
        document: Document,
        ranker: Ranker,
        pieces: WordPieces,
        forms: list[str],
        form: Int[np.ndarray, " words"],
        shape: Int[np.ndarray, " words"],
        fact: Int[np.ndarray, " words"],
        block: Int[np.ndarray, " F"],
        parent: Int[np.ndarray, " F"],
    ) -> None:
        self.ranker, self.pieces, self.parent = ranker, pieces, parent
        title = [word for word in words_of(document.page_title, False) if is_content(word)]
        initials = ["".join(word[0] for word in title)] * (len(title) > 1)
        self.title_stems = set(stems_of(title + initials))
        self.forms = tuple(forms)
        _page_vectors(pieces, self.forms)  # now, so that the first question need not wait
        keep = np.array([is_content(spelling) for spelling in forms])[form]
        self.form = form[keep]
        self.worded, self.first_word = np.unique(fact[keep], return_index=True)
        self.weight = (1 / np.log2(1 + np.bincount(self.form)[self.form])).astype(np.float32)
        self.norm = np.sqrt(np.bincount(fact[keep], self.weight**2, len(block)) + 1)
        self.layout = _layout(document, block, parent, shape, fact)

    def scores(self, words: list[str], lexical: Float[np.ndarray, "F R"]) -> np.ndarray:
        return score(_network(), self.signals(words, lexical))

    def signals(
        self, words: list[str], lexical: Float[np.ndarray, "F R"]
    ) -> Float[np.ndarray, "F N"]:
        """A question repeats the title to find the page; its other words find the fact."""
        content = [word for word in words if is_content(word)]
        is_own = np.array([stem not in self.title_stems for stem in stems_of(content)], bool)
        own = list(itertools.compress(content, is_own))
        untitled = self.ranker.signals(own)[:, :4]
        best, summed = self._likeness(content)
        near = np.column_stack([*_nearness(best, summed), *_nearness(best[is_own], summed[is_own])])
        paragraph = self.ranker.paragraph
        around = [np.bincount(paragraph, c) / np.bincount(paragraph).clip(1) for c in near.T[2:]]
        of_heading = np.pad(np.column_stack([untitled[:, 0], near[:, 2:]]), ((0, 1), (0, 0)))
        grandparent = np.append(self.parent, ABSENT)[self.parent]
        matches = np.column_stack(
            [
                np.log1p(lexical[:, :-1]),
                np.log1p(untitled),
                near,
                np.column_stack(around)[paragraph],
                of_heading[self.parent],
                of_heading[grandparent],
            ]
        )
        text = " ".join(words)
        asking = [bool(re.search(pattern, text)) for pattern in ASKS_FOR] + [asks_yes_or_no(text)]
        sizes = [not own, np.log1p(len(own)), len(content) > len(own), np.log(len(lexical)) / 3]
        whole = np.array([*asking, *sizes, matches[:, 1].max(), matches[:, 8].max()])
        return np.column_stack(
            [
                matches,
                matches / (np.abs(matches).max(0) + 0.05),
                self.layout,
                np.broadcast_to(whole, (len(matches), len(whole))),
            ]
        ).astype(np.float32)

    def _likeness(self, words: list[str]) -> tuple[Float[np.ndarray, "N F"], ...]:
        """For each word and fact: the cosine of its likest word, and a weighted sum over all."""
        best, summed = np.zeros((2, len(words), len(self.norm)), np.float32)
        if words and len(self.form):
            asked, own = _vectors(self.pieces, words), _page_vectors(self.pieces, self.forms)
            cosines = (asked @ own.T).clip(0).take(self.form, 1)
            best[:, self.worded] = np.maximum.reduceat(cosines, self.first_word, 1)
            summed[:, self.worded] = np.add.reduceat(
                cosines * self.weight[None], self.first_word, 1
            )
        return best, summed / self.norm[None]


def _vectors(table: WordPieces, words: Sequence[str]) -> Float[np.ndarray, "N D"]:
    """The sum of a word's pieces, at unit length."""
    encoded = [pieces or [0] for pieces in table.encode(list(words))]
    rows = table.vectors[[piece for pieces in encoded for piece in pieces]]
    starts = np.cumsum([0, *map(len, encoded)])[:-1]
    sums = np.add.reduceat(rows.astype(np.float32), starts)
    return sums / np.linalg.norm(sums, axis=1, keepdims=True)


# They are most of a page's memory, and a server or a collection holds hundreds of pages.
_page_vectors = functools.lru_cache(maxsize=8)(_vectors)


def _nearness(best: np.ndarray, summed: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """How well each fact has a word like each of these, and how like them it is as a whole."""
    if not len(best):
        return best.sum(0), best.sum(0)
    rarity = 1.1 - best.mean(1)
    return rarity @ best / rarity.sum(), rarity @ summed / np.linalg.norm(rarity)


def _layout(
    document: Document, block: np.ndarray, parent: np.ndarray, shape: np.ndarray, fact: np.ndarray
) -> Float[np.ndarray, "F N"]:
    """The signals that do not depend on the question."""
    kinds = np.array(["heading" if n == NO_BLOCK else document.blocks[n].kind for n in block])
    place, is_prose = np.arange(len(block)), kinds == "paragraph"
    opens_block = np.diff(block, prepend=NO_BLOCK - 1) != 0
    in_block = place - np.maximum.accumulate(place * opens_block)
    in_section = place - np.maximum.accumulate(place * (kinds == "heading"))
    prose_before = np.cumsum(is_prose) - is_prose
    words = np.bincount(fact, minlength=len(block))
    shapes = (Form.YEAR, Form.NUMBER, Form.CAPITAL)
    counts = [place, in_block, in_section, prose_before, np.cumsum(is_prose & opens_block), words]
    counts += [np.bincount(fact, shape == one, len(block)) for one in shapes]
    flags = [kinds == kind for kind in BLOCK_KINDS]
    flags += [opens_block, is_prose & (prose_before == 0), parent <= 0, place / len(place)]
    return np.column_stack([np.log1p(np.column_stack(counts)) / 2, *flags])


def score(network: dict[str, Any], signals: Any) -> Any:
    """For NumPy's arrays, and for JAX's while it is fitted."""
    hidden = (signals @ network["hidden"] + network["bias"]).clip(0)
    return hidden @ network["output"] + signals @ network["direct"]


@functools.cache
def _network() -> dict[str, np.ndarray]:
    return {name: np.array(values, np.float32) for name, values in read_json(NETWORK).items()}
