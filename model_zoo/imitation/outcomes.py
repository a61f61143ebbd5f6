"""Checks that the imitation leaves the scene as the demonstration does.

Patches are matched by what they show and not by their place, so things may lie elsewhere. Only the final state is
compared: on the way there, hands and tools are never quite alike, and a slip may yet be put right.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.special import expit

from model_zoo.imitation.detector import Example, Features
from model_zoo.imitation.moments import Floats, unit
from model_zoo.imitation.scenes import SAME_VIEW, scene_times, scenes_of
from model_zoo.imitation.spans import Span
from model_zoo.imitation.timeline import Box, Evidence, Step

_TELLING_PATCHES = 12
"""A difference is that of so many patches which differ most, as the thing worked on is a small part of the picture."""
_COVERED = 0.1
"""A scene so much further than usual from the video's mean is covered, as by a clapperboard, or faded out."""
_LAST_SCENES = 2
"""So many count as the demonstration's end, as no two videos stop at the same moment."""
_ALLOWED = 0.32
"""The departure that scores one half. Few successes pass it."""
_SOFTNESS = 0.08
"""The width of the sigmoid that gives the score."""
_SMALLEST_BOX, _BOX_MARGIN = 0.5, 0.3
"""In shares of the picture's sides."""
_REASON = "The scene ends in another state than in the demonstration."


@dataclass(frozen=True)
class Outcome:
    score: float
    span: Span
    """The step of the demonstration that does most to bring about what the imitation lacks."""
    evidence: Evidence


@dataclass(frozen=True)
class _Course:
    """The scenes of a video from the start of its first step."""

    times: Floats
    scenes: Floats
    finished: int
    """The first of them that comes after its last step."""


def check_outcome(demonstration: Example, imitation: Example, examples: Sequence[Example]) -> Outcome | None:
    """Return None unless both videos show the same fixed view. It is enough to end like any example with no error."""
    shown, tried = _course(demonstration), _course(imitation)
    if not (shown and tried and _same_view(shown, tried)):
        return None
    departure, end = _departure(shown, tried)
    for example in examples:
        right = _course(example) if all(step.kind == "ok" for step in example.steps) else None
        if right and _same_view(right, tried):
            departure = min(departure, _departure(right, tried)[0])

    goal, reached = shown.scenes[shown.finished], tried.scenes[end]
    unmet, unasked = _lack(goal, reached), _lack(reached, goal)
    # What differs in any case is none of the procedure's doing.
    made = np.minimum(unmet, _lack(goal, shown.scenes[0]))
    left = unasked - _lack(reached, shown.scenes) / 2
    box = _box(np.vstack([_places(demonstration.features, made), _places(imitation.features, left)]))
    evidence = Evidence(_REASON, float(tried.times[end]), float(shown.times[shown.finished]), box, box)
    return Outcome(float(expit((departure - _ALLOWED) / _SOFTNESS)), _maker(demonstration.steps, shown, made), evidence)


def _course(video: Example) -> _Course | None:
    bounds = [time for step in video.steps for time in (step.start, step.end) if time is not None]
    if "scenes" not in video.features.arrays or not bounds:
        return None
    scenes = scenes_of(video.features)
    apart = 1 - np.einsum("spc,pc->s", scenes, unit(scenes.mean(0))) / scenes.shape[1]
    clear = apart < np.median(apart) + _COVERED
    times = scene_times(video.features.duration)[clear]
    first = max(times.searchsorted(min(bounds), "right") - 1, 0)
    last = min(times.searchsorted(max(bounds)), len(times) - 1)
    return _Course(times[first:], scenes[clear][first:], int(last - first))


def _same_view(one: _Course, other: _Course) -> bool:
    return bool(_lack(one.scenes[0], other.scenes[0]).mean() < SAME_VIEW)


def _departure(shown: _Course, tried: _Course) -> tuple[float, int]:
    """Return how far the imitation ends from the goal, and its scene that is nearest once the work is over."""
    goal = shown.scenes[shown.finished]
    apart, end = min((_difference(goal, tried.scenes[n]), n) for n in range(tried.finished, len(tried.scenes)))
    reached = tried.scenes[end]
    # Two layouts differ from the start, and a large change is never made twice alike.
    allowance = (_difference(shown.scenes[0], tried.scenes[0]) + _difference(shown.scenes[0], goal)) / 2
    allowance += _lack(shown.scenes[0], tried.scenes[0]).mean()
    # What the demonstration shows on its way, but no longer at its end, was left unfinished.
    course = shown.scenes[: shown.finished + 1]
    unfinished = _most(_lack(reached, course[-_LAST_SCENES:]) - _lack(reached, course))
    return apart - allowance + unfinished, end


def _maker(steps: Sequence[Step], shown: _Course, made: Floats) -> Span:
    telling = shown.scenes[shown.finished][np.argsort(made)[-_TELLING_PATCHES:]]
    lacking = [_lack(telling, scene).mean() for scene in shown.scenes]
    spans = [(step.start, step.end) for step in steps if step.start is not None and step.end is not None]
    return max(spans, key=lambda span: -np.diff(np.interp(span, shown.times, lacking)).item())


def _lack(scene: Floats, others: Floats) -> Floats:
    """Return each patch's cosine distance from the nearest patch of one other scene, or of several."""
    return 1 - (scene @ others.reshape(-1, scene.shape[1]).T).max(1)


def _difference(scene: Floats, other: Floats) -> float:
    return _most(np.concatenate([_lack(scene, other), _lack(other, scene)]))


def _most(distances: Floats) -> float:
    return float(np.sort(distances)[-_TELLING_PATCHES:].mean())


def _places(video: Features, distances: Floats) -> Floats:
    """Return the y and x of the patches that differ most, in shares of the picture."""
    shape = video.arrays["scenes"].shape[1:3]
    telling = np.argsort(distances)[-_TELLING_PATCHES // 2 :]
    return (np.column_stack(np.unravel_index(telling, shape)) + 0.5) / shape


def _box(places: Floats) -> Box:
    sides = np.clip(np.ptp(places, axis=0) + _BOX_MARGIN, _SMALLEST_BOX, 1)
    corner = np.clip((places.min(0) + places.max(0) - sides) / 2, 0, 1 - sides)
    (top, left), (bottom, right) = corner.tolist(), (corner + sides).tolist()
    return left, top, right, bottom
