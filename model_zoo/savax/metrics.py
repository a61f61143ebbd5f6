"""EgoMe's measures of predicted timelines. Values are fractions; None is undefined."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from model_zoo.savax.records import Guess, Prediction, TrueStep, Truth

TIOUS = (0.3, 0.5, 0.7, 0.9)
"""The paper's mean leaves out the last."""
RECALLS = np.linspace(0, 1, 101)
_CHANCE_DRAWS = 10
_FALSE_ALARMS = 0.1
"""The most of the right steps that a cautious threshold flags."""

Pairs = Mapping[str, tuple[Truth, Prediction]]
"""By the imitation's key. A video that was not predicted has a prediction with no guesses."""


@dataclass(frozen=True)
class Ranking:
    """Every guess of every video as a detection, the most suspicious first."""

    scores: np.ndarray
    hits: np.ndarray
    positives: int

    @property
    def precisions(self) -> np.ndarray:
        """The best precision at or beyond each of `RECALLS`."""
        found = np.cumsum(self.hits)
        best = np.maximum.accumulate((found / np.arange(1, len(found) + 1))[::-1])[::-1]
        return np.append(best, 0)[np.searchsorted(found / max(self.positives, 1), RECALLS)]

    @property
    def auprc(self) -> float | None:
        return float(self.precisions.mean()) if self.positives else None

    def best_threshold(self) -> float:
        """Return the quantile of the scores with the best F1 for "wrong when the score is at least this"."""
        if not self.hits.any():
            return 0.5
        candidates = np.quantile(self.scores, np.linspace(1, 0, 50))
        flagged = np.searchsorted(-self.scores, -candidates, "right")
        return float(candidates[np.argmax(np.cumsum(self.hits)[flagged - 1] / (flagged + self.positives))])

    def cautious_threshold(self) -> float:
        """Where the scores tell little, the best F1 flags everything. This raises few false alarms."""
        others = self.scores[~self.hits]
        floor = np.nextafter(np.quantile(others, 1 - _FALSE_ALARMS), 1) if len(others) else 0
        return max(self.best_threshold(), float(floor))


@dataclass(frozen=True)
class Scores:
    videos: int
    error_steps: int
    auprc_error: dict[float, float | None]
    auprc_correct: dict[float, float | None]
    mean_auprc_error: float | None
    mean_auprc_error_with_0_9: float | None
    tiou: float
    video_auprc_error: float | None
    video_auroc: float | None
    """The video measures leave out videos with no guesses."""


def score(pairs: Pairs) -> Scores:
    errors = {tiou: rank_steps(pairs, tiou) for tiou in TIOUS}
    auprcs = [ranking.auprc for ranking in errors.values() if ranking.auprc is not None]
    return Scores(
        len(pairs),
        errors[TIOUS[0]].positives,
        {tiou: ranking.auprc for tiou, ranking in errors.items()},
        {tiou: rank_steps(pairs, tiou, wrong=False).auprc for tiou in TIOUS},
        float(np.mean(auprcs[:-1])) if auprcs else None,
        float(np.mean(auprcs)) if auprcs else None,
        float(np.mean([timeline_iou(truth.steps, guessed.guesses) for truth, guessed in pairs.values()])),
        *_separation(rank_videos(pairs)),
    )


def rank_steps(pairs: Pairs, tiou: float, wrong: bool = True) -> Ranking:
    """Rank the guesses as detections of wrong steps, or of correct ones. Ties go by key, then by place in the list."""
    scores, hits, positives = [], [], 0
    for key in sorted(pairs):
        truth, prediction = pairs[key]
        targets = [step for step in truth.steps if step.wrong == wrong]
        own = [guess.error_score if wrong else 1 - guess.error_score for guess in prediction.guesses]
        scores += own
        hits += _hits(prediction.guesses, own, targets, tiou)
        positives += len(targets)
    return _ranked(scores, hits, positives)


def rank_videos(pairs: Pairs) -> Ranking:
    judged = [(truth, prediction) for truth, prediction in pairs.values() if prediction.guesses]
    failed = [truth.failed for truth, _ in judged]
    return _ranked([prediction.error_score for _, prediction in judged], failed, sum(failed))


def timeline_iou(steps: Sequence[TrueStep], guesses: Sequence[Guess]) -> float:
    """SODA's F-measure: the greatest total tIoU of a matching that keeps the order, over the mean count."""
    totals, ordered = np.zeros(len(guesses) + 1), sorted(guesses, key=lambda guess: guess.start)
    for step in sorted(steps, key=lambda step: step.start):
        row = [_tiou(guess, step) for guess in ordered]
        totals[1:] = np.maximum.accumulate(np.maximum(totals[1:], totals[:-1] + row))
    return float(2 * totals[-1] / max(len(steps) + len(guesses), 1))


def chance(pairs: Pairs) -> float | None:
    """Return the mean error AUPRC that the same segments get with random scores."""
    rng, auprcs = np.random.default_rng(0), []
    for _ in range(_CHANCE_DRAWS):
        blind = {
            key: (truth, Prediction(0, tuple(replace(guess, error_score=rng.random()) for guess in guessed.guesses)))
            for key, (truth, guessed) in pairs.items()
        }
        auprcs += [auprc for tiou in TIOUS[:-1] if (auprc := rank_steps(blind, tiou).auprc) is not None]
    return float(np.mean(auprcs)) if auprcs else None


def _hits(guesses: Sequence[Guess], scores: list[float], targets: list[TrueStep], tiou: float) -> list[bool]:
    """From the highest score down, each guess takes the free target that it overlaps most."""
    hits, free = [False] * len(guesses), list(targets)
    for index in sorted(range(len(guesses)), key=lambda index: -scores[index]):
        tious = [_tiou(guesses[index], target) for target in free]
        if tious and max(tious) > tiou:
            hits[index] = True
            del free[tious.index(max(tious))]
    return hits


def _ranked(scores: list[float], hits: list[bool], positives: int) -> Ranking:
    order = np.argsort(np.negative(scores), kind="stable")
    return Ranking(np.array(scores, float)[order], np.array(hits, bool)[order], positives)


def _separation(ranking: Ranking) -> tuple[float | None, float | None]:
    """Return average precision and the area under the ROC curve. Equal scores pass a threshold together."""
    if not 0 < ranking.positives < len(ranking.hits):
        return None, None
    flagged = np.flatnonzero(np.diff(ranking.scores, append=-np.inf)) + 1
    found = np.cumsum(ranking.hits)[flagged - 1]
    recall = np.append(0, found / ranking.positives)
    alarms = np.append(0, (flagged - found) / (len(ranking.hits) - ranking.positives))
    return float(np.diff(recall) @ (found / flagged)), float(np.trapezoid(recall, alarms))


def _tiou(guess: Guess, step: TrueStep) -> float:
    intersection = max(min(guess.end, step.end) - max(guess.start, step.start), 0)
    return intersection / (guess.end - guess.start + step.end - step.start - intersection + 1e-8)
