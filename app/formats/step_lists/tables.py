"""Steps as a table. Our exported timelines are such tables."""

import re
from collections.abc import Sequence
from dataclasses import replace

from app.errors import UserError
from app.formats.step_lists import orders
from app.formats.step_lists.entries import Entry, checked
from app.formats.step_lists.listing import StepList, entries_to_list
from app.formats.step_lists.rows import COLUMNS_NEEDED, MOST_ROWS, USUAL, Row
from app.formats.timelines import rows_to_csv
from model_zoo.imitation import ERRORS, DemoStep, Step
from model_zoo.imitation.detector import MOST_STEPS

_TIMES = ("start", "end", "demo_start", "demo_end")
_THOUSANDS = re.compile(r"[1-9]\d?[.,]\d{3}")


def rows_to_list(rows: list[Row]) -> StepList:
    if len(rows) > MOST_ROWS:
        raise UserError(f"The step list is past the limit of {MOST_STEPS} steps.")
    _require_plain_decimals(rows)
    if not any("demo_start" in row.cells for row in rows):
        return entries_to_list([_entry(row) for row in rows])
    timeline = [_step(row) for row in rows]
    # A step that was done twice has two rows.
    shown = {row.span("demo_"): row for row in reversed(rows) if row["demo_start"]}
    entries = [Entry(row.where, row["text"], *span) for span, row in shown.items()]
    return replace(entries_to_list(sorted(entries, key=lambda entry: entry.start or 0)), timeline=timeline)


def steps_to_table(steps: Sequence[DemoStep]) -> bytes:
    """Spaces part the numbers in `after`, which a spreadsheet would take for a decimal or a date otherwise."""
    rows = (
        (step.start, step.end, step.text, orders.to_words(step.after, " "), str(number))
        for number, step in enumerate(steps, 1)
    )
    return rows_to_csv((*USUAL, "after", "number"), rows)


def _require_plain_decimals(rows: list[Row]) -> None:
    """Beside 12.5, or 980, the comma of 1,250 would be a thousands separator."""
    times = [(row, row[name]) for row in rows for name in _TIMES]
    marked = [(row, cell) for row, cell in times if "." in cell or "," in cell]
    marks = {mark for _, cell in marked for mark in ".," if mark in cell}
    may_be_thousands = [(row, cell) for row, cell in marked if _THOUSANDS.fullmatch(cell)]
    has_hundreds = any(cell.isdecimal() and len(cell) > 2 for _, cell in times)
    if len(marks) > 1 or (marked and marked == may_be_thousands and has_hundreds):
        row, cell = next((each for each in marked if "," in each[1]), marked[0])
        raise UserError(f"{row.where}: {cell[:40]!r} is ambiguous. Use one decimal mark, and none for thousands.")


def _entry(row: Row) -> Entry:
    if not row.cells.keys() & {"start", "text"}:
        raise UserError(f"{row.where} has neither a start nor a text. {COLUMNS_NEEDED}")
    # pandas writes whole numbers as 2.0 in a column that has blanks.
    own, after = (re.sub(r"\.0\b", "", row[name]) for name in ("number", "after"))
    number = int(own) if re.fullmatch(r"\d{1,9}", own) else None
    kind = re.sub(r"[ -]", "_", row["kind"].lower())
    return Entry(row.where, row["text"], *row.span(), orders.to_numbers(after, row.where), number, kind)


def _step(row: Row) -> Step:
    own, shown = checked(_entry(row)), checked(Entry(row.where, "", *row.span("demo_")))
    kind = own.as_kind()
    # Whoever corrects a kind in a spreadsheet may well leave the times that it no longer has.
    span = (None, None) if kind == "missed" else (own.start, own.end)
    demo_span = (None, None) if kind == "extra" else (shown.start, shown.end)
    lacking = (None in span and kind != "missed") or (None in demo_span and kind != "extra")
    if lacking and kind != "uncertain":
        raise UserError(f"{row.where}: a step that is {kind} needs more of start, end, demo_start and demo_end.")
    return Step(kind, *span, *demo_span, float(kind in ERRORS), own.text)
