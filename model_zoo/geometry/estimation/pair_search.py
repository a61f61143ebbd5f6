"""Tries every way in which two roughly upright cameras can stand to each other.

A view's profile depends only on its epipole, the direction of the other camera. That leaves one angle, by which the
two fans of planes are turned against each other, and a Fourier transform tries all of those at once.
"""

from typing import NamedTuple

import numpy as np

from model_zoo.geometry.estimation.gravity import Gravity
from model_zoo.geometry.estimation.layout import to_lens
from model_zoo.geometry.estimation.movement import Movement
from model_zoo.geometry.estimation.profiles import COARSE_PLANES, NAT, Profile
from model_zoo.geometry.vectors import Floats, angle_of, unit

_FREQUENCIES = 32
_DIRECTIONS = 900
"""Over the whole sphere, which puts them 7 degrees apart."""
_SPACING_ERROR = np.radians(3)
_STEEPEST = np.sin(np.radians(35))
_WIDEST = np.cos(np.radians(100))
"""Of a baseline: against the level, and against the way to the movement."""
_LEAST_PARALLAX = np.radians(5)
_TURNS = np.radians(np.arange(-40, 41, 2))
_DISTINCT = np.cos(np.radians(15))
_GUESSES = 4


class Guess(NamedTuple):
    likeness: float
    first: Floats
    second: Floats
    """The rotations, to each camera, from a world whose x runs from the first camera to the second."""

    def reversed(self) -> "Guess":
        about = np.diag([-1.0, 1, -1])
        return Guess(self.likeness, self.second @ about, self.first @ about)


class Outlook:
    """One view's profiles, for every direction in which another camera may be."""

    def __init__(self, movement: Movement, lens: Floats, gravity: Gravity) -> None:
        rays = to_lens(lens, movement.size).rays(movement.points)
        middle = unit(movement.amounts @ rays[movement.cells])
        epipoles = _sphere()
        self.epipoles = epipoles[(abs(epipoles @ gravity.down) < _STEEPEST) & (epipoles @ middle > _WIDEST)]
        self.slopes = np.arcsin(self.epipoles @ gravity.down)
        self.bearings = np.arccos(self.epipoles @ middle)
        self.error = gravity.error
        downwards = unit(gravity.down - np.sin(self.slopes)[:, None] * self.epipoles)
        self.fans = np.stack([self.epipoles, downwards, np.cross(self.epipoles, downwards)], axis=2)
        across = rays @ self.fans[:, :, 1:]
        profiles = (Profile(movement, each, COARSE_PLANES, movement.usable) for each in angle_of(across))
        self.spectra = np.stack([np.fft.rfft(each.table)[:, :_FREQUENCIES].T for each in profiles], axis=1)
        """Frequencies x epipoles x moments."""


def guesses(first: Outlook, second: Outlook, delay: int = 0) -> list[Guess]:
    """Return the best few poses that differ clearly, best first. A `delay`, in moments, shows what chance gives."""
    frequencies = np.arange(_FREQUENCIES)
    waves = np.exp(1j * _TURNS[:, None] * frequencies) * np.where(frequencies, 2, 1) / COARSE_PLANES
    # The cameras see the fan from opposite ends, so this is a convolution.
    products = (first.spectra @ np.roll(second.spectra, delay, axis=2).swapaxes(1, 2)).reshape(_FREQUENCIES, -1)
    by_turn = np.hstack([waves.real, -waves.imag]).astype(np.float32) @ np.vstack([products.real, products.imag])
    # The two must agree on which way is down, and their rays to the movement must meet.
    strictness = NAT / (2 * (first.error**2 + second.error**2 + _SPACING_ERROR**2))
    by_turn -= strictness * _TURNS[:, None] ** 2
    scores = (
        by_turn.max(axis=0).reshape(len(first.fans), -1) - strictness * (first.slopes[:, None] + second.slopes) ** 2
    )
    scores[first.bearings[:, None] + second.bearings > np.pi - _LEAST_PARALLAX] = -np.inf
    found = []
    for _ in range(_GUESSES):
        here, there = divmod(int(scores.argmax()), len(second.fans))
        turn = _TURNS[by_turn[:, scores.argmax()].argmax()]
        facing = np.array([[-1, 0, 0], [0, np.cos(turn), np.sin(turn)], [0, np.sin(turn), -np.cos(turn)]])
        found.append(Guess(float(scores[here, there]), first.fans[here], second.fans[there] @ facing))
        alike = first.epipoles @ first.epipoles[here] > _DISTINCT, second.epipoles @ second.epipoles[there] > _DISTINCT
        scores[np.ix_(*alike)] = -np.inf
    return found


def _sphere() -> Floats:
    steps = np.arange(_DIRECTIONS) + 0.5
    height, around = 1 - 2 * steps / _DIRECTIONS, steps * np.pi * (3 - np.sqrt(5))
    radius = np.sqrt(1 - height**2)
    return np.column_stack([radius * np.sin(around), height, radius * np.cos(around)])
