"""How each step of an imitation relates to the demonstration's, in numbers that do not depend on what is shown."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from model_zoo.imitation import Features, Step
from model_zoo.imitation.across_views.bridge import comparable
from model_zoo.imitation.spans import Span, span_in_demonstration, span_in_imitation
from model_zoo.imitation.vectors import Floats, pool, unit

PARTS = 4
"""A step of any length is pooled into so many rows, which also keeps the two videos' rows in step."""
RELATIONS = 6
"""Four likenesses of a part, and the log of its step's slowness, with and without its sign."""
_USUAL_LIKENESS = np.array([0.25, 0.375, 0.5, 0.375])
_LIKENESS_SPREAD = 0.25
"""These bring the four likenesses to about zero, give or take one."""


@dataclass(frozen=True)
class Relations:
    """Both are steps x `PARTS` x `RELATIONS`, float32: each video as the other sees it."""

    imitation: NDArray[np.float32]
    demonstration: NDArray[np.float32]

    def __len__(self) -> int:
        return len(self.imitation)

    def __getitem__(self, steps: NDArray[np.integer]) -> "Relations":
        return Relations(self.imitation[steps], self.demonstration[steps])

    def streams(self) -> tuple[NDArray[np.float32], NDArray[np.float32]]:
        return self.imitation.reshape(-1, RELATIONS), self.demonstration.reshape(-1, RELATIONS)


def relate(demonstration: Features, imitation: Features, steps: Sequence[Step]) -> Relations:
    """Take at least one step, each with a place in both videos."""
    demo_rows, rows = comparable(demonstration, imitation)
    spans = [span_in_imitation(step) for step in steps]
    demo_spans = [span_in_demonstration(step) for step in steps]
    tried = np.stack([_pooled(rows, imitation.rate, span) for span in spans])
    shown = np.stack([_pooled(demo_rows, demonstration.rate, span) for span in demo_spans])
    # A step's length is known to about a row.
    row_seconds = 1 / min(imitation.rate, demonstration.rate)
    slowness = np.log((np.diff(spans) + row_seconds) / (np.diff(demo_spans) + row_seconds))
    return Relations(_against(tried, shown, slowness), _against(shown, tried, -slowness))


def _pooled(rows: Floats, rate: float, span: Span) -> Floats:
    """Return the unit means of the span's equal parts."""
    edges = np.linspace(*span, PARTS + 1) * rate
    first = min(int(edges[0]), len(rows) - 1)
    return unit(pool(rows[first : int(edges[-1]) + 1], edges - first))


def _against(own: Floats, other: Floats, slowness: Floats) -> NDArray[np.float32]:
    within_step = own @ other.mT
    same_part = within_step.diagonal(axis1=1, axis2=2)
    anywhere = (np.concatenate(own) @ np.concatenate(other).T).max(1).reshape(same_part.shape)
    whole_step = (unit(own.mean(1)) * unit(other.mean(1))).sum(1, keepdims=True)
    columns = np.broadcast_arrays(same_part, within_step.max(2), anywhere, whole_step, slowness, np.abs(slowness))
    relations = np.stack(columns, 2).astype(np.float32)
    relations[..., :4] = (relations[..., :4] - _USUAL_LIKENESS) / _LIKENESS_SPREAD
    return relations
