"""Can the paper's form learn to compare, given enough pairs? A small network on generated, short procedures.

An imitation is any sequence of different actions. Its demonstration is made from it afterwards, so the imitation
alone says nothing about which step is wrong.
"""

import tempfile
import zlib
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import islice, pairwise
from pathlib import Path

import numpy as np

from benchmarks.savax_scores import as_prediction
from model_zoo import savax
from model_zoo.imitation import DemoStep, Features, Step
from model_zoo.runtime.training import Setup
from model_zoo.savax import metrics
from model_zoo.savax.card import EncoderRecord
from model_zoo.savax.records import Guess, Prediction, TrueStep, Truth
from model_zoo.savax.settings import Settings
from model_zoo.savax.training.loop import train
from model_zoo.savax.training.recipe import Example, Recipe

ACTIONS = ("cut", "fold", "lift", "open", "pour", "stir", "turn", "wipe")
WIDTH, ROWS_A_SECOND = 32, 2
SMALL = Settings(feature_width=WIDTH, width=WIDTH, heads=2, transformer_heads=4, queries=8, dictionary=8, dropout=0)
RECIPE = Recipe(epochs=8, batch_size=32, learning_rate=3e-3, error_weight=20)
PARTS = {"training": range(8), "validation": range(8, 9), "unseen": range(9, 10)}
_SHARED, _EGO, _EXO = np.random.default_rng(0).standard_normal((3, len(ACTIONS), WIDTH))


def examples(part: str, count: int, seed: int = 0) -> list[Example]:
    """No sequence of actions is imitated in two `PARTS`."""
    return list(islice(_generate(part, seed), count))


def _generate(part: str, seed: int) -> Iterator[Example]:
    rng, number = np.random.default_rng([seed, PARTS[part].start]), 0
    while True:
        length, error = rng.integers(3, 5), rng.choice(["none", "replaced", "added"], p=[0.3, 0.55, 0.15])
        *done, other = rng.permutation(len(ACTIONS))[: length + 1].tolist()
        while _part_of(done) not in PARTS[part]:
            *done, other = rng.permutation(len(ACTIONS))[: length + 1].tolist()
        place = rng.integers(length)
        shown = done if error == "none" else [*done[:place], *[other] * int(error == "replaced"), *done[place + 1 :]]
        yield _example(f"{part}-{number}", shown, done, rng)
        number += 1


def _part_of(actions: Sequence[int]) -> int:
    return zlib.crc32(bytes(actions)) % 10


def _example(key: str, shown: list[int], done: list[int], rng: np.random.Generator) -> Example:
    def film(actions: list[int], view: np.ndarray) -> tuple[Features, list[float]]:
        counts = (rng.uniform(2.5, 6, len(actions)) * rng.uniform(0.8, 1.25)).round().astype(int)
        rows = (_SHARED + view)[np.repeat(actions, counts)]
        scene, noise = rng.standard_normal(WIDTH), rng.standard_normal(rows.shape)
        times = (np.cumsum([0, *counts]) / ROWS_A_SECOND).tolist()
        return Features(times[-1], {"rows": (rows + 0.3 * scene + 0.5 * noise).astype(np.float32)}), times

    (exo, demo_times), (ego, times) = film(shown, _EXO), film(done, _EGO)
    steps = tuple(
        TrueStep(times[n], times[n + 1], ACTIONS[action], action not in shown) for n, action in enumerate(done)
    )
    demo_steps = [DemoStep(*span, ACTIONS[action]) for span, action in zip(pairwise(demo_times), shown, strict=True)]
    truth = Truth(times[-1], steps, shown != done)
    return Example(key, lambda: exo, lambda: ego, truth, demo_steps, _timeline(steps, demo_steps))


def _timeline(done: Sequence[TrueStep], shown: Sequence[DemoStep]) -> list[Step]:
    """A wrong step has replaced one of the demonstration's or, if there are more steps than were shown, is extra."""
    answered, timeline = iter(shown), []
    for step in done:
        if step.wrong and len(done) > len(shown):
            timeline.append(Step("extra", step.start, step.end, None, None, 1, step.text))
        else:
            answer = next(answered)
            spans = step.start, step.end, answer.start, answer.end
            timeline.append(Step("wrong" if step.wrong else "ok", *spans, float(step.wrong), answer.text))
    return timeline


def fit(folder: Path) -> Path:
    training, validation = examples("training", 6400), examples("validation", 150)
    train(
        training, validation, SMALL, EncoderRecord(kind="files"), RECIPE, Setup(folder, lambda *_: None, 1 << 30, "cpu")
    )
    return folder


def judge(checkpoint: Path, unseen: Sequence[Example]) -> metrics.Pairs:
    detector = savax.load(checkpoint, "cpu")
    return {each.key: (each.truth, detector.predict(each.demonstration(), each.imitation())) for each in unseen}


def timelines(checkpoint: Path, unseen: Sequence[Example]) -> metrics.Pairs:
    compare = savax.load(checkpoint, "cpu").compare
    return {each.key: (each.truth, as_prediction(compare(each.demonstration(), each.imitation()))) for each in unseen}


def misled(unseen: Sequence[Example]) -> list[Example]:
    """Give each imitation its neighbour's demonstration."""
    return [replace(each, demonstration=unseen[n - 1].demonstration) for n, each in enumerate(unseen)]


def equal_parts(unseen: Sequence[Example]) -> metrics.Pairs:
    """Cut each imitation evenly into its true number of steps, with random scores."""
    rng, pairs = np.random.default_rng(0), {}
    for each in unseen:
        times = np.linspace(0, each.truth.duration, len(each.truth.steps) + 1).tolist()
        guesses = tuple(Guess(start, end, rng.random()) for start, end in pairwise(times))
        pairs[each.key] = each.truth, Prediction(rng.random(), guesses)
    return pairs


def report(label: str, pairs: metrics.Pairs) -> None:
    scores = metrics.score(pairs)
    figures = (*list(scores.auprc_error.values())[:3], scores.mean_auprc_error, metrics.chance(pairs))
    cells = [f"{100 * (value or 0):.1f}" for value in (*figures, scores.tiou, scores.video_auroc)]
    print(f"| {label} | {' | '.join(cells)} |", flush=True)


def main(data: Path) -> None:
    unseen = examples("unseen", 500)
    print(f"In percent, on {len(unseen)} unseen procedures. Chance is the same segments with random scores.\n")
    print("| Model | AUPRC 0.3 | 0.5 | 0.7 | Mean | Chance | tIoU | Video AUROC |\n" + "|---" * 8 + "|")
    report("Equal parts, true count, random scores", equal_parts(unseen))
    with tempfile.TemporaryDirectory() as scratch:
        trained = fit(Path(scratch))
        report("SAVA-X", judge(trained, unseen))
        report("SAVA-X, given the wrong demonstration", judge(trained, misled(unseen)))
        report("SAVA-X's timeline, with the alignment's steps", timelines(trained, unseen))
