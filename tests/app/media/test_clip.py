from pathlib import Path

import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st

from app.media import Clip, probe
from app.media.fingerprint import difference
from tests.media_files import write_frames, write_picture, write_video


def test_views_at_different_rates_pair_by_time_to_the_last_frame(tmp_path):
    ego = probe(write_video(tmp_path / "ego.mp4", 120, fps=30000 / 1001))
    exo = probe(write_video(tmp_path / "exo.mp4", 100, fps=25))
    assert [exo.frame_at(time) for time in ego.times] == [min(round(n * 1.001 / 30 * 25), 99) for n in range(120)]
    assert [ego.frame_at(time) for time in exo.times] == [round(n / 25 * 30 / 1.001) for n in range(100)]
    assert [exo.frame_at(time) for time in (-0.03, -0.01, 3.999, 4.0)] == [None, 0, 99, None]


def test_a_folder_was_not_recording_where_its_frames_are_missing(tmp_path):
    clip = probe(write_frames(tmp_path, [30, 60, 90, 150]))
    assert [clip.frame_at(time) for time in (0, 1, 1.4, 1.6, 4, 5, 6)] == [None, 30, 30, 60, None, 150, None]


def test_a_picture_is_there_at_every_time(tmp_path):
    clip = probe(write_picture(tmp_path / "a.jpg"))
    assert [clip.frame_at(time) for time in (-5, 0, 1e6)] == [0, 0, 0]


@settings(max_examples=50, derandomize=True, deadline=None, database=None)
@given(st.sets(st.integers(-(2**40), 2**40), min_size=1), st.sampled_from([1 / 90000, 1 / 1000, 1001 / 30000]))
def test_a_stored_index_finds_each_frame_at_its_own_time(ticks, tick_seconds):
    made = Clip(Path("a"), "video", 4, 2, np.array(sorted(ticks)), tick_seconds, np.arange(192), turn=3, file_size=9)
    clip = Clip.from_bytes(Path("b"), made.to_bytes())
    assert (clip.ticks.tolist(), clip.turn, clip.file_size, difference(made, clip)) == (sorted(ticks), 3, 9, None)
    assert [clip.frame_at(made.time_of(frame)) for frame in made.frames] == list(range(len(ticks)))
