"""LabelMe, YOLO and VISOR; boxes and points; and the classes and attributes of COCO files."""

import base64
import io

import numpy as np
import PIL.Image
import pytest

from app.errors import UserError
from app.masks.rle import mask_to_rle, rle_to_mask
from app.project.prompts import count_waiting, waiting_prompts
from app.workflows import classes
from app.workflows.classes import listing
from app.workflows.exporting import export
from app.workflows.importing import Importer
from tests.datasets import imported, labels, load, ring, save, write_coco
from tests.labels import values
from tests.media_files import write_picture
from tests.scenes import Person, square

SHAPE = 64, 96
CORNERS = [[5, 5], [15, 5], [15, 15], [5, 15]]
ROW = "1 " + " ".join(f"{x / 96} {y / 64}" for x, y in CORNERS)
SQUARE = mask_to_rle(square(SHAPE, 5, 5))


def picture(path, shade):
    return write_picture(path, np.full((*SHAPE, 3), shade, np.uint8))


def shape(label, points=CORNERS, kind="polygon", **more):
    return {"label": label, "points": points, "shape_type": kind, "group_id": None, "flags": {}, **more}


def labelme(path, shapes, **more):
    about = {"imagePath": f"{path.stem}.png", "imageData": None, "imageHeight": 64, "imageWidth": 96}
    return save(path, {"version": "5.5.0", "shapes": shapes} | about | more)


def encoded(pixels):
    PIL.Image.fromarray(pixels).save(file := io.BytesIO(), "PNG")
    return base64.b64encode(file.getvalue()).decode()


def class_rows(workspace):
    return [(row["id"], row["name"], row["objects"]) for row in listing.whole(workspace)["classes"]]


def splits(workspace):
    with workspace.project.read() as reader:
        return {take.name: take.split for take in reader.takes()}


def test_labelme_shapes(workspace, tmp_path):
    picture(tmp_path / "set/desk.png", 1), picture(tmp_path / "set/bare.png", 2)
    shapes = [
        shape("cup", group_id=0, flags={"full": True}),
        shape("cup", np.add(CORNERS, 20).tolist(), group_id=0),
        shape("ball", [[60, 30], [70, 30]], "circle"),
        shape("key", [[90, 60], [99, 69]], "mask", mask=encoded(np.full((10, 10), 255, np.uint8))),
        shape("tray", [[48, 32], [0, 0]], "rectangle"),
        shape("nut", [[24, 16]], "point"),
        shape("edge", CORNERS[:2], "line"),
        shape("__ignore__"),
    ]
    labelme(tmp_path / "set/desk.json", shapes, imagePath="..\\old\\renamed.png")
    report = imported(workspace, tmp_path / "set")
    masks = {key[1]: rle_to_mask(rle) for key, rle in labels(workspace).items()}
    assert (masks["cup"] == square(SHAPE, 5, 5) | square(SHAPE, 25, 25)).all()
    assert masks["ball"].sum() == pytest.approx(314, abs=6) and (masks["key"] == square(SHAPE, 90, 60)).all()
    with workspace.project.read() as reader:
        prompts = [(each.box, each.points) for each in waiting_prompts(reader, 2).values()]
    assert prompts == [([0, 0, 0.5, 0.5], []), (None, [[0.25, 0.25]])]
    assert values(workspace, 2) == [(1, True)] and "a line" in str(report) and "crossview prelabel" in str(report)
    assert imported(workspace, tmp_path / "set").unchanged == 2


@pytest.mark.parametrize("apart", [False, True])
def test_labelme_frames_are_one_take(workspace, tmp_path, apart):
    for frame in range(4):
        picture(tmp_path / f"clip/{'images/' * apart}{frame:05}.png", frame)
    for frame in (1, 3):
        labelme(tmp_path / f"clip/{'labels/' * apart}{frame:05}.json", [shape("cup")])
    assert len(imported(workspace, tmp_path / "clip").new_takes) == 1
    assert {key[1:]: rle for key, rle in labels(workspace).items()} == {("cup", "image", n): SQUARE for n in (1, 3)}


def test_labelme_uses_its_embedded_picture_or_says_which_is_missing(workspace, tmp_path):
    labelme(tmp_path / "set/a.json", [shape("cup")], imageData=encoded(np.zeros((*SHAPE, 3), np.uint8)))
    labelme(tmp_path / "set/b.json", [shape("cup")])
    (failure,) = Importer(workspace).from_path(tmp_path / "set").failures
    assert "b.png is not in" in failure and labels(workspace) == {("a", "cup", "image", 0): SQUARE}
    assert workspace.picture(Person(workspace, 1).views[0], 0).shape == (*SHAPE, 3)


def yolo_set(folder, layout, rows=ROW):
    for shade, (split, name) in enumerate([("train", "a"), ("valid", "b"), ("valid", "empty")]):
        picture(folder / layout.format(kind="images", split=split) / f"{name}.png", shade)
        if name != "empty":
            (place := folder / layout.format(kind="labels", split=split)).mkdir(parents=True, exist_ok=True)
            (place / f"{name}.txt").write_text(f"{rows}\r\n\r\n")
    (folder / "data.yaml").write_text("path: /elsewhere\ntrain: ../train/images\nnames: [plate, no]")
    return folder


@pytest.mark.parametrize("layout", ["{kind}/{split}", "{split}/{kind}"])
def test_yolo_in_both_usual_layouts(workspace, tmp_path, layout):
    imported(workspace, yolo_set(tmp_path / "set", layout))
    assert labels(workspace) == {(name, "no", "image", 0): SQUARE for name in "ab"}
    assert splits(workspace) == {"a": "train", "b": "val", "empty": "val"}
    assert class_rows(workspace) == [(0, "plate", 0), (1, "no", 2)]
    assert imported(workspace, tmp_path / "set/data.yaml").unchanged == 3


@pytest.mark.parametrize("linked", ["images", "images/train"])
def test_yolo_follows_a_link_to_its_pictures_into_the_media_folder(workspace, tmp_path, linked):
    folder = yolo_set(tmp_path / "set", "{kind}/{split}")
    (folder / linked).symlink_to((folder / linked).rename(tmp_path / "shared"))
    assert "link out of the imported folder" in Importer(workspace).from_path(folder).failures[0]
    assert not Importer(workspace, media=tmp_path / "shared").from_path(folder).failed
    assert labels(workspace) == {(name, "no", "image", 0): SQUARE for name in "ab"}


@pytest.mark.parametrize(
    ("rows", "said"),
    [
        ("2 .1 .1 .2 .2", "class 2 is not in the list"),
        ("0 5 5 15 5 15 15", "not fractions"),
        ("0 .1 .1 .2 .2\nx", "line 2"),
    ],
)
def test_a_bad_yolo_row_is_named(workspace, tmp_path, rows, said):
    report = Importer(workspace).from_path(yolo_set(tmp_path / "set", "{kind}/{split}", rows))
    assert report.failed == 2 and said in report.failures[0] and "a.txt" in report.failures[0]


def test_yolo_boxes_wait_and_predictions_are_suggestions(workspace, tmp_path):
    imported(workspace, yolo_set(tmp_path / "set", "{kind}/{split}", "0 .5 .5 .5 .5\n1 0 0 .5 0 .5 .5 0.9"))
    with workspace.project.read() as reader:
        assert count_waiting(reader) == {1: 1, 2: 1}
        assert [(each.state, each.score) for _, each in reader.annotations(1)] == [("suggested", 0.9)]


def test_a_project_with_objects_and_no_list_gets_one_only_if_asked(workspace, tmp_path):
    imported(workspace, write_coco(tmp_path / "first", {"x.png": [("cup", ring())]}))
    report = imported(workspace, yolo_set(tmp_path / "set", "{kind}/{split}"))
    assert not class_rows(workspace) and "--classes" in str(report)
    imported(workspace, tmp_path / "set", classes=True)
    assert class_rows(workspace) == [(0, "plate", 0), (1, "no", 2)]


def test_a_list_gains_only_the_categories_that_are_used(workspace, tmp_path):
    classes.add(workspace, ["Cup"], class_id=5)
    content = load(file := write_coco(tmp_path / "set", {"x.png": [("cup", ring()), ("tray", ring(shift=9))]}))
    save(file, content | {"categories": [*content["categories"], {"id": 9, "name": "zebra"}]})
    assert "Added to the list of classes: tray." in imported(workspace, file).lines()
    assert class_rows(workspace) == [(1, "tray", 1), (5, "Cup", 1)]


def test_visor(workspace, tmp_path):
    def frame(number, touching):
        name = picture(tmp_path / f"set/rgb_frames/val/P01/P01_101/P01_101_frame_{number:010}.png", number).name
        hole = [[8, 8], [12, 8], [12, 12], [8, 12]]
        cup = {"id": f"c{number}", "name": "tea cup", "class_id": 13, "segments": [CORNERS, hole]}
        hand = {"id": "h", "name": "left hand", "class_id": 300, "segments": [[[40, 40], [50, 40], [50, 50]]]}
        hand["in_contact_object"] = f"c{number}" if touching else "hand-not-in-contact"
        return {"image": {"name": name, "video": "P01_101"}, "annotations": [cup, hand]}

    frames = [frame(50, True), frame(100, True), frame(200, False)]
    file = save(tmp_path / "set/annotations/val/P01_101.json", {"info": {}, "video_annotations": frames})
    (tmp_path / "set/EPIC_100_noun_classes_v2.csv").write_text("id,key,category\n13,cup,crockery\n300,hand:left,hand\n")
    assert imported(workspace, tmp_path / "set").masks == 6 and splits(workspace) == {"P01_101": "val"}
    cup = rle_to_mask(labels(workspace)["P01_101", "tea cup", "image", 100])
    assert cup[6, 6] and not cup[10, 10]
    assert class_rows(workspace) == [(13, "cup", 1), (300, "hand:left", 1)]
    assert values(workspace) == [(2, "hand-not-in-contact", 4, 4), (2, "tea cup", 1, 2)]
    assert imported(workspace, file).unchanged == 1


@pytest.mark.parametrize("with_list", [False, True])
def test_cocos_ids_supercategories_and_attributes_survive(workspace, tmp_path, squares, with_list):
    content = load(file := write_coco(tmp_path / "set", {f"frame_{n}.png": [("cup", ring())] for n in range(4)}))
    content["categories"] = [{"id": 41, "name": "cup", "supercategory": "kitchen"}]
    given = [{"occluded": n == 2, "fill": "half", "rotation": 0.5 * n, "note": {"a": [1]}} for n in range(4)]
    for row, own in zip(content["annotations"], given, strict=True):
        row |= {"category_id": 41, "attributes": own | {"track_id": 3}}
    imported(workspace, save(file, content), classes=with_list)
    export(workspace, tmp_path / "out.json", "coco")
    out = load(tmp_path / "out.json")
    assert out["categories"] == content["categories"]
    assert [(row["category_id"], row["attributes"]) for row in out["annotations"]] == [(41, own) for own in given]
    kinds = {row["name"]: (row["id"], row["kind"]) for row in listing.whole(workspace)["attributes"]}
    assert [kind for _, kind in kinds.values()] == ["flag", "choice", "text", "text"]

    Person(workspace, 1).do("value", object_id=1, attribute_id=kinds["note"][0], value="mine")
    for row in content["annotations"]:
        row["attributes"]["fill"] = "full"
    assert "kept a person's value" in str(imported(workspace, save(file, content)))
    assert {(1, "mine"), (1, "full")} <= set(values(workspace)) and (1, "half") not in values(workspace)


def test_a_file_in_a_format_that_is_not_read_says_what_to_export(workspace, tmp_path):
    (tmp_path / "labels.xml").write_text("<annotations><image/></annotations>")
    with pytest.raises(UserError, match=r"CVAT XML\. In CVAT, export them as COCO 1\.0"):
        Importer(workspace).from_path(tmp_path / "labels.xml")
