"""How well `zeroshot` finds the steps of real cooking, and its real mistakes, from one demonstration or more."""

import time
from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from benchmarks.cooking_data import TUNED_ON, Recording, pairs, recordings
from benchmarks.imitation_scores import area_under_roc
from model_zoo.imitation import ERRORS, Guidance, Step
from model_zoo.imitation.zeroshot import ZeroShot

Method = Callable[[Recording, Recording], Sequence[Step]]


def main(data: Path) -> None:
    everything, detector = recordings(data), ZeroShot()

    def with_examples(count: int) -> Method:
        def method(shown: Recording, tried: Recording) -> Sequence[Step]:
            others = [each for each in everything if each.recipe == shown.recipe and each not in (shown, tried)]
            chosen = np.random.default_rng(len(tried.features.rows)).permutation(len(others))[:count]
            guidance = Guidance(examples=[others[number].corrected(shown) for number in chosen])
            return detector.compare(shown.features, tried.features, shown.demo_steps(), guidance).steps

        return method

    def with_no_orders(shown: Recording, tried: Recording) -> Sequence[Step]:
        steps = [replace(step, after=None) for step in shown.demo_steps()]
        return detector.compare(shown.features, tried.features, steps).steps

    methods: dict[str, Method] = {"A stretch": stretch, "One demonstration, in its order only": with_no_orders}
    methods["One demonstration, and the allowed orders"] = with_examples(0)
    methods |= {f"And {count} corrected timelines": with_examples(count) for count in (2, 8)}
    for title, tuned in ("Tuned on", True), ("Held out", False):
        cases = [pair for pair in pairs(everything) if (pair[0].recipe in TUNED_ON) == tuned]
        print(f"{title}: {len(cases)} pairs")
        for name, method in methods.items():
            print(f"  {name}: {summary(cases, method)}", flush=True)


def stretch(shown: Recording, tried: Recording) -> list[Step]:
    scale = tried.features.duration / shown.features.duration
    return [Step("ok", s.start * scale, s.end * scale, s.start, s.end, 0, s.text) for s in shown.demo_steps()]


def summary(cases: Sequence[tuple[Recording, Recording]], method: Method) -> str:
    began, found = time.process_time(), defaultdict[str, list](list)
    for shown, tried in cases:
        for name, values in _measures(shown, tried, method(shown, tried)).items():
            found[name] += values
    shares = "labelled seconds", "all seconds", "uncertain steps", "false alarms a right step"
    said = [f"{name} {np.mean(found[name]):.1%}" for name in shares]
    said += [f"{name} F1 {_f1(found[name]):.2f}" for name in ("missed", "order by tags", "order by graph")]
    scores, failed = np.array(found["failed"]).T
    said.append(f"failed or not AUROC {area_under_roc(scores, failed > 0):.2f}")
    return f"{', '.join(said)}; {(time.process_time() - began) / len(cases):.2f} s a pair"


def _measures(shown: Recording, tried: Recording, steps: Sequence[Step]) -> dict[str, list]:
    """Steps with the same text are one step for the seconds, and are told apart by their order for the errors."""
    seconds = np.arange(len(tried.features.rows)) + 0.5
    by_start = {span[0]: label for label, span in zip(shown.labels, shown.spans, strict=True)}
    answers = {by_start[step.demo_start].node: step for step in steps if step.demo_start is not None}
    labelled, right, given = np.zeros((3, len(seconds)), bool)
    for label in tried.labels:
        labelled |= (during := (seconds >= label.start) & (seconds < label.end))
        for step in answers.values():
            if step.start is not None and step.end is not None:
                given |= (inside := (seconds >= step.start) & (seconds < step.end))
                right |= during & inside & (step.text == label.text)
    starts = {label.node: label.start for label in reversed(tried.labels)}
    broken = [(a, b) for a in starts for b in tried.earlier[a] if b in starts and starts[a] < starts[b]]
    flagged = {node for node, step in answers.items() if step.kind == "out_of_order"}
    involved = {node for pair in broken for node in pair}
    return {
        "labelled seconds": [right[labelled].mean()],
        "all seconds": [(right | (~labelled & ~given)).mean()],
        "uncertain steps": [step.kind == "uncertain" for step in answers.values()],
        "false alarms a right step": [] if tried.has_error else [sum(s.kind in ERRORS for s in steps) / len(answers)],
        "missed": [(step.kind == "missed", node not in starts) for node, step in answers.items()],
        "order by tags": [(node in flagged, node in tried.out_of_order) for node in answers],
        "order by graph": [(node in flagged, node in involved) for node in answers],
        "failed": [(max(step.error_score for step in steps), tried.has_error)],
    }


def _f1(answers: list[tuple[bool, bool]]) -> float:
    said, true = np.array(answers).T
    return 2 * (said & true).sum() / (said.sum() + true.sum())
