"""Turns findings on moments into a timeline of steps in seconds."""

from dataclasses import dataclass, replace
from itertools import pairwise

import numpy as np

from model_zoo.imitation.departures import Departure
from model_zoo.imitation.dtw import WarpingPath
from model_zoo.imitation.moments import Floats, Moments, sample_times
from model_zoo.imitation.outline import SLIVER, Plan
from model_zoo.imitation.timeline import THRESHOLD, Kind, Step, Timeline

_SUSPICIOUS = 0.35
"""A departure that scores from this to the threshold makes its step uncertain."""
_NO_PART = -1


@dataclass(frozen=True)
class Findings:
    path: WarpingPath
    places: Floats
    """The demonstration's fractional moment for each of the imitation's."""
    departures: list[Departure]
    scores: Floats
    doubtful: np.ndarray
    """One of each for every part of the plan."""


def lay_out(
    name: str, demonstration: Moments, imitation: Moments, plan: Plan, findings: Findings, note: str
) -> Timeline:
    steps = _in_order(_answered(demonstration, imitation, plan, findings))
    times = np.append(sample_times(imitation.duration), imitation.duration)
    errors = np.zeros(len(times))
    clock = 0.0
    for step in steps:
        start, clock = (clock, clock) if step.start is None or step.end is None else (step.start, step.end)
        first = min(int(times.searchsorted(start)), len(times) - 1)
        during = slice(first, max(int(times.searchsorted(clock, "right")) - 1, first) + 1)
        errors[during] = np.maximum(errors[during], step.error_score)
    worst = max(step.error_score for step in steps)
    demo_times = _demo_times(demonstration, imitation, findings.places, times)
    return Timeline(name, worst, steps, times.tolist(), errors.tolist(), demo_times.tolist(), note=note)


def _answered(demonstration: Moments, imitation: Moments, plan: Plan, findings: Findings) -> list[Step]:
    """Return the imitation's steps in its order, and then the missed ones."""
    path, edges = findings.path, imitation.edges
    lacks, missed = _lacks(len(demonstration), plan, findings.departures)
    kinds, suspicion = _suspicions(len(imitation), findings.departures)
    blocks = _blocks(plan, path, missed, kinds, suspicion)
    counts = np.bincount([number for number, _, _ in blocks if number != _NO_PART], minlength=len(lacks))

    steps, begun = [], np.zeros(len(lacks), int)
    for number, start, end in blocks:
        span = float(edges[start]), float(edges[end])
        if number == _NO_PART:
            said = _extra_text(plan, path, start, end)
            steps.append(Step("extra", *span, None, None, float(suspicion[start]), said))
            continue
        text, (first, last) = plan.texts[number], plan.times[number : number + 2]
        if text is None or missed[number]:
            continue
        # A step that is interrupted is given in pieces, each with its own share of the demonstration.
        begun[number] += 1
        own = np.clip(demonstration.edges[[path.first[start], path.last[end - 1] + 1]], first, last)
        if own[0] < own[1]:
            first = first if begun[number] == 1 else own[0]
            last = last if begun[number] == counts[number] else own[1]
        departure = max(suspicion[start:end].max(), lacks[number])
        score = float(max(findings.scores[number], departure))
        kind = _verdict(score, departure, findings.doubtful[number]) if kinds[start] == "ok" else kinds[start]
        steps.append(Step(kind, *span, float(first), float(last), score, text))

    matched = np.flatnonzero(~path.aside)
    for number in np.flatnonzero(missed | (counts == 0)).tolist():
        if (text := plan.texts[number]) is None:
            continue
        demo = float(plan.times[number]), float(plan.times[number + 1])
        if missed[number]:
            steps.append(Step("missed", None, None, *demo, lacks[number], text))
        else:
            # It went by between two frames, or nothing moves in it.
            row = matched[np.abs(path.middle[matched] - plan.bounds[number]).argmin()]
            score = max(_SUSPICIOUS, lacks[number])
            steps = _with_brief(steps, Step("uncertain", float(edges[row]), float(edges[row + 1]), *demo, score, text))
    return steps


def _lacks(count: int, plan: Plan, found: list[Departure]) -> tuple[list[float], np.ndarray]:
    """Return, for each part, the score of its being left out, and whether most of it surely was."""
    absent = np.zeros(count)
    for one in found:
        if one.kind == "missed":
            absent[one.start : one.end] = one.score
    parts = [absent[start:end] for start, end in pairwise(plan.bounds)]
    lacks = [float(part.max()) if np.count_nonzero(part) > min(SLIVER, len(part) / 2) else 0.0 for part in parts]
    return lacks, np.array([2 * np.count_nonzero(part >= THRESHOLD) > len(part) for part in parts])


def _suspicions(count: int, found: list[Departure]) -> tuple[np.ndarray, Floats]:
    """Return each moment of the imitation's kind, and the score of its being extra or out of order."""
    kinds, suspicion = np.full(count, "ok", object), np.zeros(count)
    for one in found:
        if one.kind != "missed":
            suspicion[one.start : one.end] = one.score
            if one.score >= THRESHOLD:
                kinds[one.start : one.end] = one.kind
    return kinds, suspicion


def _blocks(
    plan: Plan, path: WarpingPath, missed: np.ndarray, kinds: np.ndarray, suspicion: Floats
) -> list[tuple[int, int, int]]:
    """Cut the imitation where its part or kind changes. Return each block's part, first moment and end."""
    moments, matched = np.arange(len(kinds)), np.flatnonzero(~path.aside)
    inside = (moments >= matched[0]) & (moments <= matched[-1])
    part = plan.step_of(path.nearest)
    # Moments that stray into a missed step, or go back too briefly to count as a repeat, stay with the step before.
    stray = missed[part] | ((kinds == "ok") & (suspicion > 0))
    if not stray.all():
        part = part[np.maximum.accumulate(np.where(stray, np.argmin(stray), moments))]
    part[kinds == "extra"] = _NO_PART
    changes = (np.diff(part) != 0) | (kinds[1:] != kinds[:-1]) | (inside[1:] != inside[:-1])
    cuts = [0, *np.flatnonzero(changes) + 1, len(kinds)]
    return [(part[start], start, end) for start, end in pairwise(cuts) if inside[start]]


def _verdict(score: float, departure: float, doubtful: bool) -> Kind:
    if doubtful or _SUSPICIOUS < departure <= score < THRESHOLD:
        return "uncertain"
    return "wrong" if score >= THRESHOLD else "ok"


def _extra_text(plan: Plan, path: WarpingPath, start: int, end: int) -> str:
    if path.aside[start:end].mean() > 0.5:
        return "Not in the demonstration"
    return f"Again: {plan.texts[plan.step_of(path.first[start:end])[(end - start) // 2]] or 'an earlier part'}"


def _with_brief(steps: list[Step], brief: Step) -> list[Step]:
    """Take the brief step's time from the near end of the step in which it falls."""
    for number, step in enumerate(steps):
        if step.start is None or step.end is None or not step.start <= (brief.start or 0) < step.end:
            continue
        length = min((brief.end or 0) - (brief.start or 0), (step.end - step.start) / 2)
        if (brief.demo_start or 0) < (step.demo_start or 0):
            cut = step.start + length
            pair = [replace(brief, start=step.start, end=cut), replace(step, start=cut)]
        else:
            cut = step.end - length
            pair = [replace(step, end=cut), replace(brief, start=cut, end=step.end)]
        return [*steps[:number], *pair, *steps[number + 1 :]]
    done = [step for step in steps if step.start is not None]
    return [*sorted([*done, brief], key=lambda step: step.start or 0), *(s for s in steps if s.start is None)]


def _in_order(steps: list[Step]) -> list[Step]:
    """Put each missed step after the one that comes before it in the demonstration."""
    done = [step for step in steps if step.kind != "missed"]
    for missed in sorted((step for step in steps if step.kind == "missed"), key=lambda step: step.demo_start or 0):
        earlier = [
            (step.demo_start, number)
            for number, step in enumerate(done, 1)
            if step.demo_start is not None and step.demo_start < (missed.demo_start or 0)
        ]
        done.insert(max(earlier, default=(0, 0))[1], missed)
    return done


def _demo_times(demonstration: Moments, imitation: Moments, places: Floats, times: Floats) -> Floats:
    """Glide from each moment to the next, but not across a jump."""
    at = np.interp(places, np.arange(len(demonstration)), demonstration.times)
    advance = np.diff(places)
    until = np.append(np.where((advance < 0) | (advance > 4), at[:-1], at[1:]), at[-1])
    if places[-1] > len(demonstration) - 1.5:
        until[-1] = demonstration.duration
    row = imitation.times.searchsorted(times, "right") - 1
    return at[row] + (until - at)[row] * (times - imitation.times[row]) / np.diff(imitation.edges)[row]
