"""Finds a procedure's steps in an imitation by what they look like, from any encoder's rows."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from model_zoo.imitation.across_views.bridge import comparable
from model_zoo.imitation.across_views.movement import across_views, are_across
from model_zoo.imitation.alignment.anchors import anchors_of
from model_zoo.imitation.alignment.appearance import by_appearance
from model_zoo.imitation.alignment.chances import chances_of
from model_zoo.imitation.alignment.findings import Findings, in_order
from model_zoo.imitation.alignment.moments import Moments, moments_of
from model_zoo.imitation.alignment.procedure import Procedure, procedure_of
from model_zoo.imitation.alignment.warping import warp
from model_zoo.imitation.detector import UNGUIDED, Features, Guidance
from model_zoo.imitation.timeline import DemoStep, Step, Timeline
from model_zoo.imitation.vectors import Floats


def align(
    name: str, demonstration: Features, imitation: Features, steps: Sequence[DemoStep], guidance: Guidance = UNGUIDED
) -> Timeline:
    """Say where each step is, and which are missed, extra or out of order, but not how well they were done.

    `steps` are checked, and at least one. The accepted steps come back as they are.
    """
    procedure, tried = prepared(demonstration, imitation, steps, guidance)
    anchors = anchors_of(steps, tried, guidance)
    if are_across(demonstration, imitation, guidance):
        stretches = across_views(demonstration, imitation, procedure, tried, anchors)
    else:
        stretches = by_appearance(procedure, tried, anchors.edges)
    repeated = stretches.repeated
    chances = chances_of(stretches.draw(anchors, procedure), procedure, repeated)
    found = Findings(steps, chances, anchors, repeated, bool(stretches.doubt)).listed()
    timeline = in_order([*guidance.accepted, *(_with_boxes(step, demonstration, imitation) for step in found)])
    times, demo_times = warp(timeline, guidance.pins, procedure.performances[0].moments, tried, stretches.answers)
    unmet = [f"The pin at {pin.time:.1f} s is not followed: it contradicts another." for pin in anchors.unmet]
    note = " ".join([stretches.doubt, *unmet]).strip()
    worst, errors = max(step.error_score for step in timeline), _errors(timeline, times)
    return Timeline(name, worst, timeline, times.tolist(), errors.tolist(), demo_times.tolist(), note=note)


def prepared(
    demonstration: Features, imitation: Features, steps: Sequence[DemoStep], guidance: Guidance
) -> tuple[Procedure, Moments]:
    others = [example.features for example in guidance.examples]
    videos = zip(comparable(demonstration, imitation, others), [demonstration, imitation, *others], strict=True)
    shown, tried, *examples = (moments_of(video, rows, len(steps)) for rows, video in videos)
    timelines = [example.steps for example in guidance.examples]
    return procedure_of(steps, shown, list(zip(examples, timelines, strict=True))), tried


def _with_boxes(step: Step, demonstration: Features, imitation: Features) -> Step:
    if not (evidence := step.evidence):
        return step
    box, demo_box = imitation.box_at(evidence.time), demonstration.box_at(evidence.demo_time)
    return replace(step, evidence=replace(evidence, box=box, demo_box=demo_box))


def _errors(steps: Sequence[Step], times: Floats) -> Floats:
    """A missed step shows where it was due."""
    errors, clock = np.zeros(len(times)), 0.0
    for step in steps:
        start, clock = (clock, clock) if step.start is None or step.end is None else (step.start, step.end)
        first = min(int(times.searchsorted(start)), len(times) - 1)
        during = slice(first, max(int(times.searchsorted(clock)), first + 1))
        errors[during] = np.maximum(errors[during], step.error_score)
    return errors
