"""The steps of a list, each as it was written."""

import math
import re
from dataclasses import dataclass, replace
from typing import cast

from app.errors import UserError
from app.formats.names import printable
from model_zoo.imitation import KINDS, Kind

MAX_TEXT = 2000
_CONTROL = re.compile(r" ?[\x00-\x1f\x7f-\x9f]\s*")


@dataclass(frozen=True)
class Entry:
    where: str
    """For messages, such as "Line 3"."""
    text: str
    start: float | None = None
    end: float | None = None
    after: tuple[int, ...] | None = None
    """The numbers of the steps that must be done before it."""
    number: int | None = None
    """None leaves it to its place in the list, from 1."""
    kind: str = ""
    """How the step was done, if the list says."""

    @property
    def is_left_out(self) -> bool:
        is_negative = self.start is not None and self.start < 0 and (self.end is None or self.end < 0)
        return is_negative or self.kind == "missed"

    def as_kind(self) -> Kind:
        if self.kind and self.kind not in KINDS:
            raise UserError(f"{self.where}: {self.kind[:40]!r} is not a kind of step. Choose from {', '.join(KINDS)}.")
        return cast(Kind, self.kind or "ok")


def checked(entry: Entry) -> Entry:
    if len(entry.text) > MAX_TEXT:
        raise UserError(f"{entry.where}: the step's text is past the limit of {MAX_TEXT:,} characters.")
    if any(math.isnan(time) for time in (entry.start, entry.end) if time is not None):
        raise UserError(f"{entry.where}: a time is not a number.")
    if entry.start is None and entry.end is not None:
        raise UserError(f"{entry.where}: the step has an end, but no start.")
    if entry.start is not None and not entry.is_left_out:
        if entry.start < 0:
            raise UserError(f"{entry.where}: the step starts at {entry.start:g} s, before the video does.")
        if entry.end is not None and entry.end <= entry.start:
            raise UserError(f"{entry.where}: the step from {entry.start:g} s to {entry.end:g} s must end later.")
    return replace(entry, text=printable(_CONTROL.sub(" ", entry.text)).strip())


def by_position(entries: list[Entry]) -> list[Entry]:
    """Put positions in place of the numbers in `after`."""
    positions: dict[int, list[int]] = {}
    for position, entry in enumerate(entries):
        positions.setdefault(position + 1 if entry.number is None else entry.number, []).append(position)
    for entry in entries:
        for number in entry.after or ():
            if (count := len(positions.get(number, ()))) != 1:
                lack = f"{count} steps have that number" if count else "the list has no such step"
                raise UserError(f"{entry.where}: the step is to come after step {number}, but {lack}.")
    return [replace(each, after=each.after and tuple(positions[n][0] for n in each.after)) for each in entries]


def shown_before(position: int, entries: list[Entry]) -> list[int]:
    """A step that waits for one that was left out still waits for what that one needed."""
    needed, waiting = set(), list(entries[position].after or ())
    while waiting:
        if (other := waiting.pop()) not in needed:
            needed.add(other)
            if entries[other].is_left_out:
                waiting += entries[other].after or ()
    return sorted(other for other in needed if not entries[other].is_left_out)
