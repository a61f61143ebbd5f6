"""The objects that wait for a person, one after the other, over all takes."""

from dataclasses import dataclass

import numpy as np

from app.project import Mark, Reader
from app.project.queue import Waiting, waiting_objects
from app.project.records import SUGGESTIONS
from app.workflows.runtime.workspace import Workspace


@dataclass(frozen=True)
class Item:
    take_id: int
    object_id: int
    view_id: int | None
    time: float | None
    """Of its first suggested mask or, failing that, of its first label."""


@dataclass(frozen=True)
class Queue:
    objects: int
    takes: int
    newest_prelabelled: int | None
    """A page that has not been offered this object yet opens on the queue."""
    item: Item | None


def queue(workspace: Workspace, after: int | None, with_item: bool = True) -> Queue:
    """Return the object that follows `after`, going round, and how much waits.

    It starts in the person's own takes. Those of other people, and finished ones, are left out.
    """
    with workspace.project.read() as reader:
        waiting = waiting_objects(reader, workspace.author)
        item = _item(workspace, reader, _following(reader, waiting, after)) if waiting and with_item else None
    newest = max((each.object_id for each in waiting if each.prelabelled), default=None)
    return Queue(len(waiting), len({each.take_id for each in waiting}), newest, item)


def _following(reader: Reader, waiting: list[Waiting], after: int | None) -> Waiting:
    if after is None:
        return waiting[0]
    place = reader.object(after).take_id, after
    return min([each for each in waiting if (each.take_id, each.object_id) > place] or waiting)


def _item(workspace: Workspace, reader: Reader, waiting: Waiting) -> Item:
    firsts = []
    for view in reader.views(waiting.take_id):
        for frames, marks in reader.marks(waiting.take_id, waiting.object_id, view.id).values():
            ranks = 2 * ~np.isin(marks, SUGGESTIONS) + np.isin(marks, (Mark.NOT_VISIBLE, Mark.SUGGESTED_NOT_VISIBLE))
            best = int(ranks.argmin())
            firsts.append((int(ranks[best]), workspace.time_of(view, int(frames[best])), view.id))
    _, time, view_id = min(firsts, default=(0, None, None))
    return Item(waiting.take_id, waiting.object_id, view_id, time)
