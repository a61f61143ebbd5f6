"""A timeline's steps as CSV and as WebVTT."""

import csv
import html
import io
import re
from collections.abc import Iterable, Sequence

from model_zoo.imitation import KINDS, Step

_COLUMNS = ("kind", "start", "end", "demo_start", "demo_end", "error_score", "text", "state", "author", "reason")
_FORMULA = ("=", "+", "-", "@", "\t", "\r")
VERDICT = re.compile(rf"(?P<kind>{'|'.join(KINDS).replace('_', ' ')})(?:\? \(\w+, [\d.]+\))?(?:: |$)")
"""How each of a timeline's subtitles opens."""


def steps_to_csv(steps: Sequence[Step], makers: Sequence[tuple[str, str]]) -> bytes:
    """`makers` has each step's state and author."""
    rows = []
    for step, (state, author) in zip(steps, makers, strict=True):
        cells = step.summary() | {"state": state, "author": author}
        rows.append([cells[column] for column in _COLUMNS])
    return rows_to_csv(_COLUMNS, rows)


def rows_to_csv(headings: Sequence[str], rows: Iterable[Sequence[str | float | None]]) -> bytes:
    """The byte-order mark tells Excel that the text is UTF-8."""
    table = io.StringIO()
    writer = csv.writer(table)
    writer.writerow(headings)
    writer.writerows(map(_cell, row) for row in rows)
    return table.getvalue().encode("utf-8-sig")


def _cell(value: str | float | None) -> str:
    if isinstance(value, str):
        return as_text(value)
    return "" if value is None else f"{value:.3f}"


def as_text(cell: str) -> str:
    """Keep a spreadsheet from running the cell as a formula."""
    return f"'{cell}" if cell.startswith(_FORMULA) or cell.lstrip().startswith(_FORMULA) else cell


def from_text(cell: str) -> str:
    """Undo `as_text`."""
    return cell[1:] if cell and as_text(cell[1:]) == cell else cell


def verdict(step: Step, state: str) -> str:
    """A suggestion must not read as a person's finding."""
    kind = step.kind.replace("_", " ")
    return kind if state == "accepted" else f"{kind}? ({state}, {step.error_score:.2f})"


def steps_to_vtt(steps: Sequence[Step], states: Sequence[str], length: float) -> bytes:
    """Subtitles for the imitation. A missed step shows for two seconds where it was due."""
    cues, due = [], 0.0
    for step, state in zip(steps, states, strict=True):
        start, end = (
            (max(min(due, length - 2), 0), min(due + 2, length)) if step.start is None else (step.start, step.end)
        )
        due = due if step.end is None else step.end
        words = f"{verdict(step, state)}: {' '.join(step.text.split())}".rstrip(": ")
        cues.append((start, end or 0, words))
    return cues_to_vtt(sorted(cues, key=lambda cue: cue[0]))


def cues_to_vtt(cues: Iterable[tuple[float, float, str]]) -> bytes:
    """Each cue is a start, an end and one line of text."""
    blocks = (
        f"{_clock(start)} --> {_clock(max(end, start + 0.001))}\n{html.escape(words, False)}\n"
        for start, end, words in cues
    )
    return "\n".join(["WEBVTT\n", *blocks]).encode()


def _clock(seconds: float) -> str:
    minutes, milliseconds = divmod(round(seconds * 1000), 60_000)
    return f"{minutes // 60:02}:{minutes % 60:02}:{milliseconds / 1000:06.3f}"
