"""Makes pictures and videos for tests. Each frame carries its number, which `number_in` reads back."""

import json
import zlib
from fractions import Fraction

import av
import numpy as np
from PIL import Image

from model_zoo.runtime import process

_BITS = 12
SOUND_RATE = 16000


def numbered_frame(number, size=(96, 64), tint=0):
    """Stripes that spell `number` above a red left and a blue right half, so that any turn or mirror shows."""
    width, height = size
    pixels = np.zeros((height, width, 3), np.uint8)
    pixels[:, : width // 2], pixels[:, width // 2 :] = (200, 30 + tint, 30), (30, 30 + tint, 200)
    bits = number >> (np.arange(width) * _BITS // width) & 1
    pixels[: height // 2] = (40 + 180 * bits)[None, :, None]
    return pixels


def number_in(pixels):
    """Read the number of an upright `numbered_frame` of any size."""
    height, width = pixels.shape[:2]
    columns = ((np.arange(_BITS) + 0.5) * width / _BITS).astype(int)
    return int(((pixels[height // 4, columns].mean(axis=1) > 128) << np.arange(_BITS)).sum())


def write_picture(path, pixels=None, **save_options):
    path.parent.mkdir(parents=True, exist_ok=True)
    process.for_pictures()
    Image.fromarray(numbered_frame(0) if pixels is None else pixels).save(path, **save_options)
    return path


def write_frames(folder, numbers=range(5), size=(96, 64), name="{}.jpg"):
    """Write a folder of numbered frames, each named by its number."""
    for number in numbers:
        write_picture(folder / name.format(number), numbered_frame(number, size))
    return folder


def write_video(
    path,
    frames=30,
    *,
    size=(96, 64),
    fps=30,
    times=None,
    codec="libx264",
    pixel_format="yuv420p",
    options=None,
    container_options=None,
    rotation=0,
    mirrored=False,
    pixel_aspect=None,
    sound=None,
    rewrite=None,
):
    """Write RGB arrays, or that many numbered frames, by default as H.264 with B-frames and a keyframe every 12.

    `times` are seconds, one for each frame. `rotation` is the display matrix's, counter-clockwise; the frames are
    stored as given. `sound` is mono float samples at `SOUND_RATE`. `rewrite` takes the encoder's packets and returns
    bytes and a keyframe flag for each packet to store; these get timestamps in the order in which they are stored.
    """
    if isinstance(frames, int):
        frames = [numbered_frame(number, size) for number in range(frames)]
    rate = Fraction(fps).limit_denominator(1001)
    tick = 1 / rate if times is None else Fraction(1, 30000)
    if options is None:
        options = {
            "libx264": {"preset": "veryfast", "x264-params": "keyint=12:bframes=3:b-adapt=0:scenecut=0"},
            "libx265": {"preset": "ultrafast", "x265-params": "keyint=12:min-keyint=12:log-level=none"},
        }.get(codec, {"g": "12"})
    path.parent.mkdir(parents=True, exist_ok=True)
    with av.open(str(path), "w", container_options=container_options or {}) as container:
        stream = container.add_stream(codec, rate, options)
        stream.height, stream.width = frames[0].shape[:2]
        stream.pix_fmt, stream.codec_context.time_base = pixel_format, tick
        if rotation or mirrored:
            stream.set_display_rotation(rotation, hflip=mirrored)
        if pixel_aspect:
            stream.codec_context.sample_aspect_ratio = pixel_aspect
        track = None if sound is None else container.add_stream("aac", SOUND_RATE, layout="mono")
        packets = []
        for number, pixels in enumerate(frames):
            frame = av.VideoFrame.from_ndarray(np.ascontiguousarray(pixels), "rgb24")
            frame.pts, frame.time_base = number if times is None else round(times[number] / tick), tick
            packets += stream.encode(frame)
        packets += stream.encode()
        if rewrite:
            packets = [_packet(stream, number, *each) for number, each in enumerate(rewrite(packets))]
        container.mux(packets)
        if track:
            samples = av.AudioFrame.from_ndarray(np.asarray(sound, np.float32)[None], "fltp", "mono")
            samples.sample_rate, samples.pts, samples.time_base = SOUND_RATE, 0, Fraction(1, SOUND_RATE)
            container.mux([*track.encode(samples), *track.encode()])
    return path


def _packet(stream, number, content, is_key):
    packet = av.Packet(content)
    packet.stream, packet.is_keyframe, packet.time_base = stream, is_key, stream.codec_context.time_base
    packet.pts = packet.dts = number
    return packet


def unchanged(packets):
    """A `rewrite` that loses when each frame is shown, as wrapping a camera's raw stream does."""
    return [(bytes(packet), packet.is_keyframe) for packet in packets]


EMPTY_MPEG4_FRAME = b"\0\0\1\xb6\x50\x4f"
"""A P-frame that is marked as not coded, in a stream of 30 frames a second."""


def packed(packets):
    """A `rewrite` of MPEG-4 as DivX and Xvid do it: a B-frame shares the packet before it, and an empty one follows."""
    runs = []
    for packet in packets:
        if runs and packet.pts < runs[-1][0].pts:
            runs[-1].append(packet)
        else:
            runs.append([packet])
    stored = []
    for anchor, *between in runs:
        mark = b"\0\0\1\xb2DivX503b1393p" * anchor.is_keyframe
        content = bytes(anchor).replace(b"\0\0\1\xb6", mark + b"\0\0\1\xb6") + b"".join(map(bytes, between[:1]))
        stored += [(content, anchor.is_keyframe), *unchanged(between[1:])]
        stored += [(EMPTY_MPEG4_FRAME, anchor.is_keyframe)] * bool(between)
    return stored


def as_format_4(clip, **fields):
    """Return the clip as a project of format 4 stored it. `fields` are those that it had otherwise."""
    values = json.loads(zlib.decompress(clip.to_bytes()))
    values |= {name: np.diff(numbers, prepend=0).tolist() for name, numbers in fields.items()}
    for name in ("key_positions", "white", "sampled", "thumbnails", "digest"):
        del values[name]
    return type(clip).from_bytes(clip.path, zlib.compress(json.dumps(values).encode()))
