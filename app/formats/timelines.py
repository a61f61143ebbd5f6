"""A timeline's steps as CSV and as WebVTT."""

import csv
import html
import io
from collections.abc import Sequence

from model_zoo.imitation import Step

_COLUMNS = ("kind", "start", "end", "demo_start", "demo_end", "error_score", "text", "state", "author")
_FORMULA = ("=", "+", "-", "@", "\t", "\r")


def steps_to_csv(steps: Sequence[Step], makers: Sequence[tuple[str, str]]) -> bytes:
    """`makers` has each step's state and author. The byte-order mark tells Excel that the text is UTF-8."""
    table = io.StringIO()
    writer = csv.writer(table)
    writer.writerow(_COLUMNS)
    for step, maker in zip(steps, makers, strict=True):
        numbers = step.start, step.end, step.demo_start, step.demo_end, step.error_score
        cells = ("" if number is None else f"{number:.3f}" for number in numbers)
        writer.writerow([step.kind, *cells, *map(as_text, (step.text, *maker))])
    return table.getvalue().encode("utf-8-sig")


def as_text(cell: str) -> str:
    """Keep a spreadsheet from running the cell as a formula."""
    return f"'{cell}" if cell.startswith(_FORMULA) or cell.lstrip().startswith(_FORMULA) else cell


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
        cues.append(
            (start, f"{_clock(start)} --> {_clock(max(end or 0, start + 0.001))}\n{html.escape(words, False)}\n")
        )
    return "\n".join(["WEBVTT\n", *(cue for _, cue in sorted(cues, key=lambda cue: cue[0]))]).encode()


def _clock(seconds: float) -> str:
    minutes, milliseconds = divmod(round(seconds * 1000), 60_000)
    return f"{minutes // 60:02}:{minutes % 60:02}:{milliseconds / 1000:06.3f}"
