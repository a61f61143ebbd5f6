"""How much each block of the imitation looks like each step, on average over the procedure's performances."""

from dataclasses import dataclass

import numpy as np

from model_zoo.imitation.alignment.moments import Moments
from model_zoo.imitation.alignment.procedure import Performance, Procedure
from model_zoo.imitation.vectors import Floats, pool, smooth, standard, unit
from model_zoo.runtime.priority import give_way

PHASES = 6
"""Each step is also looked for in so many equal parts."""
_BLUR_STEPS = 0.03
_NEAREST_STEPS = 0.1
"""In mean steps: how far moments are blurred, and how many of a step's nearest ones score a moment."""
_BOUNDARY_STEPS = 0.04
_BOUNDARY_RIDGE = 5
"""Of the regression that learns how a boundary looks: its target's blur, and its penalty."""
_BALANCING_ROUNDS = 5
_SHARPNESS = 6
"""The inverse temperature of the transport."""


@dataclass(frozen=True, eq=False)
class Likeness:
    """Scores are in units of how well a moment's best match usually fits, so they mean the same with any encoder."""

    steps: Floats
    """Blocks x (steps + 1). The last column is for the time between steps."""
    balanced: Floats
    """The same, less a price for each step that gives it its share of the video: one may look a bit like anything."""
    phases: Floats
    """Steps x `PHASES` x blocks."""
    boundaries: Floats
    """How much each edge looks like the moments at which steps begin and end."""
    shares: Floats
    """Each column's usual share of a performance."""
    kinship: float
    """How far the videos vary in the same ways: 1 for copies, about 0.6 in another kitchen, less if unrelated."""
    lead: float
    """The mean cosine by which the videos fit each other better forwards than backwards. About 0 if unrelated."""

    @property
    def margin(self) -> float:
        """By how much a block's best step beats the next, on average."""
        ranked = np.sort(self.steps[:, :-1])[:, -2:]
        return float((ranked[:, -1] - ranked[:, 0]).mean())


def likeness_of(procedure: Procedure, imitation: Moments, edges: Floats) -> Likeness:
    count = len(procedure.steps)
    seen = blurred(imitation, count)
    each = [_against(performance, count, imitation, seen) for performance in procedure.performances]
    scores, phases, boundaries, shares, (kinship, lead) = (
        _mean_where_known(np.array(parts)) for parts in zip(*each, strict=True)
    )
    scores, shares = scores - scores.mean(), np.maximum(shares, 1 / len(imitation))
    return Likeness(
        pool(scores, edges),
        pool(_balanced(scores, shares), edges),
        pool(phases.reshape(len(imitation), -1), edges).T.reshape(count, PHASES, -1),
        np.interp(edges, np.arange(len(imitation)) + 0.5, standard(boundaries)),
        shares,
        float(kinship),
        float(lead),
    )


def blurred(moments: Moments, step_count: int) -> Floats:
    return unit(smooth(moments.rows, _BLUR_STEPS * len(moments) / step_count))


def _against(performance: Performance, count: int, imitation: Moments, seen: Floats) -> tuple[Floats, ...]:
    """Return what `Likeness` holds, for each moment, with NaN for a step that this performance lacks."""
    give_way()
    moments, per_step = performance.moments, len(imitation) / count
    shown = blurred(moments, count)
    cosines = seen @ shown.T
    kinship = cosines.std() / (np.sqrt((seen @ seen.T).std() * (shown @ shown.T).std()) + 1e-6)
    lead = _best_warp(cosines) - _best_warp(cosines[::-1])
    cosines /= max(cosines.max(0).mean(), cosines.max(1).mean(), 1e-6)
    nearest = max(round(_NEAREST_STEPS * per_step), 1)
    scores, shares = np.full((len(seen), count + 1), np.nan), np.full(count + 1, np.nan)
    phases, is_boundary = np.full((len(seen), count, PHASES), np.nan), np.zeros(len(moments), np.float32)
    for number, span in performance.spans.items():
        own = moments.within(*span)
        inside = cosines[:, own]
        scores[:, number] = np.sort(inside)[:, -nearest:].mean(1)
        phases[:, number] = np.maximum.reduceat(inside, np.arange(PHASES) * inside.shape[1] // PHASES, 1)
        shares[number] = inside.shape[1] / len(moments)
        is_boundary[[own.start, own.stop - 1]] = 1
    if performance.idle.any():
        scores[:, count] = np.sort(cosines[:, performance.idle])[:, -nearest:].mean(1)
        shares[count] = performance.idle.mean()
    marks = standard(smooth(is_boundary, _BOUNDARY_STEPS * per_step))
    ridge = moments.rows @ moments.rows.T + _BOUNDARY_RIDGE * np.eye(len(moments), dtype=np.float32)
    direction = moments.rows.T @ np.linalg.solve(ridge, marks)
    return scores, phases, smooth(imitation.rows @ direction, _BLUR_STEPS * per_step), shares, np.array([kinship, lead])


def _best_warp(cosines: Floats) -> float:
    """Return the mean cosine along the best path that never goes back, for the moments of both videos."""
    means = []
    for rows in cosines, cosines.T:
        totals = np.zeros_like(rows[0])
        for row in rows:
            totals = np.maximum.accumulate(totals) + row
        means.append(totals.max() / len(rows))
    return float(np.mean(means))


def _mean_where_known(values: Floats) -> Floats:
    return np.nansum(values, 0) / np.maximum(np.isfinite(values).sum(0), 1)


def _balanced(scores: Floats, shares: Floats) -> Floats:
    """Sinkhorn's iteration for optimal transport. The root allows for steps that take longer or shorter than shown."""
    wanted = np.sqrt(shares) / np.sqrt(shares).sum()
    odds, prices = np.exp(_SHARPNESS * (scores - scores.max(1, keepdims=True))), np.ones(len(shares))
    for _ in range(_BALANCING_ROUNDS):
        chances = odds * prices
        prices *= wanted / (chances / chances.sum(1, keepdims=True)).mean(0)
    return scores + np.log(prices) / _SHARPNESS
