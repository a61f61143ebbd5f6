"""Stores the attribute values of an imported take. Those that a person has touched stay as they are."""

from collections import defaultdict
from collections.abc import Iterator
from itertools import groupby
from operator import itemgetter
from typing import Any

from sqlalchemy import delete, exists, insert, select

from app.formats.manifest import AttributeInfo, ValueInfo
from app.project import Writer
from app.project.schema import attribute_values, objects, value_revisions
from app.workflows.classes import attributes
from app.workflows.importing.draft import Draft
from app.workflows.importing.file_lists import FileLists

_FIELDS = "value", "start", "end", "view_id"
_IS_TOUCHED = exists().where(value_revisions.c.value_id == attribute_values.c.id)


def store_values(writer: Writer, draft: Draft, take_id: int, object_ids: dict[str, int], views: dict[str, int]) -> bool:
    """Say whether anything has changed."""
    given = {
        object_id: [*draft.objects[key].attributes, *_of_shapes(draft, key)] for key, object_id in object_ids.items()
    }
    lists = draft.lists or FileLists()
    if not (any(given.values()) or lists.attributes):
        return False
    known = attributes.join(writer, _definitions(lists, [value for own in given.values() for value in own]))
    wanted: dict[tuple[int, int], list[dict[str, Any]]] = defaultdict(list)
    for object_id, values in given.items():
        for each in (each for each in values if each.attribute in known and each.view in (None, *views)):
            row = each.model_dump(include={"value", "author"}) | {"start": each.start, "end": each.end}
            wanted[object_id, known[each.attribute].id].append(row | {"view_id": views.get(each.view or "")})
    stored = defaultdict(list)
    query = select(attribute_values, _IS_TOUCHED.label("touched")).join(objects).where(objects.c.take_id == take_id)
    for found in writer.connection.execute(query.order_by(attribute_values.c.id)):
        stored[found.object_id, found.attribute_id].append(found)
    new = []
    for key, rows in wanted.items():
        before = [[getattr(old, name) for name in _FIELDS] for old in stored[key] if not old.deleted]
        if before == [[row[name] for name in _FIELDS] for row in rows]:
            continue
        if any(old.touched for old in stored[key]):
            draft.notes[f"{draft.name}: kept a person's value of an attribute in place of the file's."] += 1
            continue
        if stored[key]:
            own = attribute_values.c.object_id == key[0], attribute_values.c.attribute_id == key[1]
            writer.connection.execute(delete(attribute_values).where(*own))
        new += [row | {"object_id": key[0], "attribute_id": key[1], "deleted": False} for row in rows]
    if new:
        writer.connection.execute(insert(attribute_values), new)
    return bool(new)


def _definitions(lists: FileLists, values: list[ValueInfo]) -> list[AttributeInfo]:
    """Where a file does not define an attribute, its values in this take do."""
    met = FileLists()
    for each in values:
        if each.attribute not in lists.attributes:
            met.meet({each.attribute: each.value})
    return [info for info in (met.attributes | lists.attributes).values() if attributes.is_attribute(info.name)]


def _of_shapes(draft: Draft, key: str) -> Iterator[ValueInfo]:
    """A value that all of an object's shapes have is the whole object's. Others hold over their runs of frames."""
    shown = sorted(draft.shown.get(key, {}).items())
    for name in dict.fromkeys(name for _, values in shown for name in values):
        series = [(frame, values.get(name)) for frame, values in shown]
        runs = [(value, [frame for frame, _ in run]) for value, run in groupby(series, itemgetter(1))]
        for value, frames in (run for run in runs if run[0] is not None):
            info = ValueInfo(attribute=name, value=value, author=draft.author)
            if len(runs) > 1:
                (view,) = draft.views.values()
                info.start, info.end = (view.clip.time_of(frames[end]) + view.offset for end in (0, -1))
            yield info
