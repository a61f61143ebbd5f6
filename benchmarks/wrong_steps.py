"""How well wrongly done steps are told from right ones in people's cooking, and how often that is a false alarm."""

import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from benchmarks.cooking_data import TUNED_ON, Recording, pairs, recordings
from benchmarks.imitation_scores import area_under_roc, area_within, calibration_error
from model_zoo.imitation import THRESHOLD, Example, Guidance, Timeline
from model_zoo.imitation.verdicts.wrong_steps import judge
from model_zoo.imitation.zeroshot import ZeroShot

_FEW = 3


@dataclass(frozen=True)
class Trial:
    demonstration: Recording
    imitation: Recording
    others: list[Recording]

    @property
    def examples(self) -> list[Example]:
        return [other.corrected(self.demonstration) for other in self.others]


Verdicts = list[tuple[float, bool]]
"""For each of the imitation's labels, a score and whether it is called `wrong`."""
Scorer = Callable[[Trial], Verdicts]


def main(data: Path) -> None:
    every = recordings(data)
    scorers: dict[str, Scorer] = {"zeroshot": detected, "on true segments": on_true_segments}
    scorers |= {"the step's error rate": error_rate, "the likest room": likest_room}
    for title, tuned in (("Tuned on", True), ("Held out", False)):
        among = [each for each in every if (each.recipe in TUNED_ON) == tuned]
        report(title, among, scorers)


def report(title: str, among: list[Recording], scorers: dict[str, Scorer]) -> None:
    print(f"\n{title}. AUROC pooled, within a recording and within a step; shares called wrong; calibration error.")
    columns = "pooled", "recording", "step", "wrong", "right", "flawless", "ECE", "CPU ms"
    print(f"{'':<34}", *(f"{column:>9}" for column in columns))
    for name, scorer in scorers.items():
        for amount, count in (("none", 0), (str(_FEW), _FEW), ("all", len(among))):
            figures = _measures(list(trials(among, count)), scorer)
            print(f"{name:<24}{amount:>10}", *(f"{figure:>9.2f}" for figure in figures), flush=True)


def trials(among: list[Recording], examples: int) -> Iterator[Trial]:
    random = np.random.default_rng(0)
    for shown, tried in pairs(among):
        others = [each for each in among if each.recipe == shown.recipe and each not in (shown, tried)]
        yield Trial(shown, tried, [others[number] for number in random.permutation(len(others))[:examples]])


def detected(trial: Trial) -> Verdicts:
    shown, guidance = trial.demonstration, Guidance(examples=trial.examples)
    return _verdicts(trial, ZeroShot().compare(shown.features, trial.imitation.features, shown.demo_steps(), guidance))


def on_true_segments(trial: Trial) -> Verdicts:
    """It is not told which steps were missed or out of order."""
    truth = trial.imitation.corrected(trial.demonstration).steps
    steps = [replace(step, kind="ok", error_score=0) for step in truth if step.kind != "missed"]
    timeline = Timeline("truth", 0, steps, [], [], [])
    return _verdicts(trial, judge(timeline, trial.demonstration.features, trial.imitation.features, trial.examples))


def error_rate(trial: Trial) -> Verdicts:
    """A baseline that never sees the imitation."""
    labels = [label for other in trial.others for label in other.labels]
    outcomes = [[each.wrong for each in labels if each.node == label.node] for label in trial.imitation.labels]
    rates = [(sum(wrong) + 0.3) / (len(wrong) + 1) for wrong in outcomes]
    return [(rate, rate >= THRESHOLD) for rate in rates]


def likest_room(trial: Trial) -> Verdicts:
    """A baseline that only knows a kitchen or a person: the share of wrong steps in the recording that looks likest."""
    room = trial.imitation.features.rows.mean(0)
    likest = min([trial.demonstration, *trial.others], key=lambda x: np.linalg.norm(x.features.rows.mean(0) - room))
    share = float(np.mean([label.wrong for label in likest.labels]))
    return [(share, share >= THRESHOLD)] * len(trial.imitation.labels)


def _verdicts(trial: Trial, timeline: Timeline) -> Verdicts:
    """Each label takes the score of the timeline's step of the same name, wherever that was found."""
    labels = zip(trial.demonstration.labels, trial.demonstration.spans, strict=True)
    shown = {label.node: start for label, (start, _) in labels}
    verdicts = {step.demo_start: (step.error_score, step.kind == "wrong") for step in timeline.steps}
    return [verdicts.get(shown[label.node], (0, False)) for label in trial.imitation.labels]


def _measures(every: list[Trial], scorer: Scorer) -> list[float]:
    started = time.process_time()
    scores, flagged = np.concatenate([scorer(trial) for trial in every]).T
    milliseconds = 1000 * (time.process_time() - started) / len(every)
    labels = [(number, trial, label) for number, trial in enumerate(every) for label in trial.imitation.labels]
    wrong = np.array([label.wrong for _, _, label in labels])
    flawless = np.array([not trial.imitation.has_error for _, trial, _ in labels])
    pair = np.array([number for number, _, _ in labels])
    step = np.array([f"{trial.demonstration.name} {label.node}" for _, trial, label in labels])
    calibration = calibration_error(scores, wrong)
    ranks = area_under_roc(scores, wrong), area_within(pair, scores, wrong), area_within(step, scores, wrong)
    return [*ranks, flagged[wrong].mean(), flagged[~wrong].mean(), flagged[flawless].mean(), calibration, milliseconds]
