"""Moves all cameras together until they fit the evidence best, and says how far the evidence lets them move."""

import numpy as np
from scipy.optimize import minimize

from model_zoo.geometry.estimation.evidence import LENS_SPREAD, Evidence
from model_zoo.geometry.estimation.layout import NUDGE, Layout, nudged
from model_zoo.geometry.estimation.matches import Pair, misses
from model_zoo.geometry.estimation.profiles import NAT
from model_zoo.geometry.vectors import Floats, angle_of

_SAMPLES = 60
_MOVEMENT_SLACK = np.radians(0.6)
"""A pair's movement is worth as much as one match of this error, spread over all the places where it was."""
_FREEDOMS = 7
"""Moving, turning and scaling all cameras together changes nothing."""
_LOOSEST = 0.3
"""In radians or baselines: a bound on the deviation of what the evidence leaves open."""


def refined(layout: Layout, evidence: Evidence, rounds: int) -> tuple[Layout, float]:
    """Return the layout after up to so many of the optimiser's steps, and its cost."""
    axes = uncertain_axes(layout, evidence)

    def cost(deviations: Floats) -> tuple[float, Floats]:
        value, gradient = evidence.cost(axes @ deviations, layout)
        return value / NAT, gradient @ axes / NAT

    result = minimize(
        cost, np.zeros(axes.shape[1]), jac=True, method="L-BFGS-B", options={"maxfun": rounds, "ftol": 1e-4}
    )
    return layout.moved(axes @ result.x), NAT * float(result.fun)


def uncertain_axes(layout: Layout, evidence: Evidence) -> Floats:
    """Return independent steps, as columns, each of one standard deviation: Laplace's approximation."""
    steps = nudged(layout.no_step)
    residuals = [evidence.tilts(layout, steps), steps[:, -2:] / LENS_SPREAD]
    for pair, fans in zip(layout.pairs, layout.fans(layout.pairs, steps).swapaxes(0, 1), strict=True):
        moving = _moving_together(layout, evidence, pair, fans[0])
        groups = [(moving, _MOVEMENT_SLACK * np.sqrt(_SAMPLES))]
        if matches := evidence.matches.get(pair):
            groups.append((matches.points, matches.slack / np.sqrt(matches.weight)))
        for points, slack in groups:
            rays = [evidence.rays_by_lens(nudged(layout.lens), *side) for side in zip(pair, points, strict=True)]
            # Only the last two steps change the lens.
            lens_of_step = np.maximum(np.arange(len(steps)) - len(steps) + 3, 0)
            residuals.append(misses(*(rays[side][lens_of_step] @ fans[:, side] for side in (0, 1))) / slack)
    stacked = np.hstack(residuals)
    slopes = (stacked[1:] - stacked[0]) / NUDGE
    information, axes = np.linalg.eigh(slopes @ slopes.T)
    return axes[:, _FREEDOMS:] / np.sqrt(information[_FREEDOMS:] + _LOOSEST**-2)


def _moving_together(layout: Layout, evidence: Evidence, pair: Pair, fans: Floats) -> Floats:
    """Return 2 x N x 2 points, one in each view, that moved at one moment and in nearly one epipolar plane."""
    first, second = (evidence.movements[view] for view in pair)
    rays = (evidence.rays(layout.lens, view, evidence.movements[view].points) for view in pair)
    here, there = (angle_of(each @ fan) for each, fan in zip(rays, fans, strict=True))
    shared = np.flatnonzero(second.activity[first.moments] > 0)
    points = []
    for entry in shared[np.linspace(0, len(shared) - 1, min(_SAMPLES, len(shared))).astype(int)]:
        cell = first.cells[entry]
        others = second.cells[slice(*second.moments.searchsorted(first.moments[entry] + np.arange(2)))]
        points.append((first.points[cell], second.points[others[np.cos(there[others] - here[cell]).argmax()]]))
    return np.array(points).reshape(-1, 2, 2).swapaxes(0, 1)
