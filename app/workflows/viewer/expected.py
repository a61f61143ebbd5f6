"""Where the other views put the selected object, for the page to draw."""

from dataclasses import dataclass

import numpy as np

from app.masks.run_lengths import has_pixels
from app.project import Annotation, Place, State, View
from app.workflows.geometry import Expectation, Rig, Sighting, sighting_of, status_of
from app.workflows.geometry.status import Origin
from app.workflows.runtime.workspace import Workspace

_LEAST_SUGGESTIONS = 2
"""One suggestion may be on a look-alike. Two that agree seldom are."""


@dataclass(frozen=True)
class Guide:
    kind: str
    lines: list[list[list[float]]]
    """Runs of points, in the picture's pixels. A spot has one point."""
    reach: float
    """In pixels: how far from them the object may have pixels."""


@dataclass(frozen=True)
class Expected:
    origin: Origin
    summary: str
    warning: str | None
    guides: dict[int, Guide]
    """For the views in which the object has no accepted mask."""


def expected(workspace: Workspace, take_id: int, frames: dict[int, int], object_id: int | None) -> Expected:
    status, guides = status_of(workspace, take_id), {}
    if status.rig and object_id is not None:
        with workspace.project.read() as reader:
            views = [view for view in reader.views(take_id) if view.id in frames]
            labels = {view.id: reader.annotation(Place(object_id, view.id, frames[view.id])) for view in views}
        accepted, suggested = _believed(status.rig, labels, frames)
        for view in views:
            others = [each for each in suggested if each.view != view.id]
            if view.id in {each.view for each in accepted} or not (accepted or len(others) >= _LEAST_SUGGESTIONS):
                continue
            if found := status.rig.expect([*accepted, *others], view.id, frames[view.id]):
                guides[view.id] = _guide(found, view)
    return Expected(status.origin, status.summary, status.warning, guides)


def _believed(
    rig: Rig, labels: dict[int, Annotation | None], frames: dict[int, int]
) -> tuple[list[Sighting], list[Sighting]]:
    """Return the accepted masks, and the suggestions that agree with them and with each other."""
    accepted: list[Sighting] = []
    suggested: list[Sighting] = []
    for view_id, label in labels.items():
        if label and label.rle and has_pixels(label.rle) and not label.doubtful and rig.knows(view_id, frames[view_id]):
            sighting = sighting_of(view_id, frames[view_id], label.rle)
            (accepted if label.state == State.ACCEPTED else suggested).append(sighting)
    return accepted, rig.agreeing(accepted, suggested)


def _guide(found: Expectation, view: View) -> Guide:
    lines = [(run * (view.width, view.height)).round(1).tolist() for run in found.runs()]
    return Guide(found.kind, lines, float(np.median(found.tolerances + found.radii)) * view.width if lines else 0)
