"""Numbers a video's frames: by its packets where each gives one picture at its own time, and else by decoding it."""

from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from typing import NamedTuple

import av
import numpy as np

from app.errors import UserError
from app.media.clip import Numbers
from app.media.timestamps import Packets
from app.media.video import open_container, video_stream

_TRIAL_PICTURES = 48
"""Three times the longest series of B-frames that encoders make."""


class Index(NamedTuple):
    """The fields of a `Clip` with these names."""

    ticks: Numbers
    keyframes: Numbers
    key_positions: Numbers


def index_frames(path: Path, packets: Packets, first: av.VideoFrame) -> Index:
    """`first` is the first picture, with the timestamp of its packet."""
    if (np.diff(packets.ticks[packets.key & packets.timed]) < 0).any():
        raise UserError(f"{path} has timestamps that jump back, as in files joined end to end. Convert it to MP4.")
    if packets.doubtful.any():
        return _decoded(path, packets)
    # A recording that starts between keyframes opens with packets that give no picture.
    start = packets.ticks.min() if first.pts is None else first.pts
    displayed = np.flatnonzero(packets.timed & ~packets.hidden & (packets.ticks >= start))
    # Timestamps that never go back either belong to a video with no B-frames, or do not say when those are shown.
    unordered = packets.reordered and (np.diff(packets.ticks[packets.timed]) >= 0).all()
    # Each field of an interlaced picture may have a packet of its own.
    if unordered or first.interlaced_frame or not packets.timed.all():
        decoded = [number for number, _ in islice(_pictures(path), _TRIAL_PICTURES)]
        if not np.array_equal(decoded, displayed[packets.ticks[displayed].argsort(kind="stable")][:_TRIAL_PICTURES]):
            return _counted(path, packets, decoded)
    ticks, keys = np.sort(packets.ticks[displayed]), packets.ticks[displayed[packets.key[displayed]]]
    # A keyframe that shares its timestamp with another frame could be either of them.
    keys = keys[ticks.searchsorted(keys, "right") - ticks.searchsorted(keys) == 1]
    return Index(ticks, np.union1d(ticks.searchsorted(keys), [0]), np.zeros(0, np.int64))


def _counted(path: Path, packets: Packets, decoded: list[int]) -> Index:
    """If only the order is in doubt, and no picture crosses a keyframe, there is no need to decode."""
    settled = np.sort(decoded)[: _TRIAL_PICTURES * 2 // 3]
    if not np.array_equal(settled, np.arange(len(settled))) or (packets.hidden | packets.key & ~packets.closed).any():
        return _decoded(path, packets)
    return _index(packets, np.arange(len(packets.ticks)), packets.key)


def _decoded(path: Path, packets: Packets) -> Index:
    pictures = np.array(list(_pictures(path)), np.int64).reshape(-1, 2)
    return _index(packets, pictures[:, 0], pictures[:, 1] == 1)


def _index(packets: Packets, order: Numbers, is_key: np.ndarray) -> Index:
    """`order` holds the number of each picture's packet."""
    positions, counts = np.unique(packets.positions[packets.key], return_counts=True)
    findable = packets.key & np.isin(packets.positions, positions[(counts == 1) & (positions >= 0)])
    keyframes = np.flatnonzero(is_key & findable[order] | (np.arange(len(order)) == 0))
    return Index(np.sort(packets.ticks[order]), keyframes, packets.positions[order[keyframes]])


def _pictures(path: Path) -> Iterator[tuple[int, bool]]:
    """Yield the number of each picture's packet, and whether it is a keyframe. A damaged picture keeps its place."""
    with open_container(path) as container:
        stream = video_stream(container, path)
        # Nobody looks at these pictures.
        stream.codec_context.options = {"skip_loop_filter": "all", "skip_idct": "all"}
        number = -1
        for packet in container.demux(stream):
            if packet.size:
                packet.pts = number = number + 1
            try:
                frames = stream.decode(packet)
            except av.InvalidDataError:
                yield number, False
            else:
                yield from ((number if frame.pts is None else frame.pts, frame.key_frame) for frame in frames)
