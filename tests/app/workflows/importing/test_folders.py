import numpy as np
import pytest
from PIL import Image

from app.errors import UserError
from app.formats.png import write_labels, write_mask
from app.masks.rle import mask_to_rle
from app.workflows.importing import Importer
from tests.datasets import imported, labels, ring, save, views
from tests.media_files import numbered_frame, write_picture, write_video


def make(root, names):
    for number, name in enumerate(names.split()):
        path = root / name
        path.parent.mkdir(parents=True, exist_ok=True)
        if path.suffix.lower() == ".mp4":
            write_video(path, 3)
        elif path.suffix.lower() == ".png":
            write_mask(path, ring())
        else:
            write_picture(path, numbered_frame(number))
    return root


@pytest.mark.parametrize(
    ("files", "expected"),
    [
        ("overhead.mp4 wrist.MP4", {"set": "wrist overhead"}),
        ("exo.jpg lego.jpg", {"set": "lego exo"}),
        ("cam1.jpg cam2.jpg hand_cam.jpg", {"set": "hand_cam cam1 cam2"}),
        ("IMG_0001.JPG IMG_0002.JPG IMG_0003.JPG", {"set": "IMG_0001 IMG_0002 IMG_0003"}),
        ("0.jpg 1.jpg 2.jpg", {"set": "set"}),
        ("ego/0.jpg ego/30.jpg cam01/frames/0.jpg side.mp4 poster.jpg", {"set": "ego cam01 side"}),
        ("x/one/ego.mp4 x/one/exo.mp4 x/mask_fitting/ego.jpg", {"one": "ego exo", "mask_fitting": "ego"}),
        ("a.jpg b.jpg c.jpg d.jpg e.jpg f.jpg", {name: name for name in "abcdef"}),
        ("frame_aligned_videos/aria02_214-1.mp4 frame_aligned_videos/aria02_211-1.mp4", {"set": "aria02_214-1"}),
    ],
)
def test_what_a_plain_folder_holds(workspace, tmp_path, files, expected):
    imported(workspace, make(tmp_path / "set", files))
    found = views(workspace)
    assert {take: " ".join(name for name, _ in own) for take, own in found.items()} == expected
    assert all([role for _, role in own] == ["ego"] + ["exo"] * (len(own) - 1) for own in found.values())
    assert imported(workspace, tmp_path / "set").unchanged == len(expected)


@pytest.mark.parametrize(
    ("files", "expected"),
    [
        ("ego.jpg ego.png exo.jpg exo_mask.PNG", ["set/Object 1/ego/0", "set/Object 1/exo/0"]),
        ("images/ego.jpg images/exo.jpg masks/exo.png", ["set/Object 1/exo/0"]),
        ("ego.jpg exo.jpg masks/ego/cup.png masks/exo/cup.png", ["set/cup/ego/0", "set/cup/exo/0"]),
        ("frames/f_07.jpg frames/f_08.jpg masks/f_08.png", ["set/Object 1/frames/8"]),
        ("clip.mp4 masks/00002.png", ["set/Object 1/clip/2"]),
        ("ego.mp4 exo.mp4 Masks/EXO/cup/1.png ego_masks/2.png", ["set/Object 1/ego/2", "set/cup/exo/1"]),
        ("ego/0.jpg ego/30.jpg ego/masks/30.png", ["set/Object 1/ego/30"]),
        ("a.jpg b.jpg c.jpg d.jpg e.jpg f.jpg masks/b.png", ["b/Object 1/b/0"]),
        (
            "JPEGImages/480p/bear/0.jpg JPEGImages/480p/bear/1.jpg JPEGImages/480p/bear/2.jpg "
            "JPEGImages/480p/bus/0.jpg JPEGImages/480p/bus/1.jpg JPEGImages/480p/bus/2.jpg Annotations/480p/bus/1.png",
            ["bus/Object 1/bus/1"],
        ),
    ],
)
def test_where_masks_may_lie(workspace, tmp_path, files, expected):
    report = imported(workspace, make(tmp_path / "set", files))
    found = {"/".join(map(str, place)): rle for place, rle in labels(workspace).items()}
    assert found == dict.fromkeys(expected, mask_to_rle(ring()))
    assert not any("Left out" in line for line in report.lines())


def test_ids_are_objects_whatever_the_kind_of_png(workspace, tmp_path):
    root = make(tmp_path / "set", "clip.mp4 masks/0.png")
    Image.fromarray(ring().astype(np.uint8)).save(root / "masks/1.png")
    write_labels(root / "masks/2.png", ring(shift=9) * np.uint8(2))
    save(root / "names.json", {"2": "pan"})
    imported(workspace, root)
    assert {(name, frame): rle for (_, name, _, frame), rle in labels(workspace).items()} == {
        ("Object 1", 0): mask_to_rle(ring()),
        ("Object 1", 1): mask_to_rle(ring()),
        ("Object 1", 2): None,
        ("pan", 0): None,
        ("pan", 1): None,
        ("pan", 2): mask_to_rle(ring(shift=9)),
    }


@pytest.mark.parametrize(("other", "white"), [(128, "Object 255"), ((0, 0, 200), "Object #ffffff")])
def test_a_white_object_stays_itself_where_it_is_alone(workspace, tmp_path, other, white):
    root = make(tmp_path / "set", "ego.mp4 exo.mp4 masks/ego/0.png masks/exo/0.png")
    both = np.zeros((64, 96, 3), np.uint8)
    both[ring()], both[40:60, :20] = 255, other
    Image.fromarray(both).save(root / "masks/exo/1.png")
    imported(workspace, root)
    places = {place[1:] for place, rle in labels(workspace).items() if rle == mask_to_rle(ring())}
    assert places == {(white, "ego", 0), (white, "exo", 0), (white, "exo", 1)}


def test_names_may_be_given_to_white_and_are_not_dropped_unsaid(workspace, tmp_path):
    save(make(tmp_path / "white", "ego.jpg ego.png") / "names.json", {"255": "cup"})
    save(make(tmp_path / "turned", "ego.jpg ego.png") / "names.json", {"cup": 1})
    imported(workspace, tmp_path / "white")
    assert "names are given as" in imported(workspace, tmp_path / "turned").lines()[1]
    assert [place[:2] for place in labels(workspace)] == [("white", "cup"), ("turned", "Object 1")]


@pytest.mark.parametrize("name", ["total.json", "train.json"])
def test_broken_labels_keep_their_footage_from_coming_in_bare(workspace, tmp_path, name):
    (make(tmp_path / "set", "a_ego.mp4 a_exo.mp4") / name).write_text('{"annotations": {"a": NaN}}')
    assert name in Importer(workspace).from_path(tmp_path / "set").failures[0] and not views(workspace)


def test_a_list_of_splits_may_hold_more(workspace, tmp_path):
    save(make(tmp_path / "set", "7/ego.jpg 7/exo.jpg") / "split.json", {"seed": 0, "Val": [7]})
    imported(workspace, tmp_path / "set")
    with workspace.project.read() as reader:
        assert reader.take(1).split == "val"


def test_masks_that_fit_nothing_are_reported(workspace, tmp_path):
    report = imported(workspace, make(tmp_path / "stray", "ego.jpg exo.jpg masks/side.png mask.png"))
    assert ["mask.png" in report.lines()[1], "side.png" in report.lines()[2]] == [True, True]
    report = Importer(workspace).from_path(make(tmp_path / "late", "clip.mp4 masks/1.png masks/3.png"))
    assert "3.png: clip, frame 3: that frame does not exist" in report.failures[0]
    assert list(views(workspace)) == ["stray"]
    with pytest.raises(UserError, match="holds masks"):
        Importer(workspace).from_path(tmp_path / "late/masks")


def test_a_list_of_pairs(workspace, tmp_path):
    root = make(tmp_path / "set", "s/b.jpg s/b.png s/a.jpg s/a.png")
    write_labels(root / "s/b.png", ring() * np.uint8(4))
    save(root / "s/names.json", {"4": "cup"})
    files = {"query_image": "s/b.jpg", "query_labels": "s/b.png", "target_image": "s/a.jpg", "target_labels": "s/a.png"}
    save(root / "pairs.json", [{"scene": "s", "direction": "exo2ego", **files, "objects": [], "absent": [4]}])
    imported(workspace, root)
    assert views(workspace) == {"s": [("a", "ego"), ("b", "exo")]}
    rle = mask_to_rle(ring())
    assert labels(workspace) == {("s", "Object 1", "a", 0): rle, ("s", "cup", "b", 0): rle, ("s", "cup", "a", 0): None}


def test_the_project_itself_is_not_imported(workspace, tmp_path):
    make(workspace.project.media, "old/ego.jpg")
    with pytest.raises(UserError, match="Found nothing to import"):
        Importer(workspace).from_path(tmp_path)


def test_names_from_the_imported_folder_itself_are_credited_to_it(workspace, tmp_path):
    write_picture(tmp_path / "kitchen/ego.jpg")
    (tmp_path / "kitchen/masks").mkdir()
    write_labels(tmp_path / "kitchen/masks/ego.png", ring().astype(np.uint8))
    save(tmp_path / "kitchen/names.json", {"1": "cup"})
    imported(workspace, tmp_path / "kitchen")
    with workspace.project.read() as reader:
        assert [(thing.name, thing.named_by) for thing in reader.objects(1)] == [("cup", "kitchen")]
