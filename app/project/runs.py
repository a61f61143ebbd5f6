"""Runs: one model's predictions, kept apart from the annotations, and how they score."""

from collections.abc import Iterable, Sequence
from typing import Any

from sqlalchemy import Row, Select, and_, bindparam, delete, func, insert, select, update

from app.errors import UserError
from app.masks.rle import Rle
from app.project.cases import QUESTION, Answer, Question, Run
from app.project.reader import Reader
from app.project.records import KEPT, Extra, Place
from app.project.schema import (
    candidates,
    case_notes,
    cases,
    masks,
    objects,
    revisions,
    runs,
    settings,
    steps,
    takes,
    views,
)

_QUESTIONS = select(cases.c.id, *cases.c[Question._fields])


class Runs:
    """Works within the transaction of the reader or writer that it is given."""

    def __init__(self, reader: Reader) -> None:
        self._run = reader.connection.execute

    def all(self) -> list[Run]:
        return [Run(**row._mapping) for row in self._run(select(runs).order_by(runs.c.id.desc()))]

    def find(self, name: str) -> Run | None:
        row = self._run(select(runs).where(runs.c.name == name)).first()
        return Run(**row._mapping) if row else None

    def get(self, name: str) -> Run:
        if run := self.find(name):
            return run
        names = ", ".join(run.name for run in self.all()[:10])
        raise UserError(f"This project has no run called {name}." + f" It has {names}." * bool(names))

    def add(self, name: str, options: Extra) -> Run:
        if self.find(name):
            raise UserError(f"There is a run called {name} already. Choose another name.")
        self._run(insert(runs), {"name": name, "options": options, "remarks": [], "changes": 0})
        return self.get(name)

    def update(self, run_id: int, **fields: Any) -> None:
        self._run(update(runs).where(runs.c.id == run_id).values(changes=runs.c.changes + 1, **fields))

    def delete(self, run_id: int) -> None:
        own = cases.c.run_id == run_id
        self._run(delete(candidates).where(candidates.c.case_id.in_(select(cases.c.id).where(own))))
        self._run(delete(cases).where(own))
        self._run(delete(runs).where(runs.c.id == run_id))

    def ask(self, run_id: int, questions: Sequence[Question]) -> None:
        if questions:
            self._run(insert(cases), [{"run_id": run_id, **question._asdict()} for question in questions])

    def questions(self, run_id: int, take_id: int, unanswered: bool = False) -> dict[int, Question]:
        query = _QUESTIONS.where(cases.c.run_id == run_id, cases.c.take_id == take_id).order_by(cases.c.id)
        rows = self._run(query.where(cases.c.visible.is_(None)) if unanswered else query)
        return {row[0]: Question(*row[1:]) for row in rows}

    def question(self, case_id: int) -> Question:
        if row := self._run(_QUESTIONS.where(cases.c.id == case_id)).first():
            return Question(*row[1:])
        raise UserError("That prediction belongs to a run that was deleted.")

    def unanswered(self, run_id: int) -> dict[int, int]:
        """Count them for each take that has any."""
        query = select(cases.c.take_id, func.count()).where(cases.c.run_id == run_id, cases.c.visible.is_(None))
        return {row[0]: row[1] for row in self._run(query.group_by(cases.c.take_id))}

    def answer(self, run_id: int, answers: dict[int, Answer]) -> None:
        rows, kept = [], []
        for case_id, each in answers.items():
            margin = each.score - each.masks[1][1] if len(each.masks) > 1 else None
            fields = {name: getattr(each, name) for name in ("visible", "model", "score", "round_trip")}
            rows.append({"case": case_id, "margin": margin, "scored_revision": None, **fields})
            kept.append(
                {"case_id": case_id, "masks": [(r.height, r.width, r.counts, score) for r, score in each.masks]}
            )
        if rows:
            self.set_fields(run_id, rows)
            self._run(insert(candidates).prefix_with("OR REPLACE"), kept)

    def answers(self, case_ids: Iterable[int]) -> dict[int, Answer]:
        """Leaves out the cases that have none."""
        return self._answers(cases.c.id.in_(case_ids))

    def answers_in(self, run_id: int, take_id: int) -> dict[int, Answer]:
        return self._answers(cases.c.run_id == run_id, cases.c.take_id == take_id)

    def _answers(self, *conditions: Any) -> dict[int, Answer]:
        fields = cases.c["id", "visible", "score", "model", "round_trip"]
        rows = self._run(select(*fields, candidates.c.masks).join(candidates).where(*conditions))
        return {
            row.id: Answer(row.visible, row.score, [(Rle(*m[:3]), m[3]) for m in row.masks], row.model, row.round_trip)
            for row in rows
        }

    def set_fields(self, run_id: int, rows: list[dict[str, Any]]) -> None:
        """Each row has the id under "case"."""
        if rows:
            self._run(update(cases).where(cases.c.id == bindparam("case")), rows)
            self.update(run_id)

    def unscored(self, run_id: int, after: int, limit: int) -> list[tuple[int, int]]:
        """Return the next cases whose answer or target has changed, each with the target's revision or 0."""
        place = zip(masks.c[Place._fields], cases.c["object_id", "target_view_id", "target_frame"], strict=True)
        now = func.coalesce(masks.c.revision_id, 0)
        query = select(cases.c.id, now).outerjoin(masks, and_(*(theirs == own for theirs, own in place)))
        # The sum keeps SQLite off the index by run, with which it would sort the whole run for every batch.
        query = query.where(
            cases.c.run_id + 0 == run_id, cases.c.id > after, cases.c.scored_revision.is_distinct_from(now)
        )
        return [(row[0], row[1]) for row in self._run(query.order_by(cases.c.id).limit(limit))]

    def stamp(self) -> tuple[Any, ...]:
        """Changes whenever any mask does, also by an undo or in another process."""
        return tuple(self._run(select(func.max(table.c.id))).scalar() for table in (steps, revisions))

    def listing(self, run_id: int) -> tuple[list[str], Sequence[Any]]:
        """Return the column names and the rows of a run's cases."""
        result = self._run(select(cases).where(cases.c.run_id == run_id))
        # The driver's own rows take half the time.
        return list(result.keys()), result.cursor.fetchall()

    def takes(self, run_id: int) -> Sequence[Row[Any]]:
        """Return the ids and names of the run's takes, but not of those that were removed."""
        live = takes.c.id.in_(_takes_of(run_id)), ~takes.c.removed
        return self._run(select(*takes.c["id", "name"]).where(*live)).all()

    def views(self, run_id: int) -> Sequence[Row[Any]]:
        live = views.c.take_id.in_(_takes_of(run_id)), ~views.c.removed
        return self._run(select(*views.c["id", "name", "role"]).where(*live)).all()

    def objects(self, run_id: int) -> Sequence[Row[Any]]:
        live = objects.c.take_id.in_(_takes_of(run_id)), ~objects.c.deleted
        return self._run(select(*objects.c["id", "name", "description"]).where(*live)).all()

    def scenarios(self) -> dict[int, str]:
        """Return the scenario of each take that Ego-Exo4D gave one."""
        scenario = settings.c.value["take"]["scenario"].as_string()
        rows = self._run(select(settings.c.key, scenario).where(settings.c.key.startswith(KEPT)))
        return {int(key.removeprefix(KEPT)): str(name) for key, name in rows if name}

    def notes(self) -> Sequence[Row[Any]]:
        return self._run(select(case_notes)).all()

    def note(self, question: Question) -> tuple[str, str]:
        """Return its tags and its note."""
        query = select(*case_notes.c["tags", "note"]).filter_by(**{name: getattr(question, name) for name in QUESTION})
        tags, note = self._run(query).first() or ("", "")
        return tags, note

    def put_note(self, question: Question, tags: str, note: str) -> None:
        row = {name: getattr(question, name) for name in QUESTION} | {"tags": tags, "note": note}
        self._run(insert(case_notes).prefix_with("OR REPLACE"), row)


def _takes_of(run_id: int) -> Select[Any]:
    return select(cases.c.take_id).where(cases.c.run_id == run_id)
