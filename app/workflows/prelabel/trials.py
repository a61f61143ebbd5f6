"""Follows things through a few frames of one view without storing anything, to learn which boxes are one object."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from app.masks.rle import Rle, mask_to_rle, rle_iou, rle_to_mask
from app.masks.run_lengths import area_and_box
from app.project import View
from app.workflows.prelabel.boxes import box_of, pixels_in
from app.workflows.runtime.streams import side_by_side
from app.workflows.runtime.workspace import Workspace

_SAME_MASK, _MOSTLY = 0.5, 0.7


class Start(NamedTuple):
    frame: int
    rle: Rle
    quality: float = 1
    """From 0 to 1: how sure SAM is of the mask, and how much of it is one piece."""


@dataclass(eq=False)
class Trial:
    start: Start
    masks: dict[int, Rle] = field(default_factory=dict)
    """By frame, where it was seen."""

    def overlap(self, other: "Trial") -> float:
        """Return the share of the frames that show both in which they are one mask."""
        return self._share(other, lambda own, theirs: rle_iou(own, theirs) >= _SAME_MASK)

    def within(self, other: "Trial") -> float:
        """Return the share of those frames in which it is the smaller, and lies mostly in the other's box."""
        return self._share(other, _lies_within)

    def _share(self, other: "Trial", holds: Callable[[Rle, Rle], bool]) -> float:
        both = self.masks.keys() & other.masks.keys()
        return sum(holds(self.masks[frame], other.masks[frame]) for frame in both) / max(len(both), 1)


def _lies_within(part: Rle, whole: Rle) -> bool:
    area = area_and_box(part)[0]
    return area <= area_and_box(whole)[0] and pixels_in(part, box_of(whole)) >= _MOSTLY * area


def follow(
    workspace: Workspace, view: View, starts: Sequence[Start], frames: Sequence[int], patience: int
) -> list[Trial]:
    """`frames` ascend, and a start need not be among them. A thing is given up after `patience` frames without it."""
    trials = [Trial(start, {start.frame: start.rle}) for start in starts]
    if not trials or len(frames) < 2:
        return trials
    tracker, shape = workspace.models.tracker(), (view.height, view.width)

    def one_way(way: int) -> dict[Trial, dict[int, Rle]]:
        tracks, found, missed = {}, {trial: dict[int, Rle]() for trial in trials}, dict.fromkeys(trials, 0)
        for frame in frames[::way]:
            if not (
                due := [each for each in trials if (frame - each.start.frame) * way > 0 and missed[each] < patience]
            ):
                continue
            for trial in (trial for trial in due if trial not in tracks):
                first, rle, _ = trial.start
                tracks[trial] = tracker.start(workspace.picture(view, first), rle_to_mask(rle, shape))
            encoded = tracker.encode(workspace.picture(view, frame))
            for trial, step in zip(due, tracker.step_all([tracks[each] for each in due], encoded), strict=True):
                missed[trial] = missed[trial] + 1 if step.mask is None else 0
                if step.mask is not None:
                    found[trial][frame] = mask_to_rle(step.mask)
        return found

    for found in list(side_by_side(workspace, one_way, (1, -1))):
        for trial, masks in found.items():
            trial.masks |= masks
    return trials
