import shutil

import av
import numpy as np
import pytest
from PIL import Image
from pycocotools import mask as coco_mask
from pycocotools.coco import COCO

from app.errors import UserError
from app.masks.rle import mask_to_rle
from app.project import How, State
from app.workflows.exporting import FORMATS, export, export_for_download
from app.workflows.runtime.workspace import Workspace
from app.workflows.takes import create_take, set_offset
from model_zoo.runtime.priority import Cancelled
from tests.datasets import BOWL, EGO, EXO, imported, labels, load, put, ring, views, write_processed, write_raw
from tests.media_files import number_in, numbered_frame, write_frames, write_picture, write_video


@pytest.fixture
def other(tmp_path):
    with Workspace(tmp_path / "other") as opened:
        yield opened


@pytest.fixture
def labelled(workspace, tmp_path):
    """A take of video and frames, and a photo pair with the same name."""
    ego, exo = write_video(tmp_path / "in/wrist.mp4", 12), write_frames(tmp_path / "in/side", [0, 5, 10])
    create_take(workspace, '../é "<b>"', ego, [exo, write_video(tmp_path / "in/unused.mp4", 12)], copy=False)
    photos = [write_picture(tmp_path / "in" / name, numbered_frame(n)) for n, name in enumerate(("a.png", "b.jpg"))]
    create_take(workspace, "photos", photos[0], photos[1:], copy=True, split="val")
    put(workspace, "cup/1", "wrist", 5, ring())
    put(workspace, "cup/1", "wrist", 10, ring(shift=2))
    put(workspace, "cup/1", "side", 5, ring(shift=4))
    put(workspace, "cup/1", "side", 10, None)
    put(workspace, "pan", "wrist", 5, ring(shift=6))
    put(workspace, "pan", "side", 5, ring(shift=8), How.MATCHED)
    put(workspace, "lid", "b", 0, ring(shift=10), take_id=2)
    return workspace


def test_pycocotools_reads_accepted_masks_with_their_makers_and_frames(labelled, tmp_path):
    summary = export(labelled, tmp_path / "out", "coco", takes=[1], partial=True)
    assert (summary.masks, summary.notes[0]) == (4, "Left out 1 suggested mask that nobody has accepted.")
    coco = COCO(tmp_path / "out/annotations.json")
    found = {}
    for row in coco.anns.values():
        image = coco.imgs[row["image_id"]]
        assert number_in(np.asarray(Image.open(tmp_path / "out" / image["file_name"]))) == image["frame"]
        assert row["provenance"] == {
            "state": "accepted",
            "how": "drawn",
            "author": "ann",
            "model": "a model",
            "score": 0.5,
        }
        assert row["area"] == coco.annToMask(row).sum()
        found[row["track_id"], coco.cats[row["category_id"]]["name"], image["view"], image["frame"]] = coco.annToMask(
            row
        )
    assert list(found) == [
        (1, "cup/1", "wrist", 5),
        (2, "pan", "wrist", 5),
        (1, "cup/1", "wrist", 10),
        (1, "cup/1", "side", 5),
    ]
    assert np.array_equal(found[1, "cup/1", "side", 5], ring(shift=4))


@pytest.mark.parametrize("format", ["coco", "png", "egoexo4d"])
def test_an_export_imports_back_as_the_same_takes(labelled, other, tmp_path, format):
    for _ in range(2):
        export(labelled, tmp_path / "out.zip", format, suggestions=True, pictures=True)
    imported(other, tmp_path / "out.zip")
    assert (labels(other), views(other)) == (labels(labelled), views(labelled))
    with other.project.read() as reader:
        assert {take.name: take.split for take in reader.takes()}["photos"] == "val"
        made = {(label.state, label.model) for take in reader.takes() for _, label in reader.annotations(take.id)}
    assert made == {(state, "a model") for state in State}
    assert imported(labelled, tmp_path / "out.zip").unchanged == 2


def test_a_colleagues_additions_come_back_onto_the_same_objects(labelled, other, tmp_path):
    export(labelled, tmp_path / "in/labels.json", "coco", takes=[1])
    imported(other, tmp_path / "in/labels.json")
    put(other, "pan", "wrist", 11, ring())
    put(other, "new", "wrist", 11, ring())
    export(other, tmp_path / "back/labels.json", "coco")
    with labelled.project.write() as writer:
        writer.edit_object(writer.begin_step(1, "ann", "Rename"), 2, name="wok")
    before = labels(labelled)
    imported(labelled, tmp_path / "back/labels.json")
    assert {place[1:] for place in labels(labelled).keys() - before.keys()} == {
        ("wok", "wrist", 11),
        ("new", "wrist", 11),
    }


def test_random_projects_survive_every_format(tmp_path):
    rng = np.random.default_rng(0)
    frames = [write_frames(tmp_path / name, range(4)) for name in ("ego", "exo")]
    for trial, format in enumerate(["coco", "png", "egoexo4d"] * 2):
        with Workspace(tmp_path / f"a{trial}") as first, Workspace(tmp_path / f"b{trial}") as second:
            create_take(first, "take", frames[0], frames[1:], copy=False)
            for _ in range(12):
                name, view = rng.choice(["cup", "Cup", "cup_2", "..", "杯", "a\\b"]), rng.choice(["ego", "exo"])
                mask = rng.random((64, 96)) < rng.choice([0, 0.001, 0.5, 1])
                put(first, str(name), view, int(rng.integers(4)), mask if mask.any() else None)
            imported(second, export(first, tmp_path / f"out{trial}", format, pictures=True).path)
            assert labels(second) == labels(first)


def test_raw_relations_come_out_exactly_as_they_went_in(workspace, tmp_path):
    file = write_raw(tmp_path / "data")
    imported(workspace, file)
    set_offset(workspace, 2, 5 / 30)
    export(workspace, tmp_path / "out", "egoexo4d")
    written = load(tmp_path / "out/annotations/relations_val.json")
    makers = written["annotations"]["uid-cooking_1"].pop("crossview")["provenance"]
    assert written == load(file)
    assert makers[BOWL][EGO][0]["author"] == "annotations/relations_val.json"
    assert load(tmp_path / "out/split.json") == {"train": [], "val": ["uid-cooking_1"], "test": []}
    truth = load(export(workspace, tmp_path / "truth.json", "challenge").path)
    take = truth["annotations"]["uid-cooking_1"]
    assert (truth["version"], truth["challenge"], take["masks"]["nothing_0"]) == ("xx", "xx", {})
    assert take["annotated_frames"][BOWL] == {EGO: [0, 30], EXO: [0, 30]} and list(take["masks"][BOWL][EXO]) == ["0"]


def test_a_4k_mask_on_a_small_frame_stays_untouched_beside_a_corrected_one(workspace, tmp_path):
    large = ring((2160, 3840))
    file = write_processed(tmp_path / "data", exo_mask=large)
    write_frames(file.parent / EXO, [0, 30, 60], size=(960, 540))
    imported(workspace, file)
    export(workspace, tmp_path / "same", "egoexo4d")
    assert load(tmp_path / "same/uid-1/annotation.json").items() >= load(file).items()

    put(workspace, "drawn", EXO, 30, ring((540, 960)))
    coco = COCO(export(workspace, tmp_path / "coco", "coco").path / "annotations.json")
    image = next(image for image in coco.imgs.values() if image["view"] == EXO)
    untouched, drawn = coco.imgToAnns[image["id"]]
    assert untouched["segmentation"] == mask_to_rle(large).to_coco()
    assert np.array_equal(coco.annToMask(drawn), ring((540, 960)).repeat(4, 0).repeat(4, 1))
    assert Image.open(tmp_path / "coco" / image["file_name"]).size == (image["width"], image["height"]) == (3840, 2160)
    assert imported(workspace, tmp_path / "coco").lines() == ["Imported 0 new takes and 0 masks. Already had 1 take."]
    export(workspace, tmp_path / "png", "png")
    assert np.array_equal(Image.open(next((tmp_path / "png/masks/uid-1" / EXO).glob("stainless*/*.png"))), large)


def test_neither_a_small_imported_mask_nor_a_drawn_one_is_changed(workspace, tmp_path):
    small = np.ones((32, 48), bool)
    imported(workspace, write_processed(tmp_path / "data", exo_mask=small))
    put(workspace, "drawn", EXO, 30, ring())
    summary = export(workspace, tmp_path / "out.json", "coco")
    written = [row["segmentation"] for row in load(summary.path)["annotations"][-2:]]
    assert written == [mask_to_rle(mask).to_coco() for mask in (small, ring())]
    assert "1 imported mask at a smaller size" in summary.notes[-1]


def test_a_turned_photo_is_exported_as_it_was_shown(workspace, tmp_path):
    exif = Image.Exif()
    exif[0x0112] = 6
    create_take(workspace, "t", write_picture(tmp_path / "a.jpg", np.rot90(numbered_frame(5)), exif=exif), [], False)
    put(workspace, "cup", "a", 0, ring())
    image = load(export(workspace, tmp_path / "out", "coco").path / "annotations.json")["images"][0]
    pixels = np.asarray(Image.open(tmp_path / "out" / image["file_name"]))
    assert (image["height"], image["width"], 3) == pixels.shape == (64, 96, 3) and number_in(pixels) == 5


def test_views_at_other_rates_are_paired_by_time(workspace, tmp_path):
    exo = write_video(tmp_path / "variant.mp4", 30, fps=25)
    create_take(workspace, "t", write_video(tmp_path / "head.mp4", 40), [exo], copy=False)
    set_offset(workspace, 2, 0.2)
    put(workspace, "red cup", "head", 36, ring())
    put(workspace, "red cup", "variant", 25, ring(shift=5))
    put(workspace, "pan", "head", 36, ring())
    summary = export(workspace, tmp_path / "out", "egoexo4d")
    masks = load(next((tmp_path / "out").glob("*/annotation.json")))["masks"]["red cup"]
    assert {camera: list(frames) for camera, frames in masks.items()} == {"aria_head": ["36"], "vAriant": ["36"]}
    assert "renumbered" in summary.notes[0]

    export(workspace, tmp_path / "pairs", "objectrelator")
    (row,), (back,) = (load(tmp_path / "pairs" / f"{way}_unsplit.json") for way in ("ego2exo", "exo2ego"))
    shown = [number_in(np.asarray(Image.open(tmp_path / "pairs" / row[key]))) for key in ("first_frame_image", "image")]
    assert shown == [36, 25] and (back["image"], back["anns"]) == (row["first_frame_image"], row["first_frame_anns"])
    assert np.array_equal(coco_mask.decode([ann["segmentation"] for ann in row["anns"]])[..., 0], ring(shift=5))
    assert [words["sent"] for words in row["instruction"]] == ["red cup"]


def test_pair_lists_hold_masks_at_their_pictures_size(workspace, tmp_path):
    imported(workspace, write_processed(tmp_path / "data"))
    (row,) = load(export(workspace, tmp_path / "out", "objectrelator").path / "ego2exo_test.json")
    assert row["image_info"] == {"file_name": f"uid-1/{EXO}/30.jpg", "height": 64, "width": 96}
    assert row["anns"][0]["segmentation"] == mask_to_rle(ring((256, 384))[::4, ::4].copy()).to_coco()


def test_movies(labelled, tmp_path):
    export(labelled, tmp_path / "out", "mp4")
    assert sorted(path.name for path in (tmp_path / "out").glob("*")) == [
        ".crossview-mp4",
        "_._é __b__.mp4",
        "photos.mp4",
    ]
    with av.open(export_for_download(labelled, "mp4", [1]).path) as movie:
        assert movie.streams.video[0].frames == 12
    with pytest.raises(UserError, match="can hold one take"):
        export(labelled, tmp_path / "all.mp4", "mp4")


@pytest.mark.parametrize("format", ["coco", "png", "egoexo4d", "challenge", "objectrelator", "mp4"])
def test_a_cancelled_export_leaves_nothing(labelled, tmp_path, format):
    def cancel(_, total):
        if total:
            raise Cancelled

    with pytest.raises(Cancelled):
        export(
            labelled, tmp_path / "exports/out", format, pictures=FORMATS[format].pictures is not None, progress=cancel
        )
    assert not list(tmp_path.glob("exports/*"))


def test_labels_export_without_their_footage_but_pictures_do_not(labelled, tmp_path):
    shutil.rmtree(tmp_path / "in")
    assert export_for_download(labelled, "coco", partial=True).masks == 5
    with pytest.raises(UserError, match=r"wrist\.mp4 has been moved"):
        export(labelled, tmp_path / "out", "coco")
    assert not (tmp_path / "out").exists()
