"""Finds a procedure's steps in an imitation by what they look like, from any encoder's rows."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from model_zoo.imitation import lattice
from model_zoo.imitation.anchors import Anchors, anchors_of
from model_zoo.imitation.bridge import comparable
from model_zoo.imitation.chances import chances_of
from model_zoo.imitation.cues import WEIGHTS, Cues, weighed
from model_zoo.imitation.detector import UNGUIDED, Features, Guidance
from model_zoo.imitation.findings import Findings, in_order
from model_zoo.imitation.likeness import blurred, likeness_of
from model_zoo.imitation.moments import Floats, Indices, moments_of, standard
from model_zoo.imitation.procedure import procedure_of
from model_zoo.imitation.timeline import DemoStep, Step, Timeline
from model_zoo.imitation.warping import warp

REPEAT_PRICE = 7
FOREIGN_PRICE = 6
FOREIGN_LEVEL = 0.8
FOREIGN_WEIGHT = 4


def align(
    name: str, demonstration: Features, imitation: Features, steps: Sequence[DemoStep], guidance: Guidance = UNGUIDED
) -> Timeline:
    """Say where each step is, and which are missed, extra or out of order, but not how well they were done.

    `steps` are checked, and at least one. The accepted steps come back as they are.
    """
    cues, anchors = cues_of(demonstration, imitation, steps, guidance)
    shown, tried = cues.procedure.performances[0].moments, cues.imitation
    draws, repeated = drawn(cues, anchors, WEIGHTS)
    chances = chances_of(draws, cues.procedure.needs, repeated)
    found = Findings(steps, chances, anchors, tried.time_of(anchors.edges), repeated).listed()
    timeline = in_order([*guidance.accepted, *(_with_boxes(step, demonstration, imitation) for step in found)])
    cosines = standard(blurred(tried, len(steps)) @ blurred(shown, len(steps)).T)
    times, demo_times = warp(timeline, guidance.pins, shown, tried, cosines)
    notes = [f"The pin at {pin.time:.1f} s is not followed: it contradicts another." for pin in anchors.unmet]
    worst = max(step.error_score for step in timeline)
    errors = _errors(timeline, times)
    return Timeline(name, worst, timeline, times.tolist(), errors.tolist(), demo_times.tolist(), note=" ".join(notes))


def cues_of(
    demonstration: Features, imitation: Features, steps: Sequence[DemoStep], guidance: Guidance
) -> tuple[Cues, Anchors]:
    others = [example.features for example in guidance.examples]
    videos = zip(comparable(demonstration, imitation, others), [demonstration, imitation, *others], strict=True)
    shown, tried, *examples = (moments_of(rows, video.duration, len(steps)) for rows, video in videos)
    timelines = [example.steps for example in guidance.examples]
    procedure = procedure_of(steps, shown, list(zip(examples, timelines, strict=True)))
    anchors = anchors_of(steps, tried, guidance)
    return Cues(procedure, tried, anchors.edges, likeness_of(procedure, tried, anchors.edges)), anchors


def drawn(cues: Cues, anchors: Anchors, weights: dict[str, float]) -> tuple[lattice.Draws, Indices]:
    """Return timelines drawn by their odds and, from edge to edge, which step a repeat would be of."""
    steps = weighed(cues.of_looks(), weights) + weighed(cues.of_shape(), weights) - np.float32(cues.crowding)
    repeated, repeat = steps.argmax(0), steps.max(0) - REPEAT_PRICE - cues.crowding
    foreign = FOREIGN_WEIGHT * cues._totals(FOREIGN_LEVEL - cues.likeness.steps.max(1)) - FOREIGN_PRICE - cues.crowding
    interludes = np.array([weighed(cues.of_gaps(), weights) - cues.crowding, repeat, foreign])
    anchors.limit(steps, cues.procedure.steps)
    interludes[:, anchors.barred(-1)] = -np.inf
    edges = np.arange(len(anchors.edges))
    steps[:, edges, edges] = interludes[:, edges, edges] = 0
    odds = lattice.odds_of(steps), lattice.odds_of(interludes)
    return lattice.draw(*odds, lambda undone: weighed(cues.of_order(undone), weights)), repeated


def _with_boxes(step: Step, demonstration: Features, imitation: Features) -> Step:
    if not (evidence := step.evidence):
        return step
    boxes = {"box": imitation.box_at(evidence.time), "demo_box": demonstration.box_at(evidence.demo_time)}
    return replace(step, evidence=replace(evidence, **boxes))  # type: ignore[arg-type]


def _errors(steps: Sequence[Step], times: Floats) -> Floats:
    """A missed step shows where it was due."""
    errors, clock = np.zeros(len(times)), 0.0
    for step in steps:
        start, clock = (clock, clock) if step.start is None or step.end is None else (step.start, step.end)
        first = min(int(times.searchsorted(start)), len(times) - 1)
        during = slice(first, max(int(times.searchsorted(clock)), first + 1))
        errors[during] = np.maximum(errors[during], step.error_score)
    return errors
