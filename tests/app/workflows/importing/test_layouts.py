"""Which footage makes a take, and which of its views is ego."""

import numpy as np
import pytest
from PIL import Image

from app.formats.png import write_mask
from app.workflows.importing import Importer
from app.workflows.importing.tree import Tree
from tests.datasets import imported, labels, ring, save, views
from tests.media_files import numbered_frame, write_frames, write_picture, write_video


def film(root, names):
    """Write footage that differs from file to file. A name that ends in a slash is a folder of frames."""
    for name in names.split():
        path = root / name
        number = sum(ord(letter) * place for place, letter in enumerate(name, 1)) % 4000
        if name.endswith("/"):
            write_frames(path, range(3), name="{:05d}.jpg")
            write_picture(path / "00000.jpg", numbered_frame(number))
        elif path.suffix.lower() in (".mp4", ".mov"):
            write_video(path, [numbered_frame(number + frame) for frame in range(3)])
        elif path.suffix == ".png":
            path.parent.mkdir(parents=True, exist_ok=True)
            write_mask(path, ring())
        else:
            write_picture(path, numbered_frame(number))
    return root


def rigs(workspace):
    """Each take's views, with a star on the ego."""
    return {
        take: " ".join("*" * (role == "ego") + name for name, role in own) for take, own in views(workspace).items()
    }


def grid(pattern, first, second):
    return " ".join(pattern.format(a, b) for a in first.split() for b in second.split())


def each(names):
    return {name: f"*{name}" for name in names.split()}


LEROBOT = "*observation.images.wrist observation.images.front"


@pytest.mark.parametrize(
    ("files", "expected"),
    [
        (grid("{}/{}.mp4", "ego exo", "take1 take2"), {"take1": "*ego exo", "take2": "*ego exo"}),
        (grid("{}/{}/", "wrist birdseye", "soup tea"), {"soup": "*wrist birdseye", "tea": "*wrist birdseye"}),
        (grid("{}/{}.jpg", "ego exo", "cup pan"), {"cup": "*ego exo", "pan": "*ego exo"}),
        (grid("{0}/{0}_{1}.mp4", "ego cam2", "01 02"), {"01": "*ego cam2", "02": "*ego cam2"}),
        (
            grid("videos/chunk-000/observation.images.{}/episode_{}.mp4", "front wrist", "000000 000001"),
            {"episode_000000": LEROBOT, "episode_000001": LEROBOT},
        ),
        ("ego/take1.mp4 exo/take1.mp4", {"take1": "*ego exo"}),
        ("ego/take1.mp4 ego/take2.mp4 exo/take1.mp4", {"take1": "*ego exo", "take2": "*ego"}),
        ("ego/GX010042.MP4 cam1/video.mp4 cam2.mp4", {"set": "*ego cam1 cam2"}),
        (grid("{}_{}.mp4", "take1 take2", "ego exo"), {f"take{n}": f"*take{n}_ego take{n}_exo" for n in (1, 2)}),
        (grid("{1}_{0}.jpg", "tea soup", "ego exo"), {n: f"*ego_{n} exo_{n}" for n in ("tea", "soup")}),
        (grid("{}/{}.mp4", "tea_cam01 tea_cam03", "ego exo"), {"tea_cam01": "*ego exo", "tea_cam03": "*ego exo"}),
        (grid("{}/{}.mp4", "tea soup", "left right"), {"tea": "*left right", "soup": "*left right"}),
        (grid("{}/{}.mp4", "day1 day2", "ann bob"), {"day1": "*ann bob", "day2": "*ann bob"}),
        ("first_day/video.mp4 front_door/video.mp4", {"first_day": "*video", "front_door": "*video"}),
        ("100GOPRO/GX010042.MP4 100GOPRO/GX020042.MP4", each("GX010042 GX020042")),
        ("GOPR0042.MP4 GP010042.MP4 GOPR0043.MP4", each("GOPR0042 GP010042 GOPR0043")),
        ("IMG_0007.MOV IMG_0008.MOV", each("IMG_0007 IMG_0008")),
        ("episode_1.mp4 episode_2.mp4", each("episode_1 episode_2")),
        ("ego/tea.mp4 ego/soup.mp4", each("tea soup")),
        ("ego/video.mp4 ego/thumb.jpg exo/video.mp4 poster.jpg", {"set": "*ego exo"}),
        ("take1_ann.mp4 take1_bob.mp4", {"set": "*take1_ann take1_bob"}),
        ("DJI_0001_001.MP4 DJI_0001_002.MP4", each("DJI_0001_001 DJI_0001_002")),
        (grid("{}/{}/", "tea soup", "color thermal"), {"tea": "*color thermal", "soup": "*color thermal"}),
        ("ego.mp4 GX010042.MP4", {"set": "*ego GX010042"}),
        ("GX010042_ego.MP4 GX010107_exo.MP4", {"set": "*GX010042_ego GX010107_exo"}),
        ("videos/camel.mp4 videos/exotic.mp4 videos/headlight.mp4", each("camel exotic headlight")),
        ("frames/ego/ frames/side/", {"set": "*ego side"}),
        (
            "left_wrist.mp4 right_wrist.mp4 left_cam.mp4 right_cam.mp4",
            {"set": "*left_wrist left_cam right_cam right_wrist"},
        ),
        ("camLeft.mp4 egoView.mp4", {"set": "*egoView camLeft"}),
        ("cam01.mp4 cam02.mp4 gp01.mp4", {"set": "cam01 cam02 gp01"}),
        ("exo1.jpg exo2.jpg", {"set": "exo1 exo2"}),
        ("exo/take1.mp4 exo/take2.mp4", {"take1": "take1", "take2": "take2"}),
        ("front.mp4 side.mp4", {"set": "front side"}),
        ("frame_aligned_videos/cam01.mp4 frame_aligned_videos/cam02.mp4", {"set": "cam01 cam02"}),
        (grid("{}_{}.jpg", "ego", " ".join(map(str, range(17)))), {"set": "*set"}),
    ],
)
def test_what_was_recorded_together(workspace, tmp_path, files, expected):
    imported(workspace, film(tmp_path / "set", files))
    assert rigs(workspace) == expected
    assert imported(workspace, tmp_path / "set").unchanged == len(expected)


@pytest.mark.parametrize(
    ("files", "cause"),
    [
        (grid("{}/{}.mp4", "ann bob", "tea soup"), "ann and bob both hold soup and tea"),
        ("ego/tea.mp4 ego/soup.mp4 exo/a.mp4 exo/b.mp4", "nothing in them has the same name"),
        ("ego/take1.mp4 exo/take2.mp4", "nothing in them has the same name"),
        ("ego.mp4 GX010042.MP4 GX020042.MP4", "nothing says which goes with ego"),
        (grid("{}/{}.MP4", "cam1 cam2", "GX010042 GX020042"), "equal names need not be one take"),
        ("videos/observation.images.top/chunk-000/file-000.mp4", "many episodes"),
        (" ".join(f"cam{number}.jpg" for number in range(17)), "cam0 to cam16 are 17 cameras"),
        (" ".join(f"rig/view_{number:02d}.jpg" for number in range(20)), "are 20 cameras"),
    ],
)
def test_an_ambiguous_layout_is_refused_with_the_cause(workspace, tmp_path, files, cause):
    report = Importer(workspace).from_path(film(tmp_path / "set", f"{files} other/fine/ego.mp4"))
    assert len(report.failures) == 1 and cause in report.failures[0]
    assert list(views(workspace)) == ["fine"]


def test_masks_follow_footage_that_is_sorted_by_camera(workspace, tmp_path):
    masks = "masks/ego/take1/0.png masks/take2/exo/1.png exo/masks/take1/2.png"
    imported(workspace, film(tmp_path / "set", f"{grid('{}/{}.mp4', 'ego exo', 'take1 take2')} {masks}"))
    imported(workspace, film(tmp_path / "lone", "ego/a.mp4 exo/b.mp4 ego/masks/1.png masks/exo/2.png"))
    places = {(take, view, frame) for take, _, view, frame in labels(workspace)}
    assert places == {
        ("take1", "ego", 0),
        ("take2", "exo", 1),
        ("take1", "exo", 2),
        ("lone", "ego", 1),
        ("lone", "exo", 2),
    }


@pytest.mark.parametrize("folder", ["", "JPEGImages"])
def test_numbered_photos_of_unequal_size_are_a_take_each(workspace, tmp_path, folder):
    names = "2011_000003 2011_000006 2011_000025"
    for name, size in zip(names.split(), [(96, 64), (96, 72), (96, 64)], strict=True):
        write_picture(tmp_path / "set" / folder / f"{name}.jpg", numbered_frame(0, size))
    film(tmp_path / "set", "SegmentationObject/2011_000003.png SegmentationClass/2011_000003.png" * bool(folder))
    imported(workspace, tmp_path / "set")
    assert rigs(workspace) == each(names)
    assert [place[0] for place in labels(workspace)] == ["2011_000003"] * bool(folder)


def test_one_odd_frame_is_a_fault_and_does_not_make_photos_of_the_rest(workspace, tmp_path):
    write_frames(tmp_path / "set", range(10))
    write_picture(tmp_path / "set/9.jpg", numbered_frame(9, (48, 64)))
    assert "9.jpg is 48x64" in Importer(workspace).from_path(tmp_path / "set").failures[0]


VISOR = {"video_annotations": [{"image": {}, "annotations": [{"segments": []}]}]}


@pytest.mark.parametrize(
    ("footage", "file", "content", "format"),
    [
        ("ego/ exo/", "exo/00001.json", {"shapes": [{"label": "cup", "points": [[1, 2]]}]}, "LabelMe"),
        ("clip.mp4", "clip_manual.json", {"masklet": [[{"size": [1, 1], "counts": "1"}]]}, "SA-V"),
        ("rgb_frames/train/P01/", "annotations/some/P01.json", VISOR, "VISOR"),
        ("a.jpg", "project-1.json", [{"annotations": [{"result": [{"from_name": "tag"}]}]}], "Label Studio"),
        ("a.jpg", "a.json", {"things": [{"polygon": [1, 2, 3]}]}, "an unknown JSON format"),
        ("images/", "annotations.xml", "<?xml version='1.0'?>\n<annotations><track/></annotations>", "CVAT XML"),
        ("JPEGImages/a.jpg", "Annotations/a.xml", "<annotation>\n<object></object></annotation>", "PASCAL VOC XML"),
        ("a.jpg", "a.txt", "12 0.5 0.5 1 1e-05\r\n", "YOLO"),
        ("images/0002/", "instances_txt/0002.txt", "0 1005 1 64 96 WSV:2d;1O1\n", "MOTS text"),
        ("img1/", "gt/gt.txt", "1,1,13,5,10,24,1,1,0.86\n", "MOT text"),
        ("ego.mp4", "masks/ego/0.npy", "", ".npy files"),
    ],
)
def test_labels_that_are_not_read_are_named_with_their_format(workspace, tmp_path, footage, file, content, format):
    path = save(film(tmp_path / "set", footage) / file, content)
    if isinstance(content, str):
        path.write_text(content, "utf-8-sig")
    (failure,) = Importer(workspace).from_path(tmp_path / "set").failures
    assert f"{path}: labels in {format}." in failure and len(views(workspace)) == 1
    assert failure in imported(workspace, tmp_path / "set", skip_bad_labels=True).lines()


def test_other_files_are_not_taken_for_labels(workspace, tmp_path):
    root = film(tmp_path / "set", "ego.mp4 cam_door/")
    save(root / "cam_door/calibration.json", {"k": [1]})
    (root / "poses.txt").write_text("0 0.1 0.2 0.3 0.0 0.0 0.0 1.0\n")
    save(root / "annotations/pose/a.json", {"intrinsics": [[1, 0, 0]], "points": [[1, 2, 3]]})
    assert len(imported(workspace, root).lines()) == 1 and rigs(workspace) == {"set": "*ego cam_door"}


def test_boxes_beside_masks_that_were_read_are_only_noted(workspace, tmp_path):
    (film(tmp_path / "set", "a.jpg masks/a.png") / "a.txt").write_text("0 0.5 0.5 0.2 0.2")
    assert "labels in YOLO" in imported(workspace, tmp_path / "set").lines()[1]


def write_mots(folder):
    ids = ring() * np.uint16(1001)
    ids[40:50, :20], ids[40:50, 60:80] = 2001, 10_000
    folder.mkdir(parents=True)
    for frame in range(3):
        Image.fromarray(ids).save(folder / f"{frame:05d}.png")


def test_mots_masks_are_read_without_their_ignored_regions(workspace, tmp_path):
    write_mots(film(tmp_path / "set", "images/0002/") / "instances/0002")
    assert imported(workspace, tmp_path / "set").masks == 6
    assert rigs(workspace) == each("0002")
    assert {place[1] for place in labels(workspace)} == {"Object 1001", "Object 2001"}


def test_masks_under_any_other_name_are_no_camera(workspace, tmp_path):
    write_mots(film(tmp_path / "set", "images/") / "objekte")
    (failure,) = Importer(workspace).from_path(tmp_path / "set").failures
    assert "objekte/00000.png and 2 more files" in failure and rigs(workspace) == {"set": "*images"}


def test_a_missing_file_is_not_found_in_another_cameras_folder(tmp_path):
    tree = Tree(film(tmp_path, "videos/ego/2.jpg videos/exo/1.jpg"), None)
    assert tree.locate(tmp_path, "ego/1.jpg") is None
    assert (
        tree.locate(tmp_path, "/elsewhere/1.jpg")
        == tree.locate(tmp_path, "videos/1.jpg")
        == tmp_path / "videos/exo/1.jpg"
    )
