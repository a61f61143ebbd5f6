"""Opens video files, and turns their decoded frames upright."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import av
import cv2
import numpy as np
from av.container import InputContainer
from av.video.reformatter import Colorspace, VideoReformatter

from app.errors import UserError
from app.media import colour
from model_zoo.arrays import Image

MAX_FRAMES = 2_000_000
MAX_VIDEO_PIXELS = 8192 * 4320
VIDEO_SUFFIXES = frozenset(
    {".mp4", ".m4v", ".mov", ".3gp", ".mkv", ".webm", ".avi", ".ts", ".mts", ".m2ts", ".flv", ".wmv", ".mxf"}
)
# FFmpeg also opens playlists, which would let a file name other files or hosts.
_CONTAINERS = "mov,matroska,avi,mpegts,flv,asf,mxf"
_MATRICES = {3: Colorspace.ITU601, 10: Colorspace.BT2020}
"""Stand-ins, by ITU-T H.273 number, for the reserved value and for BT.2020's variant, which FFmpeg refuses."""
_UNREADABLE_MATRICES = frozenset({8, *range(11, 18)})


def open_container(path: Path) -> InputContainer:
    try:
        options = {"format_whitelist": _CONTAINERS}
        return av.open(str(path.absolute()), container_options=options, metadata_errors="replace")
    except av.FFmpegError as error:
        if path.suffix.lower() in VIDEO_SUFFIXES:
            raise UserError(f"{path} is cut off, damaged or not a video.") from error
        raise UserError(f"{path} is not a picture or a video (MP4, MOV, MKV, WebM, AVI or TS).") from error


def video_stream(container: InputContainer, path: Path) -> av.VideoStream:
    streams = [
        stream for stream in container.streams.video if stream.disposition.attached_pic not in stream.disposition
    ]
    if not streams:
        raise UserError(f"{path} holds no video: it is only sound, or is cut off.")
    if streams[0].codec_context is None:
        raise UserError(f"{path} uses a codec that cannot be decoded. Convert it to H.264.")
    return streams[0]


@contextmanager
def decoding(path: Path) -> Iterator[None]:
    try:
        yield
    except av.FFmpegError as error:
        raise UserError(f"{path} is cut off or damaged: {error.strerror}.") from error


def require_readable_colours(frame: av.VideoFrame, path: Path) -> None:
    if frame.colorspace in _UNREADABLE_MATRICES:
        raise UserError(f"{path} stores its colours in a rare way, such as YCgCo or ICtCp. Convert it to BT.709.")


def is_deep(frame: av.VideoFrame) -> bool:
    """Return whether it is a sensor's raw values in 16 bits, of which fewer may be in use."""
    return frame.format.components[0].bits == 16 and not frame.format.name.startswith(("yuv", "p"))


def turn_of(frame: av.VideoFrame) -> int:
    """Return the frame's display matrix as a `Clip.turn`."""
    matrix = frame.side_data.get("DISPLAYMATRIX")
    if matrix is None:
        return 0
    a, b, _, c, d = np.frombuffer(matrix, np.int32)[:5].tolist()
    return 1 + 2 * (c < 0) + 4 * (b < 0) if abs(b) > abs(a) else 2 * (a < 0) + 4 * (d < 0)


class Converter:
    """Turns one video's decoded frames into upright sRGB. Safe to share between threads.

    `white` is the clip's. With `tone_mapped` off, HDR and wide-gamut values are left as they are stored.
    """

    def __init__(self, turn: int, white: float | None = None, tone_mapped: bool = True) -> None:
        self._turn, self._white, self._tone_mapped = turn, white, tone_mapped
        self._scaler, self._colourer = VideoReformatter(), VideoReformatter()
        self._lock = threading.Lock()

    def __call__(self, frame: av.VideoFrame, size: tuple[int, int]) -> Image:
        """`size` is the upright width and height."""
        width, height = size[::-1] if self._turn & 1 else size
        # PyAV blanks a frame's colour tags while it converts the frame, so they are read under the lock too.
        with self._lock:
            tags = frame.color_trc, frame.color_primaries
            mapped = self._tone_mapped and colour.needs_mapping(*tags)
            matrix = _MATRICES.get(frame.colorspace)
            same: dict[str, Any] = {"src_color_range": frame.color_range, "threads": 1}
            same |= {"src_colorspace": matrix, "dst_colorspace": matrix}
            # Scaling first and colouring after is nearly three times as fast as both at once.
            scaled = frame
            if (width, height) != (frame.width, frame.height) and frame.format.name.startswith("yuv"):
                scaled = self._scaler.reformat(frame, width, height, dst_color_range=frame.color_range, **same)
            layout = "rgb48le" if mapped or self._white else "rgb24"
            coloured = self._colourer.reformat(scaled, width, height, layout, **same)
        pixels: Any = coloured.to_ndarray()
        if mapped:
            pixels = colour.map_to_srgb(pixels, *tags)
        elif self._white:
            pixels = colour.to_8_bits(pixels, self._white)
        if self._turn & 1:
            pixels = cv2.transpose(pixels)
        if self._turn & 6:
            pixels = cv2.flip(pixels, {2: 1, 4: 0, 6: -1}[self._turn & 6])
        return np.array(pixels, np.uint8, order="C", copy=True if coloured is frame else None)
