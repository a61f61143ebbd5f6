"""Decodes many masks. For one small mask NumPy's calls cost more than their work, so a block's are parsed together."""

from collections.abc import Sequence
from itertools import accumulate
from typing import NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray

from app.masks.rle import counts_to_numbers

_BLOCK = 256
"""Masks that are parsed together. More gains little, and costs whoever wants only one of them."""
_SLOW_TO_TRANSPOSE = 16384
"""From so many pixels on, OpenCV's transposition repays its call."""
Numbers = NDArray[np.int64]


class _Block(NamedTuple):
    boxes: list[list[int]]
    """For each mask: the top, left, height and width of its pixels, and where its runs begin and end."""
    runs: Numbers
    """Down the columns of each box."""
    values: NDArray[np.bool_]
    """Whether each run is of the object."""


class MaskStack:
    """Masks by index, each decoded when it is asked for. What it keeps of each is a few times the size of its RLE."""

    def __init__(
        self, heights: Sequence[int | None], widths: Sequence[int | None], counts: Sequence[str | None]
    ) -> None:
        """Where there is no mask, all three are None."""
        self._heights, self._widths, self._counts = heights, widths, counts
        self._blocks: dict[int, _Block] = {}

    def mask(self, index: int) -> NDArray[np.bool_] | None:
        """Return a new H x W bool array, at the mask's own resolution."""
        height, width = self._heights[index], self._widths[index]
        if height is None or width is None:
            return None
        boxes, runs, values = self._blocks.get(index // _BLOCK) or self._parse(index // _BLOCK)
        top, left, rows, columns, first, last = boxes[index % _BLOCK]
        turned = values[first:last].repeat(runs[first:last]).reshape(columns, rows)
        crop = turned.T if rows * columns < _SLOW_TO_TRANSPOSE else cv2.transpose(turned.view(np.uint8)).view(np.bool_)
        mask = np.zeros((height, width), np.bool_)
        mask[top : top + rows, left : left + columns] = crop
        return mask

    def _parse(self, block: int) -> _Block:
        part = slice(block * _BLOCK, (block + 1) * _BLOCK)
        heights = np.array([height or 1 for height in self._heights[part]])
        self._blocks[block] = _cropped(*_spans([counts or "0" for counts in self._counts[part]]), heights)
        return self._blocks[block]


def _spans(counts: list[str]) -> tuple[Numbers, Numbers, Numbers]:
    """Return where each run of an object starts and how long it is, and how many each mask has: at least one."""
    numbers, last_characters = counts_to_numbers("".join(counts))
    bounds = last_characters.searchsorted(list(accumulate(map(len, counts), initial=0)))
    # Runs pair up as a gap and a length. A last gap says nothing; if it is the only run, its length is zero.
    pairs = (bounds[1:] - bounds[:-1]) // 2
    sizes = np.maximum(pairs, 1)
    firsts = sizes.cumsum() - sizes
    at = (bounds[:-1] - 2 * firsts).repeat(sizes)
    at += np.arange(0, 2 * len(at), 2)
    gaps, lengths = numbers[at], numbers.take(at + 1, mode="clip")
    lengths[firsts[pairs == 0]] = 0
    # Each number is the change from the last of its kind, but for the first two gaps and the first length.
    leading = gaps[firsts]
    gaps[firsts] = 0
    gaps, lengths = _totals(gaps, firsts), _totals(lengths, firsts)
    gaps[firsts] = leading
    return _totals(gaps + lengths, firsts) - lengths, lengths, sizes


def _totals(values: Numbers, firsts: Numbers) -> Numbers:
    """Return the running totals, which begin again at each of `firsts`."""
    steps = values.copy()
    steps[firsts[1:]] -= np.add.reduceat(values, firsts)[:-1]
    return steps.cumsum()


def _cropped(starts: Numbers, lengths: Numbers, sizes: Numbers, heights: Numbers) -> _Block:
    lasts = sizes.cumsum() - 1
    firsts = lasts - sizes + 1
    columns, rows = np.divmod(starts, heights.repeat(sizes))
    top, bottom = np.minimum.reduceat(rows, firsts), np.maximum.reduceat(rows + lengths, firsts)
    # A run that goes on into the next column needs the whole height.
    top[bottom > heights] = 0
    height, left = np.minimum(bottom, heights) - top, columns[firsts]
    width = (starts[lasts] + lengths[lasts] - 1) // heights + 1 - left
    inner = columns * height.repeat(sizes) + rows - (left * height + top).repeat(sizes)
    # Each mask has a gap and a length for each span, and then the rest of its box.
    begins = 2 * firsts + np.arange(len(sizes))
    ends = begins + 2 * sizes + 1
    at = np.arange(1, len(sizes) + 1).repeat(sizes) + np.arange(0, 2 * len(starts), 2)
    runs, values = np.empty(ends[-1], np.int64), np.zeros(ends[-1], np.bool_)
    runs[at], values[at] = lengths, True
    runs[at[1:] - 1] = inner[1:] - (inner + lengths)[:-1]
    runs[begins] = inner[firsts]
    runs[ends - 1] = height * width - inner[lasts] - lengths[lasts]
    return _Block(np.array([top, left, height, width, begins, ends]).T.tolist(), runs, values)
