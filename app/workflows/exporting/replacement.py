"""What an export may take the place of."""

from pathlib import Path

from sqlalchemy import select

from app.errors import UserError
from app.formats.words import counted, some_of
from app.project.schema import views
from app.workflows.exporting.selection import Selection
from app.workflows.runtime.output import Subjects

_WAYS_OUT = "Export those too, choose another place, or ask to replace it (--replace)."


def subjects_of(selection: Selection) -> Subjects:
    return {selection.identity.of_take(take): take.name for take in selection.takes}


def require_no_loss(selection: Selection, earlier: Subjects | None, replace: bool, some_classes: bool) -> list[str]:
    """Refuse to drop takes of the `earlier` export, but for those that were removed here. Say which are dropped."""
    reader, out = selection.reader, selection.summary.path
    if some_classes and earlier != {} and not replace:
        advice = "Choose another place, or ask to replace it (--replace)."
        raise UserError(f"{out} holds an export that may have other classes, which would be lost. {advice}")
    if earlier is None:
        if not replace and len(selection.takes) < len(reader.takes()):
            raise UserError(f"{out} holds an export that may have other takes, which would be lost. {_WAYS_OUT}")
        return []
    exported = subjects_of(selection)
    if not (dropped := {uid: name for uid, name in earlier.items() if uid not in exported}):
        return []
    removed = set(map(selection.identity.of_take, reader.takes(removed=True)))
    if not replace and (lost := [name for uid, name in dropped.items() if uid not in removed]):
        takes = counted(len(lost), "other take")
        raise UserError(f"{out} holds an export of {takes}, which would be lost: {some_of(lost)}. {_WAYS_OUT}")
    takes = f"{counted(len(dropped), 'take')} that this one lacks"
    return [f"Replaced an export that had {takes}: {some_of(list(dropped.values()))}."]


def footage_in(selection: Selection, folder: Path) -> set[Path]:
    """Return the project's own footage in the folder, as when it was imported from an export there."""
    reader, folder = selection.reader, folder.resolve()
    if not folder.is_dir():
        return set()
    stored = (reader.folder / path for path in reader.connection.scalars(select(views.c.path)))
    return {path for path in stored if path.is_relative_to(folder)}
