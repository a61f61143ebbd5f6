import io
import shutil

import cv2
import numpy as np
import pytest
from PIL import Image

from app.media import proxies
from app.media.decoder import Decoder
from app.workflows import takes
from app.workflows.viewer import close_ups, reduced_copies
from tests.media_files import number_in, numbered_frame, write_video


@pytest.fixture
def view(workspace, tmp_path, monkeypatch):
    """A turned video, with the limits lowered so that it counts as slow."""
    for name, value in {"_SLOW_PIXELS": 0, "PART": 16, "SIDE": 72, "_LEFT_FREE": 0}.items():
        monkeypatch.setattr(proxies, name, value)
    workspace.frames.proxies = proxies.Proxies(workspace.project.cache / "previews")
    path = write_video(tmp_path / "a.mp4", [np.rot90(numbered_frame(n), -1) for n in range(40)], rotation=90)
    return takes.describe_take(workspace, takes.create_take(workspace, "a", path, [], copy=False)).views[0]


def speed_up(workspace, view):
    reduced_copies.speed_up(workspace, [view], 0.7)
    workspace.jobs.wait()
    assert not any(job.error for job in workspace.jobs.recent())
    return sorted(workspace.project.cache.rglob("*.mp4"))


def shown(workspace, view, frame, side=60):
    return number_in(np.asarray(Image.open(io.BytesIO(workspace.frames.preview(workspace.clip(view), frame, side)))))


def test_small_previews_come_from_the_copy_and_all_else_from_the_original(workspace, view, monkeypatch):
    assert len(speed_up(workspace, view)) == 3
    opened, open_decoder = [], Decoder._open
    monkeypatch.setattr(Decoder, "_open", lambda self: opened.append(self.clip.path) or open_decoder(self))
    assert [shown(workspace, view, frame) for frame in range(39, -1, -1)] == list(range(39, -1, -1))
    assert view.path not in opened
    assert (shown(workspace, view, 20, side=96), number_in(workspace.picture(view, 35))) == (20, 35)
    assert opened.count(view.path) == 2


def test_the_cache_may_be_damaged_or_deleted(workspace, view):
    speed_up(workspace, view)[1].write_text("damaged")
    assert [shown(workspace, view, frame) for frame in (3, 20)] == [3, 20]
    shutil.rmtree(workspace.project.cache)
    assert shown(workspace, view, 9) == 9


def test_other_takes_copies_make_way_and_the_limit_holds(workspace, view, monkeypatch):
    old = workspace.project.cache / "previews/old"
    old.mkdir(parents=True)
    (old / "0.mp4").write_bytes(bytes(100))
    monkeypatch.setattr(proxies, "MAX_BYTES", 50)
    workspace.frames.proxies = proxies.Proxies(old.parent)
    assert [file.name for file in speed_up(workspace, view)] == ["1.mp4"]


def test_a_video_that_is_quick_already_gets_no_copy(workspace, view, monkeypatch):
    monkeypatch.setattr(proxies, "_SLOW_PIXELS", 96 * 64 * 12)
    assert speed_up(workspace, view) == []


def write_small(view, numbers=range(40), size=(48, 32), **options):
    path = view.path.parent / "downscaled/448" / view.path.name
    path.parent.mkdir(parents=True)
    return write_video(
        path, [cv2.resize(numbered_frame(n), size, interpolation=cv2.INTER_AREA) for n in numbers], **options
    )


def test_a_downscaled_video_is_the_copy_until_it_goes(workspace, view):
    small = write_small(view)

    def preview(frame, side, rough=False):
        picture = Image.open(io.BytesIO(workspace.frames.preview(workspace.clip(view), frame, side, rough)))
        return number_in(np.asarray(picture)), picture.width

    assert speed_up(workspace, view) == []
    assert workspace.frames.reduced(workspace.clip(view), 17)[0].path == small
    assert [preview(17, 96, rough=True), preview(17, 96)] == [(17, 48), (17, 96)]
    window = close_ups.Box(0, 0, 32, 32)
    crops = [close_ups.crop(workspace.frames, workspace.clip(view), 5, window, 64, rough) for rough in (True, False)]
    assert [blurred for _, blurred in crops] == [True, False]
    small.unlink()
    assert preview(18, 96, rough=True) == (18, 96)


@pytest.mark.parametrize(
    "unlike",
    [
        {"numbers": range(39)},
        {"numbers": [0, *range(2, 41)]},
        {"numbers": range(2000, 2040)},
        {"size": (48, 48)},
        {"fps": 25},
        None,
    ],
)
def test_a_downscaled_video_that_is_not_the_original_is_never_used(workspace, view, unlike):
    small = write_small(view, **unlike or {})
    if unlike is None:
        small.write_bytes(small.read_bytes()[:900])
    assert workspace.frames.reduced(workspace.clip(view), 17) is None
    assert len(speed_up(workspace, view)) == 3


def test_the_copying_follows_the_person(workspace, view, monkeypatch):
    made = []

    def make(clip, part):
        made.append(part)
        reduced_copies.speed_up(workspace, [view], 0)

    monkeypatch.setattr(workspace.frames, "make_proxy", make)
    speed_up(workspace, view)
    assert made == [1, 0, 2]
