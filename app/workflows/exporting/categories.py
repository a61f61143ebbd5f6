"""What a trainer is told each object is: its class or, in a project with no list of classes, its name."""

from collections.abc import Sequence
from enum import Enum, auto
from functools import cached_property
from typing import Any

from app.errors import UserError
from app.formats.names import folded, on_one_line
from app.formats.words import counted, some_of
from app.project import Project, Reader, TakeObject
from app.project.classes import class_list
from app.workflows import classes
from app.workflows.takes import categories


class Standing(Enum):
    LISTED = auto()
    UNDECIDED = auto()
    """It has no class yet, or only a suggested one. Where it shows, a frame is only partly labelled."""
    BACKGROUND = auto()
    """A person has left it with no class."""
    FILTERED = auto()


class Categories:
    def __init__(self, project: Project, reader: Reader, only: Sequence[str], suggestions: bool) -> None:
        self._project, self._reader, self._suggestions = project, reader, suggestions
        self.classes = class_list(reader)
        self._only_ids = {each.id for each in classes.find_all(reader, only)} if self.classes and only else set()
        self._only_names = set() if self.classes else {folded(on_one_line(name)) for name in only}
        self._names: set[str] = set()
        self._unlisted: dict[Standing, list[str]] = {Standing.UNDECIDED: [], Standing.BACKGROUND: []}

    def standing(self, thing: TakeObject) -> Standing:
        if not self.classes:
            is_wanted = not self._only_names or folded(thing.name) in self._only_names
            return Standing.LISTED if is_wanted else Standing.FILTERED
        own, is_decided = self.classes.of(thing), thing.classed_by is not None and not thing.class_suggested
        if self._only_ids and (own.id not in self._only_ids if own else is_decided):
            return Standing.FILTERED
        if own and (self._suggestions or not thing.class_suggested):
            return Standing.LISTED
        return Standing.BACKGROUND if is_decided else Standing.UNDECIDED

    def meet(self, thing: TakeObject, is_labelled: bool) -> None:
        """Call it for every object that is not filtered out, before asking for ids."""
        self._names.add(thing.name)
        if is_labelled and (standing := self.standing(thing)) in self._unlisted:
            self._unlisted[standing].append(thing.name)

    def require_known(self) -> None:
        if unknown := sorted(self._only_names - set(map(folded, self._names))):
            raise UserError(f"The project has no list of classes, and no object here is called {some_of(unknown)}.")

    def id_of(self, thing: TakeObject) -> int | None:
        if self.standing(thing) != Standing.LISTED:
            return None
        return thing.class_id if self.classes else self._by_name[0][thing.name]

    @cached_property
    def rows(self) -> list[dict[str, Any]]:
        """COCO's list, in the order of the ids."""
        if not self.classes:
            return [row for row in self._by_name[1] if not self._only_names or folded(row["name"]) in self._only_names]
        return [
            each.coco_fields | {"id": each.id, "name": each.name, "supercategory": each.supercategory}
            for each in self.classes
            if not self._only_ids or each.id in self._only_ids
        ]

    def omissions(self) -> list[str]:
        causes = {
            Standing.UNDECIDED: "with no accepted class, which leaves the frames that show them partly labelled",
            Standing.BACKGROUND: "that a person left with no class, and that so count as background",
        }
        return [
            f"No category lists {counted(len(names), 'object')} {causes[standing]}: {some_of(names)}."
            for standing, names in self._unlisted.items()
            if names
        ]

    @cached_property
    def _by_name(self) -> tuple[dict[str, int], list[dict[str, Any]]]:
        return categories.for_export(self._project, self._reader, sorted(self._names))
