"""Verb-and-object names for a video's steps: at once from its features, or later by a language model."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

from model_zoo.arrays import Image
from model_zoo.describer.actions import guess_action
from model_zoo.imitation.detector import Features, Video
from model_zoo.imitation.spans import Span
from model_zoo.imitation.timeline import DemoStep, Step, Timeline

_SHOWN_AT = 1 / 3, 2 / 3
"""Where in a step the frames are taken that a language model sees."""
_MAX_SIDE = 1280


def instant_name(features: Features, span: Span) -> str:
    """It is empty if it would be a guess, or if the features have no `meanings`."""
    if "meanings" not in features.arrays:
        return ""
    return guess_action(features.arrays["meanings"][features.rows_within(span)])


def named_timeline(
    timeline: Timeline,
    demonstration: Features,
    imitation: Features,
    steps: Sequence[DemoStep],
    accepted: Sequence[Step],
) -> Timeline:
    """Name the steps that are not accepted. This follows aligning, or a reason would quote a guess and outlive it."""
    texts = {step.start: step.text for step in named_steps(demonstration, steps)}

    def with_name(step: Step) -> Step:
        if step in accepted:
            return step
        return named(imitation, step) if step.demo_start is None else replace(step, text=texts[step.demo_start])

    return replace(timeline, steps=[with_name(step) for step in timeline.steps])


def named_steps(demonstration: Features, steps: Sequence[DemoStep]) -> list[DemoStep]:
    """Give a text to each step that has none. It has the step's number if its name is missing, or another's too."""
    names = [step.text or instant_name(demonstration, (step.start, step.end)) for step in steps]
    counts, result = Counter(names), []
    for number, (step, name) in enumerate(zip(steps, names, strict=True), 1):
        numbered = f"Step {number}: {name}" if name else f"Step {number}"
        result.append(replace(step, text=step.text or (name if name and counts[name] == 1 else numbered)))
    return result


def named(imitation: Features, step: Step) -> Step:
    """Name a step that only the imitation has."""
    if step.text or step.start is None or step.end is None:
        return step
    return replace(step, text=instant_name(imitation, (step.start, step.end)))


def work_frames(video: Video, features: Features, span: Span) -> list[Image]:
    """Return the pictures that a language model names a step by: the work, and not the room around it."""
    from model_zoo.imitation.encoding.video_encoder import crop

    times = [span[0] + share * (span[1] - span[0]) for share in _SHOWN_AT]
    boxes = map(features.box_at, times)
    return [
        crop(frame, box) if box else frame for frame, box in zip(video.frames(times, _MAX_SIDE), boxes, strict=True)
    ]
