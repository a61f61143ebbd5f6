"""A demonstration's procedure: the one home of its steps, which all its comparisons share."""

import time
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import chain, count
from typing import Self

import numpy as np
from pydantic import TypeAdapter
from sqlalchemy import func, insert, or_, select

from app.project.reader import Reader
from app.project.schema import procedures, step_names, timeline_revisions
from app.project.segments import Segment, clear_of
from model_zoo.imitation import DemoStep
from model_zoo.imitation.alignment.procedure import required_order
from model_zoo.imitation.spans import Span

NOW = 2**62
"""Later than any revision."""


@dataclass(frozen=True)
class ProcedureStep:
    id: int
    span: Span
    text: str = ""
    named_by: str | None = None
    """The model that wrote the text, if no person did."""
    with_previous: bool = False
    """It and the step before it may be done in any order. A run of such steps is one group."""
    needs: tuple[int, ...] | None = None
    """The ids of the only steps that must be done first. None stands for all before its group."""

    @property
    def own_text(self) -> str:
        return "" if self.named_by else self.text


@dataclass(frozen=True)
class Procedure:
    steps: tuple[ProcedureStep, ...] = ()
    """In order of time."""
    author: str = ""
    revision: int | None = None
    """The revision of a timeline that made it, and is undone with it. None if a detector found it."""

    def labels(self) -> dict[int, str]:
        return {step.id: step.text or unnamed(number) for number, step in enumerate(self.steps, 1)}

    def begun_before(self, seconds: float) -> Self:
        """Keep the steps that a video of this length has: it may have been relinked, or labelled past its end."""
        return replace(self, steps=tuple(step for step in self.steps if step.span[0] < seconds))

    def prerequisites(self) -> dict[int, list[int]]:
        """Return the ids of the steps that must be done before each."""
        ids, found, group = [step.id for step in self.steps], {}, 0
        for position, step in enumerate(self.steps):
            group = group if step.with_previous else position
            found[step.id] = ids[:group] if step.needs is None else [each for each in ids if each in step.needs]
        return found

    def demo_steps(self, with_names: bool = False) -> list[DemoStep]:
        """The text is a person's or empty, unless models' names are asked for."""
        positions, needed, found = {step.id: n for n, step in enumerate(self.steps)}, self.prerequisites(), []
        for position, step in enumerate(self.steps):
            after = tuple(positions[each] for each in needed[step.id])
            text = step.text if with_names else step.own_text
            found.append(DemoStep(*step.span, text, None if after == tuple(range(position)) else after))
        return found

    def requirements(self) -> dict[int, set[int]]:
        """Return the ids of the steps that each needs, directly or through others."""
        ids = np.array([step.id for step in self.steps], int)
        return {
            step.id: set(ids[row].tolist())
            for step, row in zip(self.steps, required_order(self.demo_steps()), strict=True)
        }

    def inversions(self, segments: Sequence[Segment]) -> list[tuple[int, int]]:
        """Return the id of each step that was begun before one that it needs, with that one's."""
        starts = {each.step_id: each.span[0] for each in segments if each.span}
        pairs = ((step, other) for step, needed in self.requirements().items() if step in starts for other in needed)
        return [(step, other) for step, other in pairs if starts[step] < starts.get(other, 0)]

    def applied_to(self, segments: Sequence[Segment]) -> list[Segment]:
        """Give each segment its step's span and words. One whose step has gone keeps its own, as far as is free."""
        spans, labels = {step.id: step.span for step in self.steps}, self.labels()
        shown = [
            _as_step(each, spans[each.step_id], labels[each.step_id]) if each.step_id in spans else each
            for each in segments
        ]
        if spans and any(each.demo_span and each.step_id not in spans for each in shown):
            shown = _apart(sorted(shown, key=lambda each: (not each.accepted, each.step_id not in spans)))
        stale = self._with_stale_reasons(shown)
        return sorted((replace(each, evidence=None) if each in stale else each for each in shown), key=lambda s: s.id)

    def _with_stale_reasons(self, segments: Sequence[Segment]) -> set[Segment]:
        """The reason for a swap or a repeat is about another step too, which may have changed since it was accepted."""
        explained = [each for each in segments if each.accepted and each.evidence]
        swaps = [each for each in explained if each.kind == "out_of_order" and each.step_id]
        swapped = set(chain(*self.inversions(segments))) if swaps else ()
        stale = {each for each in swaps if each.step_id not in swapped}
        done = [each.demo_span for each in segments if each.span and each.demo_span]
        for each in explained:
            repeated = each.evidence.demo_time if each.evidence and each.kind == "extra" else None
            if repeated is not None and not any(start <= repeated < end for start, end in done):
                stale.add(each)
        return stale


_STEPS = TypeAdapter(tuple[ProcedureStep, ...])


class Procedures:
    """Works within the transaction of the reader or writer that it is given."""

    def __init__(self, reader: Reader, demonstration_id: int) -> None:
        self._run = reader.connection.execute
        self._view = {"demonstration_id": demonstration_id}
        self._own = procedures.c.demonstration_id == demonstration_id
        self._names = step_names.c.demonstration_id == demonstration_id

    def get(self, as_of: int = NOW) -> Procedure:
        """Return the last version that is not undone. It has no author if there is none."""
        made = procedures.c.revision_id
        in_force = or_(made.is_(None), (timeline_revisions.c.status == "done") & (made <= as_of))
        query = select(*procedures.c["steps", "author", "revision_id"]).outerjoin(timeline_revisions)
        row = self._run(query.where(self._own, in_force).order_by(made.desc(), procedures.c.id.desc()).limit(1)).first()
        if row is None:
            return Procedure()
        names = {name.step_id: name for name in self._run(select(step_names).where(self._names))}
        steps = (
            replace(step, text=name.text, named_by=name.model)
            if not step.text and (name := names.get(step.id))
            else step
            for step in _STEPS.validate_python(row.steps)
        )
        return Procedure(tuple(steps), row.author, row.revision_id)

    def put(self, steps: Sequence[ProcedureStep], author: str, revision: int | None) -> None:
        """Models' names are kept apart, so that undo neither takes them away nor brings old ones back."""
        for step in steps:
            if step.named_by:
                self._put_name("OR IGNORE", step.id, step.text, step.named_by, final=False)
        own = tuple(replace(step, text=step.own_text, named_by=None) for step in steps)
        row = {"revision_id": revision, "author": author, "created": time.time()}
        row |= {"last_step_id": max((step.id for step in steps), default=0)}
        self._run(insert(procedures), self._view | row | {"steps": _STEPS.dump_python(own, exclude_defaults=True)})

    def changed_by(self, revision: int) -> bool:
        return bool(self._run(select(procedures.c.id).where(self._own, procedures.c.revision_id == revision)).first())

    def new_ids(self) -> Iterator[int]:
        """No version has had these, so a timeline never takes a new step for an old one."""
        return count((self._run(select(func.max(procedures.c.last_step_id)).where(self._own)).scalar() or 0) + 1)

    def name(self, step_id: int, text: str, model: str, final: bool) -> None:
        """Keep a model's name for a step. It shows while the step has no person's text."""
        self._put_name("OR REPLACE", step_id, text, model, final)

    def finally_named(self) -> set[int]:
        return set(self._run(select(step_names.c.step_id).where(self._names, step_names.c.final)).scalars())

    def _put_name(self, on_conflict: str, step_id: int, text: str, model: str, final: bool) -> None:
        row = {"step_id": step_id, "text": text, "model": model, "final": final}
        self._run(insert(step_names).prefix_with(on_conflict), self._view | row)


def unnamed(number: int) -> str:
    return f"Step {number}"


def _as_step(segment: Segment, span: Span, words: str) -> Segment:
    if segment.demo_span != span:
        segment = replace(segment, demo_span=span, evidence=None)
    return replace(segment, text=words) if segment.demo_text is None else replace(segment, demo_text=words)


def _apart(segments: Sequence[Segment]) -> list[Segment]:
    """Where two overlap in the demonstration, the later in the list gives way."""
    taken: list[Span] = []
    kept = []
    for segment in segments:
        if segment.demo_span and (free := clear_of(segment.demo_span, taken)) != segment.demo_span:
            segment = replace(segment, demo_span=free, evidence=None)
        if segment.demo_span:
            taken.append(segment.demo_span)
        if segment.span or segment.demo_span:
            kept.append(segment)
    return kept
