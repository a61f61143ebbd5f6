import crossview
from crossview import Cameras
from tests import studio


def test_a_take_is_calibrated_and_then_estimated(workspace, tmp_path):
    cameras = studio.cameras(3)
    studio.filmed_take(workspace, tmp_path, [studio.film(camera, studio.walk(0)) for camera in cameras])
    file = studio.write_calibration(tmp_path / "rig.json", {"cam1": cameras[0], "cam2": cameras[1]})
    with crossview.open(workspace.project.folder) as project:
        (take,) = project.takes()
        assert take.calibrate(str(file)) == Cameras(
            "calibrated", ["cam1", "cam2"], ["rig.json has no camera for ego, cam3."]
        )
        take.remove_calibration()
        assert take.cameras() == Cameras("unknown", [], [])
        assert take.estimate_cameras() == Cameras("estimated", ["cam1", "cam2", "cam3"], [])
