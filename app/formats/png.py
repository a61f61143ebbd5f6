"""Masks as PNG files. Black or transparent is background; every other value or colour is an object."""

import struct
import zlib
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import cast

import cv2
import numpy as np
from deflate import DeflateError
from numpy.typing import NDArray
from PIL import Image, ImageOps
from PIL.PngImagePlugin import PngImageFile

from app.errors import UserError
from app.formats.png_bits import one_bit_to_rle
from app.formats.png_ids import PALETTE, Labels, image_to_labels
from app.masks.rle import Rle
from app.masks.run_lengths import MAX_PIXELS, MAX_SIDE, has_pixels, labels_to_rles
from model_zoo.arrays import Mask

_FEW_IDS = 32
"""Even a dark photograph has more greys than this."""


def read_mask(path: Path) -> Mask:
    """Return everything that is not background, as one H x W mask. It may be empty."""
    return read_labels(path) != 0


def read_mask_rle(path: Path) -> Rle | None:
    """Return everything that is not background, or None if there is nothing."""
    with _reading(path):
        if rle := one_bit_to_rle(path):
            return rle if has_pixels(rle) else None
    return labels_to_rles(read_mask(path).view(np.uint8)).get(1)


def read_masks(path: Path) -> dict[int, Mask]:
    """Return an H x W mask for each object id, in order of id."""
    labels = read_labels(path)
    return {int(value): labels == value for value in np.unique(labels[labels != 0])}


def read_labels(path: Path) -> Labels:
    """Return the object id of each pixel of the upright picture. In a black and white picture, white is 1."""
    return _read(path)[0]


def read_objects(path: Path) -> dict[int | None, Rle]:
    """Return each object by its id. The white of a black and white picture is under None."""
    labels, has_ids = _read(path)
    return {number if has_ids else None: rle for number, rle in labels_to_rles(labels).items()}


def is_indexed(path: Path) -> bool:
    with _reading(path), PngImageFile(path) as image:
        return image.mode == "P"


def looks_like_mask(path: Path) -> bool:
    """Whether the file is a few flat ids on a background, as no camera's picture is."""
    with suppress(UserError), _reading(path), PngImageFile(path) as image:
        if image.mode in ("1", "P", "L", "I;16"):
            ids = np.unique(read_labels(path))
            return 1 < len(ids) <= _FEW_IDS and ids[0] == 0
    return False


def write_mask(path: Path, mask: Mask) -> None:
    """Write an H x W mask as 8-bit grey: 255 on 0."""
    options = [cv2.IMWRITE_PNG_STRATEGY, cv2.IMWRITE_PNG_STRATEGY_RLE]
    path.write_bytes(cv2.imencode(".png", mask.view(np.uint8) * np.uint8(255), options)[1].tobytes())


def write_labels(path: Path, labels: NDArray[np.uint8]) -> None:
    """Write H x W object ids as a palette picture, as DAVIS does."""
    image = Image.fromarray(labels)
    image.putpalette(PALETTE)
    image.save(path, "PNG", compress_type=zlib.Z_RLE)


def _read(path: Path) -> tuple[Labels, bool]:
    """Also say whether the file numbers its objects."""
    with _reading(path), PngImageFile(path) as image:
        if image.width * image.height > MAX_PIXELS or max(image.size) > MAX_SIDE:
            limits = f"{MAX_PIXELS:,} pixels, and {MAX_SIDE:,} on a side"
            raise UserError(f"{path} is {image.width}x{image.height}: the limit is {limits}.")
        ImageOps.exif_transpose(image, in_place=True)
        labels = image_to_labels(image)
    if labels is None:
        raise UserError(f"{path} looks like a photograph, not a mask: give each object one flat colour, on black.")
    return (labels.view(np.uint8), False) if labels.dtype == np.bool_ else (cast(Labels, labels), True)


@contextmanager
def _reading(path: Path) -> Iterator[None]:
    try:
        yield
    except (OSError, SyntaxError, ValueError, IndexError, struct.error, zlib.error, DeflateError) as error:
        raise UserError(f"Cannot read {path} as a PNG mask: {getattr(error, 'strerror', None) or error}.") from error
