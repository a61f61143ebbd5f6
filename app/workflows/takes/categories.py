"""COCO's category ids. A project gives a name its id once, so that its exports agree with each other and its input."""

from collections.abc import Iterable
from contextlib import suppress
from typing import Any

from sqlalchemy import func, select
from sqlalchemy.exc import DatabaseError

from app.formats.coco import Category
from app.project import Project, Reader, StorageError, Writer
from app.project.schema import objects, takes

_SETTING = "categories"
Row = dict[str, Any]


class _Table:
    def __init__(self, reader: Reader) -> None:
        self.rows: list[Row] = reader.setting(_SETTING, [])
        self.ids: dict[str, int] = {row["name"]: row["id"] for row in reversed(self.rows)}
        """Where a file gave one name two ids, the first."""
        self.taken = {row["id"] for row in self.rows}
        self._highest = max(self.taken, default=0)

    def add(self, name: str, id_: int | None = None, supercategory: str = "", imported: bool = False) -> None:
        id_ = self._highest + 1 if id_ is None else id_
        self.rows.append({"id": id_, "name": name, "supercategory": supercategory, "imported": imported})
        self.ids.setdefault(name, id_)
        self.taken.add(id_)
        self._highest = max(self._highest, id_)

    def number(self, names: Iterable[str]) -> bool:
        new = [name for name in names if name not in self.ids]
        for name in new:
            self.add(name)
        return bool(new)


def adopt(writer: Writer, categories: Iterable[Category]) -> list[str]:
    """Keep a file's ids, of which those in use come first. Return the names that exports will number otherwise."""
    table = _Table(writer)
    wanted: dict[str, int] = {}
    earlier, before = set(table.ids), len(table.rows)
    for category in categories:
        if category.name and category.number is not None:
            wanted.setdefault(category.name, category.number)
            if category.name not in earlier and category.number not in table.taken:
                table.add(category.name, category.number, category.supercategory or "", imported=True)
    if len(table.rows) > before:
        writer.set_setting(_SETTING, table.rows)
    return [name for name, id_ in wanted.items() if table.ids.get(name) != id_]


def for_export(project: Project, reader: Reader, exported: Iterable[str]) -> tuple[dict[str, int], list[Row]]:
    """Return each name's id, and COCO's list: all that were imported or that any take uses, whichever is exported.

    What is left of a damaged project, or of one on a full disk, can still be exported.
    """
    used = select(objects.c.name).join(takes).where(~objects.c.deleted, ~takes.c.removed).group_by(objects.c.name)
    names: dict[str, None] = {}
    with suppress(DatabaseError):
        names = dict.fromkeys(reader.connection.scalars(used.order_by(func.min(objects.c.id))))
    names |= dict.fromkeys(exported)
    table = _Table(reader)
    if table.number(names):
        with suppress(StorageError), project.write() as writer:
            table = _Table(writer)
            table.number(names)
            writer.set_setting(_SETTING, table.rows)
    listed = sorted((row for row in table.rows if row["imported"] or row["name"] in names), key=lambda row: row["id"])
    return table.ids, [{key: row[key] for key in ("id", "name", "supercategory")} for row in listed]


def numbers(reader: Reader) -> dict[str, int]:
    """Return the id that each name has had in exports or imported files."""
    return _Table(reader).ids
