"""Gives imported objects their classes, in a project that has a list of classes or is to get one."""

import re
from collections.abc import Iterable
from typing import Any

from sqlalchemy import exists, select

from app.formats.manifest import ClassInfo, ObjectInfo
from app.formats.names import folded, tidy
from app.formats.words import some_of
from app.project import Reader, Writer
from app.project.classes import ObjectClass, has_classes, list_version
from app.project.schema import objects
from app.workflows.classes.additions import by_name, join
from app.workflows.importing.file_lists import FileLists
from app.workflows.importing.report import Report
from app.workflows.takes import MAX_NAME

_NUMBER = re.compile(r"_\d+$")
"""Ego-Exo4D's names are like `knife_0`."""


class Classing:
    """For one import. A project with objects and no list gets none unless that is `asked`, so its exports stay."""

    def __init__(self, reader: Reader, report: Report, asked: bool) -> None:
        self._report, self._asked = report, asked
        self._had_list = has_classes(reader)
        self._was_empty = not reader.connection.scalar(select(exists().select_from(objects)))
        self._known: tuple[int, dict[str, ObjectClass]] = -1, {}

    def applies_to(self, lists: FileLists | None) -> bool:
        return self._had_list or self._asked or bool(self._was_empty and lists and lists.is_a_list)

    def fields(
        self, writer: Writer, lists: FileLists | None, infos: list[ObjectInfo], author: str
    ) -> list[dict[str, Any]]:
        """Return each object's class fields. A list gains the classes that are used, and a new one all the file's."""
        if not self.applies_to(lists):
            if lists and lists.is_a_list and not lists.is_joined:
                self._report.note("The project has no list of classes, so it got none. To start one, add --classes.")
                lists.is_joined = True
            return [_fields(None, None, False)] * len(infos)
        lists = lists or FileLists()
        if not lists.is_joined and (self._asked or not self._had_list):
            self._join(writer, lists.classes)
        lists.is_joined = True
        known = self._classes(writer)
        wanted = (info.class_name or (self._asked and not lists.is_a_list and _plain_name(info)) for info in infos)
        if new := [name for name in wanted if name and _key(name) not in known]:
            self._join(writer, (lists.by_name.get(folded(name)) or ClassInfo(name=name) for name in new))
            known = self._classes(writer)
        return [_class_of(info, known, author) for info in infos]

    def _join(self, writer: Writer, given: Iterable[ClassInfo]) -> None:
        added = join(writer, given)
        self._report.classes += [each.name for each in added.new]
        if added.renumbered:
            self._report.note(
                f"Exports will have other ids for {some_of(added.renumbered)}, as the list numbers them otherwise."
            )

    def _classes(self, reader: Reader) -> dict[str, ObjectClass]:
        if (version := list_version(reader)) != self._known[0]:
            self._known = version, by_name(reader)
        return self._known[1]


def _class_of(info: ObjectInfo, known: dict[str, ObjectClass], author: str) -> dict[str, Any]:
    if info.classed_by and not info.class_name:
        return _fields(None, info.classed_by, False)
    names = [info.class_name] if info.class_name else [info.name, _plain_name(info)] if info.named_by else []
    own = next((known[_key(name)] for name in names if name and _key(name) in known), None)
    if own is None:
        return _fields(None, None, False)
    if info.class_name:
        return _fields(own.id, info.classed_by or author, info.class_suggested)
    # An export of Crossview's own says who chose the name. If that also wrote the description, it may be a model.
    return _fields(own.id, info.named_by, info.named_by == info.described_by)


def _fields(class_id: int | None, by: str | None, suggested: bool) -> dict[str, Any]:
    return {"class_id": class_id, "classed_by": by, "class_suggested": suggested}


def _plain_name(info: ObjectInfo) -> str | None:
    return _NUMBER.sub("", info.name) if info.named_by else None


def _key(name: str) -> str:
    return folded(tidy(name)[:MAX_NAME])
