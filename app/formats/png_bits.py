"""One-bit PNG files to and from run lengths. The picture stays packed, eight pixels to a byte.

A 4K mask is a megabyte of mostly zeros. ISA-L packs that and libdeflate unpacks it, many times faster than zlib;
neither is quick at the other's half.
"""

import io
import struct
import zlib
from pathlib import Path

import cv2
import deflate
import numpy as np
from isal import isal_zlib
from numpy.typing import NDArray
from PIL import ExifTags
from PIL.PngImagePlugin import PngImageFile

from app.formats.runs import MAX_PIXELS, MAX_SIDE, edges_to_rle, rle_to_crop
from app.rle import Rle

_HEADER_LENGTH = 33


def rle_to_png(rle: Rle) -> bytes:
    """Return a black and white PNG file."""
    pixels, top, left = rle_to_crop(rle)
    # Each row opens with its filter, and zero is none.
    rows = np.zeros((rle.height, 1 + (rle.width + 7) // 8), np.uint8)
    if pixels.size:
        bits = np.packbits(cv2.copyMakeBorder(pixels.view(np.uint8), 0, 0, left % 8, 0, cv2.BORDER_CONSTANT), axis=1)
        rows[top:, 1 + left // 8 :][: len(bits), : bits.shape[1]] = bits
    return _header(rle.width, rle.height, 1) + _body(isal_zlib.compress(rows.data, 1))


def one_bit_to_rle(path: Path) -> Rle | None:
    """Return the mask of a plain, upright one-bit PNG, or None for any other file."""
    with path.open("rb") as file:
        header = file.read(_HEADER_LENGTH)
        width, height = int.from_bytes(header[16:20]), int.from_bytes(header[20:24])
        if header != _header(width, height, 1) or not 0 < width * height <= MAX_PIXELS or max(width, height) > MAX_SIDE:
            return None
        bits = _unpacked(file.read(), height, (width + 7) // 8)
    return None if bits is None else _bits_to_rle(bits, width)


def _unpacked(body: bytes, height: int, row_bytes: int) -> NDArray[np.uint8] | None:
    packed = body[8:-16]
    if body == _body(packed):
        data = deflate.zlib_decompress(packed, height * (1 + row_bytes))
        if len(data) < height * (1 + row_bytes):
            raise ValueError("it is cut off")
        rows = np.frombuffer(data, np.uint8).reshape(height, -1)
        if not rows[:, 0].any():
            return rows[:, 1:]
    # PNG's filters work on bytes, so the same data is an 8-bit picture of an eighth of the width.
    with PngImageFile(io.BytesIO(_header(row_bytes, height, 8) + body)) as image:
        bits = np.asarray(image)
        return None if ExifTags.Base.Orientation in image.getexif() else bits


def _bits_to_rle(bits: NDArray[np.uint8], width: int) -> Rle:
    """A run starts or ends wherever a bit differs from the one above."""
    left, top, across, down = cv2.boundingRect(bits)
    box = np.zeros((down + 2, across), np.uint8)
    box[1:-1] = bits[top : top + down, left : left + across]
    changes = np.bitwise_xor(box[1:], box[:-1]).ravel()
    changed = np.flatnonzero(changes != 0)
    which, bit = np.divmod(np.flatnonzero(np.unpackbits(changes[changed]).view(np.bool_)), 8)
    y, byte = np.divmod(changed[which], across)
    x = 8 * (left + byte) + bit
    return edges_to_rle(np.sort((x * len(bits) + top + y)[x < width]), len(bits), width)


def _header(width: int, height: int, depth: int) -> bytes:
    return b"\x89PNG\r\n\x1a\n" + _chunk(b"IHDR" + struct.pack(">IIB4x", width, height, depth))


def _body(packed: bytes) -> bytes:
    return _chunk(b"IDAT" + packed) + _chunk(b"IEND")


def _chunk(content: bytes) -> bytes:
    return (len(content) - 4).to_bytes(4) + content + zlib.crc32(content).to_bytes(4)
