"""Cameras are written as each format's owners do, with OpenCV, and must see a point where OpenCV does."""

import csv
from contextlib import suppress

import cv2
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.spatial.transform import Rotation

from app.errors import UserError
from app.formats.egoexo4d_cameras import poses_to_camera
from app.workflows.geometry.calibration import read_calibration
from tests import studio
from tests.datasets import save

SEEDED = settings(derandomize=True, deadline=None, max_examples=25, database=None)
SEEDS = st.integers(0, 2**32 - 1)
SIZE = 3840, 2160
GOPRO = np.array([0.037, 0.057, -0.057, 0.018])
JUNK = st.recursive(
    st.none() | st.booleans() | st.floats() | st.integers() | st.text(max_size=3),
    lambda inner: st.lists(inner, max_size=4) | st.dictionaries(st.text("01a", max_size=2), inner, max_size=2),
    max_leaves=12,
)


class Scene:
    def __init__(self, seed):
        random = np.random.default_rng(seed)
        self.turn, self.shift = Rotation.random(rng=random), random.normal(0, 3, 3)
        self.pose = np.column_stack([self.turn.as_matrix(), self.shift])
        focal = random.uniform(1700, 1900)
        self.matrix = np.array([[focal, 0, 1920], [0, focal, 1080], [0, 0, 1]])
        self.place = self.turn.inv().apply(random.uniform((-1.5, -0.8, 2), (1.5, 0.8, 4)) - self.shift)

    def require_seen_by(self, camera, distortion=GOPRO, project=cv2.fisheye.projectPoints):
        pixel = project(self.place[None, None], self.turn.as_rotvec(), self.shift, self.matrix, distortion)[0].ravel()
        seen = studio.sighting(camera, 0, self.place)
        assert np.array([seen.x, seen.y]) * SIZE - 0.5 == pytest.approx(pixel, abs=0.1)
        ray = camera.lens.rays(np.array([[seen.x, seen.y]]))[0]
        assert np.cross(ray, self.pose @ np.append(self.place, 1)) == pytest.approx(0, abs=1e-3)

    def own_fields(self):
        fields = {"model": "fisheye", "width": SIZE[0], "height": SIZE[1], "matrix": self.matrix.tolist()}
        return fields | {"distortion": GOPRO.tolist(), "world_to_camera": self.pose.tolist()}

    def posed_fields(self):
        estimate = cv2.fisheye.estimateNewCameraMatrixForUndistortRectify
        matrix = estimate(self.matrix, GOPRO, SIZE, np.eye(3), balance=0.8).tolist()
        return {"camera_intrinsics": matrix, "camera_extrinsics": self.pose.tolist(), "distortion_coeffs": [*GOPRO]}

    def row(self):
        row = {
            "cam_uid": "cam01",
            "image_width": SIZE[0],
            "image_height": SIZE[1],
            "intrinsics_type": "KANNALABRANDTK3",
        }
        row |= {
            f"t{axis}_world_cam": each for axis, each in zip("xyz", -self.turn.inv().apply(self.shift), strict=True)
        }
        row |= {f"q{axis}_world_cam": each for axis, each in zip("xyzw", self.turn.inv().as_quat(), strict=True)}
        numbers = *self.matrix[[0, 1, 0, 1], [0, 1, 2, 2]], *GOPRO
        return row | {f"intrinsics_{index}": number for index, number in enumerate(numbers)}


def write_table(path, row, encoding="utf-8", delimiter=","):
    with path.open("w", encoding=encoding, newline="") as file:
        csv.writer(file, delimiter=delimiter).writerows([row.keys(), row.values()])
    return path


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("calibrations")


@SEEDED
@given(SEEDS, st.booleans(), st.booleans(), st.booleans())
def test_crossviews_own_file(folder, seed, is_fisheye, is_inverted, moves):
    scene = Scene(seed)
    fields, distortion = scene.own_fields(), GOPRO if is_fisheye else np.array([-0.1, 0.02, 0.001, -0.002, 0.003])
    pose = fields.pop("world_to_camera")
    if is_inverted:
        pose = np.linalg.inv([*pose, [0, 0, 0, 1]]).tolist()
    fields |= {"model": "fisheye" if is_fisheye else "pinhole", "distortion": distortion.tolist()}
    fields["camera_to_world" if is_inverted else "world_to_camera"] = {"7": None, "0": pose} if moves else pose
    camera = read_calibration([save(folder / "own.json", {"cameras": {"a": fields}})]).cameras["a"]
    scene.require_seen_by(camera, distortion, cv2.fisheye.projectPoints if is_fisheye else cv2.projectPoints)
    assert (camera.pose(7) is None) == moves


@SEEDED
@given(SEEDS)
def test_camera_pose_has_the_intrinsics_of_the_undistorted_picture(folder, seed):
    scene = Scene(seed)
    document = {"metadata": {"take_name": "a"}, "cam01": scene.posed_fields()}
    scene.require_seen_by(read_calibration([save(folder / "pose.json", document)]).cameras["cam01"])


@SEEDED
@given(SEEDS, st.sampled_from(["utf-8", "utf-8-sig", "utf-16"]), st.sampled_from(",;\t"))
def test_gopro_calibs(folder, seed, encoding, delimiter):
    scene = Scene(seed)
    scene.require_seen_by(
        read_calibration([write_table(folder / "gopro.csv", scene.row(), encoding, delimiter)]).cameras["cam01"]
    )


def test_the_glasses_sensor_lies_on_its_side():
    camera = poses_to_camera(
        {"camera_intrinsics": np.eye(3).tolist(), "camera_extrinsics": {"0": np.eye(3, 4).tolist()}}
    )
    seen = studio.sighting(camera, 0, (0.5, 0, 1))
    assert seen.x == pytest.approx(0.5, abs=0.01) and seen.y > 0.65


@settings(SEEDED, max_examples=150)
@given(st.data(), JUNK)
def test_junk_in_any_field_is_read_or_refused_with_a_message(folder, data, junk):
    scene = Scene(0)
    fields, write = data.draw(
        st.sampled_from(
            [
                (scene.own_fields(), lambda each: save(folder / "junk.json", {"cameras": {"a": each}})),
                (scene.posed_fields(), lambda each: save(folder / "junk.json", {"cam01": each})),
                (scene.row(), lambda each: write_table(folder / "junk.csv", each)),
            ]
        )
    )
    with suppress(UserError):
        for camera in read_calibration(
            [write(fields | {data.draw(st.sampled_from([*fields])): junk})]
        ).cameras.values():
            assert np.isfinite(camera.poses).all() and np.isfinite(camera.lens.rays(np.full((1, 2), 0.4))).all()
