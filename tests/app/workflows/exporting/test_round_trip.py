"""Whatever the takes, offsets and rates, an export imports back: here as nothing new, elsewhere as the same takes."""

import json

import numpy as np
import pytest

from app.project import How, State
from app.workflows.exporting import export
from app.workflows.importing import Importer
from app.workflows.runtime.workspace import Workspace
from app.workflows.takes import create_take, set_offset
from tests.datasets import BOWL, EXO, imported, labels, load, put, ring, save, views, write_raw
from tests.media_files import number_in, numbered_frame, write_frames, write_picture, write_video

FORMATS = ["coco", "png", "egoexo4d", "challenge", "objectrelator"]


def random_footage(rng, path, is_photo):
    kind = "photo" if is_photo else rng.choice(["video", "video", "frames", "sparse", "photo"])
    if kind == "photo":
        return write_picture(path.with_suffix(rng.choice([".jpg", ".png"])), numbered_frame(0))
    if kind == "video":
        return write_video(path.with_suffix(".mp4"), int(rng.integers(4, 10)), fps=rng.choice([10, 25, 29.97, 30, 60]))
    return write_frames(path, range(2, 7) if kind == "frames" else range(0, 16, 5))


def add_random_take(rng, workspace, folder):
    names, is_photo = rng.permutation(["wrist", "aria", "variant", "é 1"])[: rng.integers(1, 4)], rng.random() < 0.2
    first, *others = (random_footage(rng, folder / name, is_photo) for name in names)
    split = rng.choice(["train", "val", "none"])
    take_id = create_take(workspace, f"take {folder.name}", first, others, False, rng.choice([15.0, 30.0]), split)
    with workspace.project.write() as writer:
        own = writer.views(take_id)
        if rng.random() < 0.2:
            writer.update_view(own[0].id, role="exo")
    for view in own:
        set_offset(workspace, view.id, rng.choice([0, 0, 0, 0.04, -0.1, 60]))
    for _ in range(rng.choice([0, 2, 6])):
        name, frame = str(rng.choice(["cup", "Cup", "杯/.."])), int(rng.choice(workspace.clip(own[0]).frames))
        with workspace.project.read() as reader:
            time = workspace.time_of(reader.view(own[0].id), frame)
            moment = [(view, workspace.frame_at(view, time)) for view in reader.views(take_id)]
        for view, at in moment:
            at = int(rng.choice(workspace.clip(view).frames)) if at is None or rng.random() < 0.2 else at
            mask = ring(shift=int(rng.integers(50))) if rng.random() < 0.8 else None
            put(workspace, name, view.name, at, mask, How.TRACKED if rng.random() < 0.2 else How.DRAWN, take_id)


def states(workspace):
    with workspace.project.read() as reader:
        found = (label for take in reader.takes() for _, label in reader.annotations(take.id))
        return {place: (label.rle, label.state) for place, label in zip(labels(workspace), found, strict=True)}


def timing(workspace):
    with workspace.project.read() as reader:
        return {
            (take.name, take.split, view.name, view.role, view.offset, workspace.clip(view).kind == "picture")
            for take in reader.takes()
            for view in reader.views(take.id)
        }


def require_masks_on_their_pictures(workspace, original):
    with workspace.project.read() as reader, original.project.read() as theirs:
        sources = {(take.name, view.name): view for take in theirs.takes() for view in theirs.views(take.id)}
        for take in reader.takes():
            for (_, view_id, frame), _ in reader.annotations(take.id):
                view = reader.view(view_id)
                assert number_in(workspace.picture(view, frame)) == frame
                time = original.time_of(sources[take.name, view.name], frame)
                assert workspace.time_of(view, frame) == pytest.approx(time, abs=1e-3)


def require_nothing_new(workspace, path):
    before, report = (states(workspace), views(workspace)), imported(workspace, path)
    assert (report.new_takes, report.updated, list(report.notes)) == ([], 0, [])
    assert (states(workspace), views(workspace)) == before


@pytest.mark.parametrize("seed", [*range(6), *(pytest.param(seed, marks=pytest.mark.soak) for seed in range(6, 200))])
def test_any_export_imports_back(workspace, tmp_path, seed):
    rng = np.random.default_rng(seed)
    for number in range(3):
        add_random_take(rng, workspace, tmp_path / "in" / str(number))
    suggestions = bool(seed % 2)
    wanted = {place: held for place, held in states(workspace).items() if suggestions or held[1] != State.SUGGESTED}
    for format in FORMATS:
        summary = export(workspace, tmp_path / f"{format}{rng.choice(['', '.zip'])}", format, suggestions=suggestions)
        if format == "objectrelator" and summary.is_empty:
            continue
        require_nothing_new(workspace, summary.path)
        bare = export(workspace, tmp_path / f"bare {format}", format, suggestions=suggestions, pictures=False)
        require_nothing_new(workspace, bare.path)
        with Workspace(tmp_path / f"new {format}") as new:
            imported(new, summary.path)
            require_nothing_new(new, summary.path)
            require_masks_on_their_pictures(new, workspace)
            found = states(new)
            assert found.items() <= wanted.items()
            if format in ("coco", "png"):
                assert found == wanted
            if format != "objectrelator":
                assert timing(new) == timing(workspace)
                lost = sum(rle is not None for place, (rle, _) in wanted.items() if place not in found)
                assert any(line.startswith(f"Left out {lost} mask") for line in summary.notes) == bool(lost)
            back = export(new, tmp_path / f"back {format}", format, None, suggestions)
            # A slow camera's one exported frame no longer says how long it lasted, so it may pair with nothing.
            if format != "objectrelator" or not back.is_empty:
                require_nothing_new(workspace, back.path)


@pytest.fixture
def shifted(workspace, tmp_path):
    exo = write_video(tmp_path / "in/side.mp4", 30, fps=25)
    create_take(workspace, "t", write_video(tmp_path / "in/head.mp4", 40), [exo], copy=False)
    set_offset(workspace, 2, 0.2)
    put(workspace, "cup", "head", 36, ring())
    put(workspace, "cup", "side", 25, ring(shift=5))
    return workspace


@pytest.mark.parametrize("format", FORMATS)
def test_a_colleagues_labels_land_on_their_frames_after_the_offset_has_changed(shifted, tmp_path, format):
    with Workspace(tmp_path / "theirs") as theirs:
        imported(theirs, export(shifted, tmp_path / "out", format).path)
        put(theirs, "pan", "head", 36, ring(shift=8))
        put(theirs, "pan", "side", 25, ring(shift=9))
        back, expected = export(theirs, tmp_path / "back", format, pictures=False).path, labels(theirs)
    set_offset(shifted, 2, -0.4)
    assert imported(shifted, back).masks == 2 and labels(shifted) == expected


@pytest.mark.parametrize("format", FORMATS)
@pytest.mark.parametrize("again", ["out", "later"])
def test_a_later_export_brings_its_further_frames(shifted, tmp_path, format, again):
    with Workspace(tmp_path / "theirs") as theirs:
        imported(theirs, export(shifted, tmp_path / "out", format).path)
        put(shifted, "cup", "head", 12, ring(shift=8))
        put(shifted, "cup", "side", 5, ring(shift=9))
        imported(theirs, export(shifted, tmp_path / again, format).path)
        assert labels(theirs) == labels(shifted)
        require_masks_on_their_pictures(theirs, shifted)


@pytest.mark.parametrize("format", FORMATS)
@pytest.mark.parametrize("pictures", [True, False])
def test_the_media_folder_gives_the_whole_videos(shifted, tmp_path, format, pictures):
    with Workspace(tmp_path / "theirs") as theirs:
        imported(theirs, export(shifted, tmp_path / "out", format, pictures=pictures).path, media=tmp_path / "in")
        assert labels(theirs) == labels(shifted)
        with theirs.project.read() as reader:
            assert [view.frame_count for view in reader.views(1)] == [40, 30]


def test_every_format_can_share_one_folder_but_for_the_two_with_the_data_sets_frames(shifted, tmp_path):
    for format in FORMATS:
        export(shifted, tmp_path / "out", format, pictures=format != "egoexo4d")
    require_nothing_new(shifted, tmp_path / "out/ground_truth.json")


def test_the_data_sets_takes_still_pair_by_number_in_a_new_project(workspace, tmp_path):
    imported(workspace, write_raw(tmp_path / "data"))
    set_offset(workspace, 2, 5 / 30)
    with Workspace(tmp_path / "theirs") as theirs:
        imported(theirs, export(workspace, tmp_path / "out", "egoexo4d").path)
        truths = [load(export(each, tmp_path / "truth.json", "challenge").path) for each in (workspace, theirs)]
    first, second = (truth["annotations"]["uid-cooking_1"]["masks"][BOWL] for truth in truths)
    assert first == second and list(first[EXO]) == ["0"]


def test_a_renumbered_export_that_lists_no_cameras_neither_doubles_its_take_nor_moves_a_mask(shifted, tmp_path):
    file = next(export(shifted, tmp_path / "out", "egoexo4d").path.glob("*/annotation.json"))
    content, before = load(file), labels(shifted)
    kept = {key: content["crossview"][key] for key in ("uid", "name", "objects", "provenance")}
    content["masks"]["cup"]["aria_head"]["3"] = content["masks"]["cup"]["aria_head"]["36"]
    save(file, content | {"crossview": kept | {"ego": "head", "fps": 30}})
    report = imported(shifted, tmp_path / "out")
    assert labels(shifted).keys() - before.keys() == {("t", "cup", "head", 3)}
    assert "does not say which of their frames" in report.lines()[1]


@pytest.mark.parametrize("format", ["coco", "egoexo4d", "challenge"])
@pytest.mark.parametrize("way_out", ["../../in/head.mp4", "{outside}/head.mp4", "link.mp4", "door/head.mp4", "door"])
def test_an_export_cannot_name_footage_outside_its_folder(shifted, tmp_path, format, way_out):
    out = export(shifted, tmp_path / "sent/out", format, pictures=False).path
    (out / "link.mp4").symlink_to(tmp_path / "in/head.mp4")
    (out / "door").symlink_to(tmp_path / "in")
    name = json.dumps(way_out.format(outside=tmp_path / "in"))
    for file in out.rglob("*.json"):
        text = file.read_text().replace('"pictures":null,', "")
        for source in ("head", "side"):
            text = text.replace(f'"source":"{source}.mp4"', f'"source":{name},"pictures":{name}')
        file.write_text(text)
    with Workspace(tmp_path / "theirs") as theirs:
        assert Importer(theirs).from_path(out).failed and "t" not in views(theirs)
