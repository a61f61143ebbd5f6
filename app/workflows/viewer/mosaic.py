"""A take's views side by side in one picture, with masks and names."""

import math
from dataclasses import dataclass, field

import cv2
import numpy as np

from app.masks.rle import Rle, rle_to_query
from app.media import Clip, FrameReader
from app.project import Mark, View
from app.project.classes import class_list
from app.workflows.runtime.workspace import Workspace
from app.workflows.viewer.colours import colours_of
from app.workflows.viewer.overlay import draw_mask, shortened
from app.workflows.viewer.tags import Tag, Tagger
from model_zoo.arrays import Image

_MIN_TILE, _MAX_TILE = 360, 720
"""A view's height where the width allows: room for names, and no more than is worth encoding."""
_LONGEST_HOLD = 1.05
"""Seconds: Ego-Exo4D's one label a second, with room for uneven timestamps."""


@dataclass(frozen=True)
class Tile:
    view: View
    clip: Clip
    left: int
    top: int
    width: int
    height: int
    labelled: np.ndarray
    tagger: Tagger = field(default_factory=Tagger)

    def frame_at(self, time: float) -> int | None:
        """Between labels up to a second apart the picture waits too: masks neither flash nor sit on a wrong frame."""
        frame = self.clip.frame_at(time - self.view.offset)
        after = 0 if frame is None else int(self.labelled.searchsorted(frame, "right"))
        if 0 < after < len(self.labelled):
            last, following = self.labelled[after - 1 : after + 1].tolist()
            if self.clip.time_of(following) - self.clip.time_of(last) <= _LONGEST_HOLD:
                return last
        return frame


class Mosaic:
    def __init__(self, workspace: Workspace, take_id: int, suggestions: bool, max_width: int) -> None:
        self._workspace = workspace
        self._shown = [Mark.ACCEPTED, *((Mark.SUGGESTED, Mark.DOUBTFUL) if suggestions else ())]
        with workspace.project.read() as reader:
            views = reader.views(reader.take(take_id).id)
            things = reader.objects(take_id)
            self.names = {thing.id: shortened(thing.name) for thing in things}
            self.colours = colours_of(things, class_list(reader, [thing.class_id for thing in things]))
            marks = reader.marks(take_id)
        self.tiles = []
        for view, box in zip(views, _lay_out(views, max_width), strict=True):
            own = (track for (_, view_id), track in marks.items() if view_id == view.id)
            labelled = np.concatenate([[], *(frames[np.isin(kinds, self._shown)] for frames, kinds in own)])
            self.tiles.append(Tile(view, workspace.clip(view), *box, np.unique(labelled).astype(int)))
        width, height = np.max([(tile.left + tile.width, tile.top + tile.height) for tile in self.tiles], axis=0)
        self.canvas = np.zeros((height, width, 3), np.uint8)

    def draw(self, frames: FrameReader, tile: Tile, frame: int | None, remark: str = "") -> None:
        """Put one of a view's frames on the canvas. `remark` ends its caption."""
        if frame is None:
            picture, tags, moment = np.zeros((tile.height, tile.width, 3), np.uint8), [], "not recording"
        else:
            reduced = frames.read(tile.clip, frame, max(tile.width, tile.height))
            picture = cv2.resize(reduced, (tile.width, tile.height), interpolation=cv2.INTER_CUBIC)
            tags, moment = self._draw_masks(picture, tile.view, frame), f"frame {frame}"
        caption = shortened(tile.view.name) + ("" if tile.clip.kind == "picture" else f" · {moment}")
        tile.tagger.draw(picture, tags, caption + remark)
        self.canvas[tile.top : tile.top + tile.height, tile.left : tile.left + tile.width] = picture

    def masks(self, view: View, frame: int) -> list[tuple[int, Rle, bool]]:
        """Return the object's id, the mask, and whether it is only suggested, for each that the frame shows."""
        with self._workspace.project.read() as reader:
            found = reader.annotations(view.take_id, view_id=view.id, frames=(frame, frame), marks=self._shown)
            return [
                (place.object_id, annotation.rle, annotation.mark != Mark.ACCEPTED)
                for place, annotation in found
                if annotation.rle and place.object_id in self.names
            ]

    def _draw_masks(self, picture: Image, view: View, frame: int) -> list[Tag]:
        tags = []
        for object_id, rle, suggested in self.masks(view, frame):
            outline = draw_mask(picture, rle_to_query(rle, picture.shape), self.colours[object_id], suggested)
            if outline is not None:
                tags.append(Tag(object_id, self.names[object_id], self.colours[object_id], outline))
        return tags


def _lay_out(views: list[View], max_width: int) -> list[tuple[int, int, int, int]]:
    """Return each view's left, top, width and height: rows of one height, centred, with even sizes for H.264."""
    columns = len(views) if len(views) <= 3 else math.ceil(math.sqrt(len(views)))
    rows = [[view.width / view.height for view in views[i : i + columns]] for i in range(0, len(views), columns)]
    tallest = min(max(_MIN_TILE, *(view.height for view in views)), _MAX_TILE)
    height = _even(min(tallest, max_width / max(map(sum, rows))))
    widths = [[_even(aspect * height) for aspect in row] for row in rows]
    widest = max(map(sum, widths))
    return [
        ((widest - sum(row)) // 4 * 2 + sum(row[:column]), number * height, width, height)
        for number, row in enumerate(widths)
        for column, width in enumerate(row)
    ]


def _even(length: float) -> int:
    return max(int(length + 1e-6) // 2 * 2, 2)
