"""A drawn procedure, in which a hand moves coloured blocks down a table, and a detector that sees only colours."""

import json
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path

import cv2
import numpy as np

from model_zoo.imitation import Features
from model_zoo.imitation.zeroshot import ZeroShot

FPS = 8
STEP_SECONDS = 6
COLOURS = {"red": (220, 30, 30), "green": (30, 190, 40), "blue": (40, 60, 230), "yellow": (240, 220, 30)}
ALL = tuple(COLOURS)
_WAVES = np.random.default_rng(0).normal(0, 1 / 70, (3, 48))
_PLACES = np.random.default_rng(1).normal(0, 1 / 40, (2, 4))


def perform(order=ALL, dropped=None, pace=1.0):
    """Return the frames. The `dropped` block is carried as usual, but is gone when the hand leaves."""
    places = {name: np.array([20.0 + 30 * number, 16]) for number, name in enumerate(COLOURS)}
    frames, third = [], round(FPS * STEP_SECONDS / 3 / pace)
    home = np.array([64.0, 48])
    for name in order:
        start = places[name]
        goal = np.add(start, (0, 64))
        for leg, (source, target) in enumerate([(home, start), (start, goal), (goal, home)]):
            if leg == 2 and name == dropped:
                del places[name]
            for hand in np.linspace(source, target, third, endpoint=False):
                if leg == 1:
                    places[name] = hand
                frames.append(_draw(places, hand))
            if leg == 1:
                places[name] = goal
    return frames + [_draw(places, home)] * (FPS // 2)


def _draw(places, hand):
    frame = np.full((96, 128, 3), 170, np.uint8)
    for name, place in places.items():
        cv2.circle(frame, place.round().astype(int).tolist(), 12, COLOURS[name], -1)
    cv2.circle(frame, np.add(hand, (8, 0)).round().astype(int).tolist(), 10, (20, 20, 20), -1)
    return frame


def held(frame, seconds):
    """A pause, with a camera's noise."""
    noise = np.random.default_rng(0).integers(-10, 11, (round(seconds * FPS), *frame.shape))
    return list((frame + noise).clip(0, 255).astype(np.uint8))


def from_elsewhere(frames):
    """Another view, in which neither the places nor the colours are the same."""
    return [np.ascontiguousarray(255 - frame.transpose(1, 0, 2)[::-1]) // (1, 2, 1) for frame in frames]


@dataclass
class Film:
    pictures: list
    path = Path("film")

    @property
    def duration(self):
        return len(self.pictures) / FPS

    def frames(self, times, max_side):
        return (self.pictures[min(round(time * FPS), len(self.pictures) - 1)].astype(np.uint8) for time in times)


class ColourEncoder:
    """A row says which colours are near the hand, and where the hand is."""

    name = encoding = "colours"
    seen = 0

    def encode(self, video):
        count = round(2 * video.duration)
        times = (np.arange(count) + 0.5) * video.duration / count
        self.seen += count
        return Features(video.duration, {"rows": np.array([_row(frame) for frame in video.frames(times, 128)])})


def _row(frame):
    dark = np.argwhere(frame.max(2) < 60)
    hand = dark.mean(0) if len(dark) else np.zeros(2)
    near = np.exp(-((np.indices(frame.shape[:2]).T - hand) ** 2).sum(2).T / 300)
    phases = np.concatenate([frame @ _WAVES, np.broadcast_to(hand @ _PLACES, (*frame.shape[:2], 4))], 2)[::3, ::3]
    row = np.tensordot(near[::3, ::3], np.dstack([np.sin(phases), np.cos(phases)]), 2)
    return (row / np.linalg.norm(row)).astype(np.float32)


def colour_detector():
    return ZeroShot(ColourEncoder())


def well_formed(timeline, demonstration, imitation):
    """Check what must hold of every timeline, and return it."""
    json.dumps(timeline.summary(), allow_nan=False)
    assert timeline.steps
    for step in timeline.steps:
        assert 0 <= step.error_score <= 1
        assert step.kind == "uncertain" or (step.start is None) == (step.kind == "missed")
        assert step.kind == "uncertain" or (step.demo_start is None) == (step.kind == "extra")
        assert step.start is None or 0 <= step.start < step.end <= imitation.duration + 1e-6
        assert step.demo_start is None or 0 <= step.demo_start < step.demo_end <= demonstration.duration
    assert all(a.end <= b.start for a, b in pairwise(step for step in timeline.steps if step.start is not None))
    assert len(timeline.times) == len(timeline.errors) == len(timeline.demo_times)
    assert timeline.times == sorted(timeline.times)
    assert 0 <= min(timeline.demo_times) <= max(timeline.demo_times) <= demonstration.duration + 1e-6
    return timeline
