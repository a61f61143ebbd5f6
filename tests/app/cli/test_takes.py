import json
from functools import partial

import pytest

from tests import studio
from tests.media_files import write_frames, write_video


@pytest.fixture
def takes(crossview):
    return partial(crossview, "takes")


def test_a_take_is_added_edited_relinked_removed_and_restored(takes, tmp_path):
    old = tmp_path / "old"
    ego, exo = write_video(old / "ego.mp4"), write_frames(old / "exo", [0, 10])
    assert takes("add", ego, exo, "--fps", 10, "--name", "first") == (0, "Added take 1.\n", "")
    for edit in (
        ("add-view", "first", write_video(old / "side.mp4"), "--copy"),
        ("offset", 1, "exo", -5, "--frames"),
        ("offset", 1, "side", 0.25),
        ("split", "first", "val"),
        ("rename", "first", "Café"),
    ):
        assert takes(*edit) == (0, "", "")
    old.rename(tmp_path / "new")
    assert takes()[1].count("MISSING") == 2
    assert takes("relink", tmp_path / "new/ego.mp4", "--take", 1, "--view", "ego")[0] == 0
    assert takes("relink", tmp_path / "project")[0] == 1
    assert takes("relink", tmp_path / "new")[:2] == (0, "Relinked 1 of 1 missing views.\n")
    takes("remove", "Café")
    assert takes("list")[1] == "No takes.\n"
    takes("restore", 1)
    (take,) = json.loads(takes("list", "--json")[1])
    assert (take["name"], take["split"]) == ("Café", "val")
    views = [(view["name"], view["offset"], view["missing"]) for view in take["views"]]
    assert views == [("ego", 0, False), ("exo", -0.5, False), ("side", 0.25, False)]


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (("add", "nowhere.mp4"), "nowhere.mp4 does not exist"),
        (("split", 1, "dev"), "train, val, test or none"),
        (("offset", 1, "top", 1), "no view top. It has ego"),
        (("remove", 10**30), "no take 1000"),
        (("sync", 1), "ego.mp4 has no sound"),
        (("relink", ".", "--take", 1), "both --take and --view"),
    ],
)
def test_a_mistake_gets_one_line(takes, tmp_path, arguments, cause):
    takes("add", write_video(tmp_path / "ego.mp4", 3))
    status, out, error = takes(*arguments)
    assert (status, out, error.count("\n")) == (1, "", 1)
    assert cause in error


def test_a_calibration_is_added_shown_and_removed(crossview, workspace, tmp_path):
    _, file = studio.photographed_take(workspace, tmp_path, studio.cameras())
    calibrated, unknown = "Calibrated by rig.json: cam0, cam1, cam2.\n", "How the cameras stand is unknown.\n"
    for options, said in [([], unknown), ([file], calibrated), ([], calibrated), (["--remove"], unknown)]:
        assert crossview("takes", "calibrate", "studio", *options) == (0, said, "")
    for options, said in [
        (["--remove"], "has no calibration"),
        (["--estimate"], "needs videos"),
        (["a.json"], "a.json"),
    ]:
        status, _, error = crossview("takes", "calibrate", "studio", *options)
        assert status and said in error and error.count("\n") == 1
