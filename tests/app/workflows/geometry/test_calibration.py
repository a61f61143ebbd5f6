import json

import numpy as np
import pytest

from app.errors import UserError
from app.workflows import geometry
from app.workflows.exporting import backup, export
from app.workflows.geometry.calibration import calibrate, remove_calibration
from app.workflows.runtime.workspace import Workspace
from tests import studio
from tests.datasets import imported, load, put, save
from tests.media_files import write_picture
from tests.studio import CUP

CAMERAS = studio.cameras()


@pytest.fixture
def file(workspace, tmp_path):
    return studio.photographed_take(workspace, tmp_path / "studio", CAMERAS)[1]


def label(workspace, name, places):
    for view, place in enumerate(places):
        put(workspace, name, f"cam{view}", 0, studio.disc(CAMERAS[view], place))


def is_true(workspace):
    rig = geometry.rig_of(workspace, 1)
    with workspace.project.read() as reader:
        found = [rig.cameras[view.id] for view in reader.views(1)]
    return all(a.lens == b.lens and np.allclose(a.poses, b.poses) for a, b in zip(found, CAMERAS, strict=True))


@pytest.mark.parametrize("form", ["coco", "png", "egoexo4d"])
def test_it_survives_an_export(workspace, tmp_path, file, form):
    calibrate(workspace, 1, [file])
    label(workspace, "cup", [CUP] * 3)
    export(workspace, tmp_path / "out", form, pictures=True)
    with Workspace(tmp_path / "other") as other:
        imported(other, tmp_path / "out")
        assert is_true(other)


def test_it_survives_a_backup(workspace, tmp_path, file):
    calibrate(workspace, 1, [file])
    backup.back_up(workspace.project.folder, tmp_path / "all.zip")
    backup.restore(tmp_path / "all.zip", tmp_path / "other")
    with Workspace(tmp_path / "other") as other:
        assert is_true(other)


def test_it_comes_with_a_folder_and_once_removed_stays_away(workspace, tmp_path):
    named = dict(zip(["ego", "exo1", "exo2"], CAMERAS, strict=True))
    for name, camera in named.items():
        write_picture(tmp_path / f"take/{name}.png", studio.room(camera))
    studio.write_calibration(tmp_path / "take/calibration.json", named)
    assert imported(workspace, tmp_path / "take").calibrated == 1 and is_true(workspace)
    remove_calibration(workspace, 1)
    imported(workspace, tmp_path / "take")
    assert geometry.status_of(workspace, 1).origin == "unknown"


def test_a_camera_that_accepted_masks_contradict_is_not_used(workspace, file):
    calibrate(workspace, 1, [file])
    label(workspace, "cup", [CUP, CUP, (0, 0, 1.9)])
    status = geometry.status_of(workspace, 1)
    assert status.summary == "Calibrated by rig.json: cam0, cam1." and "cam2 does not fit" in status.warning


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"width": 200, "matrix": [[150, 0, 100], [0, 150, 90], [0, 0, 1]]}, "calibrated for 200x180"),
        ({"matrix": [[0.5, 0, 0.5], [0, 0.9, 0.5], [0, 0, 1]]}, "not in pixels"),
        ({"matrix": [[150, 0, 0], [0, 150, 0], [160, 90, 1]]}, "not of the form"),
        ({"distorsion": [0.1]}, "distorsion"),
        ({"camera_to_world": np.eye(4).tolist()}, "either"),
        ({"world_to_camera": (2 * np.eye(3, 4)).tolist()}, "not a rotation"),
    ],
)
def test_a_bad_file_is_refused_and_the_earlier_one_stays(workspace, tmp_path, file, change, message):
    calibrate(workspace, 1, [file])
    document = load(file)
    document["cameras"]["cam1"] |= change
    with pytest.raises(UserError, match=message):
        calibrate(workspace, 1, [save(tmp_path / "bad.json", document)])
    assert is_true(workspace)


def test_a_view_with_no_camera_is_named(workspace, file):
    document = load(file)
    del document["cameras"]["cam2"]
    file.write_text(json.dumps(document), "utf-8-sig")
    assert calibrate(workspace, 1, [file]) == ["rig.json has no camera for cam2."]
