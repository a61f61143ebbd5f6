import io
import random
import re
from contextlib import closing
from fractions import Fraction
from pathlib import Path

import av
import numpy as np
import pytest
import xxhash
from PIL import Image

from app.errors import UserError
from app.media import Clip, FrameReader, frame_index, probe, proxies, timestamps
from tests.media_files import EMPTY_MPEG4_FRAME, as_format_4, number_in, numbered_frame, packed, unchanged, write_video

COUNT = 40
UNEVEN = np.cumsum(np.random.default_rng(0).choice([1 / 60, 1 / 30, 1 / 7], COUNT))
OPEN_GOP = {"x264-params": "keyint=12:bframes=3:b-adapt=0:scenecut=0:open-gop=1"}
MPEG4 = {"codec": "mpeg4", "options": {"g": "12", "bf": "2"}}
VIDEOS = {
    "b-frames.mp4": {},
    "variable-rate.mp4": {"times": UNEVEN},
    "variable-rate.mkv": {"times": UNEVEN},
    "late-start.mp4": {"times": 7.5 + np.arange(COUNT) / 30},
    "late-start.ts": {"times": 7.5 + np.arange(COUNT) / 30},
    "open-gop.mp4": {"options": OPEN_GOP},
    "open-gop.ts": {"options": OPEN_GOP},
    "fragments.mp4": {"container_options": {"movflags": "frag_keyframe+empty_moov"}},
    "negative-delays.mov": {"container_options": {"movflags": "negative_cts_offsets"}},
    "with-sound.mp4": {"sound": np.zeros(40000)},
    "hevc-10-bit.MOV": {"codec": "libx265", "pixel_format": "yuv420p10le"},
    "mp4v.mp4": {"codec": "mpeg4"},
    "xvid.avi": MPEG4,
    "packed.avi": MPEG4 | {"rewrite": packed},
    "packed.mkv": MPEG4 | {"rewrite": packed},
    "packed.mp4": MPEG4 | {"rewrite": packed},
    "wrapped.mp4": {"rewrite": unchanged},
    "wrapped-open-gop.mkv": {"options": OPEN_GOP, "rewrite": unchanged},
    "wrapped.ts": {"rewrite": unchanged},
    "wrapped-hevc.mp4": {"codec": "libx265", "rewrite": unchanged},
    "open-gop.avi": {"options": OPEN_GOP},
    "no-b-frames.avi": {"options": {"g": "12", "bf": "0"}},
    "intra-refresh.mp4": {"options": {"x264-params": "keyint=12:intra-refresh=1:bframes=0:scenecut=0"}},
    "interlaced.ts": {"options": {"x264-params": "keyint=12:tff=1"}},
    "mpeg2.ts": MPEG4 | {"codec": "mpeg2video"},
    "h264.avi": {},
    "mjpeg.avi": {"codec": "mjpeg", "pixel_format": "yuvj420p"},
    "vp9.webm": {"codec": "libvpx-vp9", "options": {"g": "12", "cpu-used": "8"}},
    "flash.flv": {},
}


def decoded(path):
    with av.open(str(path)) as container:
        return [frame.to_ndarray(format="rgb24") for frame in container.decode(video=0)]


@pytest.mark.parametrize("name", VIDEOS)
def test_frame_n_is_the_nth_decoded_frame_however_it_is_reached(tmp_path, monkeypatch, name):
    monkeypatch.setenv("PATH", "")
    path = write_video(tmp_path / name, COUNT, **VIDEOS[name])
    clip = Clip.from_bytes(path, probe(path).to_bytes())
    expected = decoded(path)
    assert clip.frames.tolist() == [number_in(frame) for frame in expected] == list(range(COUNT))
    times = VIDEOS[name].get("times", np.arange(COUNT) / 30)
    assert clip.times == pytest.approx(times - times[0], abs=1e-3)
    shuffled = random.Random(0).sample(range(COUNT), COUNT)
    for order in (range(COUNT), range(COUNT - 1, -1, -1), range(0, COUNT, 7), range(COUNT - 1, 0, -5), shuffled):
        reader = FrameReader()
        for number in order:
            assert np.array_equal(reader.read(clip, number), expected[number]), (order, number)
        reader.close()
        reader = FrameReader()
        for number in order:
            assert number_in(np.asarray(Image.open(io.BytesIO(reader.preview(clip, number, 72))))) == number
        reader.close()


@pytest.mark.parametrize("quarters", range(4))
@pytest.mark.parametrize("mirrored", [False, True])
def test_a_display_matrix_is_applied(tmp_path, reader, quarters, mirrored):
    upright = numbered_frame(5)
    stored = np.rot90(upright[:, ::-1] if mirrored else upright, -quarters)
    clip = probe(write_video(tmp_path / "a.mp4", [stored] * 2, rotation=90 * quarters, mirrored=mirrored))
    assert (clip.width, clip.height) == (96, 64)
    assert np.abs(reader.read(clip, 1).astype(int) - upright).mean() < 8
    preview = np.asarray(Image.open(io.BytesIO(reader.preview(clip, 1, 48))))
    assert np.abs(preview.astype(int) - upright[::2, ::2]).mean() < 16


def test_pixels_are_made_square(tmp_path, reader):
    clip = probe(write_video(tmp_path / "a.mp4", 3, pixel_aspect=Fraction(4, 3)))
    assert (clip.width, clip.height) == (128, 64)
    assert reader.read(clip, 2).shape == (64, 128, 3)
    assert number_in(reader.read(clip, 2)) == 2


def test_pixels_that_are_all_but_square_keep_the_stored_size(tmp_path):
    assert probe(write_video(tmp_path / "a.mp4", 3, pixel_aspect=Fraction(97, 96))).width == 96


def test_a_video_trimmed_by_an_edit_list_starts_at_its_first_shown_frame(tmp_path, reader):
    path = write_video(tmp_path / "trimmed.mp4", COUNT, times=(np.arange(COUNT) - 5) / 30)
    clip = probe(path)
    assert len(clip.frames) == len(decoded(path)) == COUNT - 5
    assert [number_in(reader.read(clip, frame)) for frame in (20, 0, 6, 7, 34)] == [25, 5, 11, 12, 39]


def test_a_stream_that_starts_between_keyframes_starts_at_its_first_picture(tmp_path, reader):
    whole = write_video(tmp_path / "whole.ts", COUNT)
    with av.open(str(whole)) as container:
        start = [packet.pos for packet in container.demux(video=0)][3]
    path = tmp_path / "joined-late.ts"
    path.write_bytes(whole.read_bytes()[start:])
    clip = probe(path)
    assert [number_in(reader.read(clip, frame)) for frame in clip.frames[::-1]] == list(range(COUNT - 1, 11, -1))


@pytest.mark.parametrize(("space", "full"), [("ITU709", False), ("ITU709", True), ("ITU601", False), ("ITU601", True)])
def test_colours_follow_the_videos_own_matrix_and_range(tmp_path, reader, space, full):
    colour, levels = (210, 40, 90), 2 if full else 1
    frame = av.VideoFrame.from_ndarray(np.full((64, 96, 3), colour, np.uint8))
    frame = frame.reformat(format="yuv420p", dst_colorspace=space, dst_color_range=levels)
    with av.open(str(tmp_path / "a.mp4"), "w") as container:
        stream = container.add_stream(
            "libx264", 30, width=96, height=64, colorspace=frame.colorspace, color_range=levels
        )
        container.mux([*stream.encode(frame), *stream.encode()])
    clip = probe(tmp_path / "a.mp4")
    for side in (96, 48, 37):
        assert reader.read(clip, 0, side)[10, 10].tolist() == pytest.approx(colour, abs=4)


@pytest.mark.parametrize("name", ["variable-rate.mp4", "with-sound.mp4", "hevc-10-bit.MOV"])
def test_an_mp4_is_indexed_from_its_tables_without_reading_every_packet(tmp_path, monkeypatch, name):
    path = write_video(tmp_path / name, 240, **VIDEOS[name] | {"times": np.cumsum(np.resize(np.diff(UNEVEN), 240))})
    read, timestamp_of = [], timestamps.timestamp_of
    monkeypatch.setattr(timestamps, "timestamp_of", lambda packet: read.append(1) or timestamp_of(packet))
    with av.open(str(path)) as container:
        assert probe(path).ticks.tolist() == [frame.pts for frame in container.decode(video=0)]
    assert len(read) < 80


@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("index-last.mp4", {}),
        ("index-first.mp4", {"container_options": {"movflags": "faststart"}}),
        ("a.mkv", {}),
        ("a.avi", {"codec": "mpeg4"}),
    ],
)
def test_a_cut_off_video_is_refused_by_name(tmp_path, name, options):
    noise = list(np.random.default_rng(0).integers(0, 255, (COUNT, 64, 96, 3), np.uint8))
    path = write_video(tmp_path / name, noise, **options)
    path.write_bytes(path.read_bytes()[: path.stat().st_size * 2 // 3])
    with pytest.raises(UserError, match=f"{name} is cut off"):
        probe(path)


@pytest.mark.parametrize(("name", "cause"), [("notes.mp4", "not a video"), ("notes.txt", "not a picture or a video")])
def test_text_is_not_a_video(tmp_path, name, cause):
    (tmp_path / name).write_text("Remember the tripod.\n" * 200)
    with pytest.raises(UserError, match=f"{name} is.*{cause}"):
        probe(tmp_path / name)


def test_a_playlist_cannot_name_another_file(tmp_path):
    write_video(tmp_path / "other.mp4", 3)
    (tmp_path / "list.mp4").write_text("ffconcat version 1.0\nfile other.mp4\n")
    with pytest.raises(UserError, match="not a video"):
        probe(tmp_path / "list.mp4")


@pytest.mark.parametrize("name", ["Café 'take' #1 100%d.mp4", "pipe:0.mp4", "no extension"])
def test_any_file_name_is_only_a_name(tmp_path, monkeypatch, name):
    write_video(tmp_path / "a.mp4", 3).rename(tmp_path / name)
    monkeypatch.chdir(tmp_path)
    assert len(probe(Path(name)).frames) == 3


@pytest.mark.parametrize("name", ["a.mp4", "a.mkv"])
def test_a_video_past_the_limit_is_refused(tmp_path, monkeypatch, name):
    monkeypatch.setattr(timestamps, "MAX_FRAMES", 10)
    with pytest.raises(UserError, match="limit of 10 frames"):
        probe(write_video(tmp_path / name, 11))


def test_damage_never_shows_as_another_frame(tmp_path):
    """Whatever bytes are lost, a frame is read, or there is a message; and untouched stretches stay exact."""
    path = write_video(tmp_path / "a.mp4", COUNT)
    clip, whole = probe(path), path.read_bytes()
    with av.open(str(path)) as container:
        packets = [(packet.pos, packet.size) for packet in container.demux(video=0)]
    for start, size in packets[12:24:3]:
        path.write_bytes(whole[:start] + bytes(size) + whole[start + size :])
        reader = FrameReader()
        with pytest.raises(UserError, match=r"a\.mp4 is.*damaged"):
            for number in range(12, 24):
                assert number_in(reader.read(clip, number)) == number
        assert [number_in(reader.read(clip, number)) for number in (3, 30)] == [3, 30]
        reader.close()


def with_dropped_frames(packets):
    stored = unchanged(packets)
    for place in (30, 17, 17, 5):
        stored.insert(place, (EMPTY_MPEG4_FRAME, False))
    return stored


def with_unshown_frames(packets):
    stored = unchanged(packets)
    for place in (5, 17):
        content, is_key = stored[place]
        stored[place] = bytes([content[0] & ~16]) + content[1:], is_key
    return stored


def seek_at_random(reader, clip):
    order = random.Random(0).sample(clip.frames.tolist(), len(clip.frames))
    return [number for _, number in sorted((frame, number_in(reader.read(clip, frame))) for frame in order)]


@pytest.mark.parametrize(
    ("name", "codec", "rewrite", "unshown"),
    [
        ("a.avi", "mpeg4", with_dropped_frames, ()),
        ("a.mp4", "mpeg4", with_dropped_frames, ()),
        ("a.webm", "libvpx", with_unshown_frames, (5, 17)),
    ],
)
def test_a_packet_that_gives_no_picture_is_no_frame(tmp_path, reader, name, codec, rewrite, unshown):
    clip = probe(write_video(tmp_path / name, COUNT, codec=codec, rewrite=rewrite))
    assert seek_at_random(reader, clip) == [number for number in range(COUNT) if number not in unshown]
    assert clip.times[4:6] == pytest.approx([4 / 30, 6 / 30], abs=1e-3)


@pytest.mark.parametrize("options", [None, {"g": "12", "bf": "0"}])
def test_a_stream_that_times_only_some_pictures_has_them_all(tmp_path, reader, options):
    path = write_video(tmp_path / "a.ts", COUNT, options=options)
    content = bytearray(path.read_bytes())
    for number, header in enumerate(re.finditer(rb"\x00\x00\x01\xe0", bytes(content))):
        if number % 6:
            flags = header.start() + 7
            content[flags], content[flags + 2 : flags + 2 + content[flags + 1]] = 0, b"\xff" * content[flags + 1]
    path.write_bytes(content)
    assert seek_at_random(reader, probe(path)) == list(range(COUNT))


def test_frames_that_share_a_timestamp_keep_their_numbers(tmp_path, reader):
    times = [(number - (number in (12, 20))) / 30 for number in range(COUNT)]
    path = write_video(tmp_path / "a.mkv", COUNT, times=times, options={"g": "12", "bf": "0", "sc_threshold": "0"})
    assert seek_at_random(reader, probe(path)) == list(range(COUNT))


@pytest.mark.parametrize("name", ["b-frames.mp4", "open-gop.ts", "xvid.avi", "h264.avi", "vp9.webm"])
def test_a_video_is_not_decoded_to_the_end_to_number_its_frames_if_its_packets_will_do(tmp_path, monkeypatch, name):
    monkeypatch.setattr(frame_index, "_decoded", lambda *_: pytest.fail("It was decoded."))
    assert len(probe(write_video(tmp_path / name, 100, **VIDEOS[name])).frames) == 100


def test_a_reduced_copy_of_packed_b_frames_shows_the_same_pictures(tmp_path, monkeypatch):
    monkeypatch.setattr(proxies, "is_slow", lambda clip: True)
    clip = probe(write_video(tmp_path / "a.avi", COUNT, **VIDEOS["packed.avi"]))
    with closing(FrameReader(tmp_path / "cache")) as reader:
        reader.make_proxy(clip, 0)
        (copy,) = (tmp_path / "cache").rglob("*.mp4")
    assert [number_in(frame) for frame in decoded(copy)] == list(range(COUNT))


def test_packed_b_frames_that_format_4_indexed_show_the_right_pictures(tmp_path, reader):
    clip = probe(write_video(tmp_path / "a.avi", COUNT, **VIDEOS["packed.avi"]))
    assert seek_at_random(reader, as_format_4(clip, keyframes=[0, 10, 12, 22, 24, 34, 36])) == list(range(COUNT))


def test_format_4_keeps_its_numbers_where_it_counted_empty_packets(tmp_path, reader):
    clip = probe(write_video(tmp_path / "a.avi", COUNT, codec="mpeg4", rewrite=with_dropped_frames))
    stored = as_format_4(clip, ticks=np.arange(COUNT + 4))
    assert seek_at_random(reader, stored) == sorted([*range(COUNT), 4, 16, 16, 29])


def test_a_reduced_copy_that_format_4_made_is_not_shown(tmp_path, monkeypatch):
    monkeypatch.setattr(proxies, "is_slow", lambda clip: True)
    stored = as_format_4(probe(write_video(tmp_path / "a.avi", COUNT, **VIDEOS["packed.avi"])))
    name = xxhash.xxh3_128_hexdigest(stored.ticks.tobytes() + stored.first_colours.tobytes(), stored.file_size)
    write_video(tmp_path / "cache/previews" / name / "0.mp4", [numbered_frame(6)] * COUNT)
    with closing(FrameReader(tmp_path / "cache")) as reader:
        assert number_in(np.asarray(Image.open(io.BytesIO(reader.preview(stored, 7, 72))))) == 7
