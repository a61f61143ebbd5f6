"""Checks run lengths that come from outside, and measures and stretches masks as the file formats need."""

import cv2
import numpy as np
from numpy.typing import NDArray
from pycocotools import mask as coco

from app.errors import UserError
from app.masks.rle import Crop, Rle, counts_to_runs, crop_to_rle, rle_to_crop, runs_to_rle

MAX_PIXELS = 256_000_000
MAX_SIDE = 65_000
MAX_LENGTH = 10_000_000
"""Characters of RLE, or runs. Checking them takes 60 bytes each."""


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
    rle = Rle(height, width, counts) if isinstance(counts, str) else runs_to_rle(runs, height, width)
    return rle, bool(runs[1::2].any())


def has_pixels(rle: Rle) -> bool:
    return bool(coco.area(rle.to_coco()))


def area_and_box(rle: Rle) -> tuple[int, list[int]]:
    """Return the number of pixels, and their box as left, top, width and height."""
    encoded = [rle.to_coco()]
    return int(coco.area(encoded)[0]), coco.toBbox(encoded)[0].astype(int).tolist()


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
