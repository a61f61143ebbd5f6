"""A step list as it was written, and the steps that it gives in one video."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from itertools import groupby

import numpy as np

from app.errors import UserError
from app.formats.step_lists.entries import Entry, by_position, checked, shown_before
from app.formats.step_lists.orders import require_no_circle
from app.formats.step_lists.overlaps import separated
from app.formats.words import counted, some_of
from model_zoo.imitation import ERRORS, DemoStep, Step
from model_zoo.imitation.detector import MOST_STEPS, checked_steps
from model_zoo.imitation.spans import Span

Finder = Callable[[list[str]], Sequence[DemoStep]]
"""Finds one step in the video for each text."""
_ROUNDING = 0.01
"""Seconds. A step that is trimmed by less is not worth a note."""


@dataclass(frozen=True)
class StepList:
    entries: list[Entry]
    """The steps that the video shows, each with its position as its number."""
    notes: list[str] = field(default_factory=list)
    left_out: list[Entry] = field(default_factory=list)
    timeline: list[Step] = field(default_factory=list)
    """If the file is one of our exports that has both videos' times."""

    @property
    def is_timed(self) -> bool:
        return all(entry.start is not None for entry in self.entries)

    def placed(self, duration: float, find: Finder | None = None) -> tuple[list[DemoStep], list[str]]:
        """Return the steps in order of time and with no overlap, and what to tell the user.

        `find` is asked only if some step has no time.
        """
        steps, notes = self._separated(duration, find)
        require_no_circle(steps)
        return checked_steps(steps, duration), notes

    def performed(self, duration: float, find: Finder | None = None) -> list[Step]:
        """Return the list as an imitation's timeline. A step is `ok` unless a `kind` says otherwise.

        Only our exports know the demonstration's times.
        """
        if self.timeline:
            return self.timeline
        done = []
        for entry, step in zip(self.entries, self._separated(duration, find)[0], strict=True):
            kind = entry.as_kind()
            done.append(Step(kind, step.start, step.end, None, None, float(kind in ERRORS), step.text))
        missed = [Step("missed", None, None, None, None, 1.0, entry.text) for entry in self.left_out]
        return sorted(done, key=lambda step: step.start or 0) + missed

    def _separated(self, duration: float, find: Finder | None) -> tuple[list[DemoStep], list[str]]:
        spans = self._given_spans(duration)
        notes = list(self.notes)
        if untimed := len(self.entries) - len(spans):
            if find is None:
                raise UserError(f"The list has {counted(untimed, 'step')} with no time. Give each a start.")
            spans |= _found_spans(spans, find([entry.text for entry in self.entries]), duration)
            notes.append(f"The detector placed {counted(untimed, 'step')} that had no time.")
        given = [DemoStep(*spans[n], entry.text, entry.after) for n, entry in enumerate(self.entries)]
        steps = separated(given)
        trimmed = [
            f"{old.text[:40]!r} to {new.start:.1f}-{new.end:.1f} s"
            for old, new in zip(given, steps, strict=True)
            if max(abs(old.start - new.start), abs(old.end - new.end)) > _ROUNDING
        ]
        if trimmed:
            notes.append(f"Shortened {counted(len(trimmed), 'step')} that overlapped another: {some_of(trimmed)}.")
        return steps, notes

    def _given_spans(self, duration: float) -> dict[int, Span]:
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
    if len(entries) > MOST_STEPS:
        raise UserError(f"The step list is past the limit of {MOST_STEPS} steps.")
    entries = by_position([checked(entry) for entry in entries])
    if absent := [entry for entry in entries if entry.is_left_out]:
        texts = ", ".join(repr(entry.text) for entry in absent)
        notes = [*notes, f"Left out {counted(len(absent), 'step')} that the video does not show: {texts}."]
    shown = [position for position, entry in enumerate(entries) if not entry.is_left_out]
    if not shown:
        raise UserError("The list has only steps that were left out." if absent else "The step list has no steps.")
    numbers = {position: number for number, position in enumerate(shown)}
    kept = []
    for position, number in numbers.items():
        after = entries[position].after and tuple(numbers[each] for each in shown_before(position, entries))
        kept.append(replace(entries[position], number=number, after=after))
    return StepList(kept, list(notes), absent)


def _found_spans(given: dict[int, Span], found: Sequence[DemoStep], duration: float) -> dict[int, Span]:
    """Fit each run of found steps between the timed ones that it is listed between."""
    spans: dict[int, Span] = {}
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
