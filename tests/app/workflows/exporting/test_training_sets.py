"""COCO by split, YOLO and DAVIS; filters; and classes and attributes on their way out and back."""

import numpy as np
import PIL.Image
import pytest
import yaml
from pycocotools.coco import COCO

from app.errors import UserError
from app.masks.rle import mask_to_rle
from app.project import How
from app.workflows import takes
from app.workflows.classes import listing
from app.workflows.exporting import Filter, export
from app.workflows.runtime.workspace import Workspace
from app.workflows.team.assignments import assign
from tests.app.workflows.exporting import lab
from tests.datasets import imported, labels, load, put, views
from tests.labels import suggest_class, values


@pytest.fixture(autouse=True)
def project(workspace, tmp_path):
    lab.build(workspace, tmp_path / "footage")


@pytest.fixture
def other(tmp_path):
    with Workspace(tmp_path / "other") as opened:
        yield opened


def notes(summary):
    return "\n".join(summary.notes)


@pytest.mark.parametrize("polygons", [False, True])
def test_coco_has_a_file_for_each_split(workspace, tmp_path, polygons):
    summary = export(workspace, tmp_path / "out", "coco", polygons=polygons)
    train, val = (COCO(tmp_path / f"out/annotations/instances_{split}.json") for split in ("train", "val"))
    assert train.cats == val.cats and list(train.cats) == [3, 7, 20] and train.cats[3]["supercategory"] == "kitchen"
    assert all((tmp_path / "out/images/train" / image["file_name"]).is_file() for image in train.imgs.values())
    cup, tray = train.imgToAnns[1]
    assert (train.annToMask(cup) == lab.CUP).all() and (val.annToMask(*val.anns.values()) == lab.SPECK).all()
    assert (train.annToMask(tray) == (lab.FILLED_TRAY if polygons else lab.TRAY)).all()
    assert ("Filled the holes of 3 masks" in notes(summary)) == polygons
    held = [row["attributes"]["held by"] for row in train.anns.values() if row["category_id"] == 3]
    assert held == ["left", "right", "left"]
    whole = COCO(tmp_path / "out/annotations.json")
    assert whole.anns == train.anns | val.anns
    assert all((tmp_path / "out" / image["file_name"]).is_file() for image in whole.imgs.values())


def test_one_splits_file_imports_by_itself(workspace, other, tmp_path):
    export(workspace, tmp_path / "out", "coco")
    imported(other, tmp_path / "out/annotations/instances_val.json")
    (tmp_path / "out/annotations.json").unlink()
    report = imported(other, tmp_path / "out")
    assert (report.unchanged, len(report.new_takes)) == (1, 1)


@pytest.mark.parametrize("format", ["coco", "png", "egoexo4d"])
def test_classes_and_attributes_import_back(workspace, other, tmp_path, format):
    export(workspace, tmp_path / "out", format)
    imported(other, tmp_path / "out")
    assert sorted(labels(other).values(), key=str) == sorted(labels(workspace).values(), key=str)
    with other.project.read() as reader:
        (video,) = reader.takes("video")
    assert [each[1:] for each in values(other, video.id)] == [each[1:] for each in values(workspace)]
    ours, theirs = (listing.whole(each) for each in (workspace, other))
    assert sorted(each["name"] for each in theirs["classes"] if each["objects"]) == ["cup", lab.AWKWARD, "tray"]
    assert format == "egoexo4d" or ours == theirs
    assert imported(workspace, tmp_path / "out").unchanged == 2


def test_polygons_do_not_replace_the_masks_that_they_were_made_of(workspace, other, tmp_path):
    export(workspace, tmp_path / "whole", "coco")
    imported(other, tmp_path / "whole")
    export(other, tmp_path / "outlines", "coco", polygons=True)
    imported(other, tmp_path / "outlines")
    assert labels(other) == labels(workspace)


def test_yolo_imports_back_and_says_what_it_lost(workspace, other, tmp_path):
    summary = export(workspace, tmp_path / "out", "yolo")
    settings = yaml.safe_load((tmp_path / "out/data.yaml").read_text("utf-8"))
    assert settings == {"train": "images/train", "val": "images/val", "nc": 3} | {
        "names": {0: "cup", 1: "tray", 2: lab.AWKWARD}
    }
    assert all(said in notes(summary) for said in ("holes of 3 masks", "pieces of 3 masks", "attributes of 1 take"))
    imported(other, tmp_path / "out")
    found = {key[:2]: rle for key, rle in labels(other).items()}
    assert len(found) == summary.masks == 7
    assert found["video_ego--000000", "cup"] == mask_to_rle(lab.CUP)
    assert found["video_ego--000004", "tray"] == mask_to_rle(lab.FILLED_TRAY)
    assert found["photos_ego", lab.AWKWARD] == mask_to_rle(lab.SPECK)


def test_davis_keeps_holes_and_puts_the_smaller_object_on_top(workspace, other, tmp_path):
    put(workspace, "speck", "ego", 2, lab.SPECK)
    summary = export(workspace, tmp_path / "out", "davis")
    picture = PIL.Image.open(tmp_path / "out/Annotations/Full-Resolution/video_ego/00002.png")
    assert picture.mode == "P" and "shares with 1 mask" in notes(summary)
    assert ((np.asarray(picture) == 2) == lab.TRAY & ~lab.SPECK).all() and (np.asarray(picture) == 3).sum() == 1
    assert (tmp_path / "out/ImageSets/2017/val.txt").read_text() == "photos_ego\n"
    imported(other, tmp_path / "out")
    assert labels(other)["video_ego", "tray", "video_ego", 4] == mask_to_rle(lab.TRAY)


@pytest.mark.parametrize("format", ["coco", "yolo"])
def test_a_frame_is_not_taught_while_a_mask_or_a_class_in_it_is_only_suggested(workspace, other, tmp_path, format):
    put(workspace, "tray", "exo", 0, lab.TRAY)
    put(workspace, "cup", "exo", 0, lab.CUP, How.TRACKED)
    put(workspace, "unsure", "ego", 2, lab.SPECK)
    suggest_class(workspace, 4, 3)
    summary = export(workspace, tmp_path / "out", format)
    assert summary.masks == 5 and "1 object with no accepted class" in notes(summary)
    assert export(workspace, tmp_path / "partial", format, partial=True).masks == 8
    assert export(workspace, tmp_path / "all", format, suggestions=True).masks == 10
    if format == "coco":
        imported(other, tmp_path / "partial")
        assert len(labels(other)) == 9
        with other.project.read() as reader:
            assert reader.objects(1)[-1].class_suggested


def test_filters(workspace, tmp_path):
    put(workspace, "tray", "ego", 1, lab.TRAY, How.TRACKED)
    put(workspace, "cup", "ego", 1, lab.CUP)
    assign(workspace, [2], None, "done")

    def exported(**only):
        export(workspace, tmp_path / "out.json", "coco", replace=True, only=Filter(**only))
        content = load(tmp_path / "out.json")
        return [row["id"] for row in content["categories"]], [row["category_id"] for row in content["annotations"]]

    assert exported(classes=["CUP"]) == ([3], [3] * 4)
    assert exported(splits=["val"]) == exported(statuses=["done", "reviewed"]) == ([3, 7, 20], [20])
    with pytest.raises(UserError, match="none of the takes has the split train and the status done"):
        exported(splits=["train"], statuses=["done"])
    with pytest.raises(UserError, match="no class “spoon”"):
        exported(classes=["spoon"])
    with pytest.raises(UserError, match="other classes, which would be lost"):
        export(workspace, tmp_path / "out.json", "coco", only=Filter(["cup"]))


def test_a_removed_view_is_left_out_and_comes_back_whole(workspace, other, tmp_path):
    put(workspace, "cup", "exo", 0, lab.CUP)
    before = labels(workspace)
    export(workspace, tmp_path / "whole", "coco")
    takes.set_view_removed(workspace, 1, "ego", True)
    assert export(workspace, tmp_path / "out", "coco").masks == 2 == len(labels(workspace))
    with pytest.raises(UserError, match="only view"):
        takes.set_view_removed(workspace, 1, "exo", True)
    assert imported(workspace, tmp_path / "whole").unchanged == 2
    takes.set_view_removed(workspace, 1, "ego", False)
    assert labels(workspace) == before


@pytest.mark.parametrize("format", ["coco", "egoexo4d"])
@pytest.mark.parametrize("role", ["ego", "exo"])
def test_several_ego_views_or_none_import_back(workspace, other, tmp_path, format, role):
    for view_id in (1, 2):
        takes.set_role(workspace, view_id, role)
    export(workspace, tmp_path / "out", format)
    imported(other, tmp_path / "out")
    assert views(other) == views(workspace)
