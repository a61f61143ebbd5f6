"""Lines two videos up by how much has moved so far, and by how each resembles itself. Their views may be unlike."""

import numpy as np
from scipy.ndimage import gaussian_filter1d
from scipy.spatial.distance import cdist
from scipy.stats import rankdata

from model_zoo.imitation.departures import Departure, stretches
from model_zoo.imitation.dtw import WarpingPath, dtw
from model_zoo.imitation.moments import Floats, Moments, distances_of

_NODES = np.linspace(0, 1, 60)
"""The even steps of progress at which the videos are compared."""
_SPANS = 2, 4, 8
"""In nodes to either side: the scales at which turning back is measured."""
_STIFFNESS = 50
"""The price of straying from equal progress in both videos."""
_RANK_WEIGHT = 14
"""How much the ranks of distances count against the turns."""
_REPEAT_MOMENTS = 4
"""The fewest that make a repeat."""
_CLOSE = 0.75
_AWAY = 1.3
"""In median strides: a repeat comes within `_CLOSE` of an earlier moment, after having been this far from it."""
_FARTHEST_BACK = 60
"""In moments."""


def pace(demonstration: Moments, imitation: Moments) -> tuple[WarpingPath, Floats, list[Departure]]:
    """Return the path, the demonstration's fractional moment for each of the imitation's, and the repeats in it.

    Repeats are only reported if the demonstration has none: else they may be what the procedure asks for.
    """
    found = [] if repeats(demonstration) else repeats(imitation)
    aside = np.zeros(len(imitation), bool)
    for repeat in found:
        aside[repeat.start : repeat.end] = True
    progress, demo_progress = _progress(imitation.strides * ~aside[1:]), _progress(demonstration.strides)
    bent = np.interp(progress, _NODES, _bend(imitation, progress, demonstration, demo_progress))
    places = np.interp(bent, demo_progress, np.arange(len(demonstration)))
    last = places.round().astype(np.intp)
    return WarpingPath(np.minimum(np.append(0, last[:-1] + 1), last), last, aside), places, found


def repeats(moments: Moments) -> list[Departure]:
    """Find where the video comes back to an earlier moment and goes through the same moments again."""
    count = len(moments)
    if count < 3 * _REPEAT_MOMENTS:
        return []
    distances = distances_of(moments.gram) / np.median(moments.strides)
    ahead = np.arange(count)[:, None] - np.arange(count)
    # Hovering also gives like moments, but with nothing unlike them in between.
    farthest = np.maximum.accumulate(np.where(ahead > 0, distances, 0), axis=0)
    close = (distances < _CLOSE) & (farthest > _AWAY) & (ahead >= _REPEAT_MOMENTS) & (ahead <= _FARTHEST_BACK)
    # The longest chain of close pairs that ends at each, when either pass may be up to three times as fast.
    chain, origin = np.zeros((2, count + 3, count + 3), np.int32)
    moves = np.array([(1, 1), (1, 2), (2, 1), (1, 3), (3, 1), (2, 2)])
    scores = np.zeros(count)
    for row in np.flatnonzero(close.any(1)):
        columns = np.flatnonzero(close[row])
        from_rows, from_columns = row + 3 - moves[:, :1], columns + 3 - moves[:, 1:]
        choice = chain[from_rows, from_columns].argmax(0)
        came = from_rows[choice, 0], from_columns[choice, np.arange(len(columns))]
        chain[row + 3, columns + 3] = lengths = chain[came] + 1
        origin[row + 3, columns + 3] = np.where(lengths > 1, origin[came], row)
        if (length := lengths.max()) >= _REPEAT_MOMENTS:
            span = slice(origin[row + 3, columns[lengths.argmax()] + 3], row + 1)
            scores[span] = np.maximum(scores[span], length / (length + _REPEAT_MOMENTS - 1))
    return [Departure("extra", start, end, float(scores[start:end].max())) for start, end in stretches(scores > 0)]


def _progress(strides: Floats) -> Floats:
    # The root, because what is a large change from one viewpoint can be a small one from another.
    travelled = np.append(0, np.cumsum(np.sqrt(strides) + 1e-9))
    return travelled / travelled[-1]


def _bend(imitation: Moments, progress: Floats, demonstration: Moments, demo_progress: Floats) -> Floats:
    """Return the demonstration's progress at each node of the imitation's, so that their self-similarities agree."""
    turns, ranks = _self_similarity(imitation, progress)
    demo_turns, demo_ranks = _self_similarity(demonstration, demo_progress)
    costs = cdist(turns, demo_turns, "cityblock") / len(_SPANS) + _STIFFNESS * (_NODES[:, None] - _NODES) ** 2
    middle, even = np.arange(len(_NODES), dtype=float), np.ones(len(_NODES))
    for _ in range(2):
        disagreement = cdist(ranks, demo_ranks[:, middle.round().astype(int)]) / np.sqrt(len(_NODES))
        middle = dtw(costs + _RANK_WEIGHT * disagreement, even, even, bend=0).middle
    return np.concatenate([[0], middle[1:-1] / (len(_NODES) - 1), [1]])


def _self_similarity(moments: Moments, progress: Floats) -> tuple[Floats, Floats]:
    """At even steps of progress: how sharply the video turns back on itself, and the rank of each distance."""
    count, nodes = len(_NODES), np.arange(len(_NODES))
    places = np.interp(_NODES, progress, np.arange(len(moments)))
    blend = np.maximum(1 - np.abs(places[:, None] - np.arange(len(moments))), 0)
    distances = distances_of(blend @ moments.gram @ blend.T)
    starts = [(np.clip(nodes - span, 0, count - 2 * span - 1), 2 * span) for span in _SPANS]
    turns = np.log(np.column_stack([distances[start, start + length] for start, length in starts]) + 0.05)
    turns -= gaussian_filter1d(turns, count / 4, axis=0)
    return turns / (turns.std(0) + 1e-9), rankdata(distances).reshape(count, count) / count**2
