"""How well a layout explains the movement, the sightings and the upright edges."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from model_zoo.geometry.estimation.gravity import Gravity
from model_zoo.geometry.estimation.layout import NUDGE, Layout, nudged, to_lens
from model_zoo.geometry.estimation.matches import Matches, Pair
from model_zoo.geometry.estimation.movement import Movement
from model_zoo.geometry.estimation.profiles import NAT, Profile, Table
from model_zoo.geometry.vectors import Floats, angle_of, dot, unit
from model_zoo.runtime.priority import give_way

LENS_SPREAD = np.array([0.07, 0.04])
"""How far a lens may well be from the kind that was chosen for it."""
_NEAR_EPIPOLE = 1e-3
"""A point within about 2 degrees of the epipole is in every plane, and must not steer the fit."""


@dataclass(frozen=True)
class Evidence:
    movements: Mapping[int, Movement]
    matches: Mapping[Pair, Matches]
    gravities: Mapping[int, Gravity]
    lens: Floats
    planes: int

    def likeness(self, layout: Layout, pairs: Sequence[Pair] | None = None) -> dict[Pair, float]:
        """Return that of each pair of the layout's views, or of the given ones."""
        return {pair: float(np.vdot(*tables)) for pair, tables in self.tables(layout, pairs).items()}

    def tables(self, layout: Layout, pairs: Sequence[Pair] | None = None) -> dict[Pair, list[Table]]:
        pairs = pairs or layout.pairs
        rays = {view: self.rays(layout.lens, view, self.movements[view].points) for view in layout.views}
        tables = {}
        for pair, fans in zip(pairs, layout.fans(pairs, layout.no_step), strict=True):
            across = [rays[view] @ fan for view, fan in zip(pair, fans, strict=True)]
            tables[pair] = [profile.table for profile in self._profiles(pair, across)]
        return tables

    def cost(self, step: Floats, start: Layout) -> tuple[float, Floats]:
        """Return what is minimised, and its gradient. Only the cheap links of that chain are finite differences."""
        give_way()
        pairs, lens = start.pairs, start.lens + step[-2:]
        steps = nudged(step)
        fans, tilts = start.fans(pairs, steps), NAT / 2 * (self.tilts(start, steps) ** 2).sum(axis=1)
        lenses = nudged(lens)
        moving = {view: self.rays_by_lens(lenses, view, self.movements[view].points) for view in start.views}
        unusual = (lens - self.lens) / LENS_SPREAD
        cost, by_lens = NAT * unusual @ unusual / 2, NAT * unusual / LENS_SPREAD
        by_fans = np.zeros_like(fans[0])
        for index, pair in enumerate(pairs):
            terms = [(self._unlikeness, [moving[view] for view in pair])]
            if matches := self.matches.get(pair):
                sighted = [self.rays_by_lens(lenses, *side) for side in zip(pair, matches.points, strict=True)]
                terms.append((self._mismatch, sighted))
            for term, rays in terms:
                value, slopes = term(pair, [rays[side][0] @ fans[0, index, side] for side in (0, 1)])
                cost += value
                for side in (0, 1):
                    by_fans[index, side] += rays[side][0].T @ slopes[side]
                    changes = (rays[side][1:] - rays[side][0]) @ fans[0, index, side]
                    by_lens += (changes * slopes[side]).sum(axis=(1, 2)) / NUDGE
        gradient = (((fans[1:] - fans[0]) * by_fans).sum(axis=(1, 2, 3, 4)) + tilts[1:] - tilts[0]) / NUDGE
        gradient[-2:] = by_lens
        return cost + tilts[0], gradient

    def tilts(self, layout: Layout, steps: Floats) -> Floats:
        """Return by how many standard deviations the cameras disagree on which way is down, a row for each step."""
        gravities, rotations = [self.gravities[view] for view in layout.views], layout.poses_after(steps)[0]
        downs = np.einsum("...nji,nj->...ni", rotations, [gravity.down for gravity in gravities])
        weights = np.array([gravity.error**-2 for gravity in gravities])
        misses = downs - unit(weights @ downs)[..., None, :]
        return (misses * np.sqrt(weights)[:, None]).reshape(len(steps), -1)

    def _unlikeness(self, pair: Pair, across: list[Floats]) -> tuple[float, list[Floats]]:
        """`across` has each side's rays as seen along the baseline, N x 2. The slopes are by those."""
        profiles = self._profiles(pair, across)
        by_angle = [profiles[side].slopes(profiles[1 - side].table) for side in (0, 1)]
        turns = [rays[:, ::-1] * (1, -1) / (dot(rays, rays)[:, None] + _NEAR_EPIPOLE) for rays in across]
        likeness = float(np.vdot(profiles[0].table, profiles[1].table))
        return -likeness, [by_angle[side][:, None] * turns[side] for side in (0, 1)]

    def _mismatch(self, pair: Pair, across: list[Floats]) -> tuple[float, list[Floats]]:
        value, slopes = self.matches[pair].cost(*across)
        return NAT * value, [NAT * each for each in slopes]

    def _profiles(self, pair: Pair, across: list[Floats]) -> list[Profile]:
        movements = [self.movements[view] for view in pair]
        usable = movements[0].usable & movements[1].usable
        return [Profile(movements[side], angle_of(across[side]), self.planes, usable) for side in (0, 1)]

    def rays(self, lens: Floats, view: int, points: Floats) -> Floats:
        return to_lens(lens, self.movements[view].size).rays(points)

    def rays_by_lens(self, lenses: Floats, view: int, points: Floats) -> Floats:
        return np.array([self.rays(lens, view, points) for lens in lenses])
