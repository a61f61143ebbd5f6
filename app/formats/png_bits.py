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

from app.masks.rle import Rle, counts_to_runs, edges_to_rle
from app.masks.run_lengths import MAX_PIXELS, MAX_SIDE

_HEADER_LENGTH = 33


def rle_to_png(rle: Rle) -> bytes:
    """Return a black and white PNG file."""
    # Each row opens with its filter, and zero is none.
    rows = np.zeros((rle.height, 1 + (rle.width + 7) // 8), np.uint8)
    _draw(rle, rows[:, 1:])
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


def _draw(rle: Rle, bits: NDArray[np.uint8]) -> None:
    """Each end of a run flips its bit from there to the foot of the column."""
    edges = counts_to_runs(rle.counts).cumsum()[:-1]
    edges = edges[edges < rle.height * rle.width]
    if not edges.size:
        return
    heads = np.arange(edges[0] // rle.height, rle.width if edges.size % 2 else edges[-1] // rle.height + 1) * rle.height
    # A run that reaches the foot of one column goes on at the head of the next.
    carried = heads[edges.searchsorted(heads) % 2 == 1]
    x, y = np.divmod(np.concatenate((edges, carried)), rle.height)
    top, left = y.min(), x.min() // 8
    box = bits[top : rle.height if carried.size or edges.size % 2 else y.max() + 1, left : x.max() // 8 + 1]
    # In words, the flips run down 64 columns at a time.
    flips = np.zeros((len(box), (box.shape[1] + 7) // 8), np.uint64)
    np.bitwise_xor.at(flips.view(np.uint8), (y - top, x // 8 - left), (128 >> x % 8).astype(np.uint8))
    box[:] = np.bitwise_xor.accumulate(flips).view(np.uint8)[:, : box.shape[1]]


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
