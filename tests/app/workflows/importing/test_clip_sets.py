"""DAVIS, YouTube-VOS and their like."""

import numpy as np
import pytest
from PIL import Image

from app.formats.png import write_labels
from app.masks.rle import mask_to_rle
from tests.app.workflows.importing.test_layouts import each, film, rigs
from tests.datasets import imported, labels, ring, save

CORNER = np.zeros((64, 96), bool)
CORNER[40:60, :20] = True


def write_map(path, masks, palette=True):
    ids = np.zeros((64, 96), np.uint8)
    for number, mask in masks.items():
        ids[mask] = number
    path.parent.mkdir(parents=True, exist_ok=True)
    write_labels(path, ids) if palette else Image.fromarray(ids).save(path)


def splits(workspace):
    with workspace.project.read() as reader:
        return {take.name: take.split for take in reader.takes()}


def seen(workspace):
    return {(name, frame): rle is not None for (_, name, _, frame), rle in labels(workspace).items()}


@pytest.mark.parametrize("size", ["480p/", "Full-Resolution/", ""])
def test_each_clip_is_a_take_with_the_sets_split_and_names(workspace, tmp_path, size):
    clips = "bear camel head-spin city-view"
    root = film(tmp_path / "set", " ".join(f"JPEGImages/{size}{clip}/" for clip in clips.split()))
    write_map(root / f"Annotations/{size}camel/00001.png", {1: ring()})
    save(root / "davis_semantics.json", {"camel": {"1": "dromedary"}})
    lists = {
        "2016/val": "bear",
        "2017/train": "\ufeffbear\r\ncamel \r\n\r\n",
        "2017/test-dev": "head-spin",
        "2017/trainval": "city-view",
        "480p/val": "/JPEGImages/480p/city-view/00000.jpg /Annotations/480p/city-view/00000.png ",
    }
    for name, text in lists.items():
        (root / "ImageSets" / name).parent.mkdir(parents=True, exist_ok=True)
        (root / "ImageSets" / f"{name}.txt").write_text(text, "utf-8")
    imported(workspace, root)
    assert set(rigs(workspace)) == set(each(clips))
    assert splits(workspace) == {"bear": "train", "camel": "train", "head-spin": "test", "city-view": "val"}
    assert labels(workspace) == {("camel", "dromedary", "camel", 1): mask_to_rle(ring())}


@pytest.mark.parametrize(
    ("frames", "masks", "palette"),
    [("JPEGImages/a/", "Annotations/a", True), ("JPEGImages/a/", "Annotations/a", False), ("a/", "masks", True)],
)
def test_void_is_no_object_unless_it_is_named(workspace, tmp_path, frames, masks, palette):
    root = film(tmp_path / "set", frames)
    for frame, content in enumerate([{1: ring()}, {1: ring(), 255: CORNER}, {255: CORNER}]):
        write_map(root / masks / f"{frame:05d}.png", content, palette)
    assert "void" in imported(workspace, root).lines()[1]
    assert seen(workspace) == {("Object 1", 0): True, ("Object 1", 1): True, ("Object 1", 2): False}
    save(root / masks / "names.json", {"1": "cup", "255": "pan"})
    assert imported(workspace, root).masks == 2


@pytest.mark.parametrize("palette", [True, False])
def test_a_lone_white_object_is_not_void(workspace, tmp_path, palette):
    write_map(film(tmp_path / "set", "JPEGImages/a/") / "Annotations/a/00000.png", {255: ring()}, palette)
    assert imported(workspace, tmp_path / "set").masks == 1


@pytest.mark.parametrize("has_meta", [True, False])
def test_an_object_given_only_where_it_first_shows_is_unlabelled_elsewhere(workspace, tmp_path, has_meta):
    root = film(tmp_path / "valid", "JPEGImages/a1/")
    write_map(root / "Annotations/a1/00000.png", {1: ring()})
    write_map(root / "Annotations/a1/00001.png", {2: CORNER})
    if has_meta:
        objects = {"1": {"category": "person", "frames": ["00000", "00001"]}, "2": {"frames": ["00001"]}}
        save(root / "meta.json", {"videos": {"a1": {"objects": objects}}})
    imported(workspace, root)
    assert seen(workspace) == {("person" if has_meta else "Object 1", 0): True, ("Object 2", 1): True}
    assert splits(workspace) == {"a1": "val"}


def test_an_object_is_hidden_only_where_the_set_does_not_list_it(workspace, tmp_path):
    root = film(tmp_path / "set", "JPEGImages/a1/")
    for frame, content in enumerate([{1: ring(), 2: CORNER}, {2: CORNER}, {2: CORNER}]):
        write_map(root / f"Annotations/a1/{frame:05d}.png", content)
    save(root / "meta.json", {"videos": {"a1": {"objects": {"1": {"category": "cup", "frames": ["00000", "00001"]}}}}})
    imported(workspace, root)
    assert {frame: shown for (name, frame), shown in seen(workspace).items() if name == "cup"} == {0: True, 2: False}


def test_a_folder_above_a_take_gives_its_split_but_its_own_name_does_not(workspace, tmp_path):
    imported(workspace, film(tmp_path / "train", "val/tea/ego.mp4 test/ego.mp4 soup/ego.mp4"))
    assert splits(workspace) == {"tea": "val", "test": None, "soup": None}
