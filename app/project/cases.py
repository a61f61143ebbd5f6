"""The values that a run is made of."""

from dataclasses import dataclass
from typing import NamedTuple

from app.masks.rle import Rle
from app.project.records import Extra, Place

QUESTION = ("object_id", "query_view_id", "query_frame", "target_view_id", "target_frame")


@dataclass(frozen=True)
class Run:
    id: int
    name: str
    model: str | None
    options: Extra
    remarks: list[str]
    """What was left out of it, and why."""
    changes: int

    @property
    def imported(self) -> bool:
        return "file" in self.options


class Question(NamedTuple):
    take_id: int
    object_id: int
    query_view_id: int
    query_frame: int
    query_revision: int
    target_view_id: int
    target_frame: int

    @property
    def target(self) -> Place:
        return Place(self.object_id, self.target_view_id, self.target_frame)


@dataclass(frozen=True)
class Answer:
    visible: bool
    score: float
    masks: list[tuple[Rle, float]]
    """The candidates with their scores, best first. The first is scored even if the object is said to be hidden."""
    model: str
    round_trip: float | None = None
    """The IoU of the query with the match of this answer back into its picture."""

    @property
    def mask(self) -> Rle | None:
        return self.masks[0][0] if self.masks else None
