"""What kind of answer a question's wording asks for."""

import re

AUXILIARY = re.compile(
    r"(is|are|was|were|am|do|does|did|has|have|had|can|could|would|should|must)(n ?['’]? ?t|not)?\b"
    r"|(will|may) (i|we|you|it|the|there|an?)\b",  # these two are also names
    re.IGNORECASE,
)
# "Is it red or blue", and "do you know when", open as a yes/no question does.
WANTS_MORE = re.compile(
    r"\bor\b(?! not\b)|^\w+ (you|anyone|someone) (please )?(tell|know|say|list|name|give|show)\b",
    re.IGNORECASE,
)
ASKING = re.compile(r"\b(wh(at|ich|om?|ose|en|ere|y)|how)\b(?!( \w+)?\W*$)", re.IGNORECASE)
SEVERAL = re.compile(
    r"^(list|name all)\b|\b(list of|all the|all of the)\b|^(what|which|who) (\w+ )?(are|were)\b"
    r"|^(what|which) \w+[^s\W]s\b|^what (do|should) (i|we|you) (need|bring|pack)\b|^\w+[^s\W]s\W*$",
    re.IGNORECASE,
)
_ROLE = (
    "founder|designer|architect|builder|inventor|creator|author|writer|director|composer|painter"
    "|singer|owner|manager|editor|coach|leader|wife|husband|father|mother|son|daughter"
)
_ROLES_LIFE = re.compile(
    rf"(?:\bthe (?:\w+ )?({_ROLE}) of .+|\w['’]s? ({_ROLE}))"
    r" (born|buried|educated|die|live|study|graduate|marry|work|join|retire)\b"
)


def asks_yes_or_no(question: str) -> bool:
    return bool(AUXILIARY.match(question)) and not WANTS_MORE.search(question)


def asks_for_several(question: str) -> bool:
    return bool(SEVERAL.search(question))


def role_and_event(question: str) -> tuple[str, str] | None:
    """For a person who is only described: "when was Kew's founder born" gives founder and born."""
    found = _ROLES_LIFE.search(question.lower())
    return found and (found[1] or found[2], found[3])


def is_keywords(question: str) -> bool:
    return not AUXILIARY.match(question) and not ASKING.search(question)
