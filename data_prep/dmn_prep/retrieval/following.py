"""What to look for next, once a hop has found the fact that a question starts from."""

import numpy as np

from dmn_prep.arrays import ABSENT
from dmn_prep.document import Document
from dmn_prep.retrieval.indexing import IndexedPage
from dmn_prep.retrieval.ranking import is_content, stems_of
from dmn_prep.shapes import Float
from dmn_prep.text.words import words_of

# In log-odds, chosen on HotpotQA's validation questions.
ONWARD_BONUS = 2.0  # the question's own best matches have been read, and did not answer
NAMED_BONUS = 4.0


def onward_words(asked: list[str], page: Document, start: int, end: int) -> list[str]:
    """What the fact leaves of the question, and the names that it brings in."""
    context = page.context_at(start)
    said = words_of(" ".join([*context.headings[-1:], page[start:end]]), punctuation=False)
    known, answered = set(stems_of(asked)), set(stems_of(said))
    left = [w for w, stem in zip(asked, stems_of(asked), strict=True) if stem not in answered]
    new = [w for w, stem in zip(said, stems_of(said), strict=True) if stem not in known]
    names = [word for word in new if word[0].isupper() and is_content(word)]
    return [word.lower() for word in left + (names or new)]


def led_on(
    page: IndexedPage, asked: list[str], score: Float[np.ndarray, " F"], lead: int
) -> Float[np.ndarray, " F"]:
    """A fact's chance is that of matching the question, or what the lead has made of it."""
    assert page.learned
    onward = onward_words(asked, page.text, *page.bounds(lead))
    further = page.learned.scores(onward, page.ranker.signals(onward))
    further += NAMED_BONUS * np.isin(page.parent, _named_headings(page, asked, lead))
    further[lead] = further.min()
    return np.logaddexp(score - score.max(), further - further.max() + ONWARD_BONUS)


def _named_headings(page: IndexedPage, asked: list[str], lead: int) -> list[int]:
    """Those of other sections, all of whose words the lead or the question has."""

    def stems(text: str) -> set[str]:
        return set(stems_of(list(filter(is_content, words_of(text, punctuation=False)))))

    said = stems(page.text[slice(*page.bounds(lead))]) | set(stems_of(asked))
    others = set(page.parent.tolist()) - {ABSENT, int(page.parent[lead])}
    names = {fact: page.text[slice(*page.bounds(fact))].partition(" (")[0] for fact in others}
    return [fact for fact, name in names.items() if set() < stems(name) <= said]
