"""Picks the two moments that best show how a step differs from the demonstration's."""

from dataclasses import replace

import numpy as np

from model_zoo.imitation.detector import Features
from model_zoo.imitation.spans import Span, span_in_demonstration, span_in_imitation
from model_zoo.imitation.timeline import Evidence, Step
from model_zoo.imitation.vectors import Floats, Indices, unit

_CANDIDATES = 24
_MARGIN = 0.15
"""The share of a step at either end that may belong to its neighbours."""
_SLACK = 0.25
"""Moments can answer each other if they lie within this share of their steps."""
_LASTING = 0.2
"""What a moment shows counts as far as this share of the step shows it too."""


def key_moments(reason: str, step: Step, demonstration: Features, imitation: Features) -> Evidence:
    """Take what lasts in the imitation and is least like its answer in the demonstration, and that answer.

    The moment that is merely least alike is a glance away from the work.
    """
    shares = np.linspace(_MARGIN, 1 - _MARGIN, _CANDIDATES)
    ours = _rows_at(imitation, span_in_imitation(step), shares)
    theirs = _rows_at(demonstration, span_in_demonstration(step), shares)
    tried, shown = _centred(imitation, ours), _centred(demonstration, theirs)
    likeness = np.where(np.abs(shares[:, None] - shares) <= _SLACK, tried @ shown.T, -np.inf)
    lasting = np.quantile(tried @ tried.T, 1 - _LASTING, axis=1)
    worst = np.argmax(lasting - likeness.max(1))
    time = _time(imitation, ours[worst], span_in_imitation(step))
    demo_time = _time(demonstration, theirs[likeness[worst].argmax()], span_in_demonstration(step))
    return Evidence(reason, time, demo_time, imitation.box_at(time), demonstration.box_at(demo_time))


def in_one_box(step: Step) -> Step:
    """For two videos of one view, in which a thing that only one crop cut off would seem to differ."""
    evidence = step.evidence
    if not (evidence and evidence.box and evidence.demo_box):
        return step
    lefts, tops, rights, bottoms = zip(evidence.box, evidence.demo_box, strict=True)
    box = min(lefts), min(tops), max(rights), max(bottoms)
    return replace(step, evidence=replace(evidence, box=box, demo_box=box))


def _rows_at(video: Features, span: Span, shares: Floats) -> Indices:
    rows = video.rows_within(span)
    return np.minimum(rows.start + shares * (rows.stop - rows.start), len(video.rows) - 1).astype(np.intp)


def _centred(video: Features, rows: Indices) -> Floats:
    """A sample is enough to tell the room."""
    sample = video.rows[:: max(len(video.rows) // _CANDIDATES, 1)]
    return unit(video.rows[rows] - sample.mean(0, dtype=np.float32))


def _time(video: Features, row: int, span: Span) -> float:
    return float(np.clip((row + 0.5) / video.rate, *span))
