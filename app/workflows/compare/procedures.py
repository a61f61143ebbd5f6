"""A procedure as a list: typed, imported, found again, and exported."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import count
from pathlib import Path
from typing import Annotated, Literal

from pydantic import BaseModel, ConfigDict, StringConstraints

from app.errors import UserError
from app.formats import step_lists
from app.formats.step_lists import StepList, orders
from app.formats.step_lists.entries import MAX_TEXT, Entry
from app.formats.step_lists.listing import entries_to_list
from app.formats.step_lists.times import to_clock, to_seconds
from app.formats.words import counted
from app.project.comparisons import Comparisons
from app.project.procedures import Procedure
from app.project.timelines import NEW_PROCEDURE
from app.workflows.compare import memory, realignment, steps, suggestions
from app.workflows.compare.library import Footage, footage_of, title_of
from app.workflows.runtime.workspace import Workspace
from model_zoo.imitation import DemoStep

Format = Literal["csv", "vtt"]
Order = Literal["after", "any", "only"]
_Short = Annotated[str, StringConstraints(max_length=MAX_TEXT, strip_whitespace=True)]


class Row(BaseModel):
    """A step as the page's form has it. A blank time is the detector's to find."""

    model_config = ConfigDict(frozen=True)

    text: _Short = ""
    start: _Short = ""
    end: _Short = ""
    order: Order = "after"
    """After all the steps above; in any order with the one above; or after only those that it `needs`."""
    needs: _Short = ""
    name: _Short = ""
    """A model's, which shows while there is no text."""


@dataclass(frozen=True)
class Listing:
    rows: list[Row]
    notes: list[str]


def rows_of(procedure: Procedure) -> list[Row]:
    rows = []
    for step, given in zip(procedure.steps, procedure.demo_steps(), strict=True):
        order: Order = "any" if step.with_previous else "after"
        if step.needs is not None and given.after is not None:
            order = "only"
        needs = orders.to_words(given.after, ", ") if order == "only" and given.after else ""
        times = {"start": to_clock(step.span[0]), "end": to_clock(step.span[1])}
        rows.append(Row(text=step.own_text, name=step.text if step.named_by else "", order=order, needs=needs, **times))
    return rows


def rows_to_list(rows: Sequence[Row]) -> StepList:
    entries, group = [], 1
    for number, row in enumerate(rows, 1):
        where, group = f"Step {number}", group if row.order == "any" else number
        if row.order == "only":
            after = orders.to_numbers(row.needs or orders.FREE, where)
        else:
            after = tuple(range(1, group)) if group < number else None
        entries.append(Entry(where, row.text, to_seconds(row.start, where), to_seconds(row.end, where), after))
    return entries_to_list(entries)


def read(source: Path | str) -> Listing:
    """Return a file's steps, or pasted text's, to be looked over before they are saved."""
    listed = step_lists.load_step_list(source) if isinstance(source, Path) else step_lists.read_step_list(source)
    given = [DemoStep(n, n + 1, entry.text, entry.after) for n, entry in enumerate(listed.entries)]
    rows = rows_of(Procedure(steps.listed(given, (), count(1))))
    timed = (
        row.model_copy(update={"start": _clock(entry.start), "end": _clock(entry.end)})
        for row, entry in zip(rows, listed.entries, strict=True)
    )
    return Listing(list(timed), listed.notes)


def find(workspace: Workspace, comparison_id: int) -> Listing:
    """Return the steps that the detector finds by itself. Nothing is saved."""
    found = _found(workspace, _demonstration(workspace, comparison_id), [])
    return Listing(rows_of(Procedure(steps.listed(found, (), count(1)))), [])


def give(workspace: Workspace, comparison_id: int, listed: StepList, seen: int | None = None) -> list[str]:
    """Make these the demonstration's steps, as a step to undo in this comparison. Return what to tell the person."""
    demo = _demonstration(workspace, comparison_id)
    given, notes = listed.placed(demo.length, lambda texts: _found(workspace, demo, texts))
    with workspace.project.write() as writer:
        store = Comparisons(writer)
        versions = store.procedures(comparison_id)
        before = versions.get()
        after = Procedure(steps.listed(given, before.steps, versions.new_ids()), workspace.author)
        if after.steps == before.steps:
            return notes
        timeline = suggestions.fitted(store.segments(comparison_id), after, store.new_id(comparison_id))
        revision = store.revise(comparison_id, timeline, workspace.author, NEW_PROCEDURE)
        versions.put(after.steps, workspace.author, revision)
    if seen is not None and (before.revision or 0) > seen and before.author != workspace.author:
        notes.append(f"{before.author} had just changed the procedure. Undo brings their version back.")
    realignment.start_on_all(workspace, comparison_id)
    return notes


def download(workspace: Workspace, comparison_id: int, format: Format) -> tuple[str, bytes, list[str]]:
    """Return a name, the file, and what to say of it."""
    demo = _demonstration(workspace, comparison_id)
    with workspace.project.read() as reader:
        name, procedure = title_of(reader, demo.view), Comparisons(reader).procedure(comparison_id)
    if not procedure.steps:
        raise UserError(f"{name} has no steps to export. Analyse it, or type some.")
    said = [f"Exported {counted(len(procedure.steps), 'step')} of {name}, with the orders that are allowed."]
    if named := sum(bool(step.named_by) for step in procedure.steps):
        said.append(f"The file does not say that a model named {named:,} of them.")
    return f"{name} steps", to_file(procedure, format), said


def to_file(procedure: Procedure, format: Format) -> bytes:
    write = step_lists.steps_to_table if format == "csv" else step_lists.steps_to_cues
    return write(procedure.demo_steps(with_names=True))


def _demonstration(workspace: Workspace, comparison_id: int) -> Footage:
    with workspace.project.read() as reader:
        return footage_of(workspace, reader, Comparisons(reader).get(comparison_id))[0]


def _found(workspace: Workspace, demo: Footage, texts: list[str]) -> list[DemoStep]:
    detector = workspace.models.detector()
    with workspace.jobs.showing("Finding the steps") as job:
        (features,) = memory.encoded(workspace, detector, [demo.clip], job.progress)
        return detector.find_steps(features, texts)


def _clock(seconds: float | None) -> str:
    return "" if seconds is None else to_clock(seconds)
