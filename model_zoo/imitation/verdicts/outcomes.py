"""Checks that the imitation leaves the scene as the demonstration does.

Patches are matched by what they show and not by their place, so things may lie elsewhere. Only the final state is
compared: on the way there, hands and tools are never quite alike, and a slip may yet be put right.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.special import expit

from model_zoo.imitation.detector import Example, Features
from model_zoo.imitation.encoding.scenes import SAME_VIEW, scene_times, scenes_of
from model_zoo.imitation.spans import Span
from model_zoo.imitation.timeline import Box, Evidence, Step
from model_zoo.imitation.vectors import Floats, unit

_TOP_PATCHES = 12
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
class _Scenes:
    """The scenes of a video from the start of its first step."""

    times: Floats
    scenes: Floats
    finished: int
    """The first of them that comes after its last step."""


def check_outcome(demonstration: Example, imitation: Example, examples: Sequence[Example]) -> Outcome | None:
    """Return None unless both videos show the same fixed view. It is enough to end like any example with no error."""
    shown, tried = _scenes_during(demonstration), _scenes_during(imitation)
    if not (shown and tried and _same_view(shown, tried)):
        return None
    departure, end = _departure(shown, tried)
    for example in examples:
        right = _scenes_during(example) if all(step.kind == "ok" for step in example.steps) else None
        if right and _same_view(right, tried):
            departure = min(departure, _departure(right, tried)[0])

    goal, reached = shown.scenes[shown.finished], tried.scenes[end]
    missing, surplus = _distances(goal, reached), _distances(reached, goal)
    # What differs in any case is none of the procedure's doing.
    undone = np.minimum(missing, _distances(goal, shown.scenes[0]))
    # What the demonstration shows at no time counts only half.
    left_over = surplus - _distances(reached, shown.scenes) / 2
    box = _box(np.vstack([_places(demonstration.features, undone), _places(imitation.features, left_over)]))
    evidence = Evidence(_REASON, float(tried.times[end]), float(shown.times[shown.finished]), box, box)
    score = float(expit((departure - _ALLOWED) / _SOFTNESS))
    return Outcome(score, _step_to_blame(demonstration.steps, shown, undone), evidence)


def _scenes_during(video: Example) -> _Scenes | None:
    bounds = [time for step in video.steps for time in (step.start, step.end) if time is not None]
    if "scenes" not in video.features.arrays or not bounds:
        return None
    scenes = scenes_of(video.features)
    # Each scene's mean cosine distance, patch by patch, from the video's mean scene.
    apart = 1 - np.einsum("spc,pc->s", scenes, unit(scenes.mean(0))) / scenes.shape[1]
    clear = apart < np.median(apart) + _COVERED
    times = scene_times(video.features.duration)[clear]
    first = max(times.searchsorted(min(bounds), "right") - 1, 0)
    last = min(times.searchsorted(max(bounds)), len(times) - 1)
    return _Scenes(times[first:], scenes[clear][first:], int(last - first))


def _same_view(one: _Scenes, other: _Scenes) -> bool:
    return bool(_distances(one.scenes[0], other.scenes[0]).mean() < SAME_VIEW)


def _departure(shown: _Scenes, tried: _Scenes) -> tuple[float, int]:
    """Return how far the imitation ends from the goal, and its scene that is nearest once the work is over."""
    goal = shown.scenes[shown.finished]
    apart, end = min((_difference(goal, tried.scenes[n]), n) for n in range(tried.finished, len(tried.scenes)))
    reached = tried.scenes[end]
    # Two layouts differ from the start, and a large change is never made twice alike.
    allowance = (_difference(shown.scenes[0], tried.scenes[0]) + _difference(shown.scenes[0], goal)) / 2
    allowance += _distances(shown.scenes[0], tried.scenes[0]).mean()
    # What the demonstration shows on its way, but no longer at its end, was left unfinished.
    earlier = shown.scenes[: shown.finished + 1]
    unfinished = _top_mean(_distances(reached, earlier[-_LAST_SCENES:]) - _distances(reached, earlier))
    return apart - allowance + unfinished, end


def _step_to_blame(steps: Sequence[Step], shown: _Scenes, undone: Floats) -> Span:
    top = shown.scenes[shown.finished][np.argsort(undone)[-_TOP_PATCHES:]]
    remaining = [_distances(top, scene).mean() for scene in shown.scenes]
    spans = [(step.start, step.end) for step in steps if step.start is not None and step.end is not None]

    def progress(span: Span) -> float:
        before, after = np.interp(span, shown.times, remaining)
        return float(before - after)

    return max(spans, key=progress)


def _distances(scene: Floats, others: Floats) -> Floats:
    """Return each patch's cosine distance from the nearest patch of one other scene, or of several."""
    return 1 - (scene @ others.reshape(-1, scene.shape[1]).T).max(1)


def _difference(scene: Floats, other: Floats) -> float:
    return _top_mean(np.concatenate([_distances(scene, other), _distances(other, scene)]))


def _top_mean(distances: Floats) -> float:
    return float(np.sort(distances)[-_TOP_PATCHES:].mean())


def _places(video: Features, distances: Floats) -> Floats:
    """Return the y and x of the patches that differ most, in shares of the picture."""
    shape = video.arrays["scenes"].shape[1:3]
    top = np.argsort(distances)[-_TOP_PATCHES // 2 :]
    return (np.column_stack(np.unravel_index(top, shape)) + 0.5) / shape


def _box(places: Floats) -> Box:
    sides = np.clip(np.ptp(places, axis=0) + _BOX_MARGIN, _SMALLEST_BOX, 1)
    corner = np.clip((places.min(0) + places.max(0) - sides) / 2, 0, 1 - sides)
    (top, left), (bottom, right) = corner.tolist(), (corner + sides).tolist()
    return left, top, right, bottom
