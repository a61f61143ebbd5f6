"""Whatever the labels, each importer gives back exactly those that were written, and a repeat changes nothing."""

from itertools import pairwise

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

from app.formats import egome, png
from app.formats.names import tidy
from app.masks.rle import mask_to_rle
from app.workflows.exporting import export
from app.workflows.importing import Importer
from app.workflows.runtime.workspace import Workspace
from app.workflows.takes import create_take
from model_zoo.savax.records import TrueStep
from tests.datasets import EGO, EXO, imported, labels, load, put, save, write_coco, write_processed
from tests.media_files import write_frames, write_picture, write_video

quick = settings(derandomize=True, deadline=None, max_examples=6, database=None)
FRAMES = (0, 7, 30)
names = st.text(min_size=1, max_size=6).map(tidy).filter(bool) | st.sampled_from(["cup", "Cup", "a/b", "..", "item"])
maps = arrays(np.uint8, (4, 6), elements=st.sampled_from([0, 1, 2, 200]), fill=st.nothing()).map(
    lambda ids: ids.repeat(16, 0).repeat(16, 1)
)
masks = maps.map(lambda ids: ids > 0).filter(np.any)


def twice_imported(root, path):
    with Workspace(root / "new") as workspace:
        imported(workspace, path)
        found, again = labels(workspace), imported(workspace, path)
        assert (again.new_takes, again.updated, labels(workspace)) == ([], 0, found)
    return {place[1:]: rle for place, rle in found.items()}


@pytest.mark.parametrize(
    ("format", "part"), [("coco", ""), ("png", ""), ("egoexo4d", ""), ("egoexo4d", "annotations/relations_val.json")]
)
@quick
@given(
    st.dictionaries(
        st.tuples(names, st.sampled_from([EGO, EXO]), st.sampled_from(FRAMES)),
        masks | st.none(),
        min_size=1,
        max_size=5,
    )
)
def test_own_exports(tmp_path_factory, format, part, drawn):
    root = tmp_path_factory.mktemp("labels")
    with Workspace(root / "old") as workspace:
        ego, exo = (write_frames(root / camera, FRAMES) for camera in (EGO, EXO))
        create_take(workspace, "take", ego, [exo], copy=False, split="val")
        for place, mask in drawn.items():
            put(workspace, *place, mask)
        export(workspace, root / "out", format, pictures=True)
    expected = {place: None if mask is None else mask_to_rle(mask) for place, mask in drawn.items()}
    assert twice_imported(root, root / "out" / part) == expected


@quick
@given(st.dictionaries(names, masks, max_size=4))
def test_coco_of_other_tools(tmp_path_factory, objects):
    root = tmp_path_factory.mktemp("labels")
    file = write_coco(root / "set", {"a.jpg": list(objects.items())})
    assert twice_imported(root, file) == {(name, "image", 0): mask_to_rle(mask) for name, mask in objects.items()}


def objects_in(ids):
    return {f"Object {value}": mask_to_rle(ids == value) for value in np.unique(ids) if value}


@quick
@given(st.dictionaries(st.sampled_from(FRAMES), maps))
def test_png_masks_beside_frames(tmp_path_factory, by_frame):
    root = tmp_path_factory.mktemp("labels")
    write_frames(root / "set/ego", FRAMES)
    (root / "set/masks/ego").mkdir(parents=True)
    for frame, ids in by_frame.items():
        png.write_labels(root / f"set/masks/ego/{frame}.png", ids)
    shown = {frame: objects_in(ids) for frame, ids in by_frame.items()}
    everything = set().union(*shown.values())
    expected = {(name, "ego", frame): found.get(name) for frame, found in shown.items() for name in everything}
    assert twice_imported(root, root / "set") == expected


@quick
@given(maps, maps)
def test_pair_lists(tmp_path_factory, query, target):
    root = tmp_path_factory.mktemp("labels")
    row = {"absent": sorted(set(query.ravel().tolist()) - set(target.ravel().tolist()) - {0})}
    expected = {(f"Object {value}", "target", 0): None for value in row["absent"]}
    for view, ids in (("query", query), ("target", target)):
        png.write_labels(write_picture(root / f"set/{view}.jpg").with_suffix(".png"), ids)
        row |= {f"{view}_image": f"{view}.jpg", f"{view}_labels": f"{view}.png"}
        expected |= {(name, view, 0): rle for name, rle in objects_in(ids).items()}
    assert twice_imported(root, save(root / "set/pairs.json", [row])) == expected


@st.composite
def timelines(draw, wrong):
    edges = sorted(draw(st.sets(st.integers(0, 30), min_size=2, max_size=6)))
    words = st.sampled_from(["open", "pour", "stir", "F: literally"])
    return tuple(TrueStep(start / 10, end / 10, draw(words), draw(wrong)) for start, end in pairwise(edges))


@quick
@given(timelines(st.booleans()), timelines(st.just(False)))
def test_egome(tmp_path_factory, tried, shown):
    root = tmp_path_factory.mktemp("labels")
    videos = [egome.Video("a_ego", "ego", 3, tried), egome.Video("a_exo", "exo", 3, shown)]
    for video in videos:
        write_video(root / "set" / video.file, 6, fps=2)
    twice_imported(root, save(root / "set/total.json", egome.videos_to_official(videos)))
    with Workspace(root / "new") as workspace:
        export(workspace, root / "out.json", "egome")
    assert [video.steps for video in egome.read_labels(root / "out.json")] == [tried, shown]


@pytest.mark.parametrize(("field", "value"), [("fps", 1e-9), ("offset", 1e308)])
def test_times_that_no_camera_has_are_refused(workspace, tmp_path, field, value):
    with Workspace(tmp_path / "old") as old:
        imported(old, write_processed(tmp_path / "set"))
        export(old, tmp_path / "out", "coco")
    listed = load(tmp_path / "out/annotations.json")
    listed["takes"][0]["views"][1][field] = value
    assert Importer(workspace).from_path(save(tmp_path / "out/annotations.json", listed)).failed == 1
