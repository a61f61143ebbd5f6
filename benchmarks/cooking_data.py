"""CaptainCook4D's recordings as stored features, with their labelled steps and each recipe's allowed orders."""

import json
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np

from model_zoo.imitation import DemoStep, Example, Features, Kind, Step

TUNED_ON = (1, 10)
"""The recipes on which settings are chosen. Every other one is only reported on."""
_NOT_HOW_IT_WAS_DONE = {"Order Error", "Missing Step"}


@dataclass(frozen=True)
class Label:
    node: int
    """In the recipe's graph. A step that the recipe asks for three times has three nodes."""
    text: str
    start: float
    end: float
    tags: frozenset[str]

    @property
    def wrong(self) -> bool:
        return bool(self.tags - _NOT_HOW_IT_WAS_DONE)


@dataclass(frozen=True, eq=False)
class Recording:
    name: str
    recipe: int
    has_error: bool
    path: Path
    labels: list[Label]
    """The steps that were done, in order of their starts. They may overlap."""
    earlier: dict[int, frozenset[int]]
    """For each node of the recipe, all that must be done before it."""

    @cached_property
    def features(self) -> Features:
        with np.load(self.path) as stored:
            rows = stored["features"].astype(np.float32)
        return Features(float(len(rows)), {"rows": rows})

    @property
    def can_demonstrate(self) -> bool:
        return not self.has_error and sorted(label.node for label in self.labels) == sorted(self.earlier)

    @property
    def spans(self) -> list[tuple[float, float]]:
        """The labels' times, each cut off where the next begins."""
        limits = [*(label.start for label in self.labels[1:]), self.features.duration]
        return [(label.start, min(label.end, limit)) for label, limit in zip(self.labels, limits, strict=True)]

    @property
    def out_of_order(self) -> set[int]:
        """The nodes that the data set's authors tag so."""
        return {label.node for label in self.labels if "Order Error" in label.tags}

    def demo_steps(self) -> list[DemoStep]:
        position = {label.node: number for number, label in enumerate(self.labels)}
        return [
            DemoStep(*span, label.text, tuple(position[n] for n in self.earlier[label.node] if position[n] < number))
            for number, (label, span) in enumerate(zip(self.labels, self.spans, strict=True))
        ]

    def corrected(self, demonstration: "Recording") -> Example:
        """Return its labels as the timeline that a person would have left against that demonstration."""
        shown = {label.node: span for label, span in zip(demonstration.labels, demonstration.spans, strict=True)}
        steps = []
        for label, (start, end) in zip(self.labels, self.spans, strict=True):
            kind: Kind = "wrong" if label.wrong else "out_of_order" if label.node in self.out_of_order else "ok"
            if start < end:
                steps.append(Step(kind, start, end, *shown[label.node], float(kind != "ok"), label.text))
        done = {label.node for label in self.labels}
        for label in demonstration.labels:
            if label.node not in done:
                steps.append(Step("missed", None, None, *shown[label.node], 1.0, label.text))
        return Example(self.features, steps)


def recordings(data: Path) -> list[Recording]:
    folder = data / "procedures" / "cooking"
    return [_recording(folder, entry) for entry in json.loads((folder / "labels.json").read_text(encoding="utf-8"))]


def pairs(among: list[Recording], demonstrations: int = 3) -> Iterator[tuple[Recording, Recording]]:
    """Yield each recipe's first few correct recordings, each with every other recording of the recipe."""
    for recipe in dict.fromkeys(each.recipe for each in among):
        own = [each for each in among if each.recipe == recipe]
        for shown in [each for each in own if each.can_demonstrate][:demonstrations]:
            yield from ((shown, tried) for tried in own if tried is not shown)


def _recording(folder: Path, entry: dict) -> Recording:
    graph = json.loads((folder / "task_graphs" / f"{entry['activity_id']}.json").read_text(encoding="utf-8"))
    texts = {int(node): text for node, text in graph["steps"].items() if text not in ("START", "END")}
    earlier = {node: _ancestors(node, graph["edges"]) & frozenset(texts) for node in texts}
    labels, seen = [], Counter[str]()
    for step in sorted(entry["step_annotations"], key=lambda step: step["start_time"]):
        if step["start_time"] < 0:
            continue
        text = step["description"]
        nodes = sorted((node for node in texts if texts[node] == text), key=lambda node: len(earlier[node]))
        node = nodes[min(seen[text], len(nodes) - 1)]
        seen[text] += 1
        tags = frozenset(error["tag"] for error in step.get("errors", ()))
        labels.append(Label(node, text.partition("-")[2].strip(), step["start_time"], step["end_time"], tags))
    name = entry["recording_id"]
    path = folder / "features" / f"{name}.npz"
    return Recording(name, entry["activity_id"], entry["is_error"], path, labels, earlier)


def _ancestors(node: int, edges: list[list[int]]) -> frozenset[int]:
    parents = frozenset(parent for parent, child in edges if child == node)
    return parents.union(*(_ancestors(parent, edges) for parent in parents))
