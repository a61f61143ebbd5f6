"""Scores the imitation's stretches by the movement in them, which works between a fixed camera and a head camera."""

from collections.abc import Sequence

import numpy as np

from model_zoo.imitation.across_views.pairing import Pairing, learn
from model_zoo.imitation.across_views.tracks import Track, track_of
from model_zoo.imitation.across_views.view_map import ViewMap
from model_zoo.imitation.across_views.warp_odds import warp_odds
from model_zoo.imitation.alignment.anchors import Anchors
from model_zoo.imitation.alignment.moments import Moments
from model_zoo.imitation.alignment.procedure import Procedure
from model_zoo.imitation.alignment.stretches import Stretches
from model_zoo.imitation.detector import Features, Guidance
from model_zoo.imitation.timeline import DemoStep
from model_zoo.imitation.vectors import Floats, Indices, standard

_FEWEST_TICKS = 5
"""A second. The movement in a long video is sampled too thinly to be followed."""
_SPACING = 0.2
"""The seconds from one moment of the imitation to the next, unless it would have over `_MOST_MOMENTS`."""
_MOST_MOMENTS = 300
_SAME_PACE = 0.3
"""A difference in the videos' lengths up to this, as a log, is put down to their steps, and beyond it to their pace."""
_NEAREST = 12
_FOREIGN_LIKENESS = 0.4, 0.6
"""Of the imitation's usual likeness to the demonstration: up to where a moment is surely foreign, and may be."""
_UNRELATED = 0.25
"""DINOv2's usual cosine from a head camera to a fixed one's crop is over 0.45 in one scene, and under 0.2 in two."""
_OTHER_SCENE = "The videos seem to show different things, so the steps are only guessed."
_LEAST_MARGIN = 2
"""In log-odds: by how much an imitation must fit better than it would if it were played backwards."""
_OTHER_MOVEMENT = "The movement in the two videos is too unlike, so the steps are only guessed. Pin a moment to help."
_RULED_OUT = -8
_PIN_MOMENTS = 2

_MISSED_PRICE, _ORDER_PRICE, _REPEAT_PRICE, _EXTRA_PRICE, _IDLE_PRICE = 6, 5, 15, 5, 4
"""In log-odds."""
_EXTRA_MOMENTS, _BRIEF_PRICE = 10, 0.5
"""Extra work pays this for each moment that it is shorter than that."""
_IDLE_MOMENT_PRICE, _IDLE_MOVEMENT_PRICE = 0.3, 0.15
"""For each moment, and more for each standard deviation of its movement: a pause is still, and work is not."""


def are_across(demonstration: Features, imitation: Features, guidance: Guidance) -> bool:
    """Return whether only movement can tell the steps: no performance was filmed by the imitation's kind of camera."""
    videos = imitation, demonstration, *(example.features for example in guidance.examples)
    if not all("movement" in video.arrays for video in videos):
        return False
    if any(len(video.arrays["movement"]) < _FEWEST_TICKS * video.duration for video in videos[:2]):
        return False
    return all(video.arrays["fixed"] != imitation.arrays["fixed"] for video in videos[1:])


def across_views(
    demonstration: Features, imitation: Features, procedure: Procedure, tried: Moments, anchors: Anchors
) -> Stretches:
    count = min(max(round(imitation.duration / _SPACING), 1), _MOST_MOMENTS)
    spacing = imitation.duration / count
    ours = track_of(imitation, (np.arange(count) + 0.5) * spacing, spacing)
    theirs, bounds = _steps_track(demonstration, procedure.steps, count, spacing)
    places = tried.time_of(anchors.edges) / spacing

    likeness = np.sort(ours.looks @ theirs.looks.T)[:, -_NEAREST:].mean(1)
    usual = max(float(np.median(likeness)), 1e-6)
    foreignness = np.interp(likeness / usual, _FOREIGN_LIKENESS, [1, 0])
    limits = _limits(anchors, places, ours, theirs, bounds)
    limits[:, -1] += foreignness
    fixed = bool(imitation.arrays["fixed"])
    pairing = _paired(ours, theirs, fixed, limits, bounds)
    doubt = _OTHER_SCENE if usual < _UNRELATED else ""
    # Whoever has pinned or accepted a step has said that the videos belong together.
    if not doubt and anchors.allowed.all():
        backwards = _paired(ours.backwards(), theirs, fixed, limits[::-1], bounds)
        doubt = _OTHER_MOVEMENT if pairing.fit < backwards.fit + _LEAST_MARGIN else ""

    # An edge stands for so many moments at which a stretch might have ended.
    ways = np.log(count / len(places))
    # Every timeline covers every moment, so this changes no chance. It keeps the odds of a close copy within range.
    level = ways - _totals((pairing.chances * pairing.odds).sum(1), places)
    idleness = -_IDLE_MOMENT_PRICE - _IDLE_MOVEMENT_PRICE * ours.amount
    brevity = _BRIEF_PRICE * np.maximum(_EXTRA_MOMENTS - (places - places[:, None]), 0)
    return Stretches(
        warp_odds(pairing.odds + limits[:, :-1], bounds, places.round().astype(np.intp)) + _MISSED_PRICE + level,
        _totals(idleness, places) - _IDLE_PRICE + level,
        _totals(foreignness, places) - brevity - _EXTRA_PRICE + level,
        -_REPEAT_PRICE,
        lambda undone: -_ORDER_PRICE * np.sqrt(undone @ procedure.needs.T.astype(float)),
        standard(pairing.chances)[np.ix_(_nearest(ours, tried), _nearest(theirs, procedure.performances[0].moments))],
        doubt=doubt,
    )


def _paired(ours: Track, theirs: Track, ours_fixed: bool, limits: Floats, bounds: Indices) -> Pairing:
    if ours_fixed:
        views = ViewMap(theirs, ours)
        return learn(views.general.T, lambda chances: views.learnt(chances.T).T, limits, bounds)
    views = ViewMap(ours, theirs)
    return learn(views.general, views.learnt, limits, bounds)


def _steps_track(
    demonstration: Features, steps: Sequence[DemoStep], count: int, spacing: float
) -> tuple[Track, Indices]:
    """Return the steps' moments, spaced for the imitation's pace, and where each step's begin and the last's end."""
    lengths = np.array([step.end - step.start for step in steps])
    longer = np.log(lengths.sum() / (count * spacing))
    spacing *= np.exp(longer - np.clip(longer, -_SAME_PACE, _SAME_PACE))
    counts = np.maximum((lengths / spacing).round().astype(np.intp), 1)
    times = [np.linspace(step.start, step.end, 2 * own + 1)[1::2] for step, own in zip(steps, counts, strict=True)]
    return track_of(demonstration, np.concatenate(times), spacing), np.append(0, counts.cumsum())


def _limits(anchors: Anchors, places: Floats, ours: Track, theirs: Track, bounds: Indices) -> Floats:
    """Return what pins and accepted steps rule out, as `learn` takes it."""
    blocks = places.searchsorted(np.arange(len(ours.times)) + 0.5) - 1
    steps = np.repeat(np.arange(len(bounds)), [*np.diff(bounds), 1])
    allowed = anchors.allowed[np.ix_(steps, blocks)].T
    for _, _, pin in anchors.pins:
        moment, answer = np.abs(ours.times - pin.time).argmin(), np.abs(theirs.times - pin.demo_time).argmin()
        allowed[moment] = np.abs(np.arange(len(steps)) - answer) <= _PIN_MOMENTS
    return np.where(allowed, 0, _RULED_OUT).astype(np.float32)


def _totals(values: Floats, places: Floats) -> Floats:
    """Return the sum from each place to each."""
    running = np.interp(places, np.arange(len(values) + 1), np.append(0, np.cumsum(values)))
    return running - running[:, None]


def _nearest(track: Track, moments: Moments) -> Indices:
    return np.abs(moments.time_of(np.arange(len(moments)) + 0.5)[:, None] - track.times).argmin(1)
