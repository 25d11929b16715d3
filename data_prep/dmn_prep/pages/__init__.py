"""What users have (a file, standard input, a Wikipedia title) as a page's plain text.

Every marked-up form is first turned into HTML, so one reader decides what counts as a fact.
"""

from dmn_prep.pages.language import language_note
from dmn_prep.pages.limits import MAX_PAGE_CHARACTERS, check_page
from dmn_prep.pages.load import load_page
from dmn_prep.pages.wiki.wikipedia import fetch_wikipedia

__all__ = ["MAX_PAGE_CHARACTERS", "check_page", "fetch_wikipedia", "language_note", "load_page"]
