"""Reads COCO's relatives as its own two lists: SA-1B has a file for each image, YouTube-VIS a row for each track."""

from collections.abc import Iterator
from functools import cache
from pathlib import Path
from typing import Any

from pydantic import BaseModel

from app.formats import json_stream
from app.formats.coco import Id
from app.formats.json_stream import checked

PART_OF, WHOLE = "part_of", "annotations.json"
"""How the `info` of one split's file names the file that has all splits."""
PARTIAL = "partly_labelled"
"""Where Crossview lists the images, and their annotations, that would teach a detector to overlook an object."""
_ONLY_IMAGE = "only"


class _Video(BaseModel):
    id: Id
    file_names: list[str] = []
    width: int | None = None
    height: int | None = None


class _Track(BaseModel):
    video_id: Id
    segmentations: list[Any]


def image_rows(file: Path) -> Iterator[Any]:
    is_listed = False
    for row in json_stream.items(file, "images.item"):
        is_listed = True
        yield row
    if is_listed:
        return
    if image := _only_image(file):
        yield image
        return
    for number, row in enumerate(json_stream.items(file, "videos.item"), 1):
        video = checked(row, _Video, f"{file}: video number {number}")
        about = {"video_id": video.id, "width": video.width, "height": video.height}
        yield from ({"id": f"{video.id}/{at}", "file_name": name, **about} for at, name in enumerate(video.file_names))


def annotation_rows(file: Path) -> Iterator[tuple[int, Any]]:
    """Yield each row with its number in the file, from 1."""
    only_image = cache(_only_image)
    for number, row in enumerate(json_stream.items(file, "annotations.item"), 1):
        if not isinstance(row, dict) or "image_id" in row:
            yield number, row
        elif "segmentations" in row:
            yield from ((number, each) for each in _by_frame(row, number, file))
        else:
            yield number, row | {"image_id": image["id"]} if (image := only_image(file)) else row


def _only_image(file: Path) -> dict[str, Any] | None:
    image = next(json_stream.items(file, "image"), None)
    return {"id": image.get("image_id", _ONLY_IMAGE), **image} if isinstance(image, dict) else None


def _by_frame(row: dict[str, Any], number: int, file: Path) -> Iterator[dict[str, Any]]:
    track = checked(row, _Track, f"{file}: annotation number {number}")
    shared = {key: row[key] for key in ("id", "category_id", "iscrowd", "score") if key in row} | {"track_id": number}
    for at, mask in enumerate(track.segmentations):
        yield shared | {"image_id": f"{track.video_id}/{at}", "segmentation": mask, "not_visible": mask is None}


def whole_of(file: Path) -> Path | None:
    """Return the file of which this is one split, if Crossview wrote it as that."""
    if next(json_stream.top_level(file), None) != ("info", "start_map"):
        return None
    is_part = next(json_stream.items(file, "info")).get(PART_OF) == WHOLE
    return file.parent.parent / WHOLE if is_part else None
