"""Ego-Exo4D's calibration: `camera_pose/<take>.json`, `gopro_calibs.csv` and Aria's `online_calibration.jsonl`."""

import csv
import json
from dataclasses import replace
from pathlib import Path
from typing import Any, Literal

import cv2
import numpy as np
from pydantic import BaseModel, Field

from app.errors import UserError
from app.formats.calibration import Intrinsics, Number, Side, to_lens, to_poses
from app.formats.json_stream import checked
from model_zoo.geometry.camera import Camera, inverted
from model_zoo.geometry.lens import Lens

_GOPRO_SIZE = 3840, 2160
_BALANCE = 0.8
"""With which the data set undistorts a GoPro's picture. `camera_pose` holds the intrinsics of the result."""
_ARIA_SIDE = 1408
_NOMINAL_ARIA = Lens(
    "fisheye", _ARIA_SIDE, _ARIA_SIDE, (609.0, 609.0), (712.0, 707.0), (0.39, -0.32, -0.34, 1.86, -2.18, 0.77)
)
"""One pair of glasses' published lens, rounded. Others' centres differ by some pixels, and ten make a degree."""
_NOMINAL_ARIA_ERROR = 2.0
_OWN_ARIA_ERROR = 1.2
"""Degrees. A head turns by about one in the time that the videos may be out of step."""
_ARIA_SENSOR, _ARIA_MARGIN = 2880, 32
"""The video is the sensor's picture less this margin, at half the size."""
_MOST_BYTES = 1 << 20
"""Of a table of fixed cameras, or of one line of Aria's calibrations."""


class _Posed(BaseModel):
    camera_intrinsics: Intrinsics
    camera_extrinsics: list | dict
    distortion_coeffs: list[Number] | None = Field(None, min_length=4, max_length=4)


class _Row(BaseModel):
    cam_uid: str
    image_width: Side
    image_height: Side
    intrinsics_type: Literal["KANNALABRANDTK3"]
    quality: Number = 1


def poses_to_camera(fields: Any, aria: Lens | None = None) -> Camera:
    """Convert one camera of a `camera_pose` file. `aria` is the glasses' own lens, if that is known."""
    posed = checked(fields, _Posed, "it is broken")
    poses, frames = to_poses(posed.camera_extrinsics, "camera_extrinsics")
    if posed.distortion_coeffs:
        return Camera(_before_undistortion(posed.camera_intrinsics, posed.distortion_coeffs), poses, frames)
    if frames is None:
        raise UserError("distortion_coeffs is missing")
    # The intrinsics are an undistorted picture's. The poses are the sensor's, which lies on its side.
    return Camera(aria or _NOMINAL_ARIA, poses, frames, _OWN_ARIA_ERROR if aria else _NOMINAL_ARIA_ERROR).turned()


def upright(camera: Camera) -> Camera:
    """Return the camera of a GoPro's portrait video, which is calibrated as landscape. The world's z points up."""
    right_is_down = camera.poses[0, 0, 2] < 0
    return camera.turned() if right_is_down else camera.turned().turned().turned()


def read_gopro_table(path: Path) -> dict[str, Camera]:
    """Cameras that could not be located, or that stood still for only a part of the capture, are left out."""
    if path.stat().st_size > _MOST_BYTES:
        raise UserError(f"{path} is past the limit of 1 MB for a table of cameras.")
    try:
        data = path.read_bytes()
        lines = data.decode(json.detect_encoding(data)).splitlines()
        delimiter = max(",;\t", key="".join(lines[:1]).count)
        table = csv.DictReader(lines, delimiter=delimiter, skipinitialspace=True)
        table.fieldnames = [name.strip().lower() for name in table.fieldnames or ()]
        rows = [(table.line_num, row) for row in table if any(row.values())]
    except (UnicodeError, csv.Error) as error:
        raise UserError(f"{path} is not a CSV file in UTF-8: {error}.") from error
    if "cam_uid" not in table.fieldnames:
        raise UserError(f"{path} has no column cam_uid. Its first line must name the columns.")
    cameras: dict[str, Camera] = {}
    for line, row in rows:
        where = f"{path}, line {line}"
        if None in row:
            raise UserError(f"{where} has more cells than the heading.")
        about = checked(row, _Row, where)
        span = _numbers({"start_frame_idx": -1, "end_frame_idx": -1} | row, ["start_frame_idx", "end_frame_idx"], where)
        if about.quality <= 0 or span != [-1, -1]:
            continue
        if about.cam_uid.strip() in cameras:
            raise UserError(f"{where}: the camera {about.cam_uid} is listed twice.")
        cameras[about.cam_uid.strip()] = _row_to_camera(row, about, where)
    return cameras


def read_aria_lens(path: Path) -> Lens:
    """Return the colour camera's lens at the start. Its tangential and prism terms, under a pixel, are dropped."""
    try:
        with path.open("rb") as file:
            cameras = json.loads(file.readline(_MOST_BYTES))["CameraCalibrations"]
        (given,) = (camera["Projection"]["Params"] for camera in cameras if camera["Label"] == "camera-rgb")
    except (ValueError, KeyError, TypeError, RecursionError) as error:
        raise UserError(f"{path} does not start with a calibration of camera-rgb.") from error
    numbers = checked(given, list[Number], path)
    if len(numbers) != 15:
        raise UserError(f"{path}: camera-rgb has {len(numbers)} parameters, and not 15.")
    focal, x, y = numbers[:3]
    if x > _ARIA_SENSOR / 3:
        focal, x, y = focal / 2, (x - _ARIA_MARGIN + 0.5) / 2 - 0.5, (y - _ARIA_MARGIN + 0.5) / 2 - 0.5
    try:
        return to_lens("fisheye", _ARIA_SIDE, _ARIA_SIDE, [[focal, 0, x], [0, focal, y], [0, 0, 1]], numbers[3:9])
    except UserError as error:
        raise UserError(f"{path}: camera-rgb: {error}.") from error


def _row_to_camera(row: dict[str, Any], about: _Row, where: str) -> Camera:
    from scipy.spatial.transform import Rotation

    across, down, x, y, *distortion = _numbers(row, [f"intrinsics_{index}" for index in range(8)], where)
    position = _numbers(row, [f"t{axis}_world_cam" for axis in "xyz"], where)
    quaternion = _numbers(row, [f"q{axis}_world_cam" for axis in "xyzw"], where)
    try:
        if not 0.99 < np.linalg.norm(quaternion) < 1.01:
            raise UserError("its quaternion is not of length 1")
        matrix: list[list[float]] = [[across, 0, x], [0, down, y], [0, 0, 1]]
        lens = to_lens("fisheye", about.image_width, about.image_height, matrix, distortion)
    except UserError as error:
        raise UserError(f"{where}: {error}.") from error
    return Camera(lens, inverted(np.column_stack([Rotation.from_quat(quaternion).as_matrix(), position]))[None])


def _numbers(row: dict[str, Any], columns: list[str], where: str) -> list[float]:
    if missing := [column for column in columns if column not in row]:
        raise UserError(f"{where}: {missing[0]} is missing.")
    return list(checked({column: row[column] for column in columns}, dict[str, Number], where).values())


def _before_undistortion(matrix: list[list[float]], distortion: list[float]) -> Lens:
    """Return the fisheye lens that the data set's undistortion turns into a pinhole with this matrix."""
    from scipy.optimize import brentq

    undistorted = to_lens("fisheye", *_GOPRO_SIZE, matrix, distortion)

    def with_focal(focal: float) -> Lens:
        return replace(undistorted, focal=(focal, focal))

    def excess(focal: float) -> float:
        estimate = cv2.fisheye.estimateNewCameraMatrixForUndistortRectify
        new = estimate(with_focal(focal).matrix, np.array(distortion), _GOPRO_SIZE, np.eye(3), balance=_BALANCE)
        return new[0, 0] - undistorted.focal[0]

    # With a shorter one, the picture's sides are too near to 90 degrees to be undistorted.
    shortest, longest = 0.35 * _GOPRO_SIZE[0], 2.0 * _GOPRO_SIZE[0]
    if not excess(shortest) < 0 < excess(longest):
        raise UserError("its camera_intrinsics are not those of a GoPro's undistorted picture")
    return with_focal(brentq(excess, shortest, longest))
