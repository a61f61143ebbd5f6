"""The rows of a table of steps: CSV as spreadsheets save it, or a JSON list."""

import csv
import io
import json
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import islice

from app.errors import UserError
from app.formats.step_lists import orders
from app.formats.step_lists.times import is_time, to_seconds
from app.formats.timelines import from_text
from model_zoo.imitation.detector import MOST_STEPS

_HEADINGS = {
    "start": ("start", "start time", "begin", "from"),
    "end": ("end", "end time", "stop", "to"),
    "text": ("text", "description", "step text", "label", "name", "title", "action", "step"),
    "after": ("after",),
    "number": ("number", "no", "#", "id", "step id", "step number", "step"),
    "kind": ("kind",),
    "demo_start": ("demo start",),
    "demo_end": ("demo end",),
}
"""What each column may be called, in order of preference."""
USUAL = ("start", "end", "text")
_DELIMITERS = "\t;,|"
_TITLE_ROWS = 10
_HEAD = 20_000
"""Characters, in which the heading is looked for."""
MOST_ROWS = 10 * MOST_STEPS
"""A timeline has more rows than its demonstration has steps."""
COLUMNS_NEEDED = "Give it the columns start, end and text."


@dataclass(frozen=True)
class Row:
    where: str
    cells: dict[str, str]
    """By the keys of `_HEADINGS`."""

    def __getitem__(self, column: str) -> str:
        return from_text(self.cells.get(column, "").strip())

    def span(self, prefix: str = "") -> tuple[float | None, float | None]:
        return to_seconds(self[f"{prefix}start"], self.where), to_seconds(self[f"{prefix}end"], self.where)


def csv_to_rows(text: str) -> list[Row] | None:
    """Return None if the text is no table."""
    heads = {delimiter: _head(text, delimiter) for delimiter in _DELIMITERS}
    for delimiter, head in heads.items():
        for position, (_, cells) in enumerate(head):
            if len(columns := _columns(cells)) > 1:
                return _rows(islice(_records(text, delimiter), position + 1, None), columns, cells, delimiter)
    for delimiter, head in heads.items():
        shapes = [[is_time(cell.strip()) for cell in cells] for _, cells in head]
        if shapes and all(shape == [True, True, False] for shape in shapes):
            return _rows(_records(text, delimiter), _columns(USUAL), list(USUAL), delimiter)
        if sum(sum(shape) > 1 for shape in shapes) >= len(shapes) / 2 > 0:
            raise UserError(f"The step list looks like a table, but has no heading that is known. {COLUMNS_NEEDED}")
    first = text.lstrip().partition("\n")[0].strip().lower()
    if first in _HEADINGS["text"]:
        return _rows(islice(_records(text, "\t"), 1, None), {"text": 0}, [first], "\t")
    return None


def json_to_rows(text: str) -> list[Row]:
    try:
        content = json.loads(text)
    except (ValueError, RecursionError) as error:
        raise UserError(f"The step list is not valid JSON: {error}.") from error
    steps = content.get("steps") if isinstance(content, dict) else content
    if not isinstance(steps, list) or not all(isinstance(step, dict) for step in steps):
        raise UserError('The step list has no list of "steps", each with a start, an end and a text.')
    rows = []
    for number, step in enumerate(steps[: MOST_ROWS + 1], 1):
        values = list(step.values())
        rows.append(Row(f"Step {number}", {name: _cell(values[at]) for name, at in _columns(list(step)).items()}))
    return rows


def _records(text: str, delimiter: str, strict: bool = True) -> Iterator[tuple[int, list[str]]]:
    """Yield each row that is not blank, with its line's number. Unless `strict`, an open quote swallows the rest."""
    reader = csv.reader(io.StringIO(text), delimiter=delimiter, skipinitialspace=True, strict=strict)
    try:
        yield from ((reader.line_num, cells) for cells in reader if "".join(cells).strip())
    except csv.Error as error:
        raise UserError(f"Line {reader.line_num}: {error}.") from error


def _head(text: str, delimiter: str) -> list[tuple[int, list[str]]]:
    return list(islice(_records(text[:_HEAD], delimiter, strict=False), _TITLE_ROWS))


def _columns(headings: Sequence[str]) -> dict[str, int]:
    """Return where each known column is. "Start (s)", "start_sec" and "startTime" are all the start."""
    plain = [" ".join(re.findall(r"#|[A-Z]?[a-z]+|[A-Z]+", heading[:100])).lower() for heading in headings]
    plain = [re.sub(r" (s|secs?|seconds|mm ss|h+ mm ss)$", "", heading) for heading in plain]
    columns: dict[str, int] = {}
    for column, names in _HEADINGS.items():
        free = (plain.index(name) for name in names if name in plain and plain.index(name) not in columns.values())
        if (position := next(free, None)) is not None:
            columns[column] = position
    return columns


def _rows(
    records: Iterator[tuple[int, list[str]]], columns: dict[str, int], headings: list[str], delimiter: str
) -> list[Row]:
    if "start" not in columns and any(re.search("start|begin", heading.lower()) for heading in headings):
        raise UserError(f"The step list has no start in seconds. {COLUMNS_NEEDED}")
    rows = []
    for line, cells in islice(records, MOST_ROWS + 1):
        if cells == headings:
            continue
        if "".join(cells[len(headings) :]).strip():
            if columns.get("text") != len(headings) - 1 or is_time(cells[len(headings) - 1].strip()):
                raise UserError(
                    f"Line {line} has more cells than the heading. Put quotes round those with a {delimiter!r}."
                )
            cells = [*cells[: len(headings) - 1], f"{delimiter} ".join(cells[len(headings) - 1 :])]
        rows.append(Row(f"Line {line}", {name: "".join(cells[at : at + 1]) for name, at in columns.items()}))
    return rows


def _cell(value: object) -> str:
    if isinstance(value, list):
        return " ".join(map(str, value)) or orders.FREE
    return "" if value is None else str(value)
