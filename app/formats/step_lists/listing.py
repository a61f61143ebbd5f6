"""A step list as it was written, and the steps that it gives in one video."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from itertools import groupby

import numpy as np

from app.errors import UserError
from app.formats.names import printable
from app.formats.step_lists.orders import require_no_circle
from app.formats.step_lists.overlaps import separated
from app.formats.words import counted, some_of
from model_zoo.imitation import DemoStep, Step
from model_zoo.imitation.detector import checked_steps

MAX_STEPS = 500
MAX_TEXT = 2000
Finder = Callable[[list[str]], Sequence[DemoStep]]
"""Finds one step in the video for each text."""
_ROUNDING = 0.01
"""Seconds. A step that is trimmed by less is not worth a note."""
_CONTROL = re.compile(r"\s*[\x00-\x1f\x7f-\x9f]\s*")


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

    @property
    def is_left_out(self) -> bool:
        return self.start is not None and self.start < 0 and (self.end is None or self.end < 0)


@dataclass(frozen=True)
class StepList:
    entries: list[Entry]
    """The steps that the video shows, each with its position as its number."""
    notes: list[str] = field(default_factory=list)
    timeline: list[Step] = field(default_factory=list)
    """If the file is one of our exports that has both videos' times."""

    @property
    def is_timed(self) -> bool:
        return all(entry.start is not None for entry in self.entries)

    def placed(self, duration: float, find: Finder | None = None) -> tuple[list[DemoStep], list[str]]:
        """Return the steps in order of time and with no overlap, and what to tell the user.

        `find` is asked only if some step has no time.
        """
        spans = self._given_spans(duration)
        notes = list(self.notes)
        if untimed := len(self.entries) - len(spans):
            if find is None:
                raise UserError(f"The list has {counted(untimed, 'step')} with no time. Give each a start.")
            spans |= _found_spans(spans, find([entry.text for entry in self.entries]), duration)
            notes.append(f"The detector placed {counted(untimed, 'step')} that had no time.")
        given = [DemoStep(*spans[n], entry.text, entry.after) for n, entry in enumerate(self.entries)]
        steps = separated(given)
        require_no_circle(steps)
        trimmed = [
            f"{old.text[:40]!r} to {new.start:.1f}-{new.end:.1f} s"
            for old, new in zip(given, steps, strict=True)
            if max(abs(old.start - new.start), abs(old.end - new.end)) > _ROUNDING
        ]
        if trimmed:
            notes.append(f"Shortened {counted(len(trimmed), 'step')} that overlapped another: {some_of(trimmed)}.")
        return checked_steps(steps, duration), notes

    def _given_spans(self, duration: float) -> dict[int, tuple[float, float]]:
        """A step with no end lasts until the next one starts."""
        starts = [entry.start for entry in self.entries if entry.start is not None]
        spans = {}
        for position, entry in enumerate(self.entries):
            if entry.start is None:
                continue
            if entry.start >= duration:
                raise UserError(
                    f"{entry.where}: the step starts at {entry.start:g} s, but the video lasts {duration:g} s."
                )
            following = min((start for start in starts if start > entry.start), default=duration)
            spans[position] = entry.start, min(entry.end or following, duration)
        return spans


def entries_to_list(entries: Sequence[Entry], notes: Sequence[str] = ()) -> StepList:
    """Check the entries, and set aside those that the video does not show."""
    if len(entries) > MAX_STEPS:
        raise UserError(f"The step list is past the limit of {MAX_STEPS} steps.")
    entries = _by_position([_checked(entry) for entry in entries])
    if absent := [repr(entry.text) for entry in entries if entry.is_left_out]:
        notes = [*notes, f"Left out {counted(len(absent), 'step')} with negative times: {', '.join(absent)}."]
    shown = [position for position, entry in enumerate(entries) if not entry.is_left_out]
    if not shown:
        raise UserError("Every step of the list has negative times." if absent else "The step list has no steps.")
    numbers = {position: number for number, position in enumerate(shown)}
    kept = []
    for position, number in numbers.items():
        after = entries[position].after and tuple(numbers[each] for each in _shown_before(position, entries))
        kept.append(replace(entries[position], number=number, after=after))
    return StepList(kept, list(notes))


def _checked(entry: Entry) -> Entry:
    if len(entry.text) > MAX_TEXT:
        raise UserError(f"{entry.where}: the step's text is past the limit of {MAX_TEXT:,} characters.")
    if entry.start is None and entry.end is not None:
        raise UserError(f"{entry.where}: the step has an end, but no start.")
    if entry.start is not None and not entry.is_left_out:
        if entry.start < 0:
            raise UserError(f"{entry.where}: the step starts at {entry.start:g} s, before the video does.")
        if entry.end is not None and entry.end <= entry.start:
            raise UserError(f"{entry.where}: the step from {entry.start:g} s to {entry.end:g} s must end later.")
    return replace(entry, text=printable(_CONTROL.sub(" ", entry.text)).strip())


def _by_position(entries: list[Entry]) -> list[Entry]:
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


def _shown_before(position: int, entries: list[Entry]) -> list[int]:
    """A step that waits for one that was left out still waits for what that one needed."""
    needed, waiting = set(), list(entries[position].after or ())
    while waiting:
        if (other := waiting.pop()) not in needed:
            needed.add(other)
            if entries[other].is_left_out:
                waiting += entries[other].after or ()
    return sorted(other for other in needed if not entries[other].is_left_out)


def _found_spans(
    given: dict[int, tuple[float, float]], found: Sequence[DemoStep], duration: float
) -> dict[int, tuple[float, float]]:
    """Fit each run of found steps between the timed ones that it is listed between."""
    spans = {}
    for is_given, group in groupby(range(len(found)), given.__contains__):
        if is_given:
            continue
        run = list(group)
        before, following = given.get(run[0] - 1, (0, 0)), given.get(run[-1] + 1, (duration, duration))
        gap = before[1], following[0]
        if gap[1] - gap[0] < _ROUNDING:
            # With no room between its neighbours, it overlaps the later half of one.
            start, end = before if run[0] else following
            gap = ((start + end) / 2, end) if run[0] else (start, (start + end) / 2)
        times = np.array([(found[position].start, found[position].end) for position in run])
        if times.min() < gap[0] or times.max() > gap[1]:
            times = np.interp(times, (times.min(), times.max()), gap)
        spans |= {position: (start, end) for position, (start, end) in zip(run, times.tolist(), strict=True)}
    return spans
