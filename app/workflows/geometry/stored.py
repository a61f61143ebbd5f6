"""A take's cameras in the project: those that were imported, and those that were estimated."""

import base64
import json
from typing import Any, Literal

import numpy as np
import xxhash

from app.project import Reader, Writer
from model_zoo.geometry import Camera, Lens, Rig
from model_zoo.runtime.cache import Cache

Kind = Literal["imported", "estimated"]
KINDS: tuple[Kind, ...] = ("imported", "estimated")
_RIGS: Cache[Rig] = Cache(64 << 20)


def about(reader: Reader, take_id: int, kind: Kind) -> dict[str, Any]:
    """Return what was saved with the cameras. If there are any, it has a `stamp`, which changes when they do."""
    return reader.setting(_key(take_id, kind), {})


def load(reader: Reader, take_id: int, kind: Kind) -> Rig | None:
    """Poses are kept under a key of their own, and read only once: an hour of a moving camera's are megabytes."""

    def read() -> Rig:
        versions = reader.setting(f"{_key(take_id, kind)}/cameras")
        cameras = [{int(view): _camera(fields) for view, fields in each.items()} for each in versions]
        return Rig(cameras, kind == "estimated")

    stamp = about(reader, take_id, kind).get("stamp")
    return _RIGS.get((kind, stamp), read) if stamp else None


def save(writer: Writer, take_id: int, kind: Kind, rig: Rig | None, **facts: Any) -> bool:
    """None removes the cameras. Say whether they changed."""
    versions = rig and [{view: _fields(camera) for view, camera in each.items()} for each in rig.versions]
    stamp = rig and xxhash.xxh3_128_hexdigest(json.dumps(versions).encode())
    changed = stamp != about(writer, take_id, kind).get("stamp")
    writer.set_setting(_key(take_id, kind), {"stamp": stamp, **facts})
    if changed:
        writer.set_setting(f"{_key(take_id, kind)}/cameras", versions)
    return changed


def _key(take_id: int, kind: Kind) -> str:
    return f"geometry/{take_id}/{kind}"


def _fields(camera: Camera) -> dict[str, Any]:
    lens = camera.lens
    return {
        "lens": [lens.model, lens.width, lens.height, lens.focal, lens.centre, lens.distortion],
        "poses": base64.b64encode(camera.poses.astype("<f8").tobytes()).decode(),
        "frames": None if camera.frames is None else camera.frames.tolist(),
        "error": camera.error,
    }


def _camera(fields: dict[str, Any]) -> Camera:
    model, width, height, focal, centre, distortion = fields["lens"]
    lens = Lens(model, width, height, tuple(focal), tuple(centre), tuple(distortion))
    poses = np.frombuffer(base64.b64decode(fields["poses"]), "<f8").reshape(-1, 3, 4)
    return Camera(lens, poses, None if fields["frames"] is None else np.array(fields["frames"]), fields["error"])
