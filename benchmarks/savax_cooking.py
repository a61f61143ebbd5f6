"""SAVA-X trained on people's cooking, as a user would train it, and scored on recordings that it has not seen."""

import csv
import tempfile
import time
from collections.abc import Callable, Sequence
from dataclasses import replace
from itertools import pairwise
from pathlib import Path
from typing import Any

import numpy as np

from app.workflows.runtime.workspace import Workspace
from app.workflows.train.savax import Request, train_savax
from benchmarks.cooking_data import TUNED_ON, Recording, pairs, recordings
from benchmarks.savax_scores import COLUMNS, as_prediction, figures
from model_zoo import load_detector, savax
from model_zoo.imitation import Detector, Guidance
from model_zoo.runtime.training import Setup
from model_zoo.savax.detector import Savax
from model_zoo.savax.records import Guess, Prediction
from model_zoo.savax.timelines import centred

Pair = tuple[Recording, Recording]
Method = Callable[[Recording, Recording], Prediction]
"""Takes a demonstration and an imitation."""
PAPER: dict[str, Any] = {
    "settings": {"aligned": False, "width": 64},
    "recipe": {"epochs": 30, "batch_size": 8, "learning_rate": 1e-3},
}
"""The paper's form at a size that a CPU trains in minutes."""


def main(data: Path) -> None:
    every = recordings(data)
    tuned_on = [each for each in every if each.recipe in TUNED_ON]
    others = [each for each in every if each.recipe not in TUNED_ON]
    report("Recipes that it has not seen", [(tuned_on, list(pairs(others)))], every)
    halves = halved(others)
    folds = [(tuned_on + seen, against(seen, unseen)) for seen, unseen in (halves, halves[::-1])]
    report("Unseen recordings of the same recipes, trained on the other half too", folds, every)
    print(f"\nCPU time: {time.process_time():.0f} s.")


def halved(among: list[Recording]) -> tuple[list[Recording], list[Recording]]:
    ordered = sorted(among, key=lambda each: (each.recipe, each.can_demonstrate))
    return ordered[::2], ordered[1::2]


def against(seen: list[Recording], unseen: list[Recording]) -> list[Pair]:
    return [(shown, tried) for shown, tried in pairs(seen + unseen) if shown in seen and tried in unseen]


def report(title: str, folds: Sequence[tuple[list[Recording], list[Pair]]], every: list[Recording]) -> None:
    """Each fold has the recordings to train on, and the pairs to score."""
    print(f"\n{title}. In percent.\n")
    results: dict[str, list[tuple[Recording, Prediction]]] = {}
    for training, unseen in folds:
        for name, method in methods(training, every).items():
            results.setdefault(name, []).extend((tried, method(shown, tried)) for shown, tried in unseen)
    print(f"\n| Method | {' | '.join(COLUMNS)} |\n" + "|---" * (len(COLUMNS) + 1) + "|")
    for name, own in results.items():
        print(f"| {name} | {' | '.join(f'{100 * figure:.1f}' for figure in figures(own))} |", flush=True)


def methods(training: list[Recording], every: list[Recording]) -> dict[str, Method]:
    aligned, paper = trained(training), trained(training, **PAPER)
    zeroshot, rng = load_detector("zeroshot", encodes=False), np.random.default_rng(0)

    def equal_parts(shown: Recording, tried: Recording) -> Prediction:
        times = np.linspace(0, tried.features.duration, len(tried.labels) + 1).tolist()
        return Prediction(rng.random(), tuple(Guess(start, end, rng.random()) for start, end in pairwise(times)))

    def with_examples(shown: Recording, tried: Recording) -> Prediction:
        examples = [each.corrected(shown) for each in training if each.recipe == shown.recipe and each is not shown]
        guidance = Guidance(examples=examples)
        return as_prediction(zeroshot.compare(shown.features, tried.features, shown.demo_steps(), guidance))

    def own_steps(shown: Recording, tried: Recording) -> Prediction:
        return scored(paper, shown, tried)

    def alone(shown: Recording, tried: Recording) -> Prediction:
        return scored(aligned, shown, tried)

    def misled(method: Method) -> Method:
        """Give it the last correct recording of another recipe."""
        able = [each for each in every if each.can_demonstrate]
        return lambda _, tried: method([each for each in able if each.recipe != tried.recipe][-1], tried)

    return {
        "Equal parts, true count, random scores": equal_parts,
        "zeroshot, with the recipe's training recordings as examples": with_examples,
        "Paper's form, its own steps": own_steps,
        "Paper's form, wrong demonstration": misled(own_steps),
        "Paper's form, timeline": timeline(paper),
        "Aligned form, its scores alone": alone,
        "Aligned form, wrong demonstration": misled(alone),
        "Aligned form, timeline": timeline(aligned),
        "Aligned form, timeline with no step list": timeline(aligned, listed=False),
    }


def scored(detector: Savax, shown: Recording, tried: Recording) -> Prediction:
    """Return the network's own guesses, with its threshold where a timeline's is."""
    found = detector.predict(shown.features, tried.features, shown.demo_steps())
    threshold = detector.card.step_threshold
    guesses = (replace(guess, error_score=centred(guess.error_score, threshold)) for guess in found.guesses)
    return replace(found, guesses=tuple(guesses))


def timeline(detector: Detector, listed: bool = True) -> Method:
    def compare(shown: Recording, tried: Recording) -> Prediction:
        return as_prediction(detector.compare(shown.features, tried.features, shown.demo_steps() if listed else ()))

    return compare


def trained(training: list[Recording], **options: Any) -> Savax:
    """Do what `crossview train --detector savax --features` does."""
    began = time.process_time()
    with tempfile.TemporaryDirectory() as scratch, Workspace(Path(scratch, "project")) as workspace:
        for recording in training:
            write(Path(scratch, "features", str(recording.recipe)), recording)
        request = Request(features=Path(scratch, "features"), **options)
        setup = Setup(Path(scratch, "savax"), lambda *_: None, 1 << 30, "cpu")
        train_savax(workspace, request, setup, setup.progress, print)
        detector = savax.load(setup.folder, "cpu")
    form, seconds = "aligned" if detector.card.settings.aligned else "paper's", time.process_time() - began
    print(f"Trained the {form} form on {len(training)} recordings in {seconds:.0f} s: {detector.card.validation}.")
    return detector


def write(folder: Path, recording: Recording) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    np.savez(folder / recording.name, features=recording.features.rows)
    with (folder / f"{recording.name}.csv").open("w", encoding="utf-8", newline="") as file:
        table = csv.writer(file)
        table.writerow(["start", "end", "text", "kind"])
        for label in recording.labels:
            kind = "wrong" if label.wrong else "out_of_order" if label.node in recording.out_of_order else "ok"
            table.writerow([label.start, label.end, label.text, kind])
        for node in recording.earlier.keys() - {label.node for label in recording.labels}:
            table.writerow(["", "", f"Step {node}", "missed"])
