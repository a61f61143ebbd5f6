"""Comparisons of a demonstration with an imitation, and the detectors' answers for them."""

import time
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from typing import Any

from pydantic import TypeAdapter
from sqlalchemy import Row, Select, func, insert, select, update
from sqlalchemy.dialects.sqlite import insert as upsert

from app.errors import UserError
from app.project.records import Extra
from app.project.schema import comparisons, detections, takes, timeline_revisions, views
from app.project.timelines import ANALYSIS, REALIGNMENT, Timelines
from model_zoo.imitation import Timeline


@dataclass(frozen=True)
class Comparison:
    id: int
    name: str
    demonstration_id: int
    imitation_id: int
    """Both are views."""
    removed: bool
    extra: Extra

    @property
    def failed_somewhere(self) -> bool:
        """A label file can call an imitation failed without saying where."""
        return bool(self.extra.get("failed_somewhere"))

    @property
    def demonstrates(self) -> bool:
        """Its imitation is a further demonstration of the procedure."""
        return bool(self.extra.get("demonstrates"))


@dataclass(frozen=True)
class Basis:
    """What people had said when a detector answered."""

    digest: str
    sentence: str


_TIMELINE = TypeAdapter(Timeline)


class Comparisons(Timelines):
    def all(self, containing: str = "", limit: int | None = None, removed: bool = False) -> list[Comparison]:
        named = comparisons.c.name.icontains(containing, autoescape=True)
        query = select(comparisons).where(comparisons.c.removed == removed, named)
        return self._list(query.order_by("id").limit(limit))

    def videos(self, containing: str, limit: int) -> Sequence[Row[int, str, str]]:
        """Return the id, take's name and name of the views that could be compared, the newest takes' first."""
        named = (takes.c.name + " " + views.c.name).icontains(containing, autoescape=True)
        query = select(views.c.id, takes.c.name, views.c.name).join(takes)
        query = query.where(~takes.c.removed, ~views.c.removed, views.c.frame_count > 1, named)
        return self._run(query.order_by(takes.c.id.desc(), views.c.role, views.c.id).limit(limit)).all()

    def get(self, comparison_id: int) -> Comparison:
        for found in self._list(select(comparisons).where(comparisons.c.id == comparison_id)):
            return found
        raise UserError(f"This project has no comparison {comparison_id}.")

    def beside(self, comparison_id: int, forwards: bool) -> Comparison | None:
        key = comparisons.c.id
        side, order = (key > comparison_id, key) if forwards else (key < comparison_id, key.desc())
        query = select(comparisons).where(side, ~comparisons.c.removed).order_by(order).limit(1)
        return next(iter(self._list(query)), None)

    def of_demonstration(self, view_id: int) -> list[Comparison]:
        """Return them newest first, with the removed ones."""
        query = select(comparisons).where(comparisons.c.demonstration_id == view_id)
        return self._list(query.order_by(comparisons.c.id.desc()))

    def corrected(self, view_id: int, limit: int) -> list[Comparison]:
        """Return the demonstration's comparisons that have labels, the last changed first. None is of val or test."""
        made = timeline_revisions.c
        query = select(comparisons).join(timeline_revisions).join(views, views.c.id == comparisons.c.imitation_id)
        query = query.join(takes).where(
            comparisons.c.demonstration_id == view_id,
            ~comparisons.c.removed,
            ~takes.c.removed,
            func.coalesce(takes.c.split, "train") == "train",
            made.status == "done",
            made.label.not_in([ANALYSIS, REALIGNMENT]),
        )
        return self._list(query.group_by(comparisons.c.id).order_by(func.max(made.id).desc()).limit(limit))

    def add(self, name: str, demonstration_id: int, imitation_id: int, extra: Extra | None = None) -> int:
        views = {"demonstration_id": demonstration_id, "imitation_id": imitation_id}
        return self._run(insert(comparisons), {"name": name, "removed": False, "extra": extra or {}, **views}).lastrowid

    def update(self, comparison_id: int, **fields: Any) -> None:
        self._run(update(comparisons).where(comparisons.c.id == comparison_id).values(fields))

    def detection(self, comparison_id: int) -> Timeline | None:
        """Return the answer that the timeline's suggestions came from or, failing that, the last of any."""
        return self._detection(detections.c.comparison_id == comparison_id)

    def basis(self, comparison_id: int) -> Basis | None:
        basis = self._latest(detections.c.basis, detections.c.comparison_id == comparison_id)
        return Basis(**basis) if basis else None

    def unguided_detection(self, comparison_id: int, detector: str) -> Timeline | None:
        """Return that detector's last answer that drew on nothing of a person's."""
        own = detections.c.comparison_id == comparison_id, detections.c.detector == detector
        return self._detection(*own, ~detections.c.guided)

    def guided(self, detector: str) -> set[int]:
        """Return the comparisons that the detector has judged with a person's help."""
        query = select(detections.c.comparison_id).where(detections.c.detector == detector, detections.c.guided)
        return set(self._run(query).scalars())

    def detectors(self) -> list[str]:
        return list(self._run(select(detections.c.detector).distinct().order_by("detector")).scalars())

    def put_detection(self, comparison_id: int, timeline: Timeline, guided: bool, basis: Basis | None = None) -> None:
        """An answer with no basis was made only to be scored, and does not displace the one that is shown."""
        key = {"comparison_id": comparison_id, "detector": timeline.detector, "guided": guided}
        row = {"result": asdict(timeline), "created": time.time(), "basis": asdict(basis) if basis else None}
        changes = row if basis else {"result": row["result"]}
        self._run(upsert(detections).values(key | row).on_conflict_do_update(index_elements=list(key), set_=changes))

    def _detection(self, *conditions: Any) -> Timeline | None:
        result = self._latest(detections.c.result, *conditions)
        return _TIMELINE.validate_python(result) if result else None

    def _latest(self, column: Any, *conditions: Any) -> Any:
        order = detections.c.basis.is_(None), detections.c.created.desc()
        return self._run(select(column).where(*conditions).order_by(*order).limit(1)).scalar()

    def _list(self, query: Select[Any]) -> list[Comparison]:
        return [Comparison(**row._mapping) for row in self._run(query)]
