"""Sums up how each step was done in the imitation, in the demonstration and in the examples."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from model_zoo.imitation.detector import Features
from model_zoo.imitation.spans import Span, is_paired, span_in_demonstration, span_in_imitation
from model_zoo.imitation.timeline import Step
from model_zoo.imitation.vectors import Floats, unit

_LEAST_OVERLAP = 0.5
"""A person may have split or merged an example's steps. They count for a step with which they share so much."""


@dataclass(frozen=True, eq=False)
class Attempts:
    """One video's attempt at each of the steps that are judged. Every array has an entry a step."""

    seconds: Floats
    """Zero for a step that it lacks."""
    wrong: NDArray[np.bool_]
    looks: Floats
    """Unit vectors: what sets the step apart from the video's other steps, which takes out the room and the person."""

    @property
    def done(self) -> NDArray[np.bool_]:
        return self.seconds > 0


def attempts(features: Features, steps: Sequence[Step], wanted: Sequence[Span]) -> Attempts:
    """Gather a video's `steps` under the `wanted` spans of the demonstration."""
    found = [step for step in steps if is_paired(step)]
    spans = np.array([span_in_imitation(step) for step in found], float).reshape(-1, 2)
    answers = _answers(np.array([span_in_demonstration(step) for step in found], float).reshape(-1, 2), wanted)
    seconds = answers @ (spans[:, 1] - spans[:, 0])
    wrong = answers @ np.array([step.kind == "wrong" for step in found], bool)

    rows = features.rows
    means, endings = np.zeros((2, len(wanted), rows.shape[1]), np.float32)
    for number in np.flatnonzero(seconds):
        own = np.vstack([rows[features.rows_within(span)] for span in spans[answers[number]]])
        # A mistake shows more towards the end of a step, in what it leaves.
        lateness = np.arange(len(own), dtype=np.float32) + 0.5
        means[number], endings[number] = own.mean(0), lateness @ own / lateness.sum()
    usual = means.sum(0) / max(np.count_nonzero(seconds), 1)
    return Attempts(seconds, wrong, unit(endings - usual) * (seconds > 0)[:, None])


def _answers(demo_spans: Floats, wanted: Sequence[Span]) -> NDArray[np.bool_]:
    """Return wanted x `demo_spans`: whether the one is part of an attempt at the other."""
    starts, ends = np.array(wanted).T[:, :, None]
    shared = np.minimum(ends, demo_spans[:, 1]) - np.maximum(starts, demo_spans[:, 0])
    inside = shared > _LEAST_OVERLAP * (demo_spans[:, 1] - demo_spans[:, 0])
    covered = (shared * inside).sum(1, keepdims=True) > _LEAST_OVERLAP * (ends - starts)
    return inside & covered
