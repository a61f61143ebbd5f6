"""Ego-Exo4D's correspondence labels: `relations_*.json` of the raw layout, `annotation.json` of the processed one."""

import re
from collections.abc import Iterator
from typing import Any, NamedTuple

from pydantic import BaseModel, ConfigDict

from app.errors import UserError
from app.formats import lzstring
from app.formats.coco import read_rle
from app.formats.json_stream import checked
from app.formats.manifest import Frame, ObjectInfo, Provenance, Split, ViewInfo
from app.formats.names import file_name
from app.masks.rle import Rle
from app.masks.run_lengths import checked_rle

FPS = 30.0
_NOT_A_CAMERA = re.compile(r"aria.*_(1201|211)-\d|.*(collage|preview|best_exo).*", re.IGNORECASE)
_NO_CLICKS: dict[str, Any] = {"intSegClicks": []}


def is_ego(camera: str) -> bool:
    """The official rule."""
    return "aria" in camera


def camera_name(view: str, role: str) -> str:
    """Return a name for the view by which that rule gives its role."""
    name = file_name(view)
    if role == "ego":
        return name if is_ego(name) else f"aria_{name}"
    return name.replace("aria", "Aria")


def is_colour_camera(stem: str) -> bool:
    """Takes also hold previews, and the glasses' grey cameras and eye tracker."""
    return not _NOT_A_CAMERA.fullmatch(stem)


class Made(Provenance, frozen=True):
    frames: list[Frame]


class Additions(BaseModel):
    """Crossview's own part of a take: its objects by exported name, and who made the masks of each camera."""

    uid: str | None = None
    """As the take is exported, which is another than `origin` if its cameras were renamed or renumbered."""
    origin: str | None = None
    name: str | None = None
    split: Split | None = None
    cameras: dict[str, ViewInfo] = {}
    by_number: bool = True
    """Whether its views' frames pair by number, as the data set's do, and not by time."""
    ego: str | None = None
    """In exports that list no `cameras`: the ego view's own name, which need not contain `aria`."""
    fps: float | None = None
    """In those, the rate of all cameras."""
    objects: dict[str, ObjectInfo] = {}
    provenance: dict[str, dict[str, list[Made]]] = {}


class Track(NamedTuple):
    """One object in one camera. A frame that was looked at but has no mask does not show the object."""

    name: str
    camera: str
    masks: dict[int, Any]
    looked_at: list[int]
    is_listed: bool
    """Whether the file says which frames were looked at."""
    kept: dict[str, Any]


class _RawTrack(BaseModel):
    model_config = ConfigDict(extra="allow")

    annotation: dict[Frame, Any] | None = None
    annotated_frames: list[Frame] | None = None


class _RawMask(BaseModel):
    model_config = ConfigDict(extra="allow")

    width: int
    height: int
    encodedMask: str


class RawTake(BaseModel):
    model_config = ConfigDict(extra="allow")

    take_name: str | None = None
    object_masks: dict[str, dict[str, _RawTrack]] | None = None
    crossview: Additions = Additions()

    def names(self) -> list[str]:
        return list(self.object_masks or {})

    def tracks(self) -> Iterator[Track]:
        for name, cameras in (self.object_masks or {}).items():
            for camera, track in cameras.items():
                listed = track.annotated_frames
                yield Track(
                    name, camera, track.annotation or {}, listed or [], listed is not None, track.model_extra or {}
                )

    @staticmethod
    def decode(entry: Any) -> tuple[Rle, bool, dict[str, Any]]:
        """Return the mask, whether it has any pixel, and the fields to keep for export."""
        mask = checked(entry, _RawMask, "it is broken")
        kept = {} if mask.model_extra == _NO_CLICKS else mask.model_extra or {}
        return *checked_rle(mask.height, mask.width, lzstring.decompress(mask.encodedMask)), kept


class ProcessedTake(BaseModel):
    masks: dict[str, dict[str, dict[Frame, Any]]]
    subsample_idx: list[Frame] | None = None
    annotated_frames: dict[str, dict[str, list[Frame]]] = {}
    crossview: Additions = Additions()

    def names(self) -> list[str]:
        return list(self.masks | self.annotated_frames)

    def tracks(self) -> Iterator[Track]:
        for name in self.names():
            masks, looked_at = self.masks.get(name, {}), self.annotated_frames.get(name, {})
            for camera in masks | looked_at:
                yield Track(name, camera, masks.get(camera, {}), looked_at.get(camera, []), camera in looked_at, {})

    @staticmethod
    def decode(entry: Any) -> tuple[Rle, bool, dict[str, Any]]:
        if not isinstance(entry, dict):
            raise UserError("it is not a mask")
        return *read_rle(entry), {}


def rle_to_raw(rle: Rle, kept: dict[str, Any] | None) -> dict[str, Any]:
    return {
        "width": rle.width,
        "height": rle.height,
        "encodedMask": lzstring.compress(rle.counts),
        **(kept or _NO_CLICKS),
    }
