"""A position in a video, which moves to any frame by the cheapest exact way."""

import os
import time
from collections import deque
from collections.abc import Iterator
from itertools import chain

import av

from app.errors import UserError
from app.media.clip import Clip
from app.media.timestamps import timestamp_of
from app.media.video import decoding, open_container, video_stream

_CHEAPER_THAN_SEEKING = 4
"""Decoding through so many frames costs less than a seek."""
_FRAMES_HELD = 10
"""About as many as a decoder keeps, for estimating its memory."""
_THREADS = min(os.cpu_count() or 1, 4)


class Decoder:
    """For one thread at a time. Close it after an error.

    It knows a picture by its timestamp or, in a clip with `key_positions`, by counting on from a keyframe.
    """

    def __init__(self, clip: Clip, threads: int = _THREADS) -> None:
        self.clip = clip
        self._threads = threads
        self._counting = bool(len(clip.key_positions))
        self.used = time.monotonic()
        self.nbytes = clip.width * clip.height * 3 // 2 * _FRAMES_HELD
        self._open()

    def close(self) -> None:
        self._container.close()

    def is_before(self, number: int) -> bool:
        """Return whether decoding on would reach the frame no later than seeking."""
        return self._last < number and self.clip.keyframe_before(number) <= self._last + _CHEAPER_THAN_SEEKING

    def frames(self, wanted: range) -> Iterator[tuple[int, av.VideoFrame]]:
        """Yield the wanted frames with their numbers. One that is damaged is left out, unless it is the last."""
        with decoding(self.clip.path):
            for number in wanted:
                if frame := self._frame(number):
                    yield number, frame
                elif number == wanted[-1]:
                    raise UserError(f"{self.clip.path} is damaged at frame {number}.")
        self.used = time.monotonic()

    def _open(self) -> None:
        self._container = open_container(self.clip.path)
        self._stream = video_stream(self._container, self.clip.path)
        self._codec = self._stream.codec_context
        self._codec.thread_type = "AUTO"
        self._codec.thread_count = self._threads
        self._can_skip = not self._counting and _marks_unused_frames(self._codec)
        self._resume(self._container.demux(self._stream), 0, None)

    def _resume(self, packets: Iterator[av.Packet], key: int, awaited: int | None) -> None:
        """`awaited` is the position of the keyframe's packet, if counting is to start at its picture."""
        self._packets = packets
        self._start, self._last, self._awaited = key, key - 1, awaited
        self._decoded: deque[av.VideoFrame] = deque()

    def _frame(self, number: int) -> av.VideoFrame | None:
        if not self.is_before(number):
            self._seek(self.clip.keyframe_before(number))
        frame = self._decode_to(number)
        if frame is None and 0 < self._start == self.clip.keyframe_before(number):
            # Some live encoders have no whole keyframes, and refresh the picture strip by strip after each mark.
            self._seek(self.clip.keyframe_before(self._start - 1))
            frame = self._decode_to(number)
        return frame

    def _decode_to(self, number: int) -> av.VideoFrame | None:
        ticks = self.clip.ticks
        while self._last < number:
            if not self._decoded:
                packet = next(self._packets, None)
                if packet is None:
                    self._last = len(ticks)
                    return None
                if packet.size:
                    # A picture comes out with its packet's `pts`, whatever was put there.
                    packet.pts = self._place_of(packet)
                if self._can_skip:
                    passing = packet.pts is not None and packet.pts < ticks[number]
                    self._codec.skip_frame = "NONREF" if passing else "DEFAULT"
                self._decoded.extend(self._stream.decode(packet))
                continue
            frame = self._decoded.popleft()
            if self._counting:
                if self._awaited not in (None, frame.pts):
                    continue
                self._last, self._awaited = self._last + 1, None
            elif frame.pts is None or frame.pts < ticks[min(self._last + 1, len(ticks) - 1)]:
                continue
            else:
                self._last = max(int(ticks.searchsorted(frame.pts)), self._last + 1)
            if self._last == number:
                return None if frame.is_corrupt else frame
        return None

    def _place_of(self, packet: av.Packet) -> int | None:
        return packet.pos if self._counting else timestamp_of(packet)

    def _seek(self, key: int) -> None:
        """Go to a keyframe. Some containers land late, so aim ever earlier until it comes by."""
        keyframes, ticks = self.clip.keyframes, self.clip.ticks
        aim, back = int(keyframes.searchsorted(key)), 1
        wanted = int(self.clip.key_positions[aim] if self._counting else ticks[key])
        while key > 0 and aim >= 0:
            self._container.seek(int(ticks[keyframes[aim]]), stream=self._stream)
            packets = self._container.demux(self._stream)
            for packet in packets:
                place = self._place_of(packet)
                if packet.is_keyframe and place == wanted:
                    self._resume(chain([packet], packets), key, wanted)
                    return
                if packet.is_keyframe and place is not None and place > wanted:
                    break
            aim, back = aim - back, back * 2
        self.close()
        self._open()


def _marks_unused_frames(codec: av.CodecContext) -> bool:
    """Return whether a frame marked as no reference is one that no other needs."""
    if codec.name == "hevc":
        # With several temporal layers, the mark only speaks for the frame's own layer.
        header = codec.extradata or b""
        return len(header) > 21 and header[0] == 1 and header[21] >> 3 & 7 == 1
    return codec.name == "h264"
