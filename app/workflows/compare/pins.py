"""A timeline's pins, which never contradict each other or an accepted step."""

from collections.abc import Sequence

from app.errors import UserError
from app.project.segments import Segment
from app.workflows.compare.segments import Side, is_inside
from model_zoo.imitation import Pin

MOST_PINS = 500
_SAME_MOMENT = 0.25
"""Seconds. A pin this near to another, in the imitation, takes its place."""


def with_pin(pins: Sequence[Pin], pin: Pin, segments: Sequence[Segment], lengths: dict[Side, float]) -> tuple[Pin, ...]:
    pin = Pin(min(max(pin.time, 0), lengths["span"]), min(max(pin.demo_time, 0), lengths["demo_span"]))
    if settled := _contradicted(pin, segments):
        raise UserError(
            f"That pin contradicts the accepted step “{settled.text[:60] or settled.kind}”. "
            "Shift+drag in the imitation's lane to move a step."
        )
    if len(others := without_pin(pins, pin.time)) >= MOST_PINS:
        raise UserError(f"A timeline has room for {MOST_PINS} pins. Accept its steps instead.")
    return tuple(sorted([*others, pin], key=lambda each: each.time))


def without_pin(pins: Sequence[Pin], time: float) -> tuple[Pin, ...]:
    return tuple(pin for pin in pins if abs(pin.time - time) >= _SAME_MOMENT)


def agreeing(pins: Sequence[Pin], segments: Sequence[Segment]) -> tuple[Pin, ...]:
    return tuple(pin for pin in pins if not _contradicted(pin, segments))


def _contradicted(pin: Pin, segments: Sequence[Segment]) -> Segment | None:
    """Return an accepted step that has only one of the pin's moments."""
    accepted = (each for each in segments if each.accepted)
    return next((s for s in accepted if is_inside(pin.time, s.span) != is_inside(pin.demo_time, s.demo_span)), None)
