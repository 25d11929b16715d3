import math

import numpy as np
import pytest

from dmn_jax.answering.confidence import _fit
from dmn_jax.answering.decoding import Candidate, pool
from dmn_jax.scoring.measures import calibration_error, shuffled_exact_match
from dmn_jax.scoring.windows import Windows, window_accuracy
from dmn_prep.corpus import Corpus, Question
from dmn_prep.text.answers import exact_match, f1


def test_answers_are_normalised_as_squads_scorer_does():
    assert exact_match("The  U.S. Navy!", ["army", "us navy"])
    assert not exact_match("theatre", ["atre"])
    assert f1("the red red barn", ["red barn door", "blue"]) == pytest.approx(2 / 3)
    assert f1("", ["barn"]) == 0


def test_shuffling_swaps_questions_only_within_a_page():
    answers = [(0, "x"), (0, "x"), (1, "y"), (1, "z"), (2, "alone")]
    questions = [Question("q", page=page, answers=(answer,)) for page, answer in answers]
    assert shuffled_exact_match([answer for _, answer in answers], questions) == 50
    assert shuffled_exact_match(["alone"], questions[-1:]) is None


def test_spans_with_the_same_words_pool_their_probability():
    spans = [("1911", 0.4), ("the Mill", 0.35), ("mill", 0.25)]
    best, second = pool([Candidate(text, n, n + 1, p, 0) for n, (text, p) in enumerate(spans)])
    assert (best.text, best.start, best.probability, second.text) == ("the Mill", 1, 0.6, "1911")


def test_calibration_error_on_known_values():
    confidences, right = [0.95, 0.95, 0.25, 0.25], [True, False, False, False]
    assert calibration_error(confidences, right) == pytest.approx((0.45 + 0.25) / 2)


def test_logistic_regression_recovers_its_weights():
    rng = np.random.default_rng(0)
    clues = np.column_stack([np.ones(20_000), rng.normal(size=20_000)])
    labels = rng.random(20_000) < 1 / (1 + np.exp(-clues @ [-1, 2]))
    assert _fit(clues, labels, np.ones(20_000)) == pytest.approx([-1, 2], abs=0.08)


def test_the_window_baseline_against_a_search_of_every_window():
    rng = np.random.default_rng(0)
    sentences = [list(rng.choice([f"w{n}" for n in range(30)], 6)) for _ in range(12)]
    words = [word for sentence in sentences for word in sentence]
    windows = Windows("\n\n".join(" ".join(sentence) for sentence in sentences))

    def score(window, question):
        shared = set(window) & set(question)
        return sum(math.log(12 / sum(word in s for s in sentences)) for word in shared)

    for width in (3, 5, 9):
        question = list(rng.choice(words, 5))
        best = max(score(words[n : n + width], question) for n in range(len(words) - width + 1))
        assert score(windows.best(question, width), question) == pytest.approx(best)


def test_a_window_is_right_when_it_contains_the_answer():
    question = Question("did owls nest", answers=("never",), split="test")
    corpus = Corpus(["Crows fly south. Owls never nest here."], [question, question])
    assert window_accuracy(corpus)["test"] == {
        "window_3": 100,
        "window_5": 100,
        "window_question": 100,
    }
