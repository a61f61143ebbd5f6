from dataclasses import replace

import pytest
from pycocotools.coco import COCO

from app.errors import UserError
from app.project import How, Mark, Place
from app.workflows.exporting import export
from app.workflows.runtime.workspace import Workspace
from app.workflows.takes import create_take, set_offset, set_removed
from tests.datasets import imported, load, put, ring
from tests.media_files import write_frames

MASK_FORMATS = ["coco", "png", "egoexo4d", "challenge", "objectrelator", "mp4"]


@pytest.fixture
def take(workspace, tmp_path):
    ego, exo = (write_frames(tmp_path / "in" / name, range(3)) for name in ("ego", "exo"))
    return create_take(workspace, "kitchen", ego, [exo], copy=False)


@pytest.mark.parametrize("format", MASK_FORMATS)
def test_an_empty_export_says_so_and_why(workspace, take, tmp_path, format):
    put(workspace, "cup", "ego", 0, ring(), How.TRACKED)
    summary = export(workspace, tmp_path / "out", format, pictures=False)
    assert summary.is_empty
    assert summary.lines() == [
        "Exported no masks of 1 take.",
        "Left out 1 suggested mask that nobody has accepted.",
        "Nothing is accepted in 1 take: kitchen.",
    ]


def test_a_removed_take_is_refused_by_name(workspace, take, tmp_path):
    set_removed(workspace, take, True)
    with pytest.raises(UserError, match="kitchen was removed"):
        export(workspace, tmp_path / "out", "coco", [take])
    create_take(workspace, "garage", tmp_path / "in/ego", [], copy=False)
    assert export(workspace, tmp_path / "out", "coco").lines()[-1] == "Left out 1 removed take: kitchen."


@pytest.fixture
def half_done(workspace, take):
    """The pan is accepted in frame 0, only suggested in frame 1, and suggested to be hidden in frame 2."""
    for frame in range(3):
        put(workspace, "cup", "ego", frame, ring(shift=frame))
    put(workspace, "pan", "ego", 0, ring(shift=20))
    put(workspace, "pan", "ego", 1, ring(shift=21), How.TRACKED)
    put(workspace, "pan", "ego", 2, None, How.TRACKED)
    return workspace


@pytest.mark.parametrize(("format", "name"), [("coco", "annotations.json"), ("png", "masks.json")])
def test_a_frame_with_a_suggestion_left_out_is_not_listed_unless_asked(half_done, tmp_path, format, name):
    def listed(**options):
        summary = export(half_done, tmp_path / "out", format, **options)
        coco = COCO(summary.path / name)
        assert {row["image_id"] for row in coco.anns.values()} == coco.imgs.keys()
        return [image["frame"] for image in coco.imgs.values()], len(coco.anns), " ".join(summary.lines())

    frames, masks, told = listed()
    assert (frames, masks) == ([0, 2], 3) and "Left 1 frame with 1 accepted mask out" in told and "--partial" in told
    with Workspace(tmp_path / "new") as new:
        assert imported(new, tmp_path / "out").masks == 4
    assert listed(partial=True)[:2] == ([0, 1, 2], 4)
    assert listed(suggestions=True)[:2] == ([0, 1, 2], 5)


def test_each_format_counts_the_masks_that_it_holds_and_those_that_it_cannot(workspace, take, tmp_path):
    set_offset(workspace, 2, 1, in_frames=True)
    for name, view, frame in (("cup", "ego", 1), ("cup", "exo", 0), ("cup", "exo", 2), ("pan", "ego", 1)):
        put(workspace, name, view, frame, ring())
    put(workspace, "lid", "ego", 0, "clear")
    told = {format: export(workspace, tmp_path / format, format, pictures=False) for format in MASK_FORMATS}
    assert [summary.masks for summary in told.values()] == [4, 4, 3, 3, 2, 4]
    assert all(summary.notes[0] == "Nothing is accepted for 1 object: lid." for summary in told.values())
    assert told["challenge"].notes[1].startswith("Left out 1 mask whose frame has no ego frame")
    assert told["objectrelator"].notes[1].startswith("Left out 2 masks whose object is not masked in both")


@pytest.mark.parametrize("format", MASK_FORMATS[:5])
def test_a_suggestion_keeps_its_doubt(workspace, take, tmp_path, format):
    put(workspace, "cup", "ego", 0, ring(), How.TRACKED)
    put(workspace, "cup", "exo", 0, ring(), How.TRACKED)
    with workspace.project.write() as writer:
        doubted = replace(writer.annotation(Place(1, 2, 0)), doubtful=True)
        writer.put(writer.begin_step(take, "ann", "Track"), [(Place(1, 2, 0), doubted)])
    out = export(workspace, tmp_path / "out", format, suggestions=True).path
    if format == "coco":
        assert [row["provenance"]["doubtful"] for row in load(out / "annotations.json")["annotations"]] == [False, True]
    with Workspace(tmp_path / "new") as new:
        imported(new, out)
        with new.project.read() as reader:
            assert [label.mark for _, label in reader.annotations(1)] == [Mark.SUGGESTED, Mark.DOUBTFUL]
