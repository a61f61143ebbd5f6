"""Picks the two moments that best show how a step differs from the demonstration's."""

import numpy as np
from numpy.typing import NDArray

from model_zoo.imitation.attempts import Span, rows_of, span_in_demonstration, span_in_imitation, unit
from model_zoo.imitation.detector import Features
from model_zoo.imitation.timeline import Box, Evidence, Step

_CANDIDATES = 24
_MARGIN = 0.15
"""The share of a step at either end that may belong to its neighbours."""
_SLACK = 0.25
"""Moments can answer each other if they lie within this share of their steps."""


def telling_moments(reason: str, step: Step, demonstration: Features, imitation: Features) -> Evidence:
    """Take the imitation's moment that is typical of its attempt and least like its answer, and that answer.

    The moment that is merely least alike is a glance away from the work.
    """
    shares = np.linspace(_MARGIN, 1 - _MARGIN, _CANDIDATES)
    ours = _rows_at(imitation, span_in_imitation(step), shares)
    theirs = _rows_at(demonstration, span_in_demonstration(step), shares)
    tried, shown = unit(imitation.rows[ours].astype(np.float32)), unit(demonstration.rows[theirs].astype(np.float32))
    likeness = np.where(np.abs(shares[:, None] - shares) <= _SLACK, tried @ shown.T, -np.inf)
    worst = np.argmax(tried @ tried.mean(0) - likeness.max(1))
    row, demo_row = ours[worst], theirs[likeness[worst].argmax()]
    return Evidence(
        reason,
        _time(imitation, row, span_in_imitation(step)),
        _time(demonstration, demo_row, span_in_demonstration(step)),
        _box(imitation, row),
        _box(demonstration, demo_row),
    )


def _rows_at(video: Features, span: Span, shares: NDArray[np.floating]) -> NDArray[np.intp]:
    rows = rows_of(video, span)
    return np.minimum(rows.start + shares * (rows.stop - rows.start), len(video.rows) - 1).astype(np.intp)


def _time(video: Features, row: int, span: Span) -> float:
    return float(np.clip((row + 0.5) / video.rate, *span))


def _box(video: Features, row: int) -> Box | None:
    return tuple(video.arrays["boxes"][row].tolist()) if "boxes" in video.arrays else None
