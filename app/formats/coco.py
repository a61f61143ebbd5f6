"""COCO instance annotations: polygons, and run lengths as a list or a string."""

import re
from functools import cached_property
from typing import Annotated, Any

import numpy as np
from pycocotools import mask as coco
from pydantic import AfterValidator, AliasChoices, AliasPath, BaseModel, BeforeValidator, Field, FiniteFloat

from app.errors import UserError
from app.formats.json_stream import checked
from app.formats.manifest import ClassInfo, Frame, Provenance
from app.formats.names import folded, printable, tidy
from app.formats.shapes import box_within, points_within
from app.masks.rle import Rle
from app.masks.run_lengths import check_size, checked_rle

MAX_OUTLINE = 4_000_000
"""Pixels. pycocotools takes memory for each step along a polygon's edge."""
_AT_ONCE = 8
"""Polygons to a merge."""
_VISIBLE = 2
"""A keypoint's flag."""


def _as_text(value: Any) -> Any:
    """Tools write the same id as 7, 7.0 and "7"."""
    return str(value).removesuffix(".0") if isinstance(value, int | float) else value


Id = Annotated[str, BeforeValidator(_as_text)]


class Hidden(BaseModel):
    track_id: int
    provenance: Provenance


class Image(BaseModel):
    id: Id
    file_name: str
    width: int | None = None
    height: int | None = None
    video_id: Id | None = None

    @cached_property
    def parts(self) -> list[str]:
        """The folded names along its path."""
        parts = folded(printable(self.file_name)).replace("\\", "/").split("/")
        return [part for part in parts if part not in ("", ".", "..")]


class Video(BaseModel):
    id: Id
    name: str = Field(validation_alias=AliasChoices("file_name", "name"))


class Shot(Image):
    """An image of Crossview's own."""

    take: str
    view: str
    frame: Frame
    not_visible: list[Hidden] = []


class Category(BaseModel, extra="allow"):
    id: Id
    name: Annotated[Id, AfterValidator(tidy)] | None = None
    supercategory: Annotated[str | None, BeforeValidator(lambda given: given if isinstance(given, str) else None)] = (
        None
    )

    @property
    def number(self) -> int | None:
        return int(self.id) if re.fullmatch("[0-9]{1,15}", self.id) else None

    def to_class(self) -> ClassInfo:
        name, others = self.name or f"Category {self.id}", self.model_extra or {}
        return ClassInfo(id=self.number, name=name, supercategory=tidy(self.supercategory or ""), extra=others)


class Instance(BaseModel):
    image_id: Id
    id: Id | None = None
    category_id: Id | None = None
    segmentation: Any = None
    track_id: Id | None = Field(None, validation_alias=AliasChoices("track_id", AliasPath("attributes", "track_id")))
    iscrowd: bool | None = None
    mask_file: str | None = None
    provenance: Provenance | None = None


class _Prompt(BaseModel):
    bbox: tuple[FiniteFloat, FiniteFloat, FiniteFloat, FiniteFloat] | None
    keypoints: list[FiniteFloat] | None
    point_coords: list[tuple[FiniteFloat, FiniteFloat]] | None


class Label(Instance):
    """An annotation in a list of labels, where a broken score is a fault of the file."""

    score: FiniteFloat | None = None
    instance_id: Id | None = None
    not_visible: bool = False
    occluded: Any = Field(None, validation_alias=AliasPath("attributes", "occluded"))
    """CVAT writes it for every shape."""
    attributes: Annotated[dict[str, Any], BeforeValidator(lambda given: given if isinstance(given, dict) else {})] = {}
    bbox: Any = None
    keypoints: Any = None
    point_coords: Any = None
    """SA-1B's."""

    def prompt(self, height: int, width: int) -> tuple[list[float] | None, list[list[float]]]:
        """Return its box and its visible points, as a `Shape` has them."""
        check_size(height, width)
        given = checked({name: getattr(self, name) or None for name in _Prompt.model_fields}, _Prompt, "it is broken")
        left, top, across, down = given.bbox or (0, 0, 0, 0)
        marks = given.keypoints or []
        shown = [(x, y) for x, y, flag in zip(marks[::3], marks[1::3], marks[2::3], strict=False) if flag == _VISIBLE]
        box = box_within([left, top, left + across, top + down], width, height)
        return box, [] if box else points_within(given.point_coords or shown, width, height)

    @property
    def track(self) -> str | None:
        """What it shares with the same object's other annotations. Trackers write -1 where there are none."""
        given = self.track_id or self.instance_id
        return None if given in (None, "", "-1") else f"{self.category_id} {given}"


class _Encoded(BaseModel):
    size: tuple[int, int]
    counts: str | list[int]


def read_rle(encoded: Any) -> tuple[Rle, bool]:
    """Return the mask of a `size` and `counts` object, and whether it has any pixel."""
    valid = checked(encoded, _Encoded, "its RLE is broken")
    return checked_rle(*valid.size, valid.counts)


def read_segmentation(segmentation: Any, height: int, width: int) -> Rle | None:
    """Return the mask, or None if it has no pixel. Polygons are drawn at `height` x `width`; RLE has its own size."""
    if isinstance(segmentation, dict):
        rle, any_pixel = read_rle(segmentation)
        return rle if any_pixel else None
    if not isinstance(segmentation, list):
        raise UserError("its segmentation is neither polygons nor RLE")
    check_size(height, width)
    is_one_polygon = bool(segmentation) and not isinstance(segmentation[0], list)
    polygons = [_polygon(points) for points in ([segmentation] if is_one_polygon else segmentation)]
    # pycocotools would take two points for a box.
    polygons = [polygon for polygon in polygons if len(polygon) > 2]
    if not polygons:
        return None
    with np.errstate(all="ignore"):
        outline = sum(np.abs(polygon[1:] - polygon[:-1]).sum() + np.abs(polygon[0]).sum() for polygon in polygons)
    if not outline <= MAX_OUTLINE:
        raise UserError(f"its polygons are not finite, or their outline is over {MAX_OUTLINE:,} pixels long")
    parts = coco.frPyObjects([polygon.ravel() for polygon in polygons], height, width)
    # pycocotools goes over all that it has merged so far for each further part.
    while len(parts) > 1:
        parts = [coco.merge(parts[start : start + _AT_ONCE]) for start in range(0, len(parts), _AT_ONCE)]
    return Rle(height, width, parts[0]["counts"].decode("ascii")) if coco.area(parts[0]) else None


def _polygon(points: Any) -> np.ndarray:
    try:
        return np.array(points, np.float64).reshape(-1, 2)
    except (ValueError, TypeError, OverflowError) as error:
        raise UserError("a polygon is not a list of x and y numbers") from error
