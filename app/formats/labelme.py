"""LabelMe's JSON: one file of shapes for each picture."""

import base64
import io
from collections import Counter
from typing import Any

import numpy as np
from PIL import Image
from pydantic import BaseModel, Field, FiniteFloat

from app.errors import UserError
from app.formats.coco import Id, read_segmentation
from app.formats.names import tidy
from app.formats.shapes import Shape, box_within, points_within, union
from app.masks.rle import Crop, Rle, crop_to_rle
from app.masks.run_lengths import MAX_SIDE, check_size, has_pixels
from model_zoo.groups import grouped

_CIRCLE = np.exp(2j * np.pi * np.arange(90) / 90)
_NO_OBJECTS = ("__ignore__", "_background_")
_WITHOUT_AREA = ("line", "linestrip")


class _Drawn(BaseModel):
    label: Id
    points: list[tuple[FiniteFloat, FiniteFloat]]
    shape_type: str | None = None
    group_id: Id | None = None
    flags: dict[str, Any] | None = None
    description: str | None = None
    mask: str | None = None
    score: FiniteFloat | None = None


class Labelled(BaseModel):
    shapes: list[_Drawn]
    picture: str = Field(alias="imagePath")
    embedded: str | None = Field(None, alias="imageData")
    height: int | None = Field(None, alias="imageHeight")
    width: int | None = Field(None, alias="imageWidth")

    def embedded_picture(self) -> bytes | None:
        return _decoded(self.embedded) if self.embedded else None

    def objects(self) -> list[tuple[list[_Drawn], str | None]]:
        """Return each object's shapes, and its track. Shapes with one label and group are parts of one object."""
        drawn = [each for each in self.shapes if each.label not in _NO_OBJECTS and each.shape_type not in _WITHOUT_AREA]
        groups = grouped(drawn, lambda each: (each.label, id(each) if each.group_id is None else each.group_id))
        times = Counter(label for label, _ in groups)
        return [
            (parts, f"{label} {parts[0].group_id}" if parts[0].group_id or times[label] == 1 else None)
            for (label, _), parts in groups.items()
        ]

    @property
    def lines(self) -> int:
        return sum(each.shape_type in _WITHOUT_AREA for each in self.shapes)


def to_shape(parts: list[_Drawn], track: str | None, height: int, width: int) -> Shape:
    masks = [rle for part in parts if (rle := _mask(part, height, width))]
    corners = [corner for part in parts if part.shape_type == "rectangle" for corner in part.points]
    box = box_within([*np.min(corners, 0).tolist(), *np.max(corners, 0).tolist()], width, height) if corners else None
    clicks = (point for part in parts if part.shape_type in ("point", "points") for point in part.points)
    attributes = {name: value for part in parts for name, value in (part.flags or {}).items()}
    if description := " ".join(part.description for part in parts if part.description):
        attributes["description"] = description
    name, rle = tidy(parts[0].label) or "Object", union(masks) if masks else None
    return Shape(name, rle, box, points_within(clicks, width, height), track, name, attributes, parts[0].score)


def _mask(drawn: _Drawn, height: int, width: int) -> Rle | None:
    kind, points = drawn.shape_type or "polygon", np.array(drawn.points).reshape(-1, 2)
    if kind in ("rectangle", "point", "points"):
        return None
    if kind in ("polygon", "oriented_rectangle", "rotation"):
        return read_segmentation([points.ravel().tolist()], height, width)
    if kind == "circle" and len(points) == 2:
        centre, edge = (complex(*point) for point in np.clip(points, -10 * MAX_SIDE, 10 * MAX_SIDE))
        rim = centre + abs(edge - centre) * _CIRCLE
        return read_segmentation([np.column_stack([rim.real, rim.imag]).ravel().tolist()], height, width)
    if kind == "mask" and drawn.mask and len(points):
        left, top = np.clip(points.min(0), -MAX_SIDE, MAX_SIDE).astype(int).tolist()
        return _pasted(drawn.mask, left, top, height, width)
    raise UserError(f"it is a {kind} of {len(points)} points, which is no shape that Crossview knows")


def _pasted(encoded: str, left: int, top: int, height: int, width: int) -> Rle | None:
    """The mask is a PNG of only its box."""
    check_size(height, width)
    try:
        with Image.open(io.BytesIO(_decoded(encoded)), formats=["PNG"]) as image:
            check_size(image.height, image.width)
            pixels = np.asarray(image.convert("L")) > 0
    except (OSError, SyntaxError, Image.DecompressionBombError) as error:
        raise UserError("its mask is not a PNG") from error
    inside = pixels[max(-top, 0) : max(height - top, 0), max(-left, 0) : max(width - left, 0)]
    rle = crop_to_rle(Crop(np.ascontiguousarray(inside), max(top, 0), max(left, 0)), height, width)
    return rle if has_pixels(rle) else None


def _decoded(text: str) -> bytes:
    try:
        return base64.b64decode(text)
    except ValueError as error:
        raise UserError("its embedded picture is not base64") from error
