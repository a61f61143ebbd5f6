import cv2
import numpy as np
import pytest

from app.errors import UserError
from app.media import FrameReader, probe, source
from app.media.fingerprint import difference
from app.workflows import takes
from app.workflows.takes.relinks import relink_folder, relink_view
from tests.media_files import EMPTY_MPEG4_FRAME, as_format_4, number_in, unchanged, write_picture, write_video

ROOM = cv2.resize(np.random.default_rng(0).integers(60, 200, (18, 32, 3), np.uint8), (320, 180))
ONE_KEYFRAME = {"preset": "veryfast", "x264-params": "keyint=250:scenecut=0"}


def recording(speed, count=48):
    """A fixed camera sees a small thing move off from one place, at some speed."""
    frames = [ROOM.copy() for _ in range(count)]
    for number, frame in enumerate(frames):
        frame[90:100, 20 + number * speed : 30 + number * speed] = 250
    return frames


@pytest.mark.parametrize("options", [None, ONE_KEYFRAME])
def test_another_recording_that_starts_alike_differs_and_a_re_encoding_does_not(tmp_path, options):
    stored = probe(write_video(tmp_path / "a.mp4", recording(2), options=options))
    (tmp_path / "a.mp4").unlink()
    assert "shows something else in frame" in difference(stored, probe(write_video(tmp_path / "b.mp4", recording(3))))
    softened = [cv2.resize(cv2.resize(frame, (160, 90)), (320, 180)) for frame in recording(2)]
    for copy in (
        write_video(tmp_path / "c.mp4", recording(2), options={"crf": "38", "g": "7"}),
        write_video(tmp_path / "d.avi", recording(2), codec="mpeg4", options={"qmin": "20"}),
        write_video(tmp_path / "e.mkv", softened),
    ):
        assert difference(stored, probe(copy)) is None


def test_frames_and_photos_from_the_same_camera_differ(tmp_path):
    for speed, suffix in ((2, "png"), (2, "jpg"), (3, "png")):
        for number, frame in enumerate(recording(speed, 12)):
            write_picture(tmp_path / f"{speed}{suffix}/{number}.{suffix}", frame)
    for stored, copy, other in (("2png", "2jpg", "3png"), ("2png/11.png", "2jpg/11.jpg", "3png/11.png")):
        assert difference(probe(tmp_path / stored), probe(tmp_path / copy)) is None
        assert "shows something else" in difference(probe(tmp_path / stored), probe(tmp_path / other))


def test_a_recording_of_the_same_size_in_bytes_cannot_take_anothers_place(tmp_path, reader):
    clip = probe(write_video(tmp_path / "a.avi", recording(2), codec="rawvideo", options={}))
    write_video(clip.path, recording(3), codec="rawvideo", options={})
    assert clip.path.stat().st_size == clip.file_size
    with pytest.raises(UserError, match="has changed since it was added: it shows something else"):
        reader.read(clip, 0)


@pytest.fixture
def old_view(workspace, tmp_path):
    path = write_video(tmp_path / "old/a.mp4", recording(2))
    (view,) = takes.describe_take(workspace, takes.create_take(workspace, "a", path, [], copy=False)).views
    with workspace.project.write() as writer:
        writer.update_view(view.id, frame_index=as_format_4(probe(path)).to_bytes())
    workspace._clips.discard()
    return view


def test_a_view_of_format_4_is_relinked_to_a_copy_or_a_re_encoding(workspace, tmp_path, old_view):
    (tmp_path / "old").rename(tmp_path / "new")
    assert relink_folder(workspace, tmp_path / "new").found == 1
    relink_view(workspace, old_view.id, write_video(tmp_path / "b.avi", recording(2), codec="mpeg4"))


def test_a_view_of_format_4_is_scanned_once_and_then_known_from_others(workspace, tmp_path, old_view, monkeypatch):
    workspace.picture(old_view, 3)
    monkeypatch.setattr(source, "probe", lambda _: pytest.fail("It was scanned again."))
    FrameReader(workspace.project.cache).read(workspace.clip(old_view), 3)
    with pytest.raises(UserError, match="shows something else in frame"):
        relink_view(workspace, old_view.id, write_video(tmp_path / "b.mp4", recording(3)))


def test_relinking_keeps_the_numbers_that_format_4_gave_to_packets(workspace, tmp_path):
    def with_an_empty_packet(packets):
        return [*unchanged(packets[:5]), (EMPTY_MPEG4_FRAME, False), *unchanged(packets[5:])]

    path = write_video(tmp_path / "a.avi", 20, codec="mpeg4", rewrite=with_an_empty_packet)
    take_id = takes.create_take(workspace, "a", path, [], copy=False)
    with workspace.project.write() as writer:
        (view,) = writer.views(take_id)
        writer.update_view(view.id, **takes.view_fields(as_format_4(probe(path), ticks=np.arange(21))))
    relink_view(workspace, view.id, path.rename(tmp_path / "b.avi"))
    (view,) = takes.describe_take(workspace, take_id).views
    assert view.frame_count == 21 and number_in(workspace.picture(view, 20)) == 19


def test_recordings_that_part_only_at_the_end_differ(tmp_path):
    stored = probe(write_video(tmp_path / "a.mp4", recording(2)))
    assert difference(stored, probe(write_video(tmp_path / "b.mp4", recording(2)[:42] + recording(3)[42:])))
