import io
import random
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import psutil
import pytest
from PIL import Image

from app.errors import UserError
from app.media import probe
from app.media.decoder import Decoder
from tests.media_files import number_in, numbered_frame, write_picture, write_video

ONE_KEYFRAME = {"preset": "veryfast", "x264-params": "keyint=250:scenecut=0"}


def shown(reader, clip, frame):
    return number_in(np.asarray(Image.open(io.BytesIO(reader.preview(clip, frame, 72)))))


@pytest.fixture
def seeks(monkeypatch):
    made, seek = [], Decoder._seek
    monkeypatch.setattr(Decoder, "_seek", lambda self, key: made.append(key) or seek(self, key))
    return made


def test_threads_that_share_a_reader_each_get_their_own_frames(tmp_path, reader):
    clip = probe(write_video(tmp_path / "a.mp4", 100))

    def wander(seed):
        chance, frame = random.Random(seed), 50
        for _ in range(60):
            frame = (frame + chance.choice([1, 1, -1, -1, -1, 37])) % 100
            assert (shown(reader, clip, frame) if seed % 2 else number_in(reader.read(clip, frame))) == frame

    with ThreadPoolExecutor(6) as threads:
        list(threads.map(wander, range(6)))


def test_a_tracker_and_the_page_do_not_make_each_other_seek(tmp_path, reader, seeks):
    clip = probe(write_video(tmp_path / "a.mp4", 100, options=ONE_KEYFRAME))
    for frame in range(40):
        assert (shown(reader, clip, frame), number_in(reader.read(clip, frame + 50))) == (frame, frame + 50)
    assert not seeks


def test_a_guess_that_comes_too_late_costs_no_seek(tmp_path, reader, seeks, monkeypatch):
    clip = probe(write_video(tmp_path / "a.mp4", 100, options=ONE_KEYFRAME))
    opened, open_decoder = [], Decoder._open
    monkeypatch.setattr(Decoder, "_open", lambda self: opened.append(self) or open_decoder(self))
    for frame in range(0, 100, 10):
        assert shown(reader, clip, frame) == frame
        reader.prefetch_preview(clip, max(frame - 9, 0), 72, current=frame - 10)
        reader.prefetch_preview(clip, frame + 1, 72, current=frame)
    assert not seeks
    assert len(opened) == 1


def test_reading_backwards_does_not_decode_from_the_keyframe_for_each_frame(tmp_path, reader, seeks):
    clip = probe(write_video(tmp_path / "a.mp4", 100, options=ONE_KEYFRAME))
    assert [number_in(reader.read(clip, frame)) for frame in range(99, -1, -3)] == list(range(99, -1, -3))
    assert len(seeks) <= 1


@pytest.mark.parametrize("write", [write_picture, write_video])
def test_the_caller_may_change_what_it_reads(tmp_path, reader, write):
    clip = probe(write(tmp_path / ("a.png" if write is write_picture else "a.mp4")))
    before = reader.read(clip, 0).copy()
    reader.read(clip, 0)[:] = 0
    assert np.array_equal(reader.read(clip, 0), before)


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (lambda path: path.rename(path.with_name("b.mp4")), "moved or deleted"),
        (lambda path: write_video(path, 20), "it has 20 frames, not 30"),
        (lambda path: write_video(path, size=(64, 96)), "it is 64x96, not 96x64"),
        (lambda path: write_video(path, fps=25), "timed differently"),
        (lambda path: write_video(path, [numbered_frame(n, tint=150) for n in range(30)]), "shows something else"),
        (lambda path: path.write_bytes(path.read_bytes()[:2000]), "cut off"),
    ],
)
def test_a_moved_or_changed_video_is_named_even_if_its_frames_were_cached(tmp_path, reader, change, cause):
    clip = probe(write_video(tmp_path / "a.mp4"))
    reader.read(clip, 3), shown(reader, clip, 3)
    change(clip.path)
    for read in (reader.read, lambda *frame: shown(reader, *frame)):
        with pytest.raises(UserError, match=rf"a\.mp4 .*{cause}"):
            read(clip, 3)


def test_a_video_that_was_re_encoded_in_place_still_reads(tmp_path, reader):
    clip = probe(write_video(tmp_path / "a.mp4"))
    write_video(clip.path, codec="mpeg4", options={"g": "7"})
    assert [number_in(reader.read(clip, frame)) for frame in (25, 13)] == [25, 13]


def test_a_photo_that_was_replaced_is_named(tmp_path, reader):
    clip = probe(write_picture(tmp_path / "a.png"))
    reader.read(clip, 0)
    write_picture(clip.path, numbered_frame(1365, tint=150))
    with pytest.raises(UserError, match=r"a\.png has changed"):
        reader.read(clip, 0)


@pytest.mark.soak
def test_memory_stays_flat_through_3000_frames_of_1080p(tmp_path, reader):
    frames = [numbered_frame(number, (1920, 1080)) for number in range(10)] * 300
    clip = probe(write_video(tmp_path / "a.mp4", frames, options={"preset": "ultrafast"}))
    start = psutil.Process().memory_info().rss
    for frame in range(3000):
        assert shown(reader, clip, frame) == frame % 10
        if frame % 10 == 0:
            assert number_in(reader.read(clip, 2999 - frame)) == 9
    assert psutil.Process().memory_info().rss - start < 350 << 20
