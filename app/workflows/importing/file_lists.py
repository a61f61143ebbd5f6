"""The classes and attributes that an imported file brings."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any

from app.formats import json_stream
from app.formats.manifest import DEFINITIONS, AttributeInfo, ClassInfo, Definitions
from app.formats.names import folded
from app.workflows.classes.attributes import is_attribute

_MOST_CHOICES, _LONGEST_CHOICE = 30, 60


@dataclass
class FileLists:
    """All the takes of one file share it."""

    classes: list[ClassInfo] = field(default_factory=list)
    attributes: dict[str, AttributeInfo] = field(default_factory=dict)
    is_a_list: bool = False
    """Whether its classes are a list that somebody drew up. COCO's categories may be only its objects' names."""
    is_joined: bool = False

    @cached_property
    def by_name(self) -> dict[str, ClassInfo]:
        return {folded(each.name): each for each in reversed(self.classes)}

    def meet(self, values: Mapping[str, Any]) -> None:
        """Work out each attribute's kind from its values: a few short texts are a choice."""
        for name, value in values.items():
            if value is None or not is_attribute(name):
                continue
            if (info := self.attributes.get(name)) is None:
                info = self.attributes[name] = AttributeInfo(
                    name=name, kind="flag" if isinstance(value, bool) else "choice"
                )
            if value in info.choices or (info.kind == "flag" and isinstance(value, bool)):
                continue
            is_short = isinstance(value, str) and len(value) <= _LONGEST_CHOICE
            if info.kind == "choice" and is_short and len(info.choices) < _MOST_CHOICES:
                info.choices.append(value)
            else:
                info.kind, info.choices = "text", []


def own_lists(file: Path) -> FileLists:
    """Read those of an export of Crossview's own."""
    given = json_stream.checked(next(json_stream.items(file, DEFINITIONS), {}), Definitions, f"{file}: {DEFINITIONS}")
    return FileLists(given.classes, {each.name: each for each in given.attributes}, is_a_list=bool(given.classes))
