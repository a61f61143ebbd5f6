"""What a video's packets say of its frames, found without decoding."""

import re
import struct
from collections.abc import Iterable, Iterator
from itertools import islice
from pathlib import Path
from typing import BinaryIO, NamedTuple

import av
import numpy as np
from av.container import InputContainer
from numpy.typing import NDArray

from app.errors import UserError
from app.media.clip import Numbers
from app.media.video import MAX_FRAMES, open_container, video_stream

_CHECKED = 32
_NO_TICK = np.iinfo(np.int64).min
_EMPTY_BYTES = 8
"""In older codecs, a packet this small says that nothing is new, or holds the place of a B-frame packed elsewhere."""
_ONE_PICTURE_EACH = frozenset({"h264", "hevc", "vvc", "vp9", "av1"})
_IDR = {"h264": re.compile(rb"\x00\x00\x01[\x25\x45\x65]"), "hevc": re.compile(rb"\x00\x00\x01\x28\x01")}
"""The start of a keyframe that no later picture is shown before."""
Flags = NDArray[np.bool_]


class Packets(NamedTuple):
    """A value for each of a video's packets, in the file's order."""

    ticks: Numbers
    positions: Numbers
    """In bytes from the start of the file."""
    key: Flags
    hidden: Flags
    doubtful: Flags
    """It may give no picture."""
    closed: Flags
    """It is known to be a keyframe that no later picture is shown before."""
    timed: Flags
    """It has a timestamp. The others' `ticks` are made up."""
    reordered: bool
    """Whether the codec may show pictures in another order than they are stored in."""


def read_packets(path: Path) -> Packets:
    with open_container(path) as container:
        stream = video_stream(container, path)
        if stream.frames > MAX_FRAMES:
            raise _too_long(path)
        if "mp4" in container.format.name and (rows := _from_index(path, container, stream)) is not None:
            return _to_packets(rows, stream)
    with open_container(path) as container:
        stream = video_stream(container, path)
        rows = _rows(path, stream, islice(container.demux(stream), MAX_FRAMES + 2))
        if len(rows) > MAX_FRAMES:
            raise _too_long(path)
        _require_whole(path, stream, rows[rows[:, 0] != _NO_TICK])
        return _to_packets(rows, stream)


def timestamp_of(packet: av.Packet) -> int | None:
    """AVI does not store when a frame is shown, and for H.264 and HEVC FFmpeg's guess changes with where it starts."""
    stream = packet.stream
    is_guess = stream.container.format.name == "avi" and stream.codec_context.name in ("h264", "hevc")
    return packet.dts if packet.pts is None or is_guess else packet.pts


def _rows(path: Path, stream: av.VideoStream, packets: Iterable[av.Packet]) -> Numbers:
    """Return a row for each packet, with the first six fields of `Packets`."""
    codec, rows = stream.codec_context.codec.canonical_name, []
    for packet in packets:
        if packet.is_corrupt:
            raise _cut_off(path)
        if not packet.size:
            continue
        tick, key = timestamp_of(packet), packet.is_keyframe
        # VP8 stores pictures that are only there to be referred to, and clears this bit in them.
        empty = _may_be_empty(codec, packet.size) or (codec == "vp8" and not memoryview(packet)[0] & 16)
        closed = key and codec in _IDR and bool(_IDR[codec].search(memoryview(packet)[:4096]))
        position = -1 if packet.pos is None else packet.pos
        rows.append((_NO_TICK if tick is None else tick, position, key, packet.is_discard, empty, closed))
    return np.array(rows, np.int64).reshape(-1, 6)


def _may_be_empty(codec: str, size: int) -> bool:
    return size <= _EMPTY_BYTES and codec not in _ONE_PICTURE_EACH


def _to_packets(rows: Numbers, stream: av.VideoStream) -> Packets:
    ticks, timed = rows[:, 0], np.flatnonzero(rows[:, 0] != _NO_TICK)
    if len(timed) < len(ticks):
        # A broadcast stream need only time a picture every 0.7 s.
        step = (ticks[timed[-1]] - ticks[timed[0]]) / max(timed[-1] - timed[0], 1)
        before = timed[np.maximum(timed.searchsorted(np.arange(len(ticks)), "right") - 1, 0)]
        ticks = ticks[before] + np.rint((np.arange(len(ticks)) - before) * step).astype(np.int64)
    key, hidden, doubtful, closed = rows[:, 2:].T == 1
    reordered = bool(stream.codec_context.has_b_frames)
    return Packets(ticks, rows[:, 1], key, hidden, doubtful, closed, rows[:, 0] != _NO_TICK, reordered)


def _from_index(path: Path, container: InputContainer, stream: av.VideoStream) -> Numbers | None:
    """Work the rows out from an MP4's tables, to spare reading gigabytes. None if its two ends say otherwise."""
    entries = [(e.timestamp, e.pos, e.is_keyframe, e.is_discard, e.size, 0) for e in stream.index_entries]
    if not entries:
        return None
    rows, codec = np.array(entries, np.int64), stream.codec_context.codec.canonical_name
    if (rows[:, 1] + rows[:, 4]).max() > path.stat().st_size:
        raise _cut_off(path)
    delays = _display_delays(path, stream.index)
    if len(rows) != stream.frames or (delays is not None and len(delays) != len(rows)):
        return None
    if codec == "vp8" or _may_be_empty(codec, rows[:, 4].min()):
        return None
    rows[:, 0] += 0 if delays is None else delays
    rows[:, 4] = False
    head = _rows(path, stream, islice(container.demux(stream), _CHECKED))
    if not len(head):
        return None
    rows[:, 0] += head[0, 0] - rows[0, 0]
    container.seek(int(rows[:, 0].max()), stream=stream)
    tail = _rows(path, stream, container.demux(stream))
    ends = np.vstack([rows[:_CHECKED], rows[-len(tail) :]])
    return rows if np.array_equal(np.vstack([head, tail])[:, :5], ends[:, :5]) else None


def _display_delays(path: Path, track: int) -> Numbers | None:
    """Read the `ctts` box: FFmpeg's index has decoding times only."""
    with path.open("rb") as file:
        span = 0, path.stat().st_size
        for name in (b"moov", b"trak", b"mdia", b"minf", b"stbl", b"ctts"):
            found = next(islice(_boxes(file, *span, name), track if name == b"trak" else 0, None), None)
            if found is None:
                return None
            span = found
        file.seek(span[0] + 8)
        data = file.read(min(max(span[1] - span[0] - 8, 0), 8 * MAX_FRAMES))
    counts, delays = np.frombuffer(data, ">i4", len(data) // 8 * 2).reshape(-1, 2).astype(np.int64).T
    return np.repeat(delays, counts) if (counts >= 0).all() and counts.sum() <= MAX_FRAMES else None


def _boxes(file: BinaryIO, start: int, end: int, wanted: bytes) -> Iterator[tuple[int, int]]:
    while start + 8 <= end:
        file.seek(start)
        size, name, long_size = struct.unpack(">I4sQ", file.read(16).ljust(16, b"\0"))
        header, size = (16, long_size) if size == 1 else (8, size)
        if size < header:
            return
        if name == wanted:
            yield start + header, start + size
        start += size


def _require_whole(path: Path, stream: av.VideoStream, rows: Numbers) -> None:
    """Compare the last packet's time with the length that the header promises."""
    if not len(rows) or stream.time_base is None:
        raise _cut_off(path)
    container = stream.container
    if container.format.name == "avi":
        promised = stream.frames * float(stream.time_base)
    elif tag := re.fullmatch(r"(\d+):(\d+):(\d+\.?\d*)", stream.metadata.get("DURATION", "")):
        promised = int(tag[1]) * 3600 + int(tag[2]) * 60 + float(tag[3])
    else:
        return
    times = np.sort(rows[:, 0]) * float(stream.time_base)
    if promised - times[-1] > 0.1 + 2 * np.diff(times).max(initial=1 if len(times) == 1 else 0):
        raise _cut_off(path)


def _cut_off(path: Path) -> UserError:
    return UserError(f"{path} is cut off: part of the video is not in the file. Copy or download it again.")


def _too_long(path: Path) -> UserError:
    return UserError(f"{path} is past the limit of {MAX_FRAMES:,} frames.")
