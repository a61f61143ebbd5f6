"""Checks run lengths that come from outside, and converts them at a cost that follows the object, not the picture."""

from typing import NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray
from pycocotools import mask as coco

from app.errors import UserError
from app.rle import Rle

MAX_PIXELS = 256_000_000
MAX_SIDE = 65_000
MAX_LENGTH = 10_000_000
"""Characters of RLE, or runs. Checking them takes 60 bytes each."""
Runs = NDArray[np.int64]
"""Lengths down the columns, left to right: background first, then object and background in turn."""


class Crop(NamedTuple):
    """The part of a mask that holds all of its pixels."""

    pixels: NDArray[np.bool_]
    top: int
    left: int


def check_size(height: int, width: int) -> None:
    if height < 1 or width < 1 or height * width > MAX_PIXELS:
        raise UserError(f"its size is {width}x{height}, but a mask has from 1 to {MAX_PIXELS:,} pixels")
    if max(height, width) > MAX_SIDE:
        raise UserError(f"its size is {width}x{height}, but a mask's side has at most {MAX_SIDE:,} pixels")


def checked_rle(height: int, width: int, counts: str | list[int]) -> tuple[Rle, bool]:
    """Return the mask, and whether it has any pixel. pycocotools trusts its input, so nothing else may build one."""
    check_size(height, width)
    if len(counts) > MAX_LENGTH:
        raise UserError(f"its RLE is past the limit of {MAX_LENGTH:,} characters or runs")
    if isinstance(counts, str):
        runs = counts_to_runs(counts)
    elif counts and min(counts) >= 0 and max(counts) <= MAX_PIXELS:
        runs = np.array(counts, np.int64)
    else:
        raise UserError("its RLE is broken: a run is missing, negative or too long")
    if runs.min() < 0:
        raise UserError("its RLE is broken: a run has a negative length")
    if runs.sum() != height * width:
        raise UserError(f"its RLE is broken: it covers {runs.sum():,} pixels, not the {width}x{height} that it states")
    rle = Rle(height, width, counts) if isinstance(counts, str) else _runs_to_rle(runs, height, width)
    return rle, bool(runs[1::2].any())


def counts_to_runs(counts: str) -> Runs:
    """Each number takes five bits a character; from the fourth on, it is the change from the number two before."""
    codes = np.frombuffer(counts.encode("utf-8", "replace"), np.uint8) - np.uint8(48)
    if not codes.size or codes.max() > 63 or codes[-1] > 31:
        raise UserError("its RLE is broken: it is cut off, or has a character that RLE does not use")
    lasts = np.flatnonzero(codes < 32)
    firsts = np.concatenate(([0], lasts[:-1] + 1))
    lengths = lasts - firsts + 1
    if lengths.max() > 6:
        raise UserError("its RLE is broken: a run is too long")
    digits = codes.astype(np.int64) & 31
    runs = np.add.reduceat(digits << 5 * (np.arange(codes.size) - firsts.repeat(lengths)), firsts)
    runs -= (digits[lasts] >> 4) << 5 * lengths
    runs[1::2] = runs[1::2].cumsum()
    runs[2::2] = runs[2::2].cumsum()
    return runs


def has_pixels(rle: Rle) -> bool:
    return bool(coco.area(rle.to_coco()))


def area_and_box(rle: Rle) -> tuple[int, list[int]]:
    """Return the number of pixels, and their box as left, top, width and height."""
    encoded = [rle.to_coco()]
    return int(coco.area(encoded)[0]), coco.toBbox(encoded)[0].astype(int).tolist()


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
    return _runs_to_rle(bounds[1:] - bounds[:-1], height, width)


def labels_to_rles(labels: NDArray[np.unsignedinteger]) -> dict[int, Rle]:
    """Encode each object of an H x W map of ids, where 0 is background."""
    left, top, width, height = cv2.boundingRect(labels if labels.dtype == np.uint8 else (labels != 0).view(np.uint8))
    inner = labels[top : top + height, left : left + width]
    # Every id starts a row, or follows another id in one.
    ids = np.unique(np.concatenate((inner[:, :1].ravel(), inner[:, 1:][inner[:, 1:] != inner[:, :-1]])))
    return {int(value): crop_to_rle(Crop(inner == value, top, left), *labels.shape) for value in ids if value}


def resample(rle: Rle, height: int, width: int) -> Rle:
    """Stretch a mask as OpenCV's INTER_NEAREST does, which Ego-Exo4D's tools use."""
    if (rle.height, rle.width) == (height, width):
        return rle
    return crop_to_rle(sampled_crop(rle, height, width), height, width)


def sampled_crop(rle: Rle, height: int, width: int) -> Crop:
    """Return the part of the mask that holds all its pixels, once it is stretched as by `resample`."""
    crop = rle_to_crop(rle)
    if (rle.height, rle.width) == (height, width):
        return crop
    top, rows = _sources(rle.height, height, crop.top, crop.pixels.shape[0])
    left, columns = _sources(rle.width, width, crop.left, crop.pixels.shape[1])
    return Crop(crop.pixels.take(rows, 0).take(columns, 1), top, left)


def _sources(old: int, new: int, start: int, length: int) -> tuple[int, NDArray[np.int64]]:
    sources = (np.arange(new) * (1 / (new / old))).astype(np.int64)
    first, last = sources.searchsorted((start, start + length))
    return int(first), sources[first:last] - start


def _runs_to_rle(runs: Runs, height: int, width: int) -> Rle:
    encoded = coco.frPyObjects({"size": [height, width], "counts": runs}, height, width)
    return Rle(height, width, encoded["counts"].decode("ascii"))
