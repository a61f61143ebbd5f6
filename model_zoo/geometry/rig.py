"""Cameras that share a world. An object is in one place, so its sightings in them must agree."""

from collections.abc import Collection, Mapping, Sequence
from functools import lru_cache
from typing import Literal

import numpy as np

from model_zoo.geometry.camera import Camera, position_of
from model_zoo.geometry.expectation import Expectation
from model_zoo.geometry.sighting import Sighting
from model_zoo.geometry.triangulation import OFF_CENTRE, Rays, deviations, meet
from model_zoo.geometry.vectors import TINY, Floats, dot, length, unit

_CURVE_POINTS = 129
_NEAREST = 0.02
"""In baselines: no object is nearer to a lens."""
_SPOT_TOLERANCES = 3
"""A stretch of curve that is within this many tolerances of its middle counts as a spot."""


class Rig:
    """Sightings are of one object at one moment, at most one a view. Those in unknown views are left out."""

    def __init__(self, versions: Sequence[Mapping[int, Camera]], estimated: bool = False) -> None:
        """`versions` holds the cameras by view. Each after the first is a standard deviation off, in its own way."""
        self.versions = versions
        self.cameras = versions[0]
        self.estimated = estimated
        self._ray = lru_cache(4096)(self._trace)
        self._misfit = lru_cache(4096)(lambda known: meet(self._rays(known)).misfit)

    @property
    def nbytes(self) -> int:
        return sum(camera.poses.nbytes for each in self.versions for camera in each.values())

    def knows(self, view: int, frame: int) -> bool:
        return view in self.cameras and self.cameras[view].pose(frame) is not None

    def without(self, views: Collection[int]) -> "Rig":
        kept = [{view: camera for view, camera in each.items() if view not in views} for each in self.versions]
        return Rig(kept, self.estimated)

    def misfit(self, sightings: Sequence[Sighting]) -> float:
        """Return how far the sightings are from one place and size, in tolerances: up to 1, they agree.

        Fewer than two give 0. Where the cameras are uncertain, the tolerance is wide, and anything agrees.
        """
        known = self._known(sightings)
        return self._misfit(tuple(known)) if len(known) > 1 else 0.0

    def place(self, sightings: Sequence[Sighting]) -> Floats | None:
        """Return the point of the world that two or more sightings agree on."""
        known = self._known(sightings)
        meeting = meet(self._rays(known)) if len(known) > 1 else None
        return meeting.places[0] if meeting and meeting.misfit <= 1 else None

    def agreeing(self, sure: Sequence[Sighting], others: Sequence[Sighting]) -> list[Sighting]:
        """Return as many as can be found of the `others` that agree with the sure ones and with each other."""
        best: list[Sighting] = []
        for first in range(len(others)):
            kept: list[Sighting] = []
            for sighting in (*others[first:], *others[:first]):
                if self.misfit([*sure, *kept, sighting]) <= 1:
                    kept.append(sighting)
            best = max(best, kept, key=len)
            if 2 * len(best) > len(others):
                break
        return best

    def expect(self, sightings: Sequence[Sighting], view: int, frame: int) -> Expectation | None:
        """Say where the view shows what the others saw. None if that is unknown, or if they disagree."""
        known = [sighting for sighting in self._known(sightings) if sighting.view != view]
        if not known or not self.knows(view, frame):
            return None
        rays, poses = self._rays(known), self._poses(view, frame)
        if len(known) == 1:
            depths = _depths_along(rays, position_of(poses[0]))
            places = rays.origins + rays.directions * depths[:, None]
            return self._seen_from(view, poses, places, rays.radii * depths, rays.errors * depths, curve=True)
        meeting = meet(rays)
        if meeting.misfit > 1:
            return None
        variances, axes = np.linalg.eigh(meeting.covariance)
        steps = np.linspace(-1, 1, _CURVE_POINTS)[:, None] * np.sqrt(variances[2]) * axes[:, 2]
        places = meeting.places[:, None] + steps
        return self._seen_from(view, poses, places, meeting.radius, np.sqrt(variances[1]), curve=False)

    def _seen_from(
        self, view: int, poses: Floats, places: Floats, radius: Floats | float, slack: Floats | float, curve: bool
    ) -> Expectation:
        """`places` is V x N x 3. The object's `radius`, and the `slack` of the places, are lengths in the world."""
        camera = self.cameras[view]
        lens = camera.lens
        offsets = places @ poses[:, :, :3].swapaxes(1, 2) + poses[:, None, :, 3]
        directions, distances = unit(offsets), length(offsets[0]) + TINY
        radii = np.arctan(radius / distances)
        errors = np.hypot(np.radians(camera.error), np.arctan(slack / distances))
        tolerances = np.sqrt(errors**2 + (OFF_CENTRE * radii) ** 2 + self._variance(view, directions, curve))
        middle = _CURVE_POINTS // 2
        reach = length(directions[0] - directions[0, middle]).max()
        kind: Literal["spot", "curve"] = "curve" if curve or reach > _SPOT_TOLERANCES * tolerances[middle] else "spot"
        shown = np.arange(_CURVE_POINTS) if kind == "curve" else np.array([middle])
        if kind == "spot":
            tolerances[middle] = max(tolerances[middle], np.hypot(reach, np.radians(camera.error)))
        aspect = lens.height / lens.width
        shown = shown[lens.sees(directions[0, shown], (tolerances + radii)[shown])]
        if not len(shown):
            return Expectation("out_of_view", np.zeros((0, 2)), np.zeros(0), np.zeros(0), aspect)
        points = lens.project(directions[0, shown])
        scales = lens.radians_per_width(np.clip(points, 0, 1))
        return Expectation(kind, points, tolerances[shown] / scales, radii[shown] / scales, aspect)

    def _variance(self, view: int, directions: Floats, curve: bool) -> Floats:
        """Versions are compared by the pixels that they give, since an error of a pose may make up for a lens's."""
        if len(self.versions) == 1:
            return np.zeros(directions.shape[1])
        lenses = [each[view].lens for each in self.versions]
        points = [lens.project(its) for lens, its in zip(lenses, directions, strict=True)]
        shifts = deviations(lenses[0].rays(np.concatenate(points)).reshape(directions.shape))
        if curve:
            # A shift along an epipolar line leaves the line where it was.
            across = unit(np.cross(directions[0, 0], directions[0, _CURVE_POINTS // 2]))
            shifts = dot(shifts, across)[..., None]
        return dot(shifts, shifts).sum(axis=0)

    def _known(self, sightings: Sequence[Sighting]) -> list[Sighting]:
        return [sighting for sighting in sightings if self.knows(sighting.view, sighting.frame)]

    def _poses(self, view: int, frame: int) -> Floats:
        return np.array([each[view].pose(frame) for each in self.versions])

    def _rays(self, sightings: Sequence[Sighting]) -> Rays:
        origins, directions, radii, errors = zip(*map(self._ray, sightings), strict=True)
        return Rays(np.stack(origins, axis=1), np.stack(directions, axis=1), np.array(radii), np.array(errors))

    def _trace(self, sighting: Sighting) -> tuple[Floats, Floats, float, float]:
        camera, point = self.cameras[sighting.view], np.array([[sighting.x, sighting.y]])
        poses = self._poses(sighting.view, sighting.frame)
        own = np.concatenate([each[sighting.view].lens.rays(point) for each in self.versions])
        radius = sighting.radius * camera.lens.radians_per_width(point)[0]
        return position_of(poses), np.einsum("vji,vj->vi", poses[:, :, :3], own), radius, np.radians(camera.error)


def _depths_along(rays: Rays, viewer: Floats) -> Floats:
    """Return distances along one ray that look evenly spaced from the viewer's position."""
    baseline = viewer - rays.origins[0, 0]
    foot = baseline @ rays.directions[0, 0]
    gap = length(baseline - foot * rays.directions[0, 0]) + _NEAREST * length(baseline) + TINY
    first = np.arctan((_NEAREST * length(baseline) - foot) / gap)
    return foot + gap * np.tan(np.linspace(first, np.pi / 2 - 1e-3, _CURVE_POINTS))
