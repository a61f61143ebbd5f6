"""How often the describer gives the objects of `pairs/people` the right class of 40, and the right name with no list.

`people_classes.json` is model-labelled: each class has the labels that belong to it, and 14 have none. To measure
teaching, one object is left out, and all the others are examples. Where its class has another example, the class is
also given a name that says nothing.
"""

import json
import statistics
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import numpy as np

from app.masks.rle import mask_to_rle
from app.project import Annotation, How, Place, State
from app.workflows import classes, describe
from app.workflows.classes import listing
from app.workflows.describe.sights import SURE_MATCH
from app.workflows.runtime.workspace import Workspace
from app.workflows.takes import create_take
from app.workflows.viewer import summaries
from benchmarks.describing import is_right
from benchmarks.pair_sets import Row, read_sets
from model_zoo import Matcher
from model_zoo.describer import Classifier, Sight, vocabulary
from model_zoo.describer.teaching import Examples, class_logits
from model_zoo.encoders import Floats

_CLASSES: dict[str, list[str]] = json.loads(Path(__file__).with_name("people_classes.json").read_bytes())
_HEAD_NOUNS = {"wristwatch": "watch", "tray of greens": "tray", "spring onions": "onion"}
_SIZES, _TIMED = (10, 1200), 9


class Case(NamedTuple):
    label: str
    row: int
    sights: dict[str, list[Sight]]
    """By what the describer is shown."""


def main(data: Path) -> None:
    rows = [row for row in dict(read_sets(data))["people"] if row.query.picture.stem == "ego"]
    with tempfile.TemporaryDirectory() as folder, Workspace(Path(folder, "models")) as workspace:
        classifier = workspace.models.classifier()
        cases = list(_cases(data, rows, workspace.models.matcher()))
        names, truth = classifier.name_rows(list(_CLASSES)), np.array([case.row for case in cases])
        print(f"{len(cases)} objects\n| Shown | Right class | Right free name |\n|---|---|---|")
        for shown in cases[0].sights:
            looks = np.array([classifier.look(case.sights[shown]) for case in cases])
            said = [classifier.describe(*case.sights[shown][0], case.sights[shown][1:]).name for case in cases]
            named = [
                is_right(_HEAD_NOUNS.get(case.label, case.label), name) for case, name in zip(cases, said, strict=True)
            ]
            print(
                f"| {shown} | {np.mean((looks @ names.T).argmax(1) == truth):.0%} | {np.mean(named):.0%} |", flush=True
            )
        _teaching(classifier, looks, names, truth)
        _speed(Path(folder), workspace, rows[0])


def _cases(data: Path, rows: list[Row], matcher: Matcher) -> Iterator[Case]:
    labels = json.loads((data / "pairs/people/names.json").read_bytes())
    class_rows = {label: row for row, own in enumerate(_CLASSES.values()) for label in own}
    for row in rows:
        ego, exo = row.query.image(), row.target.image()
        for number, mask, other in row.cases():
            match, label = matcher.match(ego, mask, exo), labels[row.scene][str(number)]
            best = match.candidates[0]
            sights = {
                "The ego mask": [(ego, mask)],
                "With its match": [(ego, mask)] + [(exo, best.mask)] * (match.visible and best.score >= SURE_MATCH),
                "Both true masks": [(ego, mask)] + [(exo, other)] * bool(other.any()),
            }
            yield Case(label, class_rows[label], sights)


def _teaching(classifier: Classifier, looks: Floats, names: Floats, truth: np.ndarray) -> None:
    def is_chosen(case: int, rows: Floats, taught: bool) -> bool:
        others = (np.arange(len(truth)) != case) & taught
        return class_logits(looks[case], rows, Examples(looks[others], truth[others])).argmax() == truth[case]

    print(f"With examples: {np.mean([is_chosen(case, names, True) for case in range(len(truth))]):.0%} right.")
    code, repeated = classifier.name_rows(["part 17"]), [n for n, row in enumerate(truth) if (truth == row).sum() > 1]
    for taught in (False, True):
        right = sum(
            is_chosen(n, np.where(np.arange(len(names))[:, None] == truth[n], code, names), taught) for n in repeated
        )
        print(f"Called “part 17”, {'with' if taught else 'without'} examples: {right} of {len(repeated)} right.")


def _speed(folder: Path, host: Workspace, row: Row) -> None:
    """Each object is a little off the last, so that no picture of it is remembered."""
    print("| Classes | First use, s | Suggesting a class, ms | A frame's contents, ms | The page's list, ms |")
    mask = row.query.masks(row.objects[:1])[0]
    for size in _SIZES:
        with Workspace(folder / str(size), lambda *_: host.models) as workspace:
            workspace.models.may_download = False  # No language model runs meanwhile.
            take_id = create_take(workspace, "timed", row.query.picture, [], copy=False)
            nouns = vocabulary.NOUNS
            classes.add(workspace, [f"{nouns[n % len(nouns)]} {n}" for n in range(size)])
            times = []
            for shift in range(_TIMED + 1):
                with workspace.project.write() as writer:
                    step = writer.begin_step(take_id, "benchmark", "drawing")
                    place = Place(writer.add_object(step, "object"), 1, 0)
                    rle = mask_to_rle(np.roll(mask, (shift, size), (0, 1)))
                    writer.put(step, [(place, Annotation(State.ACCEPTED, rle, How.DRAWN, "benchmark"))])
                marks = [time.perf_counter()]
                describe.describe(workspace, place.object_id, {1: 0})
                marks.append(time.perf_counter())
                summaries.contents(workspace, take_id, {1: 0}, place.object_id)
                marks.append(time.perf_counter())
                listing.in_use(workspace)
                times.append(np.diff([*marks, time.perf_counter()]))
            medians = (f"{1000 * statistics.median(column):.0f}" for column in np.transpose(times[1:]))
            print(f"| {size} | {times[0][0]:.0f} | {' | '.join(medians)} |", flush=True)
