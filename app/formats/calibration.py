"""Crossview's own calibration file: each camera's lens and poses, in OpenCV's conventions."""

from collections.abc import Collection
from typing import Annotated, Literal

import numpy as np
from pydantic import BaseModel, ConfigDict, Field

from app.errors import UserError
from app.formats.json_stream import checked
from model_zoo.geometry.camera import USUAL_ERROR, Camera, inverted
from model_zoo.geometry.lens import Lens
from model_zoo.geometry.vectors import Floats

Number = Annotated[float, Field(gt=-1e9, lt=1e9)]
Side = Annotated[int, Field(gt=0, le=100_000)]
Intrinsics = Annotated[
    list[Annotated[list[Number], Field(min_length=3, max_length=3)]], Field(min_length=3, max_length=3)
]
Pose = Annotated[list[Annotated[list[Number], Field(min_length=4, max_length=4)]], Field(min_length=3, max_length=4)]
_Poses = dict[Annotated[int, Field(ge=0, lt=1 << 40)], Pose | None]
_COEFFICIENTS = {"pinhole": (0, 4, 5, 8, 12, 14), "fisheye": (0, 1, 2, 3, 4, 5, 6)}
_ROUNDING = 0.01
"""How far a rotation that was written with few decimals may be from a true one."""


class CameraInfo(BaseModel):
    # A misspelt `distortion` would otherwise pass for a lens that has none.
    model_config = ConfigDict(extra="forbid")

    model: Literal["pinhole", "fisheye"]
    width: Side
    height: Side
    matrix: Intrinsics
    distortion: list[Number] = []
    world_to_camera: list | dict | None = None
    camera_to_world: list | dict | None = None
    error: Annotated[float, Field(gt=0, le=20)] = USUAL_ERROR


def info_to_camera(info: CameraInfo) -> Camera:
    if (info.world_to_camera is None) == (info.camera_to_world is None):
        raise UserError("give either world_to_camera or camera_to_world")
    lens = to_lens(info.model, info.width, info.height, info.matrix, info.distortion)
    if info.camera_to_world is None:
        return Camera(lens, *to_poses(info.world_to_camera, "world_to_camera"), info.error)
    poses, frames = to_poses(info.camera_to_world, "camera_to_world")
    return Camera(lens, inverted(poses), frames, info.error)


def camera_to_info(camera: Camera, frames: Collection[int] | None = None) -> CameraInfo:
    """With `frames`, a moving camera keeps only their poses."""
    lens = camera.lens
    poses: list | dict = camera.poses[0].tolist()
    if camera.frames is not None:
        kept = slice(None) if frames is None else np.isin(camera.frames, list(frames))
        poses = dict(zip(map(str, camera.frames[kept]), camera.poses[kept].tolist(), strict=True))
    return CameraInfo(
        model=lens.model,
        width=lens.width,
        height=lens.height,
        matrix=lens.matrix.tolist(),
        distortion=list(lens.distortion),
        world_to_camera=poses,
        error=camera.error,
    )


def to_lens(
    model: Literal["pinhole", "fisheye"], width: int, height: int, matrix: list[list[float]], distortion: list[float]
) -> Lens:
    (across, skew, x), (below, down, y), last = matrix
    if below or last != [0, 0, 1] or min(across, down) <= 0 or abs(skew) > _ROUNDING * across:
        raise UserError("its matrix is not of the form [[fx, 0, cx], [0, fy, cy], [0, 0, 1]]")
    if not (0.25 < x / width < 0.75 and 0.25 < y / height < 0.75) or min(across, down) < width / 20:
        raise UserError(f"its matrix is not in pixels of a {width}x{height} picture: its centre is at {x:g}, {y:g}")
    if len(distortion) not in _COEFFICIENTS[model]:
        counts = ", ".join(map(str, _COEFFICIENTS[model]))
        raise UserError(f"it has {len(distortion)} distortion coefficients, but a {model} lens takes one of {counts}")
    lens = Lens(model, width, height, (across, down), (x, y), tuple(distortion))
    if not lens.is_regular:
        raise UserError("its distortion folds the picture over. Check the lens's model and the coefficients' order")
    return lens


def to_poses(given: object, field: str) -> tuple[Floats, np.ndarray | None]:
    """Take one matrix, or one for each frame number. Return the poses and the frames of a `Camera`."""
    frames = None
    if isinstance(given, dict):
        by_frame = {frame: pose for frame, pose in sorted(checked(given, _Poses, field).items()) if pose}
        frames, matrices = np.array(list(by_frame), np.int64), list(by_frame.values())
    else:
        matrices = [checked(given, Pose, field)]
    if not matrices:
        raise UserError(f"{field} has no pose")
    if any(matrix[3:] not in ([], [[0, 0, 0, 1]]) for matrix in matrices):
        raise UserError(f"the last row of {field} is not 0, 0, 0, 1. Write the matrix row by row")
    poses = np.array([matrix[:3] for matrix in matrices])
    left, scales, right = np.linalg.svd(poses[:, :, :3])
    wrong = (abs(scales - 1).max(axis=1) > _ROUNDING) | (np.linalg.det(poses[:, :, :3]) < 0)
    if wrong.any():
        which = "" if frames is None else f" of frame {frames[wrong.argmax()]}"
        raise UserError(f"the first three columns of {field}{which} are not a rotation")
    poses[:, :, :3] = left @ right
    return poses, frames
