"""A procedure's steps as a table, as subtitles, as typed lines, or as one of our exported timelines."""

import json
import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import cast

from app.errors import UserError
from app.formats.names import on_one_line
from app.formats.step_lists.cues import cues_to_list, steps_to_cues
from app.formats.step_lists.entries import Entry
from app.formats.step_lists.lines import lines_to_list, steps_to_lines
from app.formats.step_lists.listing import Finder, StepList, entries_to_list
from app.formats.step_lists.orders import require_no_circle
from app.formats.step_lists.rows import csv_to_rows, json_to_rows
from app.formats.step_lists.tables import rows_to_list, steps_to_table
from model_zoo.imitation import DemoStep

__all__ = [
    "MAX_BYTES",
    "Finder",
    "StepList",
    "blaming",
    "load_step_list",
    "read_step_list",
    "require_no_circle",
    "steps_to_cues",
    "steps_to_lines",
    "steps_to_table",
    "to_list",
]

MAX_BYTES = 4_000_000
"""Room for the JSON timeline of the longest video."""
_JSON = re.compile(r"\s*(\{\s*[\"}]|\[\s*[{\]])")
_CUES = re.compile(r"\s*(WEBVTT\b|\d+[ \t]*\n[\d:,.]+ --> )")
_BINARY = re.compile(r"[\x00-\x08]")


def read_step_list(data: bytes | str) -> StepList:
    """Take a file's bytes, or typed text. The content decides how it is read."""
    if len(data) > MAX_BYTES:
        raise UserError(f"The step list is past the limit of {MAX_BYTES // 10**6} MB.")
    text = re.sub(r"\r\n?", "\n", data if isinstance(data, str) else _decoded(data)).replace("\N{NO-BREAK SPACE}", " ")
    if _BINARY.search(text):
        raise UserError("The step list is not text. Save it as CSV, in UTF-8.")
    if _JSON.match(text):
        return rows_to_list(json_to_rows(text))
    if _CUES.match(text):
        return cues_to_list(text)
    rows = csv_to_rows(text)
    return lines_to_list(text) if rows is None else rows_to_list(rows)


def to_list(steps: Sequence[DemoStep] | Sequence[str]) -> StepList:
    """Take what a program gives: steps, or typed lines."""
    if lines := [step for step in steps if isinstance(step, str)]:
        if len(lines) < len(steps):
            raise UserError("Give every step as a DemoStep, or every one as text.")
        return lines_to_list("\n".join(map(on_one_line, lines)))
    entries = [
        Entry(f"Step {position}", step.text, step.start, step.end, step.after, position)
        for position, step in enumerate(cast(Sequence[DemoStep], steps))
    ]
    return entries_to_list(entries)


def load_step_list(path: Path) -> StepList:
    with blaming(path), path.open("rb") as file:
        return read_step_list(file.read(MAX_BYTES + 1))


@contextmanager
def blaming(path: Path) -> Iterator[None]:
    """Name the file in what is said of its steps."""
    try:
        yield
    except OSError as error:
        raise UserError(f"Cannot read {path}: {error.strerror}.") from error
    except UserError as error:
        raise UserError(f"{path}: {error}") from error


def _decoded(data: bytes) -> str:
    try:
        return data.decode(json.detect_encoding(data))
    except UnicodeError as error:
        raise UserError("The step list is not Unicode text. Save it as CSV, in UTF-8.") from error
