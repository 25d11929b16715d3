"""Turns a guess's probability into a confidence, and decides when to abstain.

The softmax shares all its probability among the facts that were read, even if none has the answer.
So confidence is the product of two logistic regressions, fitted on validation data: that the page
is about the question at all, and that the guess is right if it is. A yes or a no has a third.
"""

import dataclasses

import numpy as np

from dmn_jax.answering.decoding import Guess
from dmn_jax.runs.calibration import Calibration
from dmn_prep.shapes import Float
from dmn_prep.store.prepared import Split
from dmn_prep.text.answers import f1

MIN_QUESTIONS = 200
# Validation questions have one reference answer where several wordings are right.
RIGHT_F1 = 0.6
MISMATCH_PRIOR = 0.1  # how often a user is taken to ask the wrong page
MISMATCHES_DECLINED, RIGHT_ANSWERS_WITHHELD = 0.9, 0.035
PAGE_LENGTHS = 500, 50_000  # characters; beyond these there is nothing to fit on
RIDGE = 1.0
# A model that has learnt to decline is trusted with more: see `--kinds`.
UNANSWERABLE_PRIOR, RIGHT_ANSWERS_DOUBTED = 0.2, 0.1
# A coin is right half the time, so a yes or a no has to be far surer than a span.
VERDICT_THRESHOLD, MIN_VERDICTS = 0.75, 100
LEAST_THRESHOLD = 0.01


def threshold_for(calibration: Calibration, guess: Guess) -> float:
    """The confidence below which it is withheld, by default."""
    if guess.is_verdict:
        return VERDICT_THRESHOLD
    if _is_about_a_stranger(calibration, guess):  # its confidence is 0, and so may the threshold be
        return max(calibration.threshold, LEAST_THRESHOLD)
    return calibration.threshold


def confidences(calibration: Calibration, guess: Guess) -> list[float]:
    """One for each candidate. The others' are in proportion, within what the best one leaves."""
    best = _fitted(calibration, guess) * guess.trust
    if calibration.on_topic and guess.match.shares_no_word and not _can_follow_synonyms(guess):
        best = min(best, calibration.threshold / 2)
    if _is_about_a_stranger(calibration, guess):
        best = 0.0
    others = [candidate.probability for candidate in guess.candidates[1:]]
    scale = min(best / guess.best.probability, (1 - best) / max(sum(others), 1e-9))
    return [min(best, 1.0), *(max(scale, 0) * other for other in others)]


def _fitted(calibration: Calibration, guess: Guess) -> float:
    if guess.is_verdict and calibration.verdict:
        return float(_chance(calibration.verdict, _verdict_clues(guess)))
    if not guess.is_verdict and calibration.right is not None:
        return float(_confidence(calibration, _clues(guess)))
    return guess.best.probability


def _is_about_a_stranger(calibration: Calibration, guess: Guess) -> bool:
    asking = calibration.asking_words
    return asking is not None and any(word not in asking for word in guess.unmet)


def _can_follow_synonyms(guess: Guess) -> bool:
    """On a page of a sentence or two a guess has no rivals, and the fit is fooled by it."""
    has_rivals = guess.match.page_length > PAGE_LENGTHS[0]
    return guess.doubt is not None and not guess.is_verdict and has_rivals


def calibrate(split: Split, guesses: list[Guess]) -> Calibration:
    """It learns when to abstain from the questions of the split that have no answer."""
    answers = [split.question(row).answers for row in range(len(split))]
    overlaps = [f1(g.best.text, expected) for g, expected in zip(guesses, answers, strict=True)]
    is_right, is_on_topic = np.array(overlaps) >= RIGHT_F1, np.array(list(map(bool, answers)))
    is_verdict = np.array([guess.is_verdict for guess in guesses])
    fitted = Calibration()
    if rows := np.flatnonzero(~is_verdict).tolist():
        clues = np.stack([_clues(guesses[row]) for row in rows])
        fitted = _for_spans(clues, is_right[rows], is_on_topic[rows], guesses[0].doubt is not None)
    if is_verdict.sum() < MIN_VERDICTS:
        return fitted
    clues = np.stack([_verdict_clues(guess) for guess in guesses if guess.is_verdict])
    verdict = _fit(clues, is_right[is_verdict], np.ones(len(clues)))
    return dataclasses.replace(fitted, verdict=verdict)


def _for_spans(
    clues: np.ndarray, is_right: np.ndarray, is_on_topic: np.ndarray, can_doubt: bool
) -> Calibration:
    right = _fit(clues, is_right, is_on_topic.astype(float))
    if is_on_topic.all() or not is_right.any():
        return Calibration(right)
    weights = np.where(is_on_topic, 1 - MISMATCH_PRIOR, MISMATCH_PRIOR)
    if can_doubt:
        share = is_on_topic.mean()
        weights = np.where(
            is_on_topic, (1 - UNANSWERABLE_PRIOR) / share, UNANSWERABLE_PRIOR / (1 - share)
        )
    fitted = Calibration(right, _fit(clues, is_on_topic, weights))
    # As low as declines most mismatches, and never so high as to withhold many right answers.
    withheld = RIGHT_ANSWERS_DOUBTED if can_doubt else RIGHT_ANSWERS_WITHHELD
    threshold = min(
        np.quantile(_confidence(fitted, clues[~is_on_topic]), MISMATCHES_DECLINED),
        np.quantile(_confidence(fitted, clues[is_right]), withheld),
    )
    return dataclasses.replace(fitted, threshold=float(threshold))


def _confidence(calibration: Calibration, clues: np.ndarray) -> np.ndarray:
    return _chance(calibration.right, clues) * _chance(calibration.on_topic, clues)


def _chance(weights: list[float] | None, clues: np.ndarray) -> np.ndarray:
    """Weights inherited from a base with no `--kinds` know nothing of the last clues."""
    return _sigmoid(clues[..., : len(weights)] @ np.array(weights)) if weights else np.ones(())


def _verdict_clues(guess: Guess) -> Float[np.ndarray, " clues"]:
    sureness = np.log1p(-np.log(max(1 - guess.best.probability, 1e-6)))
    is_yes = guess.best.text == "yes"
    return np.array([1.0, sureness, is_yes, is_yes * sureness, *_doubts(guess)])


def _doubts(guess: Guess) -> list[float]:
    if guess.doubt is None:
        return []
    return [np.arcsinh(guess.doubt), np.log1p(np.logaddexp(0, guess.doubt))]


def _clues(guess: Guess) -> Float[np.ndarray, " clues"]:
    probability = np.clip(guess.best.probability, 1e-6, 1 - 1e-6)
    clues = [1.0, np.log(probability), -np.log1p(-probability)]
    page_length, rarity, missing, _, is_keywords = guess.match
    if guess.relevance.size:
        # A short page lacks more of a question's words even when it holds the answer.
        length = np.log(np.clip(page_length, *PAGE_LENGTHS) / PAGE_LENGTHS[1])
        clues += [missing / (rarity + 1), np.log1p(missing), length, length * np.log1p(missing)]
        clues += np.log1p(guess.relevance[guess.best.fact].astype(float)).tolist()
    doubts = _doubts(guess)  # a model doubts keywords more than it should
    return np.array(clues + doubts + [is_keywords * clue for clue in (1, *doubts) if doubts])


def _sigmoid(x: np.ndarray) -> np.ndarray:
    return 0.5 + 0.5 * np.tanh(x / 2)


def _fit(clues: np.ndarray, labels: np.ndarray, weights: np.ndarray) -> list[float]:
    """Ridge logistic regression by Newton's method."""
    w = np.zeros(clues.shape[1])
    for _ in range(25):
        p = _sigmoid(clues @ w)
        curvature = (clues.T * (weights * p * (1 - p))) @ clues + RIDGE * np.eye(len(w))
        w -= np.linalg.solve(curvature, clues.T @ (weights * (p - labels)) + RIDGE * w)
    return w.tolist()
