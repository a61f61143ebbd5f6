"""Which orders of the steps are allowed, as a person types it: "2 3", "1-4", "none", or nothing for all earlier."""

import re
from collections.abc import Sequence
from graphlib import CycleError, TopologicalSorter

from app.errors import UserError
from model_zoo.imitation import DemoStep
from model_zoo.imitation.detector import MOST_STEPS

FREE = "none"
AS_SHOWN = "earlier"
_RANGE = r"(\d{1,4})(?:\s*[-\u2013]\s*(\d{1,4}))?"
_BETWEEN = r"(?:[\s,;.&+/|]|and)+"
AFTER = rf"(?:{FREE}|{AS_SHOWN}|(?:steps? )?{_RANGE}(?:{_BETWEEN}{_RANGE})*)"
_NAMED = 4
"""Steps of a circle that its message spells out."""


def to_numbers(text: str, where: str) -> tuple[int, ...] | None:
    """Return the numbers of the steps that must come first, or None for all that were shown earlier."""
    if text.lower() in ("", AS_SHOWN):
        return None
    if text.lower() in (FREE, "-"):
        return ()
    ranges = [(int(first), int(last or first)) for first, last in re.findall(_RANGE, text)]
    if not re.fullmatch(AFTER, text, re.IGNORECASE) or any(first > last for first, last in ranges):
        raise UserError(f"{where}: {text[:40]!r} does not say which steps come first. Write 2 3, or 1-4, or {FREE}.")
    if sum(last - first + 1 for first, last in ranges) > MOST_STEPS:
        raise UserError(f"{where}: {text[:40]!r} is past the limit of {MOST_STEPS} steps.")
    return tuple(dict.fromkeys(number for first, last in ranges for number in range(first, last + 1)))


def to_words(after: Sequence[int] | None, between: str) -> str:
    if after is None:
        return ""
    return between.join(str(position + 1) for position in sorted(after)) or FREE


def require_no_circle(steps: Sequence[DemoStep]) -> None:
    """Refuse orders that no performance can keep."""
    in_time = sorted(range(len(steps)), key=lambda position: steps[position].start)
    graph = {
        position: in_time[:rank] if (after := steps[position].after) is None else after
        for rank, position in enumerate(in_time)
    }
    try:
        TopologicalSorter(graph).prepare()
    except CycleError as error:
        circle = [steps[position] for position in reversed(error.args[1])]
        raise UserError(_explained(circle)) from error


def _explained(circle: list[DemoStep]) -> str:
    """Each step of `circle` must come after the next, and the last is the first again."""
    names = [repr(step.text[:40]) if step.text else f"the step at {step.start:g} s" for step in circle]
    if len(names) > _NAMED + 1:
        names[_NAMED - 1 : -1] = ["others"]
    said = f"The allowed orders go round in a circle: {' after '.join(names)}."
    if any(step.after is None for step in circle):
        said += f" A step with no `after` comes after all earlier ones; write {FREE} to free it."
    return said
