"""A mask's outlines, along the edges of its pixels. So a mask with no hole comes back exactly, however small it is."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from app.masks.rle import Rle, counts_to_runs

Integers = NDArray[np.int64]
Polygon = Integers
"""N x 2: x and y. Pixel (0, 0) reaches from 0 to 1."""
_COMPARED = 32
"""About how many corners of two pieces are tried as the ends of a bridge."""


class Outlines(NamedTuple):
    pieces: list[Polygon]
    has_hole: bool
    """The pieces cover it."""


class _Levels(NamedTuple):
    """An outline's level lines, from the top down. They run clockwise: rightwards over a mask, and back under it."""

    y: Integers
    starts: Integers
    ends: Integers
    is_under: Integers
    of_run_ends: Integers
    """The level that each run's top and bottom lies on."""


def outlines(rle: Rle) -> Outlines:
    """Work from the runs' ends, so that the time goes by the outline's length and not by the area."""
    x, y = _run_ends(rle)
    if not x.size:
        return Outlines([], False)
    levels = _levels(x, y, rle.width)
    loops = _loops(levels)
    pieces = [loop for loop in loops if not levels.is_under[loop[0]]]
    has_hole = len(pieces) < len(loops)
    if has_hole and len(pieces) > 1:
        pieces = _without_islands(pieces, levels)
    corners = np.stack([levels.starts, levels.y, levels.ends, levels.y], 1)
    return Outlines([corners[loop].reshape(-1, 2) for loop in pieces], has_hole)


def joined(pieces: list[Polygon]) -> Polygon:
    """Make one polygon of several, by bridges of no width from the largest."""
    main, *others = sorted(pieces, key=len, reverse=True)
    bridges = sorted(((*_nearest(main, piece), piece) for piece in others), key=lambda bridge: bridge[0])
    parts, start = [], 0
    for here, there, piece in bridges:
        parts += [main[start : here + 1], piece[there:], piece[: there + 1]]
        start = here
    return np.concatenate([*parts, main[start:]])


def _run_ends(rle: Rle) -> tuple[Integers, Integers]:
    """Return x and y of each run's top and bottom in turn, column by column."""
    edges, repeats = np.unique(counts_to_runs(rle.counts).cumsum(), return_counts=True)
    edges = edges[repeats & 1 == 1]
    edges = edges[: edges.size // 2 * 2]
    if not edges.size:
        return edges, edges
    # A run may go on from the foot of one column to the head of the next.
    feet = np.arange(edges[0] // rle.height + 1, (edges[-1] - 1) // rle.height + 1) * rle.height
    if (feet := feet[edges.searchsorted(feet) & edges.searchsorted(feet, "right") & 1 == 1]).size:
        edges = np.sort(np.concatenate([edges, feet, feet]))
    x = (edges[::2] // rle.height).repeat(2)
    return x, edges - x * rle.height


def _levels(x: Integers, y: Integers, width: int) -> _Levels:
    """Join the tops that lie side by side, and the bottoms."""
    is_under = np.arange(x.size) & 1
    keys = (2 * y + is_under) * (width + 1) + x
    order = keys.argsort()
    is_first = np.diff(keys[order], prepend=-2) != 1
    first, last = order[is_first], order[np.append(is_first[1:], True)]
    left, right, under = x[first], x[last] + 1, is_under[first]
    of_run_ends = np.empty_like(order)
    of_run_ends[order] = is_first.cumsum() - 1
    return _Levels(y[first], np.where(under, right, left), np.where(under, left, right), under, of_run_ends)


def _without_islands(pieces: list[Integers], levels: _Levels) -> list[Integers]:
    """Down each column, count the pieces that have been entered and not left. An island in a hole lies within two."""
    outer, (steps, depths) = np.concatenate(pieces), np.zeros((2, len(levels.y)), np.int64)
    steps[outer] = 1 - 2 * levels.is_under[outer]
    depths[levels.of_run_ends] = steps[levels.of_run_ends].cumsum()
    return [loop for loop in pieces if depths[loop[0]] == 1]


def _loops(levels: _Levels) -> list[Integers]:
    """Return the levels of each closed outline in order, from its highest."""
    # The upright lines at one x never overlap, so the nth level to end there is joined to the nth that starts there.
    following = np.empty_like(levels.y)
    following[levels.ends.argsort(kind="stable")] = levels.starts.argsort(kind="stable")
    unvisited, loops = following.tolist(), []
    for level in range(len(unvisited)):
        loop = []
        while (after := unvisited[level]) >= 0:
            loop.append(level)
            unvisited[level], level = -1, after
        if loop:
            loops.append(np.array(loop))
    return loops


def _nearest(first: Polygon, second: Polygon) -> tuple[int, int]:
    steps = len(first) // _COMPARED + 1, len(second) // _COMPARED + 1
    distances = np.abs(first[:: steps[0], None] - second[:: steps[1]]).sum(2)
    here, there = divmod(int(distances.argmin()), distances.shape[1])
    return here * steps[0], there * steps[1]
