"""Scores guesses at a cooking recording's steps, by the paper's measures and by AUROC."""

from collections.abc import Sequence

import numpy as np

from benchmarks.cooking_data import Label, Recording
from benchmarks.imitation_scores import area_under_roc
from model_zoo.imitation import THRESHOLD, Timeline
from model_zoo.savax import metrics
from model_zoo.savax.records import Guess, Prediction, TrueStep, Truth

COLUMNS = (
    "Error AUPRC",
    "By chance",
    "tIoU",
    "AUROC, wrong steps",
    "Within failed recordings",
    "AUROC, failed recordings",
    "Wrong steps flagged",
    "Right steps flagged",
)


def figures(results: Sequence[tuple[Recording, Prediction]]) -> list[float]:
    """Return the `COLUMNS`. For AUPRC every tagged step is an error; the rest leave out those only out of order."""
    pairs = {str(number): (_truth(tried), prediction) for number, (tried, prediction) in enumerate(results)}
    paper = metrics.score(pairs)
    steps = [
        (_score(label, prediction), label.wrong, tried.has_error)
        for tried, prediction in results
        for label in tried.labels
        if label.wrong or label.node not in tried.out_of_order
    ]
    scores, wrong, in_failed = map(np.array, zip(*steps, strict=True))
    overall = np.array([prediction.error_score for _, prediction in results])
    failed = np.array([tried.has_error for tried, _ in results])
    return [
        paper.mean_auprc_error or 0,
        metrics.chance(pairs) or 0,
        paper.tiou,
        area_under_roc(scores, wrong),
        area_under_roc(scores[in_failed], wrong[in_failed]),
        area_under_roc(overall, failed),
        np.mean(scores[wrong] >= THRESHOLD),
        np.mean(scores[~wrong] >= THRESHOLD),
    ]


def as_prediction(timeline: Timeline) -> Prediction:
    guesses = (
        Guess(step.start, step.end, step.error_score)
        for step in timeline.steps
        if step.start is not None and step.end is not None
    )
    return Prediction(timeline.error_score, tuple(guesses))


def _truth(recording: Recording) -> Truth:
    steps = (
        TrueStep(label.start, label.end, label.text, label.wrong or label.node in recording.out_of_order)
        for label in recording.labels
    )
    return Truth(recording.features.duration, tuple(steps), recording.has_error)


def _score(label: Label, prediction: Prediction) -> float:
    """A labelled step gets the score of the guess that overlaps it most, or else lies nearest."""

    def overlap(guess: Guess) -> float:
        return min(guess.end, label.end) - max(guess.start, label.start)

    return max(prediction.guesses, key=overlap).error_score if prediction.guesses else 0
