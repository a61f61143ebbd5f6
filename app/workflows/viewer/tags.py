"""Writes objects' names on a video's frames, where they hide no object and no other name."""

from collections.abc import Sequence
from typing import NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray

from app.workflows.viewer.overlay import DARK, Colour, Points, draw_label, label_of
from model_zoo.arrays import Image

_TEXT_SIZE, _CAPTION_SIZE = 12, 13
_SIDES = np.array([(0, -1), (0, 1), (1, 0), (-1, 0), (1, -1), (-1, -1), (1, 1), (-1, 1)])
_GAPS = np.array([3, 14, 34, 56, 80])
"""The directions and the pixels from its object at which a tag is tried, best first."""
_MOST_HIDDEN = 0.05
"""The share of an object's box that a tag may cover: part of a table, and next to nothing of a spoon."""
_LONGEST_UNJOINED = 6
"""A tag that is more pixels from its object is joined to it by a line."""

Boxes = NDArray[np.int64]
"""N x 4: left, top, right and bottom."""


class Tag(NamedTuple):
    object_id: int
    text: str
    colour: Colour
    outline: Points


class Tagger:
    """For the frames of one view, in order. A tag keeps its place beside its object for as long as that is free."""

    def __init__(self) -> None:
        self._choices: dict[int, int] = {}

    def draw(self, picture: Image, tags: Sequence[Tag], caption: str) -> None:
        """The caption takes a corner. In a crowd, a tag with no free place is left out."""
        size = np.array(picture.shape[1::-1])
        objects = np.array([cv2.boundingRect(tag.outline) for tag in tags], np.int64).reshape(-1, 4)
        objects[:, 2:] += objects[:, :2]
        corners = _boxes(
            np.array([(0, 1), (1, 1), (0, 0), (1, 0)]) * size,
            label_of(caption, DARK, _CAPTION_SIZE).shape[1::-1],
            size,
        )
        hidden = _hidden(corners, objects)
        taken = corners[[int(np.maximum(hidden, _MOST_HIDDEN).argmin())]]
        placed = []
        # Small objects have the most need of a name close by.
        for index in np.prod(objects[:, 2:] - objects[:, :2], axis=1).argsort(kind="stable"):
            tag = tags[index]
            places = _around(objects[index], label_of(tag.text, tag.colour, _TEXT_SIZE).shape[1::-1], size)
            order = [self._choices.get(tag.object_id, 0)], range(len(places))
            free = (choice for choices in order for choice in _free(places, choices, objects, taken))
            if (choice := next(free, None)) is not None:
                self._choices[tag.object_id] = choice
                taken = np.vstack([taken, places[choice]])
                placed.append((tag, places[choice]))
        for tag, box in placed:
            _join(picture, box, tag)
        for tag, (left, _, _, bottom) in placed:
            draw_label(picture, tag.text, (left, bottom), tag.colour, _TEXT_SIZE)
        draw_label(picture, caption, (taken[0, 0], taken[0, 3]), DARK, _CAPTION_SIZE)


def _around(box: Boxes, label: tuple[int, ...], size: NDArray[np.int64]) -> Boxes:
    reach = (box[2:] - box[:2] + label) / 2 + _GAPS[:, None, None]
    centres = (box[:2] + box[2:]) / 2 + _SIDES * reach
    return _boxes(centres.reshape(-1, 2) - np.array(label) / 2, label, size)


def _boxes(corners: NDArray, label: tuple[int, ...], size: NDArray[np.int64]) -> Boxes:
    """Return the label's boxes at these top left corners, moved into the picture."""
    inside = np.rint(corners).clip(0, np.maximum(size - label, 0)).astype(np.int64)
    return np.hstack([inside, inside + label])


def _free(places: Boxes, choices: Sequence[int], objects: Boxes, taken: Boxes) -> list[int]:
    tried = places[choices]
    return np.compress((_hidden(tried, taken) == 0) & (_hidden(tried, objects) <= _MOST_HIDDEN), choices).tolist()


def _hidden(places: Boxes, boxes: Boxes) -> NDArray[np.float64]:
    """Return, for each place, the largest share of any box that it covers."""
    shared = np.minimum(places[:, None, 2:], boxes[:, 2:]) - np.maximum(places[:, None, :2], boxes[:, :2])
    return (shared.clip(0).prod(-1) / (boxes[:, 2:] - boxes[:, :2]).prod(-1)).max(1, initial=0)


def _join(picture: Image, box: Boxes, tag: Tag) -> None:
    ends = tag.outline.clip(box[:2], box[2:] - 1)
    lengths = np.hypot(*(ends - tag.outline).T)
    if lengths[nearest := lengths.argmin()] > _LONGEST_UNJOINED:
        cv2.line(picture, tag.outline[nearest].tolist(), ends[nearest].tolist(), tag.colour, 1, cv2.LINE_AA)
