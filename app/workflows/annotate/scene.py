"""What a person had before them when they made an edit, and what the edit changes."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from app.errors import UserError
from app.project import Annotation, Place, Reader, State, TakeObject, UndoStep, Version, View, Writer
from app.project.team import Assignments
from app.workflows.annotate.edits import BaseEdit
from model_zoo.arrays import Mask


class Rival(NamedTuple):
    author: str
    annotation: Annotation | None
    """What is in force."""


@dataclass(frozen=True)
class Scene:
    views: dict[int, View]
    """The views on show, in the order of the panes."""
    view: View
    """The edit's own."""
    frames: dict[int, int]
    objects: dict[int, TakeObject]
    selected: int | None
    annotations: dict[tuple[int, int], Annotation]
    """By object id and view id."""
    rivals: dict[Place, Rival]
    """The masks that somebody else has changed since the page showed them."""

    def of(self, view_id: int) -> Annotation | None:
        """Return the selected object's annotation in a view."""
        return self.annotations.get((self.selected or 0, view_id))

    def place(self, object_id: int, view_id: int) -> Place:
        return Place(object_id, view_id, self.frames[view_id])

    def require_selected(self) -> int:
        if self.selected is None:
            raise UserError("Select an object first.")
        return self.selected


@dataclass(frozen=True)
class Change:
    """With no `label`, nothing is written, and `object_id` is selected."""

    label: str | None
    object_id: int | None
    """With a label and a mask to `draw`, None starts a new object."""
    view_id: int
    draw: Annotation | None = None
    masks: dict[Place, Annotation | None] = field(default_factory=dict)
    fields: dict[str, Any] = field(default_factory=dict)
    store: Callable[[Writer, UndoStep], None] | None = None
    """Writes what is neither a mask nor one of the object's fields."""
    classed: tuple[int, ...] = ()
    """The objects whose class it decides, from which the describer learns."""
    notice: str = ""
    repaint: Callable[[Mask], Mask] | None = None
    """Where only a part of the mask changes: makes that change to a mask of the same size, and returns it."""


@dataclass(frozen=True)
class Outcome:
    selected: int | None
    notice: str = ""
    time: float | None = None
    """Where an undo or a redo took effect, if that is not on show."""
    conflict: bool = False
    """The notice says that the edit crossed another person's."""


def begin_step(
    writer: Writer, author: str, edit: BaseEdit, label: str, object_id: int | None, view_id: int
) -> UndoStep:
    """Start the edit's step, which also puts its take in progress."""
    Assignments(writer).begin(edit.take_id, author)
    where = {"object_id": object_id, "view_id": view_id, "frame": edit.frames[view_id]}
    return writer.begin_step(edit.take_id, author, label, token=edit.token, undoable=True, **where)


def if_live(reader: Reader, object_id: int | None) -> int | None:
    return None if object_id is None or reader.object(object_id).deleted else object_id


def is_settled(annotation: Annotation | None) -> bool:
    """Say whether this is a mask that a person or an imported file stands behind."""
    return annotation is not None and annotation.state == State.ACCEPTED


def read_scene(reader: Reader, edit: BaseEdit, author: str) -> Scene:
    reader.live_take(edit.take_id)
    views = {view.id: view for view in reader.views(edit.take_id) if view.id in edit.frames}
    if edit.view_id not in views:
        raise UserError("That view has no picture at this time.")
    frames = {view_id: edit.frames[view_id] for view_id in views}
    objects = {thing.id: thing for thing in reader.objects(edit.take_id)}
    annotations, rivals = {}, {}
    for view_id, frame in frames.items():
        for object_id, head in reader.versions_at(edit.take_id, view_id, frame).items():
            place = Place(object_id, view_id, frame)
            seen, rival = _as_seen([head] if head.revision <= edit.seen else reader.history(place), edit, author)
            if seen:
                annotations[object_id, view_id] = seen
            if rival:
                rivals[place] = Rival(rival, head.annotation)
    selected = edit.object_id if edit.object_id in objects else None
    return Scene(views, views[edit.view_id], frames, objects, selected, annotations, rivals)


def _as_seen(history: Iterable[Version], edit: BaseEdit, author: str) -> tuple[Annotation | None, str | None]:
    """Return the mask that the person knew of, and who else has changed it since. A person knows their own edits."""
    seen, unseen = None, []
    for version in history:
        by_model = version.annotation is not None and version.annotation.how.by_model
        if version.revision <= edit.seen or (version.author == author and not by_model):
            seen = version.annotation
            break
        if not by_model:
            unseen.append(version)
    # To clear a suggestion is no work worth a warning.
    return seen, next((each.author for each in unseen if each.annotation or (seen and not seen.how.by_model)), None)
