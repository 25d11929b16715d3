"""Notices a page that is not in English."""

import regex

NOTE = "The page does not seem to be in English, and the readers read only English."

_ENGLISH = frozenset(
    "the and that with from this which were are have has his her their they it its by you not be "
    "of to for was is at".split()
)
# The commonest words of other languages in the Latin script, less those that English has too.
_FOREIGN = frozenset(
    "der das und ist von mit nicht ein eine den dem im zu auf für wurde le les des du une est dans "
    "qui que pour sur au de la el los las en y una por con para se del il di che della è da em um "
    "uma não os het een van zijn niet voor och att det som är på av og er til ikke af ja oli ei "
    "että myös ovat na w z się nie jest je v ve bir bu ile için și în cu és az egy hogy yang dan "
    "dari untuk dengan ini wa ya kwa katika ni và của là ang ng sa mga et cum".split()
)
_SAMPLES, _SAMPLE_CHARACTERS = 10, 1_000
_FEWEST_WORDS, _FEWEST_LETTERS = 8, 20


def language_note(text: str) -> str:
    """Empty for English, and for text with too little prose to tell."""
    step = max(len(text) // _SAMPLES, _SAMPLE_CHARACTERS)
    sample = "".join(text[at : at + _SAMPLE_CHARACTERS] for at in range(0, len(text), step))
    latin = len(regex.findall(r"\p{Latin}", sample))
    other = len(regex.findall(r"[^\P{L}\p{Latin}]", sample))
    if other >= _FEWEST_LETTERS and other > latin:
        return NOTE
    # Names say nothing of the language around them, and they are most of a table or list.
    words = regex.findall(r"(?<!\S)\p{Ll}+(?=[.,;!?]?(?!\S))", sample)
    english = sum(word in _ENGLISH for word in words)
    foreign = [word for word in words if word in _FOREIGN or not word.isascii()]
    is_foreign = len(set(foreign)) >= 3 and len(foreign) > max(2 * english, len(words) / 10)
    return NOTE if len(words) >= _FEWEST_WORDS and is_foreign else ""
