"""Chooses the pictures in which a model is shown an object."""

from collections.abc import Mapping
from typing import NamedTuple

from app.masks.rle import Rle, rle_to_query
from app.masks.run_lengths import area_and_box
from app.project import Annotation, Mark, Place, Reader, TakeObject, View
from app.workflows.runtime.workspace import Workspace
from model_zoo.describer import Sight

MOST_VIEWS = 3
SURE_MATCH = 0.7
"""A match with a lower score is too often another object."""


class Showing(NamedTuple):
    view: View
    frame: int
    rle: Rle
    is_accepted: bool

    def sight(self, workspace: Workspace) -> Sight:
        picture = workspace.picture(self.view, self.frame)
        return picture, rle_to_query(self.rle, picture.shape)


def showings(reader: Reader, thing: TakeObject, frames: Mapping[int, int]) -> list[Showing]:
    """Return its best views, accepted masks first: at these frames, or else in the middle of its track."""
    found = []
    for view in reader.views(thing.take_id):
        label = reader.annotation(Place(thing.id, view.id, frames[view.id])) if view.id in frames else None
        frame = frames[view.id] if label and _is_usable(label) else _middle_frame(reader, thing, view)
        if frame is not None and (label := reader.annotation(Place(thing.id, view.id, frame))) and label.rle:
            found.append(Showing(view, frame, label.rle, label.mark == Mark.ACCEPTED))
    sized = [(area_and_box(each.rle)[0], each) for each in found]
    return [each for area, each in sorted(sized, key=lambda one: (not one[1].is_accepted, -one[0])) if area][
        :MOST_VIEWS
    ]


def _is_usable(label: Annotation) -> bool:
    return label.mark == Mark.ACCEPTED or (label.mark == Mark.SUGGESTED and (label.score or 0) >= SURE_MATCH)


def _middle_frame(reader: Reader, thing: TakeObject, view: View) -> int | None:
    for frames, marks in reader.marks(thing.take_id, thing.id, view.id).values():
        if len(accepted := frames[marks == Mark.ACCEPTED]):
            return int(accepted[len(accepted) // 2])
    return None
