"""Finds a clip's size, frames and times."""

import math
from collections.abc import Callable, Iterator
from pathlib import Path

import av
import numpy as np
from av.container import InputContainer

from app.errors import UserError
from app.media.clip import Clip
from app.media.files import status_of
from app.media.fingerprint import scan_pictures, scan_video
from app.media.folder import list_frames
from app.media.frame_index import index_frames
from app.media.picture import is_picture
from app.media.timestamps import read_packets, timestamp_of
from app.media.video import MAX_VIDEO_PIXELS, decoding, open_container, require_readable_colours, turn_of, video_stream

DEFAULT_FPS = 30.0
SLOWEST, FASTEST = 0.0001, 10_000
Probe = Callable[[Path, float | None], Clip]


def probe(path: Path, fps: float | None = None) -> Clip:
    """Index a picture, a video or a folder of frames. In a folder, frame N is at N / `fps` seconds (30 by default)."""
    path = path.resolve() if ".." in path.parts else path.absolute()
    size = status_of(path).st_size
    if fps is not None and not (math.isfinite(fps) and fps > 0):
        raise UserError(f"The frame rate must be above zero, not {fps}.")
    if path.is_dir():
        return _probe_folder(path, fps or DEFAULT_FPS)
    if is_picture(path):
        return scan_pictures(Clip(path, "picture", 0, 0, np.zeros(1, np.int64), 1 / DEFAULT_FPS))
    with decoding(path):
        return _probe_video(path, size)


def _probe_folder(folder: Path, fps: float) -> Clip:
    if not SLOWEST <= fps <= FASTEST:
        raise UserError(f"The frame rate of {folder} must be from {SLOWEST} to {FASTEST:,}, not {fps}.")
    numbers, names = list_frames(folder)
    return scan_pictures(Clip(folder, "folder", 0, 0, np.array(numbers, np.int64), 1 / fps, names=names))


def _probe_video(path: Path, file_size: int) -> Clip:
    with open_container(path) as container:
        stream = video_stream(container, path)
        if stream.width * stream.height > MAX_VIDEO_PIXELS:
            raise UserError(f"{path} is {stream.width}x{stream.height}, past the limit for video of 8192x4320.")
        packets = read_packets(path)
        frame = next(_frames(container, stream), None)
        if frame is None or stream.time_base is None:
            raise _no_frame(path)
        aspect, tick_seconds = float(stream.sample_aspect_ratio or 1), float(stream.time_base)
    require_readable_colours(frame, path)
    index, turn = index_frames(path, packets, frame), turn_of(frame)
    if not len(index.ticks):
        raise _no_frame(path)
    # Resizing a video leaves ratios such as 241:240. Nobody sees them, and other tools' masks have the stored size.
    width = round(frame.width * aspect) if 1 / 4 <= aspect <= 4 and abs(aspect - 1) > 0.02 else frame.width
    size = (frame.height, width) if turn & 1 else (width, frame.height)
    clip = Clip(path, "video", *size, tick_seconds=tick_seconds, turn=turn, file_size=file_size, **index._asdict())
    return scan_video(clip, frame)


def _frames(container: InputContainer, stream: av.VideoStream) -> Iterator[av.VideoFrame]:
    for packet in container.demux(stream):
        if packet.size:
            packet.pts = timestamp_of(packet)
        yield from stream.decode(packet)


def _no_frame(path: Path) -> UserError:
    return UserError(f"{path} holds no frame that can be decoded.")
