"""Steps as typed lines: "2. 0:05-0:12 Whisk the batter (after 1)", of which only the text is needed."""

import re
from collections.abc import Sequence

from app.formats.names import on_one_line
from app.formats.step_lists import orders
from app.formats.step_lists.entries import MAX_TEXT, Entry
from app.formats.step_lists.listing import StepList, entries_to_list
from app.formats.step_lists.times import CLOCK, NUMBER, UNIT, to_clock, to_seconds
from model_zoo.imitation import DemoStep
from model_zoo.imitation.detector import MOST_STEPS

_MARKER = re.compile(r"(?:[-*\u2022]|(?:step )?(\d{1,4})[.)]|step (\d{1,4}):)\s+", re.IGNORECASE)
_TO = r"\s?(?:-->|->|[-\u2013\u2014]|to)\s?"
_PLAIN = rf"{CLOCK}|{NUMBER}{UNIT}"
_ANY = rf"{_PLAIN}|{NUMBER}"
_THEN = r"[\])]?(?:\s?[-\u2013\u2014:|,;])?(?:\s+|$)"
_TIMED = (
    re.compile(rf"[\[(]?(?P<start>{_ANY}){_TO}(?P<end>{_PLAIN}){_THEN}(?P<text>.*)"),
    re.compile(rf"[\[(]?(?P<start>{CLOCK})\s+(?P<end>{CLOCK}){_THEN}(?P<text>.*)"),
    re.compile(rf"[\[(]?(?P<start>{CLOCK})(?P<end>){_THEN}(?P<text>.*)"),
    re.compile(rf"(?P<text>.*?)[:,]?\s[\[(]?(?P<start>{CLOCK}){_TO}(?P<end>{CLOCK})[\])]?"),
)
_NUMBERS = re.compile(rf"[\[(]?(?P<start>{NUMBER}){_TO}(?P<end>{NUMBER}){_THEN}(?P<text>.*)")
"""These are times only if every line is timed: a step may well begin "2-3 eggs"."""
_AFTER = re.compile(rf"\(after:? ({orders.AFTER})\)$", re.IGNORECASE)


def lines_to_list(text: str) -> StepList:
    # What is past a limit is refused below, and need not be read in full for that.
    lines = [(f"Line {n}", line.strip()[: 2 * MAX_TEXT]) for n, line in enumerate(text.split("\n"), 1) if line.strip()]
    unmarked = [(where, *_unmarked(line)) for where, line in lines[: MOST_STEPS + 1]]
    forms = [*_TIMED, _NUMBERS]
    if not all(_times_in(split_after(line, where)[0], forms) for where, _, line in unmarked):
        forms.remove(_NUMBERS)
    return entries_to_list([_entry(*each, forms) for each in unmarked])


def steps_to_lines(steps: Sequence[DemoStep]) -> str:
    lines = (
        f"{number}. {to_clock(step.start)}-{to_clock(step.end)} {with_after(step)}".rstrip()
        for number, step in enumerate(steps, 1)
    )
    return "\n".join(lines)


def split_after(line: str, where: str) -> tuple[str, tuple[int, ...] | None]:
    """Return the line without its closing "(after 2, 3)", and those numbers."""
    found = _AFTER.search(line)
    return (line[: found.start()].rstrip(), orders.to_numbers(found[1], where)) if found else (line, None)


def with_after(step: DemoStep) -> str:
    """A text that itself ends like an order gets one too, so that it is read back as text."""
    text = on_one_line(step.text)
    after = orders.to_words(step.after, ", ")
    if not after and _AFTER.search(text):
        after = orders.AS_SHOWN
    return f"{text} (after {after})".lstrip() if after else text


def _unmarked(line: str) -> tuple[int | None, str]:
    """Return the line's number, if it has one, and what follows that or its bullet."""
    if not (marker := _MARKER.match(line)):
        return None, line
    number = marker[1] or marker[2]
    return int(number) if number else None, line[marker.end() :]


def _times_in(line: str, forms: Sequence[re.Pattern[str]]) -> re.Match[str] | None:
    return next(filter(None, (form.fullmatch(line) for form in forms)), None)


def _entry(where: str, number: int | None, line: str, forms: Sequence[re.Pattern[str]]) -> Entry:
    line, after = split_after(line, where)
    if not (found := _times_in(line, forms)):
        return Entry(where, line, after=after, number=number)
    return Entry(
        where, found["text"], to_seconds(found["start"], where), to_seconds(found["end"], where), after, number
    )
