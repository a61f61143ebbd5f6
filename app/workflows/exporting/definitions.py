"""What an export says of classes and attributes, so that they import back."""

from collections.abc import Iterable, Iterator
from typing import Any

from app.formats.manifest import DEFINITIONS, AttributeInfo, ClassInfo, Definitions, ValueInfo
from app.project import Reader, View
from app.project.attributes import AttributeValue, attributes_of
from app.project.classes import ClassList


class Lists:
    """The project's classes and attributes."""

    def __init__(self, reader: Reader, classes: ClassList) -> None:
        self.classes = classes
        self.attributes = {each.id: each for each in attributes_of(reader)}

    def members(self) -> Iterator[tuple[str, Any]]:
        """Yield what they add to the top level of a file."""
        if self.classes or self.attributes:
            yield DEFINITIONS, self._definitions().model_dump()

    def value_infos(self, values: Iterable[AttributeValue], views: list[View]) -> list[ValueInfo]:
        """Those of a removed view are left out, as its masks are."""
        view_names = {None: None} | {view.id: view.name for view in views}
        return [
            ValueInfo(
                attribute=self.attributes[each.attribute_id].name,
                value=each.value,
                start=each.start,
                end=each.end,
                view=view_names[each.view_id],
                author=each.author,
            )
            for each in values
            if each.view_id in view_names
        ]

    def _definitions(self) -> Definitions:
        by_id = self.classes.by_id
        classes = [ClassInfo.model_validate(vars(each) | {"extra": each.coco_fields}) for each in self.classes]
        attributes = [
            AttributeInfo(
                name=each.name,
                kind=each.kind,
                choices=each.choices,
                classes=[by_id[class_id].name for class_id in each.class_ids if class_id in by_id],
            )
            for each in self.attributes.values()
        ]
        return Definitions(classes=classes, attributes=attributes)
