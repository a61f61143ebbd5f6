import sys

import numpy as np
import pytest
from PIL import Image

from app.cli import main
from app.formats.png import read_labels, write_labels, write_mask
from app.media import read_picture
from model_zoo import load_segmenter
from model_zoo.arrays import iou
from model_zoo.tracking.sam_tracker import SamTracker
from tests.app.workflows.propagate.world import RED, ColourTracker, World, box
from tests.media_files import write_frames, write_picture, write_video
from tests.model_zoo.tracking.tiny import write_tiny
from tests.scenes import BASKET, CAN, OVERHEAD, square, stand_in


@pytest.fixture
def crossview(monkeypatch, capsys):
    def run(*arguments):
        capsys.readouterr()
        monkeypatch.setattr(sys, "argv", ["crossview", *map(str, arguments)])
        with pytest.raises(SystemExit) as stopped:
            main()
        return stopped.value.code or 0, *capsys.readouterr()

    return run


@pytest.fixture(scope="module")
def tiny(tmp_path_factory):
    return write_tiny(tmp_path_factory.mktemp("sam"))


@pytest.fixture
def track(crossview, tmp_path, tiny):
    def run(source, mask):
        write_mask(tmp_path / "mask.png", mask)
        files = "--mask", tmp_path / "mask.png", "--out", tmp_path / "out"
        return crossview("track", source, *files, "--checkpoint", tiny)

    return run


def test_real_weights_track_each_id_of_a_mask(crossview, tmp_path):
    picture = read_picture(OVERHEAD)
    labels = np.zeros(picture.shape[:2], np.uint8)
    for value, point in ((3, BASKET[1]), (7, CAN[1])):
        labels[load_segmenter().click(picture, point)[0].mask] = value
    write_labels(tmp_path / "mask.png", labels)
    for number in range(2):
        write_picture(tmp_path / "frames" / f"{number}.png", np.roll(picture, 40 * number, 1))
    status, said, _ = crossview(
        "track", tmp_path / "frames", "--mask", tmp_path / "mask.png", "--out", tmp_path / "out"
    )
    assert status == 0 and "Wrote 2 masks" in said and "sam2.1" in said
    assert (read_labels(tmp_path / "out/00000.png") == labels).all()
    second = read_labels(tmp_path / "out/00001.png")
    assert all(iou(second == value, np.roll(labels == value, 40, 1)) > 0.8 for value in (3, 7))


def test_what_lies_still_keeps_its_mask_and_only_what_moved_is_tracked(crossview, tmp_path, tiny, monkeypatch):
    stepped, step_all = [], SamTracker.step_all
    monkeypatch.setattr(SamTracker, "step_all", lambda *given: stepped.append(len(given[1])) or step_all(*given))
    still, labels = box(5), box(5) + 2 * box(60).astype(np.uint8)
    for number, x in enumerate((60, 60, 70)):
        write_picture(tmp_path / "frames" / f"{number}.png", np.uint8(RED) * (still | box(x))[..., None])
    write_labels(tmp_path / "mask.png", labels)
    files = "--mask", tmp_path / "mask.png", "--out", tmp_path / "out"
    assert crossview("track", tmp_path / "frames", *files, "--checkpoint", tiny)[0] == 0
    assert stepped == [0, 1] and (read_labels(tmp_path / "out/00001.png") == labels).all()


def test_a_turned_video_gets_an_upright_png_for_every_frame_and_can_be_tracked_again(track, tmp_path):
    video = write_video(tmp_path / "clip.mp4", 12, rotation=90)
    for _ in range(2):
        assert track(video, square((96, 64), 10, 10))[0] == 0
    written = sorted((tmp_path / "out").glob("*.png"))
    assert [path.name for path in written] == [f"{number:05}.png" for number in range(12)]
    assert {Image.open(path).size for path in written} == {(64, 96)}
    assert (np.array(Image.open(written[0])) == 255 * square((96, 64), 10, 10)).all()


def test_a_folder_keeps_its_frame_numbers_and_a_larger_mask_is_scaled(track, tmp_path):
    assert track(write_frames(tmp_path / "frames", [30, 60, 900]), square((128, 192), 20, 20, 20))[0] == 0
    assert sorted(path.stem for path in (tmp_path / "out").glob("*.png")) == ["00030", "00060", "00900"]
    assert (read_labels(tmp_path / "out/00030.png") == square((64, 96), 10, 10)).all()


def test_mistakes_get_one_line_and_write_nothing(track, tmp_path):
    video, good = write_video(tmp_path / "clip.mp4", 3), square((64, 96), 10, 10)
    for source, mask, message in [
        (video, good.T.copy(), "is 64x96, but the upright frames are 96x64"),
        (video, good & False, "is empty"),
        (tmp_path / "none.mp4", good, "none.mp4"),
    ]:
        status, said, error = track(source, mask)
        assert status == 1 and not said and message in error and error.count("\n") == 1
        assert not (tmp_path / "out").exists()
    theirs = write_picture(tmp_path / "out/00002.png")
    before = theirs.read_bytes()
    assert "will not be overwritten" in track(video, good)[2]
    assert theirs.read_bytes() == before and len(list((tmp_path / "out").iterdir())) == 1


def test_propagate_works_on_the_named_object_of_a_project(crossview, workspace, tmp_path, monkeypatch):
    stand_in(monkeypatch, "tracker", ColourTracker())
    world = World(workspace, tmp_path, [[(RED, 5 + number, 10)] for number in range(25)])
    for thing in (0, 1):
        world.say(0, box(5), thing=thing)
    command = "propagate", "squares", "--project", workspace.project.folder
    assert crossview(*command, "--object", "second", "--every", 1) == (0, "Made 2 suggestions.\n", "")
    assert (list(world.places()), list(world.places(thing=1))) == ([0], [0, 10, 20])
    assert "no object 'third'" in crossview(*command, "--object", "third")[2]
