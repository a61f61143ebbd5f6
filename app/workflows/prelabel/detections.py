"""The boxes in one frame that may be wanted, and how near each is to a hand."""

from dataclasses import dataclass

import numpy as np

from app.workflows.prelabel.boxes import areas, best_of_each_heap
from app.workflows.prelabel.wanted import Wanted
from model_zoo.arrays import Image
from model_zoo.encoders import Floats
from model_zoo.finder import Boxes
from model_zoo.windows import Window

_LEAST_SCORE, _LEAST_HAND = 0.04, 0.08
_SMALLEST_HAND = 0.5
"""Of the largest hand's length. A smaller one is a bystander's."""
_LARGEST = 0.45
"""Of a picture that shows hands. A larger box is the table, or the room."""
_CLOSE_UP = 3
"""The side of the square in which hands are looked at again, in their own lengths."""
_KEPT = 30


@dataclass(frozen=True, eq=False)
class Detection:
    frame: int
    box: Floats
    score: float
    """For the best of the wanted classes or, with no list, for anything that can be handled."""
    thing: float
    """For anything that can be handled."""
    classes: Floats
    distance: float | None
    """From the nearest hand, in that hand's lengths: 0 if they overlap. None if the frame shows no hand."""

    @property
    def kind(self) -> int | None:
        """The row of its likeliest class."""
        return int(self.classes.argmax()) if len(self.classes) else None

    @property
    def is_touched(self) -> bool:
        return self.distance == 0


def detect(wanted: Wanted, picture: Image, frame: int) -> tuple[list[Detection], Floats]:
    """Return the likeliest first, and the hands' boxes. What a hand holds is small, so it gets a closer look too."""
    boxes = wanted.finder.boxes(picture)
    hands = _hands(boxes.corners, wanted.scores(boxes).hand)
    if len(hands):
        boxes = _with_close_up(wanted, picture, boxes, hands)
    scores = wanted.scores(boxes)
    best = scores.classes[:, wanted.is_wanted].max(1) if wanted.chooser else scores.thing
    distances, either = _distances(boxes.corners, hands), np.maximum(best, scores.thing)
    is_kept = (best >= _LEAST_SCORE) | ((distances == 0) & (scores.thing >= _LEAST_SCORE))
    is_kept &= (either >= scores.hand) & (areas(boxes.corners) >= 4)
    if len(hands):
        is_kept &= areas(boxes.corners) <= _LARGEST * picture.shape[0] * picture.shape[1]
    rows = best_of_each_heap(boxes.corners, either, is_kept)
    rows = rows[np.argsort(distances[rows] > 0, stable=True)][:_KEPT]
    return [
        Detection(
            frame,
            boxes.corners[row],
            float(best[row]),
            float(scores.thing[row]),
            scores.classes[row].copy(),
            float(distances[row]) if len(hands) else None,
        )
        for row in rows
    ], hands


def _hands(corners: Floats, scores: Floats) -> Floats:
    hands = corners[best_of_each_heap(corners, scores, scores >= _LEAST_HAND, 0.2)]
    lengths = np.sqrt(areas(hands))
    return hands[lengths >= _SMALLEST_HAND * lengths.max(initial=0)][:2]


def _with_close_up(wanted: Wanted, picture: Image, whole: Boxes, hands: Floats) -> Boxes:
    around = np.array([hands[:, :2].min(0), hands[:, 2:].max(0)])
    side = max(1.2 * np.ptp(around, axis=0).max(), _CLOSE_UP * np.sqrt(areas(hands)).max())
    if side > 0.7 * max(picture.shape):
        return whole
    window = Window.around(around.mean(0), side, picture.shape)
    near = wanted.finder.boxes(np.ascontiguousarray(picture[window.slices]))
    margin = 0.02 * window.size
    is_whole = (near.corners[:, :2] > margin).all(1) & (near.corners[:, 2:] < window.size - margin).all(1)
    parts = near.corners + np.tile(window.corner, 2).astype(np.float32), near.weights, near.biases
    return Boxes(
        *(np.concatenate([own, part[is_whole]]) for own, part in zip(vars(whole).values(), parts, strict=True))
    )


def _distances(corners: Floats, hands: Floats) -> Floats:
    gaps = np.maximum(np.maximum(corners[:, None, :2] - hands[:, 2:], hands[:, :2] - corners[:, None, 2:]), 0)
    return (np.linalg.norm(gaps, axis=2) / np.sqrt(areas(hands) + 1)).min(1, initial=np.inf)
