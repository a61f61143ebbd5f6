"""The truth of three takes, at six moments in every camera.

It is model-labelled. A model looked at enlarged frames, wrote the boxes in `labels.json` before it saw any result, and
looked over the mask that `drawing` makes of each. An object's labels are listed by view and then by moment:

- "LEFT TOP RIGHT BOTTOM" is a box in the video's pixels. "+X,Y" adds a point on the object, and "-X,Y" one beside it.
- "hidden" is covered, or out of view.
- "glimpse LEFT TOP RIGHT BOTTOM" counts as hidden. But a sliver may show there, so a mask there is not judged.
- "?" cannot be told, and is left out.

An "open" object, such as a wheel, is as well drawn by its rim as whole. Its masks are compared by their convex hulls.
"""

import json
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple, Self

import av
import cv2
import numpy as np

from benchmarks.takes.drawing import Prompt, draw, inside
from model_zoo.arrays import Image, Mask, iou

FRAME_RATE = 30
_LABELS: dict[str, Any] = json.loads(Path(__file__).with_name("labels.json").read_bytes())
NAMES = list(_LABELS)


class Where(NamedTuple):
    second: int
    name: str
    view: str


@dataclass(frozen=True)
class Label:
    mask: Mask | None
    """None if the object is hidden."""
    glimpse: Mask | None = None
    is_open: bool = False

    @classmethod
    def of(cls, mask: Mask, is_open: bool) -> Self:
        return cls(hull(mask) if is_open else mask, is_open=is_open)

    def overlap(self, mask: Mask | None) -> float:
        """Return the IoU. No mask is right where the object is hidden."""
        if mask is None or self.mask is None:
            return float(mask is None and self.mask is None)
        return iou(hull(mask) if self.is_open else mask, self.mask)

    def can_judge(self, mask: Mask | None) -> bool:
        return mask is None or self.glimpse is None or bool(self.glimpse[mask].mean() < 0.5)


class Take:
    def __init__(self, data: Path, name: str) -> None:
        self.name, self._entry = name, _LABELS[name]
        self.folder: Path = data.resolve() / "videos/people" / self._entry["folder"]
        """What a user would import."""
        self.videos = {path.stem: path for path in sorted(self.folder.glob(self._entry["videos"]))}
        self.ego: str = self._entry["ego"]
        self.start: int = self._entry["start"]
        """The second whose ego masks are given."""
        self.moments: list[int] = self._entry["moments"]
        self.objects: list[str] = list(self._entry["objects"])
        self.open_objects: list[str] = self._entry["open"]

    @cached_property
    def given(self) -> dict[str, Mask]:
        """Each object's ego mask at the start. A take that comes with masks keeps its own."""
        if own := self._entry.get("given_masks"):
            numbers = np.asarray(cv2.imread(str(self.folder / own), cv2.IMREAD_UNCHANGED))
            return {name: numbers == number for number, name in enumerate(self.objects, 1)}
        picture = self.pictures[self.start, self.ego]
        return {name: draw(picture, _prompt(text)) for name, text in self._entry["given"].items()}

    @cached_property
    def labels(self) -> dict[Where, Label]:
        texts = {
            Where(second, name, view): text
            for name, views in self._entry["objects"].items()
            for view, row in views.items()
            for second, text in zip(self.moments, row, strict=True)
        }
        return {where: self._label(where, text) for where, text in texts.items() if text != "?"}

    @cached_property
    def pictures(self) -> dict[tuple[int, str], Image]:
        """By second and view, at the labelled moments and the start."""
        pictures = {}
        for view, path in self.videos.items():
            with av.open(path) as video:
                for number, frame in enumerate(video.decode(video=0)):
                    if number / FRAME_RATE in (self.start, *self.moments):
                        pictures[number // FRAME_RATE, view] = np.asarray(frame.to_image())
        return pictures

    def _label(self, where: Where, text: str) -> Label:
        picture = self.pictures[where.second, where.view]
        if text == "hidden":
            return Label(None)
        if text.startswith("glimpse"):
            return Label(None, glimpse=inside(_prompt(text.removeprefix("glimpse")).box, picture.shape))
        return Label.of(draw(picture, _prompt(text)), where.name in self.open_objects)


def hull(mask: Mask) -> Mask:
    filled = np.zeros(mask.shape, np.uint8)
    if mask.any():
        cv2.fillConvexPoly(filled, cv2.convexHull(np.argwhere(mask)[:, ::-1].astype(np.int32)), 1)
    return filled > 0


def _prompt(text: str) -> Prompt:
    words = text.split()
    left, top, right, bottom = map(int, words[:4])
    points = []
    for word in words[4:]:
        x, y = map(int, word[1:].split(","))
        points.append((x, y, word[0] == "+"))
    return Prompt((left, top, right, bottom), tuple(points))
