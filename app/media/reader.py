"""Frames by number, for models and for the page."""

from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import av

from app.errors import UserError
from app.media import proxies
from app.media.clip import Clip
from app.media.files import status_of
from app.media.picture import read_reduced, to_jpeg
from app.media.pool import DecoderPool
from app.media.source import Indexes, Source
from model_zoo.arrays import Image
from model_zoo.runtime.cache import Cache

_DECODER_BYTES = 100 << 20
_FRAME_BYTES = 90 << 20
_PREVIEW_BYTES = 30 << 20
_SOURCE_BYTES = 30 << 20
_KEPT_BEHIND_A_SEEK = 4
_PREVIEWS_BEHIND = 48


@dataclass(frozen=True)
class _Decoded:
    frame: av.VideoFrame

    @property
    def nbytes(self) -> int:
        return sum(plane.buffer_size for plane in self.frame.planes)


class FrameReader:
    """Safe to share between threads. Its caches and idle decoders take about 250 MB.

    With a `cache` folder, previews of videos that are slow to seek in come from the copies that `make_proxy` made.
    """

    def __init__(self, cache: Path | None = None) -> None:
        self.proxies = proxies.Proxies(cache / "previews") if cache else None
        self.indexes = Indexes(cache / "indexes" if cache else None)
        self._sources: Cache[Source] = Cache(_SOURCE_BYTES)
        self._frames: Cache[Any] = Cache(_FRAME_BYTES)
        self._previews: Cache[bytes] = Cache(_PREVIEW_BYTES)
        self._decoders = DecoderPool(_DECODER_BYTES)
        self._background = ThreadPoolExecutor(4, "previews")

    def read(self, clip: Clip, frame: int, max_side: int | None = None, lane: str = "read") -> Image:
        """Return the frame, by default at full size, in an array that the caller may change."""
        max_side = max_side or max(clip.width, clip.height)
        source = self._source(clip)
        if clip.kind != "video":
            key = _file_key(source, frame), max_side
            return self._frames.get(key, lambda: _picture(source.clip, frame, max_side)).copy()
        frame = source.picture_of(frame)
        stride, source.last_read = source.last_read - frame, frame
        # Whoever walks backwards would otherwise decode from the keyframe again for every frame.
        behind = _FRAME_BYTES // (clip.width * clip.height * 3) if stride > 0 else 0
        return source.pixels(self._decode(source, frame, lane, behind, max(stride, 1)), max_side)

    def preview(self, clip: Clip, frame: int, max_side: int, rough: bool = False) -> bytes:
        """Return the frame as a JPEG, reduced if need be to `max_side`. If `rough`, it may be smaller still."""
        if self.proxies:
            self.proxies.pause()
        max_side = min(max_side, max(clip.width, clip.height))
        source = self._source(clip)
        if clip.kind != "video":
            key = _file_key(source, frame), max_side
            return self._previews.get(key, lambda: to_jpeg(_picture(source.clip, frame, max_side)))
        picture = source.picture_of(frame)
        with source.previewing:
            source.last_asked = frame
            found = self.reduced(clip, frame)
            if found and (rough or max_side <= max(found[0].width, found[0].height)):
                with suppress(UserError):
                    return self._video_preview(self._source(found[0]), found[1], max_side)
            return self._video_preview(source, picture, max_side)

    def reduced(self, clip: Clip, frame: int) -> tuple[Clip, int] | None:
        """Return a reduced copy that holds the frame, and its number there: our own, or else one that came with it."""
        source = self._source(clip)
        with suppress(UserError):
            if self.proxies and source.proxy_folder and (found := self.proxies.find(source.proxy_folder, frame)):
                return found
        small = self.downscaled(clip)
        return (small, source.picture_of(frame)) if small else None

    def downscaled(self, clip: Clip) -> Clip | None:
        """Return the small version that came with a slow video, as long as it is as it was when checked."""
        with suppress(UserError):
            if proxies.is_slow(clip) and (small := self._source(clip).downscaled()):
                self.require_unchanged(small)
                return small
        return None

    def quick_frame(self, clip: Clip, frame: int, max_side: int) -> int:
        """Return the frame or, where nothing makes its preview quick, one a little earlier whose preview is."""
        with suppress(UserError):
            source = self._source(clip)
            if proxies.is_slow(clip) and (source, frame, max_side) not in self._previews:
                return frame if self.reduced(clip, frame) else source.quick_frame(frame)
        return frame

    def prefetch_preview(self, clip: Clip, frame: int, max_side: int, current: int, rough: bool = False) -> None:
        """Have a preview ready, unless a video has moved on from `current`: going back for it would cost a seek."""
        source = self._source(clip)
        with source.previewing:
            if clip.kind != "video" or source.last_asked == current:
                self.preview(clip, frame, max_side, rough)

    def make_proxy(self, clip: Clip, part: int) -> None:
        """Write one part of the clip's reduced copy, pausing for more urgent work and while previews are asked for."""
        if self.proxies:
            self.proxies.write(clip, part, self._source(clip), self._decoders)

    def require_unchanged(self, clip: Clip) -> None:
        """Refuse footage that is gone or is no longer the clip's, as reading a frame would."""
        self._source(clip)

    def close(self) -> None:
        self._background.shutdown(cancel_futures=True)
        self._decoders.close()
        for cache in (self._sources, self._frames, self._previews):
            cache.discard()

    def _video_preview(self, source: Source, frame: int, max_side: int) -> bytes:
        moved, source.last_shown = frame - source.last_shown, frame
        behind = 0 if 0 <= moved < _PREVIEWS_BEHIND else _KEPT_BEHIND_A_SEEK
        jpeg = self._previews.get(
            (source, frame, max_side), lambda: source.jpeg(self._decode(source, frame, "page", behind, 1), max_side)
        )
        if -3 <= moved < 0 and (source.filling is None or source.filling.done()):
            source.filling = self._background.submit(self._fill_behind, source, frame, max_side)
        return jpeg

    def _decode(self, source: Source, number: int, lane: str, behind: int, stride: int) -> av.VideoFrame:
        """Decode a frame, and keep up to `behind` earlier ones from the same pass of the decoder."""
        passed: dict[int, av.VideoFrame] = {}

        def decode() -> _Decoded:
            first = number - min(behind, (number - source.clip.keyframe_before(number)) // stride) * stride
            # A decoder never gives back the buffers of frames that were held at once, so few are held.
            old = {n for n in source.kept.get(lane, ()) if not 0 < number - n <= _KEPT_BEHIND_A_SEEK}
            source.kept[lane] = source.kept.get(lane, set()) - old | set(range(first, number + 1, stride))
            self._frames.discard(lambda key: key[0] is source and key[1] in old)
            with self._decoders.borrow(source.clip, lane, first) as decoder:
                passed.update(decoder.frames(range(first, number + 1, stride)))
            return _Decoded(passed.pop(number))

        decoded = self._frames.get((source, number), decode)
        for earlier, frame in passed.items():
            self._frames.get((source, earlier), partial(_Decoded, frame))
        return decoded.frame

    def _fill_behind(self, source: Source, current: int, max_side: int) -> None:
        """Make the previews that someone who steps backwards will soon want."""
        near = range(current - 1, max(current - _PREVIEWS_BEHIND, -1), -1)
        gap = next((n for n in near if (source, n, max_side) not in self._previews), None)
        if gap is None:
            return
        # The nearest frame is decoded last, so a long pass is only started when there is time for it.
        first = max(gap - 12 - 2 * (current - gap), source.clip.keyframe_before(gap))
        with self._decoders.borrow(source.clip, "behind", first) as decoder:
            for number, frame in decoder.frames(range(first, gap + 1)):
                self._previews.get((source, number, max_side), partial(source.jpeg, frame, max_side))

    def _source(self, clip: Clip) -> Source:
        if not clip.path.exists():
            raise UserError(
                f"{clip.path} has been moved or deleted. Relink it in the Takes tab, or with `crossview takes relink`."
            )
        status = status_of(clip.file_of(clip.frames[0]))
        index = clip.file_size, len(clip.ticks), clip.first_colours.tobytes(), clip.digest

        def check() -> Source:
            proxy_folder = self.proxies.folder_of(clip) if self.proxies and proxies.is_slow(clip) else None
            return Source(clip, self.indexes, proxy_folder)

        return self._sources.get((clip.path, status.st_mtime_ns, status.st_size, index), check)


def _file_key(source: Source, frame: int) -> tuple[Source, Path, int]:
    file = source.clip.file_of(frame)
    return source, file, status_of(file).st_mtime_ns


def _picture(clip: Clip, frame: int, max_side: int) -> Image:
    pixels, size = read_reduced(clip.file_of(frame), max_side, clip.white)
    clip.require_size(frame, size)
    return pixels
