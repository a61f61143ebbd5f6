"""Tells the footage that masks were drawn on, or a re-encoding of it, from another recording of the same scene."""

import math
from collections.abc import Iterable, Iterator
from contextlib import closing, suppress
from dataclasses import replace
from itertools import chain
from pathlib import Path

import av
import cv2
import numpy as np
import xxhash

from app.errors import UserError
from app.media.clip import Clip, Numbers
from app.media.colour import white_of
from app.media.decoder import Decoder
from app.media.picture import fitted, read_deep, read_reduced
from app.media.video import Converter, is_deep
from model_zoo.arrays import Image

_SAMPLES = 5
_DEPTH_SAMPLES = 64
"""How many of a folder's deep pictures are searched for its brightest value."""
_DECODED_PIXELS = 60_000_000
"""What may be decoded to get past keyframes: about a tenth of a second's work."""
_SIDE, _CELLS, _SMALLEST_CELL = 128, 1500, 8
"""A thumbnail has about `_CELLS` cells, each wide enough in the footage to average a codec's noise away."""
_BLOCKS, _BLOCK_BYTES = 32, 1 << 14
_COLOUR_TOLERANCE = 6
_ROUNDED_PIXELS = 2
"""Encoders make a side even."""
_CELL_TOLERANCE, _TIMES_NOISE, _MOST_NOISE = 20, 6, 8
"""In grey levels. Re-encoding changes all cells a little, and the worst by up to six times the upper quartile. A person
or a thing in another place changes a few cells by 60 and more."""


def scan_video(clip: Clip, first: av.VideoFrame) -> Clip:
    """Return the clip with its `white` and its fingerprint. `first` is frame 0."""
    later = _samples(clip)[1:]
    if is_deep(first):
        frames = chain([first], (frame for _, frame in _decoded(clip, later)))
        clip = replace(clip, white=white_of(frame.to_ndarray(format="rgb48le") for frame in frames))
    return _with_fingerprint(clip, dict(_reduced(clip, chain([(0, first)], _decoded(clip, later)))))


def scan_pictures(clip: Clip) -> Clip:
    """Return a picture or a folder with its size, its `white` and its fingerprint, as the files are now."""
    frames = _samples(clip)
    file, white = clip.file_of(frames[0]), _white_of_files(clip)
    first, (width, height) = read_reduced(file, _SIDE, white, tone_mapped=False)
    clip = replace(clip, width=width, height=height, white=white, file_size=file.stat().st_size)
    return _with_fingerprint(clip, {int(frames[0]): first} | dict(_pictures(clip, frames[1:])))


def digest_of(clip: Clip) -> int:
    """Return what `Clip.digest` is now, without decoding."""
    digest = xxhash.xxh3_64()
    for path in [clip.path] if clip.kind == "video" else [clip.file_of(frame) for frame in _samples(clip)]:
        with suppress(OSError):
            digest.update(b"".join(_blocks(path)))
    return digest.intdigest()


def is_copy(stored: Clip, other: Clip) -> bool:
    """Return whether the bytes are the same, as far as `stored` knows them."""
    return stored.file_size == other.file_size and stored.digest in (0, other.digest)


def difference(stored: Clip, other: Clip) -> str | None:
    """Say why masks drawn on `stored` would not fit `other`, which is read. A copy or a re-encoding does not differ."""
    if other.kind != stored.kind:
        return f"it is a {other.kind}, not a {stored.kind}"
    if (other.width, other.height) != (stored.width, stored.height):
        return f"it is {other.width}x{other.height}, not {stored.width}x{stored.height}"
    if not _is_miscounted(stored, other):
        if len(other.frames) != len(stored.frames):
            return f"it has {len(other.frames):,} frames, not {len(stored.frames):,}"
        if not np.array_equal(other.frames, stored.frames):
            return "its frames are numbered differently"
        if np.abs(other.times - stored.times).max() > stored.interval / 2:
            return "its frames are timed differently"
    # Format 4 showed every deep picture as if it used all 16 bits.
    gain = stored.first_colours.sum() / max(other.first_colours.sum(), 1) if other.white and not stored.digest else 1
    if np.abs(stored.first_colours - gain * other.first_colours).mean() >= _COLOUR_TOLERANCE:
        return "it shows something else"
    if stored.digest and not is_copy(stored, other) and (frame := _unlike_frame(stored, other)) is not None:
        return "it shows something else" + f" in frame {frame}" * (stored.kind != "picture")
    return None


def is_reduction(clip: Clip, small: Clip) -> bool:
    """Return whether `small` is the video `clip` with fewer pixels: the same shape, frames, times and pictures."""
    scale = small.height / clip.height
    if (
        small.kind != "video"
        or not clip.digest
        or scale >= 1
        or abs(small.width - scale * clip.width) > _ROUNDED_PIXELS
    ):
        return False
    if len(small.times) != len(clip.times) or np.abs(small.times - clip.times).max() > clip.interval / 2:
        return False
    return (
        np.abs(clip.first_colours - small.first_colours).mean() < _COLOUR_TOLERANCE
        and _unlike_frame(clip, small) is None
    )


def _is_miscounted(stored: Clip, other: Clip) -> bool:
    """Return whether `stored` is format 4's index of the same video, which counted packets and not pictures."""
    is_old_video = stored.kind == "video" and not stored.digest
    return is_old_video and is_copy(stored, other) and len(other.ticks) != len(stored.ticks)


def _unlike_frame(stored: Clip, other: Clip) -> int | None:
    thumbnails = np.frombuffer(stored.thumbnails, np.uint8).reshape(len(stored.sampled), -1)
    known = dict(zip(stored.sampled.tolist(), thumbnails, strict=True))
    for frame, pixels in _pictures(other, stored.sampled):
        change = _thumbnail(stored, pixels).ravel().astype(np.int64) - known[frame]
        change = np.abs(change - np.median(change))
        if change.max() > _CELL_TOLERANCE + _TIMES_NOISE * min(np.quantile(change, 0.75), _MOST_NOISE):
            return frame
    return None


def _samples(clip: Clip) -> Numbers:
    """Choose frames from all through the clip, and in a video such as are quick to decode."""
    even = _spread(clip.frames, _SAMPLES)
    if clip.kind != "video":
        return even
    keys = np.unique([clip.keyframe_before(frame) for frame in even])
    reach = _DECODED_PIXELS // (clip.width * clip.height * len(keys))
    if len(keys) > _SAMPLES // 2:
        return np.union1d(keys, even[-1:]) if even[-1] - keys[-1] <= reach else keys
    stretches = [stretch[: reach + 1] for stretch in np.split(clip.frames, keys[1:])]
    return np.concatenate([_spread(stretch, math.ceil(_SAMPLES / len(keys))) for stretch in stretches])


def _spread(frames: Numbers, count: int) -> Numbers:
    return np.unique(frames[np.linspace(0, len(frames) - 1, count).astype(int)])


def _with_fingerprint(clip: Clip, seen: dict[int, Image]) -> Clip:
    colours = cv2.resize(seen[clip.frames[0]], (8, 8), interpolation=cv2.INTER_AREA).ravel().astype(np.int64)
    thumbnails = b"".join(_thumbnail(clip, pixels).tobytes() for pixels in seen.values())
    return replace(
        clip, first_colours=colours, sampled=np.array([*seen], np.int64), thumbnails=thumbnails, digest=digest_of(clip)
    )


def _white_of_files(clip: Clip) -> float | None:
    if (values := read_deep(clip.file_of(clip.frames[0]))) is None:
        return None
    white = white_of([values])
    for frame in _spread(clip.frames, _DEPTH_SAMPLES)[1:]:
        with suppress(UserError):
            if (values := read_deep(clip.file_of(frame))) is not None:
                white = max(white, white_of([values]))
    return white


def _pictures(clip: Clip, frames: Numbers) -> Iterator[tuple[int, Image]]:
    """Yield the frames small and not tone-mapped, since a copy may have lost its colour tags.

    A damaged one is left out: that is told when it is shown, and the others are still of use.
    """
    if clip.kind == "video":
        yield from _reduced(clip, _decoded(clip, frames))
        return
    for number in frames.tolist():
        try:
            pixels, size = read_reduced(clip.file_of(number), _SIDE, clip.white, tone_mapped=False)
        except UserError:
            continue
        clip.require_size(number, size)
        yield number, pixels


def _reduced(clip: Clip, frames: Iterable[tuple[int, av.VideoFrame]]) -> Iterator[tuple[int, Image]]:
    convert, size = Converter(clip.turn, clip.white, tone_mapped=False), fitted((clip.width, clip.height), _SIDE)
    return ((number, convert(frame, size)) for number, frame in frames)


def _decoded(clip: Clip, frames: Numbers) -> Iterator[tuple[int, av.VideoFrame]]:
    waiting = frames.tolist()
    while waiting:
        # More threads would each decode a frame past the one that is wanted.
        with closing(Decoder(clip, threads=1)) as decoder, suppress(UserError):
            while waiting:
                number = waiting.pop(0)
                yield from decoder.frames(range(number, number + 1))


def _thumbnail(clip: Clip, pixels: Image) -> np.ndarray:
    cell = max(math.sqrt(clip.width * clip.height / _CELLS), _SMALLEST_CELL)
    size = math.ceil(clip.width / cell), math.ceil(clip.height / cell)
    return cv2.resize(cv2.cvtColor(pixels, cv2.COLOR_RGB2GRAY), size, interpolation=cv2.INTER_AREA)


def _blocks(path: Path) -> Iterator[bytes]:
    size = path.stat().st_size
    starts: Iterable[int] = range(0, size, _BLOCK_BYTES)
    if size > _BLOCKS * _BLOCK_BYTES:
        # Even steps could land on the same rows of every frame of an uncompressed video.
        starts = [size * block**2 // _BLOCKS**2 for block in range(_BLOCKS)]
    with path.open("rb") as file:
        yield size.to_bytes(8)
        for start in starts:
            file.seek(start)
            yield file.read(_BLOCK_BYTES)
