"""The place at which rays come nearest to meeting, and how near that is."""

from typing import NamedTuple

import numpy as np

from model_zoo.geometry.vectors import TINY, Floats, length, unit

OFF_CENTRE = 0.6
"""Masks show different sides and parts of an object, so their centres differ: by up to this share of its radius."""
SIZE_RATIO = 4.0
"""How many times larger one view may find an object than another does, where it is foreshortened or partly hidden."""
DEVIATIONS = 2.5
"""How many standard deviations of an estimate's own uncertainty are tolerated."""
_FAR = 1000.0
"""In baselines: as good as infinity."""


class Rays(NamedTuple):
    """N rays, in each of V versions of the cameras. The first version is the best; the others show its uncertainty."""

    origins: Floats
    directions: Floats
    """V x N x 3."""
    radii: Floats
    errors: Floats
    """N, in radians: the apparent radius of the object, and the error of the camera."""


class Meeting(NamedTuple):
    places: Floats
    """V x 3."""
    misfit: float
    """Up to 1 where the rays may well show one object."""
    radius: float
    """The object's, in the world."""
    covariance: Floats
    """3 x 3: how far the place can move before the rays miss it by their tolerance."""


def meet(rays: Rays) -> Meeting:
    """Triangulate two or more rays."""
    places = _candidate_places(rays)
    offsets = places[:, :, None] - rays.origins
    distances = length(offsets) + TINY
    misses = offsets / distances[..., None] - rays.directions
    depths = distances[:, 0]
    sizes = np.maximum(rays.radii, rays.errors / 2) * depths
    # The second largest: hidden parts only shrink a mask, and one mask that is too large must not excuse itself.
    radii = np.sort(sizes, axis=1)[:, -2]
    off_centre = OFF_CENTRE * np.maximum(np.minimum(radii[:, None] / depths, SIZE_RATIO * rays.radii), rays.radii)
    tolerances = np.hypot(rays.errors, off_centre)
    # A triangulated place gives way to each ray, and the more so the fewer they are.
    count = len(rays.radii)
    apart = _unexplained(misses / tolerances[:, None, :, None] * np.sqrt(count / (count - 1)))
    unequal = np.log(sizes.max(axis=1) / sizes.min(axis=1)) / np.log(SIZE_RATIO)
    misfits = np.maximum(apart, unequal)
    best = 0 if misfits[0] <= 1 else int(misfits.argmin())
    weights = (tolerances[best] * depths[best]) ** -2
    covariance = np.linalg.inv(_information(_across(rays.directions[0]), weights)).astype(float)
    return Meeting(places[best], float(misfits[best]), float(radii[best]), covariance)


def deviations(versions: Floats) -> Floats:
    """Take vectors, V x ... x 3. Return how far each of the V - 1 ways of being wrong may move the first's."""
    return DEVIATIONS * (versions[1:] - versions[0])


def nearest_places(origins: Floats, directions: Floats, weights: Floats) -> Floats:
    """Return the points, ... x 3, with the least weighted squared distance from the lines, ... x N x 3."""
    across = _across(directions)
    pull = np.einsum("...n,...nij,...nj->...i", weights, across, origins)
    return np.linalg.solve(_information(across, weights), pull[..., None])[..., 0]


def _unexplained(misses: Floats) -> Floats:
    """Take each place's misses in tolerances, P x V x N x 3. Return their size, once the cameras have given way.

    An estimate is far less sure of some things than of others, so the cameras give way only as their versions differ.
    """
    freedoms = 2 * misses.shape[2] - 3
    # About as the chi distribution's tail moves out with its degrees of freedom.
    ways = deviations(misses.swapaxes(0, 1)).swapaxes(0, 1) * freedoms**0.25
    stiffness = np.einsum("pvni,pwni->pvw", ways, ways) + np.eye(ways.shape[1])
    given = np.linalg.solve(stiffness, np.einsum("pvni,pni->pv", ways, misses[:, 0])[..., None])[..., 0]
    left = misses[:, 0] - np.einsum("pv,pvni->pni", given, ways)
    return np.hypot(length(left).max(axis=1), length(given))


def _candidate_places(rays: Rays) -> Floats:
    """Return 3 x V x 3. Rays along one line do not say where they meet: between their cameras, or far beyond them."""
    slack = np.hypot(rays.errors, OFF_CENTRE * rays.radii)
    rough = nearest_places(rays.origins[0], rays.directions[0], np.ones_like(slack))
    weights = (slack * length(rough - rays.origins[0]) + TINY) ** -2
    crossing = nearest_places(rays.origins, rays.directions, weights)
    nearness = rays.radii + rays.errors
    between = nearness @ rays.origins / nearness.sum()
    baseline = length(rays.origins[0] - rays.origins[0, 0]).max() + TINY
    beyond = between + _FAR * baseline * unit(rays.directions.sum(axis=1))
    return np.stack([crossing, between, beyond])


def _across(directions: Floats) -> Floats:
    """Return the matrices that drop what lies along each direction: all but a trace, so that sums can be inverted."""
    return (1 + 1e-8) * np.eye(3) - directions[..., :, None] * directions[..., None, :]


def _information(across: Floats, weights: Floats) -> Floats:
    return np.einsum("...n,...nij->...ij", weights, across)
