import numpy as np
import pytest
from PIL import Image
from pycocotools import mask as coco

from app.errors import UserError
from app.masks.rle import counts_to_runs, mask_to_rle, rle_to_mask
from app.workflows.importing import Importer
from tests.datasets import imported, labels, load, ring, save, views, write_coco
from tests.media_files import numbered_frame, write_picture


def test_polygons_and_both_kinds_of_rle(workspace, tmp_path):
    polygons = [[10, 10, 50.5, 12, 30, 40], [60, 5, 80, 5, 80, 20, 60, 20], [1, 1, 9, 9]]
    listed = {"size": [64, 96], "counts": counts_to_runs(mask_to_rle(ring()).counts).tolist()}
    objects = [("polygon", polygons), ("string", ring()), ("list", listed), ("box", [])]
    report = imported(workspace, write_coco(tmp_path / "valid", {"a.jpg": objects}))
    found = {name: rle_to_mask(rle) for (_, name, _, _), rle in labels(workspace).items()}
    assert np.array_equal(found.pop("polygon"), coco.decode(coco.merge(coco.frPyObjects(polygons[:2], 64, 96))))
    assert list(found) == ["string", "list"] and all(np.array_equal(mask, ring()) for mask in found.values())
    assert "covers no pixel" in report.lines()[1]
    with workspace.project.read() as reader:
        assert reader.take(1).split == "val"


def test_two_of_a_kind_stay_two_objects_however_often_they_are_imported(workspace, tmp_path):
    file = write_coco(tmp_path / "set", {"a.jpg": [("thé", ring()), ("thé", ring(shift=9))]})
    assert imported(workspace, file).masks == 2
    file.write_text(file.read_text().replace("th\\u00e9", " the\\u0301 "))
    assert imported(workspace, file).masks == 0


@pytest.mark.parametrize("name", ["a.jpg", "A.JPG", "C:\\Users\\ann\\images\\a.jpg", "../images/a.jpg", "/srv/a.jpg"])
def test_pictures_are_found_as_tools_name_them(workspace, tmp_path, name):
    content = load(write_coco(tmp_path / "made", {"a.jpg": [("cup", ring())]}))
    content["images"][0] |= {"file_name": name, "id": "0"}
    write_picture(tmp_path / "set/images/default/a.jpg")
    assert imported(workspace, save(tmp_path / "set/annotations/instances_default.json", content)).masks == 1


def test_tracks_over_numbered_frames_are_one_take(workspace, tmp_path):
    file = write_coco(tmp_path / "set", {f"clip/frame_{n:03}.png": [("cup", ring(shift=n))] for n in (4, 5)})
    content = load(file)
    for row in content["annotations"]:
        row["attributes"] = {"track_id": 0}
    imported(workspace, save(file, content))
    assert labels(workspace) == {("clip", "cup", "image", n): mask_to_rle(ring(shift=n)) for n in (4, 5)}


@pytest.mark.parametrize("name", ["../secret.jpg", "{outside}/secret.jpg", "link.jpg", "door/secret.jpg", "a\0b"])
def test_a_file_cannot_name_a_picture_outside(workspace, tmp_path, name):
    content = load(write_coco(tmp_path, {"secret.jpg": [("cup", ring())]}))
    content["images"][0]["file_name"] = name.format(outside=tmp_path)
    file = save(tmp_path / "set/coco.json", content)
    (tmp_path / "set/link.jpg").symlink_to(tmp_path / "secret.jpg")
    (tmp_path / "set/door").symlink_to(tmp_path)
    assert Importer(workspace).from_path(file).failed == 1 and not views(workspace)


def test_pictures_may_be_in_a_folder_that_the_user_names(workspace, tmp_path):
    content = load(write_coco(tmp_path / "pictures", {"a.jpg": [("cup", ring())]}))
    assert imported(workspace, save(tmp_path / "set/coco.json", content), media=tmp_path / "pictures").masks == 1


def test_each_fault_is_named(workspace, tmp_path):
    broken = {"size": [64, 96], "counts": "123"}
    images = {"good.jpg": [("a", ring())], "broken.jpg": [("a", ring()), ("a", broken)], "turned.jpg": [("a", ring())]}
    file = write_coco(tmp_path / "set", images)
    exif = Image.Exif()
    exif[0x0112] = 6
    write_picture(tmp_path / "set/turned.jpg", numbered_frame(0), exif=exif)
    content = load(file)
    content["annotations"].append({"image_id": 77, "segmentation": broken})
    report = Importer(workspace).from_path(save(file, content))
    assert list(views(workspace)) == ["good"]
    causes = ["image 77, which it does not list", "annotation 2 of broken.jpg: its RLE is broken", "on its side"]
    assert all(str(file) in line and cause in line for line, cause in zip(report.failures, causes, strict=True))


def test_no_damage_to_a_file_gets_past_the_report(workspace, tmp_path):
    file = write_coco(tmp_path / "set", {"a.jpg": [("cup", ring()), ("pan", [[1, 1, 30, 1, 9, 40]])]})
    rng, failed = np.random.default_rng(0), 0
    whole = file.read_text()
    for _ in range(120):
        file.write_text(whole)
        node = content = load(file)
        while True:
            key = list(node)[rng.integers(len(node))] if isinstance(node, dict) else rng.integers(len(node))
            if not isinstance(node[key], dict | list) or rng.random() < 0.15:
                break
            node = node[key]
        node[key] = [None, -1, 1e300, "x", [], {}, [[]], True, 2**62][rng.integers(9)]
        try:
            failed += Importer(workspace).from_path(save(file, content)).failed
        except UserError:
            failed += 1
    assert failed > 30
    assert all(rle_to_mask(rle).any() for rle in labels(workspace).values())
