"""EPIC-KITCHENS VISOR's sparse annotations: a file for each video, with named polygons on some of its frames."""

import csv
import re
from collections.abc import Mapping
from pathlib import Path
from typing import Annotated

import cv2
import numpy as np
from pydantic import AliasPath, BaseModel, Field

from app.errors import UserError
from app.formats.json_stream import checked
from app.formats.manifest import ClassInfo
from app.formats.names import tidy
from app.formats.shapes import Shape
from app.formats.text_files import read_text
from app.masks.rle import Rle, mask_to_rle
from app.masks.run_lengths import MAX_SIDE
from model_zoo.groups import grouped

NOUNS = "EPIC_100_noun_classes_v2.csv"
_DRAWN_ON = 1080, 1920
_Coordinate = Annotated[float, Field(ge=-MAX_SIDE, le=MAX_SIDE)]


class _Entity(BaseModel):
    name: str
    id: str | int | None = None
    class_id: int | None = None
    segments: list[list[tuple[_Coordinate, _Coordinate]]]
    exhaustive: str | None = None
    in_contact_object: str | int | None = None


class Frame(BaseModel):
    picture: str = Field(validation_alias=AliasPath("image", "name"))
    annotations: list[_Entity]

    def shapes(self, height: int, width: int, nouns: Mapping[int, ClassInfo]) -> list[Shape]:
        """A name stands for one object through a video. Frames that were shrunk keep the polygons' own size."""
        size = _DRAWN_ON if abs(width / height - _DRAWN_ON[1] / _DRAWN_ON[0]) < 0.01 else (height, width)
        names, shapes = {each.id: tidy(each.name) for each in self.annotations}, []
        for name, parts in grouped(self.annotations, lambda each: tidy(each.name) or "Object").items():
            first = parts[0]
            touched = first.in_contact_object and names.get(first.in_contact_object, first.in_contact_object)
            said = {"exhaustive": first.exhaustive, "in contact with": touched}
            noun = nouns[first.class_id].name if first.class_id is not None and first.class_id in nouns else name
            attributes = {key: value for key, value in said.items() if value}
            shapes.append(Shape(name, _drawn(parts, size), track=name, class_name=noun, attributes=attributes))
        return shapes


class _Noun(BaseModel):
    id: Annotated[int, Field(ge=0, lt=1 << 53)]
    key: str
    category: str | None = None


def read_nouns(path: Path) -> dict[int, ClassInfo]:
    try:
        table = csv.DictReader(filter(str.strip, read_text(path).splitlines()))
        if not {"id", "key"} <= set(table.fieldnames or ()):
            raise UserError(f"{path} does not start with the columns id and key, as EPIC-KITCHENS' own file does.")
        rows = checked(list(table), list[_Noun], path)
    except csv.Error as error:
        raise UserError(f"{path} is not valid CSV: {error}.") from error
    return {row.id: ClassInfo(id=row.id, name=row.key, supercategory=row.category or "") for row in rows}


def frame_rate(video: str) -> float:
    """EPIC-KITCHENS numbers the videos of its second collection from 100, and filmed those at 50 frames a second."""
    return 50 if re.search(r"_\d{3}$", video) else 59.94


def _drawn(parts: list[_Entity], size: tuple[int, int]) -> Rle | None:
    """As VISOR's own tools draw it: all of an entity's polygons at once, so that one inside another is a hole."""
    mask = np.zeros(size, np.uint8)
    for part in parts:
        if polygons := [np.array(segment, np.int32) for segment in part.segments if segment]:
            cv2.fillPoly(mask, polygons, 1)
    return mask_to_rle(mask.view(np.bool_)) if mask.any() else None
