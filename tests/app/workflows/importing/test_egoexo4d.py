import re

import pytest

from app.errors import UserError
from app.masks.rle import mask_to_rle
from app.project import How
from app.workflows.importing import Importer
from tests.datasets import BOWL, EGO, EXO, imported, labels, load, put, ring, save, views, write_processed, write_raw


@pytest.mark.parametrize("videos", ["frame_aligned_videos", "frame_aligned_videos/downscaled/448"])
def test_the_raw_layout(workspace, tmp_path, videos):
    write_raw(tmp_path / "data", videos=videos)
    report = imported(workspace, tmp_path / "data")
    assert views(workspace) == {"cooking_1": [(EGO, "ego"), (EXO, "exo")]}
    found = labels(workspace)
    assert found["cooking_1", BOWL, EGO, 30] == mask_to_rle(ring(shift=3))
    assert found["cooking_1", BOWL, EXO, 0] == mask_to_rle(ring((256, 384)))
    assert found["cooking_1", BOWL, EXO, 30] is None
    assert report.masks == 4 and "videos are not in takes/" in report.lines()[1]
    with workspace.project.read() as reader:
        assert reader.take(1).split == "val"
        assert {label.author for _, label in reader.annotations(1)} == {"annotations/relations_val.json"}
        assert reader.views(1)[0].path.is_relative_to(tmp_path / "data")
    assert not list(workspace.project.media.iterdir())


@pytest.mark.parametrize("given", ["", "uid-1", "uid-1/annotation.json"])
def test_the_processed_layout(workspace, tmp_path, given):
    file = write_processed(tmp_path / "data")
    content = load(file)
    content["masks"][BOWL][EXO]["60"] = None
    save(file, content)
    (file.parent / "cam02").mkdir()
    report = imported(workspace, tmp_path / "data" / given)
    assert set(labels(workspace)) == {("uid-1", BOWL, EGO, 0), ("uid-1", BOWL, EGO, 30), ("uid-1", BOWL, EXO, 30)}
    assert "cam02, which holds no frames" in report.lines()[1] and "null" in report.lines()[2]
    with workspace.project.read() as reader:
        assert reader.take(1).split == "test"


def test_importing_again_adds_only_what_is_new_and_keeps_every_correction(workspace, tmp_path):
    file = write_raw(tmp_path / "data")
    imported(workspace, file)
    put(workspace, BOWL, EGO, 0, ring(shift=20))
    put(workspace, BOWL, EGO, 30, "clear")
    put(workspace, BOWL, EGO, 30, ring(shift=21), How.TRACKED)
    put(workspace, BOWL, EXO, 5, ring(shift=22), How.TRACKED)
    with workspace.project.write() as writer:
        step = writer.begin_step(1, "ann", "Tidy")
        writer.edit_object(step, 1, name="bowl")
        writer.edit_object(step, 2, deleted=True)
    before = labels(workspace)
    report = imported(workspace, file)
    assert (report.unchanged, report.masks, labels(workspace)) == (1, 0, before)
    assert "correction in place of the file's label. (2 times)" in "".join(report.lines())

    content = load(file)
    tracks = content["annotations"]["uid-cooking_1"]["object_masks"][BOWL]
    tracks[EXO]["annotation"] |= dict.fromkeys(("0", "5"), tracks[EGO]["annotation"]["0"])
    save(file, content)
    assert imported(workspace, file).masks == 2
    assert labels(workspace) == before | {("cooking_1", "bowl", EXO, frame): mask_to_rle(ring()) for frame in (0, 5)}


def test_a_moved_download_is_relinked(workspace, tmp_path):
    write_raw(tmp_path / "data")
    imported(workspace, tmp_path / "data")
    (tmp_path / "data").rename(tmp_path / "moved")
    assert imported(workspace, tmp_path / "moved").updated == 1
    with workspace.project.read() as reader:
        assert all(view.path.exists() for view in reader.views(1))


def break_rle(track, _):
    track["annotation"]["0"]["height"] += 1


def cut_mask(track, _):
    track["annotation"]["0"]["encodedMask"] = track["annotation"]["0"]["encodedMask"][:9]


def label_no_frame(track, _):
    track["annotation"]["9000"] = track["annotation"]["0"]


def misname_frame(track, _):
    track["annotation"]["first"] = track["annotation"]["0"]


def cut_video(_, video):
    video.write_bytes(video.read_bytes()[:900])


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (break_rle, "relations_val.json: .* in cam01, frame 0: its RLE is broken"),
        (cut_mask, "relations_val.json: .* frame 0: its encodedMask is broken"),
        (label_no_frame, "relations_val.json: .* frame 9000: that frame does not exist in .*cam01.mp4"),
        (misname_frame, "relations_val.json: .*first"),
        (cut_video, "cam01.mp4 is cut off"),
        (lambda _, video: video.unlink(), "relations_val.json: the camera cam01 has labels, but its video"),
    ],
)
def test_a_fault_keeps_its_whole_take_out_and_no_other(workspace, tmp_path, damage, message):
    file = write_raw(tmp_path / "data", ["bad", "good"])
    content = load(file)
    video = tmp_path / "data/takes/bad/frame_aligned_videos/cam01.mp4"
    damage(content["annotations"]["uid-bad"]["object_masks"][BOWL][EXO], video)
    save(file, content)
    report = Importer(workspace).from_path(tmp_path / "data")
    assert list(views(workspace)) == ["good"]
    assert re.match(f"Skipped bad: .*{message}", *report.failures)


def test_one_file_may_spell_a_camera_in_two_ways(workspace, tmp_path):
    content = load(file := write_processed(tmp_path / "data"))
    content["masks"]["pan"] = {EXO.upper(): content["masks"][BOWL][EXO]}
    assert imported(workspace, save(file, content)).masks == 4
    assert len(views(workspace)["uid-1"]) == 2


def test_bad_labels_can_be_left_out_alone(workspace, tmp_path):
    file = write_processed(tmp_path / "data")
    (file.parent / EGO / "30.jpg").unlink()
    report = imported(workspace, tmp_path / "data", skip_bad_labels=True)
    assert report.masks == 2 and "frame 30: that frame does not exist" in report.lines()[1]


def test_a_cut_off_file_does_not_let_its_takes_in_bare(workspace, tmp_path):
    file = write_raw(tmp_path / "data")
    file.write_text(file.read_text()[:300])
    report = Importer(workspace).from_path(tmp_path / "data")
    assert "relations_val.json is not valid JSON" in report.failures[0] and not views(workspace)


@pytest.mark.parametrize("way_out", ["../outside/takes/cooking_1", "{outside}/takes/cooking_1"])
def test_a_take_cannot_name_a_folder_outside(workspace, tmp_path, way_out):
    file = write_raw(tmp_path / "outside")
    way_out = way_out.format(outside=tmp_path / "outside")
    save(tmp_path / "data/takes.json", [{"take_uid": "uid-cooking_1", "take_name": way_out, "root_dir": way_out}])
    save(tmp_path / "data/annotations/relations_val.json", load(file))
    with pytest.raises(UserError, match="Found nothing to import"):
        Importer(workspace).from_path(tmp_path / "data")
