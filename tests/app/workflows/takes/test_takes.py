import shutil
from pathlib import Path

import pytest

from app.errors import UserError
from app.workflows import takes
from app.workflows.runtime.workspace import Workspace
from app.workflows.takes import uploads
from tests.media_files import number_in, write_frames, write_picture, write_video


@pytest.fixture
def pair(tmp_path):
    return write_video(tmp_path / "in/ego/cam.mp4"), write_video(tmp_path / "in/exo/CAM.mp4")


def views_of(workspace, take_id):
    return takes.describe_take(workspace, take_id).views


def test_files_on_disk_are_referenced_and_get_distinct_names(workspace, pair):
    listed = takes.describe_take(workspace, takes.create_take(workspace, " ", pair[0], pair[1:], copy=False))
    assert listed.take.name == "cam"
    assert [(v.name, v.role, v.path) for v in listed.views] == [("cam", "ego", pair[0]), ("CAM-2", "exo", pair[1])]
    assert not any(workspace.project.media.iterdir())


def test_copies_outlive_their_originals(workspace, tmp_path, pair):
    folder = write_frames(tmp_path / "in/frames", [0, 15], name="inner/{}.jpg")
    take_id = takes.create_take(workspace, "a", pair[0], [pair[1]], copy=True)
    takes.add_exos(workspace, take_id, [folder], copy=True)
    shutil.rmtree(tmp_path / "in")
    assert [number_in(workspace.picture(view, 15)) for view in views_of(workspace, take_id)] == [15, 15, 15]


@pytest.mark.parametrize("name", ["Café l'été", '"x"; DROP TABLE takes', "../../a/b", "<img src=x>", "100%_", "杯子"])
def test_names_stay_text(workspace, tmp_path, name):
    photo = write_picture(tmp_path / "a.jpg")
    takes.create_take(workspace, "100 other", photo, [], copy=True)
    take_id = takes.create_take(workspace, name, photo, [photo], copy=True)
    assert [listed.take.name for listed in takes.list_takes(workspace, name)[0]] == [name]
    assert takes.find_take(workspace, name).take.id == take_id
    assert all(view.path.resolve().is_relative_to(workspace.project.media) for view in views_of(workspace, take_id))


@pytest.mark.parametrize("fault", ["bad file", "full disk", "bad name", "bad split", "bad rate", "too many"])
def test_a_take_is_added_whole_or_not_at_all(workspace, tmp_path, pair, monkeypatch, fault):
    (tmp_path / "bad.mp4").write_text("no")
    copy_file = shutil.copyfile

    def copy_until_full(source, target):
        if source == pair[1]:
            raise OSError(28, "No space left on device")
        copy_file(source, target)

    if fault == "full disk":
        monkeypatch.setattr(shutil, "copyfile", copy_until_full)
    arguments = {"name": "a", "ego": pair[0], "exos": [pair[1]], "copy": True} | {
        "bad file": {"exos": [pair[1], tmp_path / "bad.mp4"]},
        "bad name": {"name": "a" * 201},
        "bad split": {"split": "dev"},
        "bad rate": {"fps": 0},
        "too many": {"exos": [pair[1]] * 16},
    }.get(fault, {})
    with pytest.raises(UserError):
        takes.create_take(workspace, **arguments)
    assert takes.list_takes(workspace) == ([], 0)
    assert not any(workspace.project.media.iterdir())


def test_an_offset_pairs_the_views_and_is_stored(tmp_path, pair):
    with Workspace(tmp_path / "project") as workspace:
        take_id = takes.create_take(workspace, "a", pair[0], pair[1:], copy=False)
        takes.set_offset(workspace, views_of(workspace, take_id)[0].id, 5, in_frames=True)
        for bad in (float("nan"), float("inf"), 1e9):
            with pytest.raises(UserError, match="An offset must"):
                takes.set_offset(workspace, views_of(workspace, take_id)[0].id, bad)
    with Workspace(tmp_path / "project") as workspace:
        ego, exo = views_of(workspace, take_id)
        paired = [workspace.frame_at(exo, workspace.time_of(ego, frame)) for frame in range(30)]
    assert paired == [*range(5, 30), *[None] * 5]


@pytest.mark.parametrize(
    ("ego", "exo", "paired"),
    [
        (range(1, 6), None, 0),
        ([15, 20], None, 15),
        (range(4021, 4024), None, 0),
        ([30, 60], [0, 30, 60], 30),
        (range(1, 4), range(4), 1),
        (range(4021, 4024), range(70, 73), 70),
    ],
)
def test_a_folders_first_frame_pairs_as_its_numbers_suggest(workspace, tmp_path, ego, exo, paired):
    other = write_frames(tmp_path / "exo", exo) if exo else write_video(tmp_path / "exo.mp4")
    take_id = takes.create_take(workspace, "a", write_frames(tmp_path / "ego", ego), [other], copy=False)
    first, second = views_of(workspace, take_id)
    assert workspace.frame_at(second, workspace.time_of(first, ego[0])) == paired


def test_takes_are_renamed_split_removed_restored_and_paged(workspace, tmp_path):
    photo = write_picture(tmp_path / "a.jpg")
    ids = [takes.create_take(workspace, "same", photo, [], copy=False) for _ in range(3)]
    with pytest.raises(UserError, match="Give id:1 for “same” or id:2"):
        takes.find_take(workspace, "same")
    takes.rename(workspace, ids[1], "  Cafe\u0301\nkitchen ")
    takes.set_split(workspace, ids[1], "VAL")
    takes.set_removed(workspace, ids[1], True)
    (removed,), _ = takes.list_takes(workspace, removed=True)
    assert (removed.take.name, removed.take.split, takes.list_takes(workspace)[1]) == ("Café kitchen", "val", 2)
    takes.set_removed(workspace, ids[1], False)
    page, total = takes.list_takes(workspace, start=1, count=1)
    assert ([listed.take.id for listed in page], total) == ([ids[1]], 3)
    with pytest.raises(UserError, match="no take 99"):
        takes.rename(workspace, 99, "x")


def test_an_uploaded_folder_of_several_cameras_is_refused(tmp_path):
    files = [write_picture(tmp_path / camera / "0.jpg") for camera in ("a", "b")]
    with pytest.raises(UserError, match="each camera on its own"), uploads.gathered(files, "ego"):
        pass
    with pytest.raises(UserError, match="no pictures"), uploads.gathered([Path("notes.txt")], "ego"):
        pass


def test_a_number_that_is_one_takes_name_and_anothers_id_is_not_guessed_at(workspace, tmp_path):
    photo = write_picture(tmp_path / "a.jpg")
    for name in ("3", "1", "2", "4", "id:9"):
        takes.create_take(workspace, name, photo, [], copy=False)
    with pytest.raises(UserError, match="id:2 for “1” or id:3 for “2”"):
        takes.find_take(workspace, "2")
    found = [takes.find_take(workspace, text).take.name for text in ("id:2", "name:2", "4", "5", "id:9")]
    assert found == ["1", "2", "4", "id:9", "id:9"]
