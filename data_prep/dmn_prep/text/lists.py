"""Widens an answer that is one item of a list to all its items."""

import itertools

from dmn_prep.document import Block, Document

MAX_ITEMS, MAX_ITEM_CHARACTERS = 30, 120
MIN_SHARE = 0.5  # of its item; a shorter answer is a value in it


def whole_list(page: str, start: int, end: int) -> tuple[int, int]:
    """The characters of the list, or those given if they are not an item of one."""
    if not isinstance(page, Document) or (number := page.block_at(start)) < 0:
        return start, end
    own = page.blocks[number]

    def is_sibling(block: Block) -> bool:
        is_short = block.end - block.start <= MAX_ITEM_CHARACTERS
        return block.kind == "item" and block.headings == own.headings and is_short

    is_labelled = ": " in page[own.start : start]
    if not is_sibling(own) or is_labelled or end - start < MIN_SHARE * (own.end - own.start):
        return start, end
    before = page.blocks[max(number - MAX_ITEMS, 0) : number][::-1]
    after = page.blocks[number : number + MAX_ITEMS + 1]
    items = [*itertools.takewhile(is_sibling, before), *itertools.takewhile(is_sibling, after)]
    if not 1 < len(items) <= MAX_ITEMS:
        return start, end
    return min(item.start for item in items), max(item.end for item in items)


def is_heading(page: str, position: int) -> bool:
    return isinstance(page, Document) and page.blocks[page.block_at(position)].kind == "heading"
