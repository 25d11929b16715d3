"""A model of stories declines a question about what its story lacks."""

import pytest

from dmn_jax import Reader
from dmn_jax.answering.strangers import asking_words
from dmn_prep.config import TextConfig
from dmn_prep.corpus import Corpus, Question
from dmn_prep.store.encoding import encode_corpus
from dmn_prep.text.vocabulary import SPECIAL, WholeWords

STORY = "The fox went to the barn. The owl went to the orchard."


@pytest.fixture(scope="module")
def reader(quickstart):
    return Reader.load(quickstart)


@pytest.mark.parametrize(
    ("story", "question", "expected"),
    [
        (STORY, "Where is the fox?", "barn"),
        ("The fox galloped to the barn.", "Where is the fox?", "barn"),
        (STORY, "Where is the hare?", None),
        (STORY, "Where is the yak?", None),
        ("The emu went to the barn.", "Where is the yak?", None),
        ("The owl went to the barn. The fox went to the casino.", "Where is the fox?", None),
    ],
)
def test_it_answers_only_about_what_it_was_told(reader, story, question, expected):
    answer = reader.read(story).ask(question)
    assert answer.text == expected
    assert (answer.confidence == 0) == (expected is None)


def test_a_threshold_of_zero_still_gives_its_guess(reader):
    assert reader.read(STORY).ask("Where is the hare?", threshold=0).text is not None


@pytest.mark.parametrize(
    ("validation", "expected"), [("wo ist eva", ["ist", "wo"]), ("wohin ging eva", None)]
)
def test_asking_words_come_from_the_data_and_must_hold_on_validation(validation, expected):
    words = [*SPECIAL, "eva", "ging", "heim", "ist", "wo", "wohin"]
    vocabulary = WholeWords(words, len(words))
    questions = [
        Question("wo ist eva", answers=("heim",), split="train"),
        Question(validation, answers=("heim",), split="valid"),
    ]
    text = TextConfig(tokens="words", vectors="none", selection="latest")
    splits = encode_corpus(Corpus(["eva ging heim"], questions), vocabulary, text)
    assert asking_words(splits["train"], splits["valid"], vocabulary) == expected
