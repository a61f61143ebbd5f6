"""Propagations whose results can be judged, chosen to hold many failures.

Clips are tracked from several starts, forwards and backwards, down to one label a second. Each camera of a whole take
or a robot is tracked by itself from true masks. And the whole takes are propagated from their ego masks.
"""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np

from app.masks.rle import mask_to_rle, rle_to_mask
from app.media import probe
from app.project import Annotation, How, Place, State
from app.workflows import propagate
from app.workflows.propagate import trails
from app.workflows.runtime.workspace import Workspace
from app.workflows.takes import create_take, find_take
from benchmarks.simulated import tasks
from benchmarks.takes.truth import FRAME_RATE, Label, Take
from model_zoo.doubt import Trail
from model_zoo.doubt.trail import Flags, Floats

Truth = dict[tuple[str, str], dict[int, Label]]
"""By object and video, and then by frame."""

_CLIPS = {
    "banana": ("hands/banana/ego.mp4", "hands/banana/masks/ego", {0.2: [0], 1: [0, 10, 25, 35, 50, 60, 75]}),
    "cups": ("hands/cups/ego.mp4", "hands/cups/masks/ego", {0.2: [0, 18], 0.4: [4, 30], 1: [0, 10, 25, 35]}),
    "chair": ("chair/frames", "chair/masks", {0.1: [0, 57]}),
}
"""The footage, the masks, and the frames to start from at each number of seconds between labels."""


@dataclass(frozen=True)
class Case:
    name: str
    """Of its take in the project."""
    clip: str
    """Cases of one clip are left out together."""
    videos: list[Path]
    every: float
    given: list[tuple[str, int]]
    """The object and frame of each true mask that the first video starts with."""
    truth: Truth
    start: float | None = None
    end: float | None = None


class Judged(NamedTuple):
    case: Case
    trail: Trail
    overlaps: Floats
    """With the truth, for each step. NaN where that is unknown, or the mask was given."""

    @property
    def known(self) -> Flags:
        return np.isfinite(self.overlaps)


def clips(data: Path) -> Iterator[Case]:
    for name, (footage, folder, runs) in _CLIPS.items():
        masks = [cv2.imread(str(path), 0) > 0 for path in sorted((data / "tracking" / folder).iterdir())]
        labels = {frame: Label(mask if mask.any() else None) for frame, mask in enumerate(masks)}
        video = data / "tracking" / footage
        truth = {(name, video.stem): labels}
        for every, starts in runs.items():
            for start in starts:
                yield Case(f"{name} {every:.1f} {start}", name, [video], every, [(name, start)], truth)


def single_views(take: Take) -> Iterator[Case]:
    """Each object is given at its last labelled moment in that camera."""
    truth = _truth_of(take)
    for view, video in take.videos.items():
        shown = {thing: _visible_frames(truth[thing, view]) for thing in take.objects}
        if given := [(thing, frames[-1]) for thing, frames in shown.items() if frames]:
            yield Case(f"{take.name} {view}", take.name, [video], 1, given, truth, take.moments[0], take.moments[-1])


def robots(data: Path) -> Iterator[Case]:
    for task in tasks.videos(data):
        for view, video in enumerate(task.paths):
            clip, labels = probe(video), defaultdict[str, dict[int, Label]](dict)
            for key, mask in task.truth.items():
                if key.view == view and (frame := clip.frame_at(key.time)) is not None:
                    labels[key.name][frame] = Label(mask)
            given = [(thing, frames[0]) for thing, own in labels.items() if (frames := _visible_frames(own))]
            by_lane = {(thing, video.stem): own for thing, own in labels.items()}
            yield Case(f"{task.name} {view}", "robots", [video], task.every, given, by_lane, end=task.times[-1])


def whole_take(take: Take) -> Case:
    """`benchmarks.whole_takes` propagates it."""
    return Case(take.name, take.name, list(take.videos.values()), 1, [], _truth_of(take))


def track(workspace: Workspace, case: Case) -> None:
    take_id = create_take(workspace, case.name, case.videos[0], case.videos[1:], copy=False, fps=FRAME_RATE)
    with workspace.project.write() as writer:
        step, view, object_ids = writer.begin_step(take_id, "benchmark", "labels"), writer.views(take_id)[0], []
        for thing, frame in case.given:
            object_ids.append(writer.add_object(step, thing))
            mask = case.truth[thing, view.path.stem][frame].mask
            assert mask is not None
            given = Annotation(State.ACCEPTED, mask_to_rle(mask), How.IMPORTED, "benchmark")
            writer.put(step, [(Place(object_ids[-1], view.id, frame), given)])
    propagate.start(workspace, take_id, object_ids, case.every, case.start, case.end).wait()


def judged(workspace: Workspace, case: Case) -> Iterator[Judged]:
    take_id = find_take(workspace, case.name).take.id
    with workspace.project.read() as reader:
        for thing in reader.objects(take_id):
            for found in trails.read(workspace, take_id, thing.id):
                overlaps, truth = np.full(len(found.trail), np.nan), case.truth[thing.name, found.view.path.stem]
                for index in np.flatnonzero(np.isin(found.frames, list(truth)) & ~found.trail.answered):
                    label, made = truth[found.frames[index]], reader.revision(int(found.revisions[index]))
                    mask = rle_to_mask(made.rle, (found.view.height, found.view.width)) if made and made.rle else None
                    if label.can_judge(mask):
                        overlaps[index] = label.overlap(mask)
                yield Judged(case, found.trail, overlaps)


def _truth_of(take: Take) -> Truth:
    truth: Truth = defaultdict(dict)
    for where, label in take.labels.items():
        truth[where.name, where.view][where.second * FRAME_RATE] = label
    return truth


def _visible_frames(labels: dict[int, Label]) -> list[int]:
    return sorted(frame for frame, label in labels.items() if label.mask is not None)
