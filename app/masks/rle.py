"""The form in which masks are stored and travel: COCO's compressed run lengths.

Conversions go through the box around the object, so on a 4K frame their cost follows the object, not the picture.
"""

import math
from dataclasses import dataclass
from typing import Any, NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray
from pycocotools import mask as coco

from app.errors import UserError

RunLengths = NDArray[np.int64]
"""Lengths down the columns, left to right: background first, then object and background in turn."""
_MOST_STRETCH = 1.03
"""Rounding a side to a codec's 16-pixel blocks stretches by less (640x352 for 16:9 is 2.3%). Neighbouring picture
formats, such as 5:4 and 4:3 or 3:2 and 16:10, are 6.7% apart."""


class Crop(NamedTuple):
    """The part of a mask that holds all of its pixels."""

    pixels: NDArray[np.bool_]
    top: int
    left: int


@dataclass(frozen=True, slots=True)
class Rle:
    """A mask at its own resolution. `counts` is trusted: check it where it comes from outside."""

    height: int
    width: int
    counts: str

    def to_coco(self) -> dict[str, Any]:
        return {"size": [self.height, self.width], "counts": self.counts}

    @staticmethod
    def from_coco(encoded: dict[str, Any]) -> "Rle":
        return Rle(encoded["size"][0], encoded["size"][1], encoded["counts"])


def mask_to_rle(mask: NDArray[np.bool_]) -> Rle:
    """Encode an H x W bool mask."""
    left, top, width, height = cv2.boundingRect(mask.view(np.uint8))
    return crop_to_rle(Crop(mask[top : top + height, left : left + width], top, left), *mask.shape)


def rle_to_mask(rle: Rle, shape: tuple[int, ...] | None = None) -> NDArray[np.bool_]:
    """Decode to an H x W bool mask, stretched to the height and width in `shape` if that is given."""
    mask, (pixels, top, left) = np.zeros((rle.height, rle.width), np.bool_), rle_to_crop(rle)
    mask[top : top + pixels.shape[0], left : left + pixels.shape[1]] = pixels
    return mask if shape is None else resize_mask(mask, shape)


def rle_to_query(rle: Rle, shape: tuple[int, ...]) -> NDArray[np.bool_]:
    """Like `rle_to_mask`, but a speck in a 4K mask cannot fall between the pixels of a smaller frame."""
    return resize_keeping_specks(rle_to_mask(rle), shape)


def resize_keeping_specks(mask: NDArray[np.bool_], shape: tuple[int, ...]) -> NDArray[np.bool_]:
    resized = resize_mask(mask, shape)
    if resized is not mask and not resized.any():
        rows, columns = np.nonzero(mask)
        resized[rows * shape[0] // mask.shape[0], columns * shape[1] // mask.shape[1]] = True
    return resized


def resize_mask(mask: NDArray[np.bool_], shape: tuple[int, ...]) -> NDArray[np.bool_]:
    """Stretch a bool mask to the height and width in `shape`, by nearest pixel centres."""
    if mask.shape == shape[:2]:
        return mask
    return cv2.resize(mask.view(np.uint8), (shape[1], shape[0]), interpolation=cv2.INTER_NEAREST_EXACT).view(np.bool_)


def same_proportions(shape: tuple[int, ...], other: tuple[int, ...]) -> bool:
    """Say whether one height and width are the other's, resized and rounded, so that a mask of one fits the other."""
    (height, width), (full_height, full_width) = sorted((shape[:2], other[:2]), key=math.prod)
    stretch = width * full_height / (height * full_width)
    # On a very small mask, a whole pixel of its short side is more than the usual rounding.
    return max(stretch, 1 / stretch) <= max(_MOST_STRETCH, 1 + 1 / min(height, width))


def covers(rle: Rle, point: tuple[float, float], picture_size: tuple[int, int]) -> bool:
    """Say, without decoding, whether the mask holds (x, y) of a picture whose size is (width, height)."""
    x, y = int(point[0] * rle.width // picture_size[0]), int(point[1] * rle.height // picture_size[1])
    if not (0 <= x < rle.width and 0 <= y < rle.height):
        return False
    before, size = x * rle.height + y, [rle.height, rle.width]
    runs = {"size": size, "counts": [before, 1, rle.height * rle.width - before - 1]}
    return bool(coco.area(coco.merge([rle.to_coco(), coco.frPyObjects(runs, *size)], intersect=True)))


def rle_iou(a: Rle, b: Rle) -> float:
    """Return the intersection over union, without decoding; 0 for masks of different sizes."""
    return max(float(coco.iou([a.to_coco()], [b.to_coco()], [False])[0, 0]), 0)


def counts_to_numbers(counts: str) -> tuple[NDArray[np.int64], NDArray[np.int64]]:
    """Return the numbers, and where the last character of each is. A character has five bits, the lowest first."""
    codes = np.frombuffer(counts.encode("utf-8", "replace"), np.uint8) - np.uint8(48)
    if not codes.size or codes.max() > 63 or codes[-1] > 31:
        raise UserError("its RLE is broken: it is cut off, or has a character that RLE does not use")
    lasts = np.flatnonzero(codes < 32)
    firsts = np.concatenate(([0], lasts[:-1] + 1))
    lengths = lasts - firsts + 1
    if lengths.max() > 6:
        raise UserError("its RLE is broken: a run is too long")
    digits = codes.astype(np.int64) & 31
    numbers = np.add.reduceat(digits << 5 * (np.arange(codes.size) - firsts.repeat(lengths)), firsts)
    numbers -= (digits[lasts] >> 4) << 5 * lengths
    return numbers, lasts


def counts_to_runs(counts: str) -> RunLengths:
    """From the fourth on, each number is the change from the run two before."""
    runs, _ = counts_to_numbers(counts)
    runs[1::2] = runs[1::2].cumsum()
    runs[2::2] = runs[2::2].cumsum()
    return runs


def rle_to_crop(rle: Rle) -> Crop:
    edges = counts_to_runs(rle.counts).cumsum()
    spans = edges[: edges.size // 2 * 2].reshape(-1, 2)
    spans = spans[spans[:, 0] < spans[:, 1]] - (0, 1)
    if not spans.size:
        return Crop(np.zeros((0, 0), np.bool_), 0, 0)
    columns, rows = np.divmod(spans, rle.height)
    wraps = (columns[:, 0] != columns[:, 1]).any()
    top, height = (0, rle.height) if wraps else (int(rows.min()), int(rows.max() - rows.min()) + 1)
    left, width = int(columns[0, 0]), int(columns[-1, 1] - columns[0, 0]) + 1
    inner = np.concatenate(([0], ((columns - left) * height + rows - top + (0, 1)).ravel(), [height * width]))
    flat = (np.arange(inner.size - 1) & 1).astype(np.uint8).repeat(inner[1:] - inner[:-1])
    return Crop(cv2.transpose(flat.reshape(width, height)).view(np.bool_), top, left)


def crop_to_rle(crop: Crop, height: int, width: int) -> Rle:
    """Encode a mask of `height` x `width` that is empty outside `crop`."""
    if not crop.pixels.size:
        return edges_to_rle(np.zeros(0, np.int64), height, width)
    padded = cv2.copyMakeBorder(cv2.transpose(crop.pixels.view(np.uint8)), 0, 0, 1, 1, cv2.BORDER_CONSTANT)
    columns, rows = np.divmod(np.flatnonzero(padded[:, 1:] != padded[:, :-1]), len(crop.pixels) + 1)
    return edges_to_rle((columns + crop.left) * height + rows + crop.top, height, width)


def edges_to_rle(edges: NDArray[np.int64], height: int, width: int) -> Rle:
    """Encode from where each column's runs start and end: ascending, and counted down the columns."""
    # A run that ends at the foot of one column and one that starts at the head of the next are the same run.
    joints = np.flatnonzero(edges[1:] == edges[:-1])
    edges = np.delete(edges, [joints, joints + 1]) if joints.size else edges
    bounds = np.concatenate(([0], edges[edges < height * width], [height * width]))
    return runs_to_rle(bounds[1:] - bounds[:-1], height, width)


def runs_to_rle(runs: RunLengths, height: int, width: int) -> Rle:
    encoded = coco.frPyObjects({"size": [height, width], "counts": runs}, height, width)
    return Rle(height, width, encoded["counts"].decode("ascii"))
