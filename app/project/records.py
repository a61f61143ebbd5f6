"""The values that the store takes and gives."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from enum import IntEnum, StrEnum
from pathlib import Path
from typing import Any, Literal, NamedTuple

from app.masks.rle import Rle

Split = Literal["train", "val", "test"]
Role = Literal["ego", "exo"]
Extra = dict[str, Any]
"""JSON that belongs to whoever wrote it, such as the fields that an importer keeps for export."""


@dataclass(frozen=True)
class Take:
    id: int
    name: str
    split: Split | None
    origin: str | None
    """What the take was imported as; unique, so that an import can be repeated."""
    removed: bool
    extra: Extra


@dataclass(frozen=True)
class View:
    id: int
    take_id: int
    name: str
    role: Role
    path: Path
    width: int
    height: int
    frame_count: int
    offset: float
    """The take's time, in seconds, at this view's own time zero."""
    extra: Extra


@dataclass(frozen=True)
class TakeObject:
    id: int
    take_id: int
    name: str
    named_by: str | None
    """Who or what chose the name; None for a placeholder."""
    description: str
    described_by: str | None
    deleted: bool
    extra: Extra
    class_id: int | None = None
    """It may be that of a removed class, which counts as none: ask `ClassList.of`."""
    classed_by: str | None = None
    """The person, the imported file, or the model."""
    class_suggested: bool = False


class Place(NamedTuple):
    """Where a mask belongs. `frame` is one of the view's own frame numbers."""

    object_id: int
    view_id: int
    frame: int


class State(StrEnum):
    SUGGESTED = "suggested"
    ACCEPTED = "accepted"
    NOT_VISIBLE = "not_visible"


class How(StrEnum):
    MATCHED = "matched"
    TRACKED = "tracked"
    PICKED = "picked"
    DRAWN = "drawn"
    ACCEPTED = "accepted"
    ACCEPTED_IN_RANGE = "accepted_in_range"
    IMPORTED = "imported"

    @property
    def by_model(self) -> bool:
        return self in (How.MATCHED, How.TRACKED)


class Mark(IntEnum):
    """An annotation in one digit, for timelines."""

    ACCEPTED = 1
    NOT_VISIBLE = 2
    SUGGESTED = 3
    SUGGESTED_NOT_VISIBLE = 4
    DOUBTFUL = 5


SUGGESTIONS = (Mark.SUGGESTED, Mark.SUGGESTED_NOT_VISIBLE, Mark.DOUBTFUL)


@dataclass(frozen=True, slots=True)
class Annotation:
    """What is known of one object in one frame."""

    state: State
    rle: Rle | None
    """None if the object is not visible, or is suggested not to be."""
    how: How
    author: str
    """The person, the imported file, or the model."""
    model: str | None = None
    """The model whose pixels these are, or that helped to draw them."""
    score: float | None = None
    doubtful: bool = False
    extra: Extra = field(default_factory=dict)
    revision: int | None = field(default=None, compare=False)
    """Set by the store."""

    @property
    def mark(self) -> Mark:
        if self.state != State.SUGGESTED:
            return Mark.ACCEPTED if self.rle else Mark.NOT_VISIBLE
        if self.doubtful:
            return Mark.DOUBTFUL
        return Mark.SUGGESTED if self.rle else Mark.SUGGESTED_NOT_VISIBLE


class MaskColumns(NamedTuple):
    """Many annotations, as one sequence for each field. The last three are None where an object is not visible."""

    object_id: Sequence[int]
    view_id: Sequence[int]
    frame: Sequence[int]
    state: Sequence[str]
    author: Sequence[str]
    model: Sequence[str | None]
    score: Sequence[float | None]
    height: Sequence[int | None]
    width: Sequence[int | None]
    counts: Sequence[str | None]


class Version(NamedTuple):
    """One revision of a mask, with who caused it: for a suggestion, whoever set the model going."""

    revision: int
    author: str
    created: float
    annotation: Annotation | None
    """None is a clearing."""


@dataclass(frozen=True)
class UndoStep:
    """One action, which is undone as a whole. What models add in answer to it joins it."""

    id: int
    take_id: int
    author: str
    label: str
    object_id: int | None
    view_id: int | None
    frame: int | None


PRELABELLED = "prelabelled"
"""In the `extra` of an object that pre-labelling has added."""
KEPT = "egoexo4d/"


def kept_setting(take_id: int) -> str:
    """Where a take's other Ego-Exo4D fields wait for export. They are too large to load with every list of takes."""
    return f"{KEPT}{take_id}"
