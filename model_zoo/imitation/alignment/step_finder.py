"""Cuts a demonstration into steps: stretches that each show one thing."""

from collections.abc import Sequence

import numpy as np

from model_zoo.imitation.alignment.moments import Moments, moments_of
from model_zoo.imitation.detector import Features
from model_zoo.imitation.timeline import DemoStep
from model_zoo.imitation.vectors import Floats, pool, smooth, standard, unit

_STEPS_IN_A_MINUTE = 5.5
_GROWTH = 0.35
"""The usual number of steps grows with this power of the length, as longer procedures are told in longer steps."""
_PRICE = 0.2
"""Of the usual number of cuts, as a share of the video's scatter."""
_EVENNESS = 0.02
"""The price of a step's being e times longer or shorter than usual, in the scatter of a usual step."""
_TEXT_WEIGHT = 0.15
"""Of a standard deviation of likeness to a typed step's text, in the scatter of one moment."""


def find_steps(video: Features, shortest: float, texts: Sequence[str], text_scores: Floats | None) -> list[DemoStep]:
    """Return one step for each text, in their order, or else as many as the video seems to have.

    Those last at least `shortest` seconds on average.
    `text_scores` is rows x texts: how well each text describes each row.
    """
    usual = len(texts) or max(round(_STEPS_IN_A_MINUTE * (video.duration / 60) ** _GROWTH), 1)
    most = max(min(2 * usual, int(video.duration / shortest)), 1)
    moments = moments_of(video, video.rows, usual)
    edges = np.linspace(0, len(moments), min(len(moments), 400) + 1)
    costs = _costs(moments, edges, usual)
    told = np.zeros((len(edges), len(texts) or most))
    if text_scores is not None:
        rows = np.interp(edges, moments.places, np.arange(len(moments.places)))
        told[1:] = _TEXT_WEIGHT * standard(pool(text_scores, rows), 0).cumsum(0) / (len(edges) - 1)
    best, starts, totals = np.append(0, np.full(len(edges) - 1, np.inf)), [], []
    for gained in told.T:
        options = (best + gained)[:, None] + costs - gained
        best = options.min(0)
        starts.append(options.argmin(0))
        totals.append(best[-1] + _PRICE * len(starts) / usual)
    cuts = [len(edges) - 1]
    for start in starts[: len(texts) or int(np.argmin(totals)) + 1][::-1]:
        cuts.append(start[cuts[-1]])
    times = moments.time_of(edges[cuts[::-1]]).tolist()
    return [DemoStep(*step) for step in zip(times, times[1:], texts or [""] * len(times), strict=False)]


def _costs(moments: Moments, edges: Floats, usual: int) -> Floats:
    """Return, from edge to edge, the scatter about the stretch's own mean, as a share of the whole video's."""
    blocks = unit(pool(smooth(moments.rows, len(moments) / usual / 30), edges))
    sums = np.insert(blocks.cumsum(0), 0, 0, 0)
    products = sums @ sums.T
    counts = np.arange(len(edges)) - np.arange(len(edges))[:, None]
    lengths = np.maximum(counts, 1)
    scatter = lengths - (np.diag(products)[:, None] + np.diag(products) - 2 * products) / lengths
    uneven = _EVENNESS / usual * np.log(lengths * usual / len(blocks)) ** 2
    return np.where(counts > 0, scatter / len(blocks) + uneven, np.inf)
