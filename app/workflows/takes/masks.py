"""A take's masks and frames, asked for by the names that a person knows."""

import operator
from typing import Any, Literal

import numpy as np

from app.errors import UserError
from app.masks.rle import Rle, resize_keeping_specks
from app.masks.stack import MaskStack
from app.project import Mark, View
from app.project.records import SUGGESTIONS
from app.workflows.runtime.workspace import Workspace
from app.workflows.takes import describe_take, find_objects, find_view
from model_zoo.arrays import Mask

Wanted = Literal["accepted", "suggested", "not_visible", "all"]
_MARKS = {"accepted": [Mark.ACCEPTED], "suggested": SUGGESTIONS, "not_visible": [Mark.NOT_VISIBLE], "all": list(Mark)}


class TakeMasks:
    """Some of a take's masks as they all stood at one moment, in order of object, view and frame."""

    def __init__(
        self, workspace: Workspace, take_id: int, state: str, object: str | int | None, view: str | None
    ) -> None:
        if state not in _MARKS:
            raise UserError(f"There is no state {state!r}. Choose from {', '.join(_MARKS)}.")
        view_id = None if view is None else find_view(describe_take(workspace, take_id), view).id
        object_ids = None if object is None else find_objects(workspace, take_id, [object])
        with workspace.project.read() as reader:
            self.objects = reader.objects(take_id)
            self.views = {each.id: each for each in reader.views(take_id)}
            self.columns = reader.mask_columns(take_id, object_ids, view_id, _MARKS[state])
        self._stack = MaskStack(self.columns.height, self.columns.width, self.columns.counts)

    def array(self, index: int) -> Mask:
        """Return a mask at the size of its view's frames. Where the object is not visible, it is empty."""
        view, mask = self.views[self.columns.view_id[index]], self._stack.mask(index)
        shape = view.height, view.width
        return np.zeros(shape, np.bool_) if mask is None else resize_keeping_specks(mask, shape)

    def rle(self, index: int) -> Rle | None:
        height, width, counts = self.columns.height[index], self.columns.width[index], self.columns.counts[index]
        return Rle(height, width, counts) if height and width and counts else None


def checked_frame(workspace: Workspace, view: View, frame: Any) -> int:
    try:
        number = operator.index(frame)
    except TypeError:
        raise UserError(f"A frame is a whole number, not {frame!r}.") from None
    frames = workspace.clip(view).frames
    if not frames[0] <= number <= frames[-1] or frames[frames.searchsorted(number)] != number:
        has = f"{len(frames):,}, from {frames[0]} to {frames[-1]}"
        raise UserError(f"The view {view.name} has no frame {number}. It has {has}.")
    return number
