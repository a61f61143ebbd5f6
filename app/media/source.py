"""A clip whose files were found to be what its index says, and where its readers are in it."""

import threading
import zlib
from concurrent.futures import Future
from contextlib import suppress
from pathlib import Path

import av
import xxhash

from app.errors import UserError
from app.media import downscaled
from app.media.clip import Clip
from app.media.fingerprint import difference, digest_of, scan_pictures
from app.media.picture import fitted, to_jpeg
from app.media.probes import probe
from app.media.video import Converter
from model_zoo.arrays import Image
from model_zoo.runtime.atomic_files import replacing
from model_zoo.runtime.cache import Cache

_QUICK_PIXELS = 1920 * 1080 * 12
"""Decoding more than this for one view holds up playing and scrubbing."""
_MOST_BEHIND = 2.0
"""Seconds. An earlier picture than that tells too little of the moment."""


class Source:
    def __init__(self, stored: Clip, indexes: "Indexes", proxy_folder: Path | None) -> None:
        self.clip = _checked(stored, indexes)
        self.proxy_folder = proxy_folder
        self._stored = stored
        # The converter's size cannot be asked for.
        self.nbytes = stored.nbytes + self.clip.nbytes * (self.clip is not stored) + (1 << 19)
        self.convert = Converter(self.clip.turn, self.clip.white)
        self.last_read = self.last_shown = self.last_asked = -1
        # Waiting for the decoder that is nearly there beats starting a second from the keyframe.
        self.previewing = threading.RLock()
        self.kept: dict[str, set[int]] = {}
        self.filling: Future[None] | None = None
        self._downscaled: Cache[Clip | None] = Cache(0)

    def picture_of(self, frame: int) -> int:
        """Return the frame's number in `clip`.

        Format 4 numbered packets, which may be more or fewer. Its masks stay on the pictures that they were drawn on.
        """
        position = self._stored.position_of(frame)
        if len(self.clip.ticks) == len(self._stored.ticks):
            return position
        return max(int(self.clip.ticks.searchsorted(self._stored.ticks[position], "right")) - 1, 0)

    def downscaled(self) -> Clip | None:
        """Return the small version that lies beside a large video. The first call checks it."""
        return self._downscaled.get("", lambda: downscaled.find(self.clip))

    def quick_frame(self, frame: int) -> int:
        """Return the frame or, if that is slow to reach, the keyframe or the frame last shown just before it."""
        clip = self.clip
        if len(clip.ticks) != len(self._stored.ticks):
            return frame
        key = clip.keyframe_before(frame)
        at_hand = self.last_shown if key <= self.last_shown <= frame else key
        is_slow = (frame - at_hand) * clip.width * clip.height > _QUICK_PIXELS
        return at_hand if is_slow and clip.times[frame] - clip.times[at_hand] <= _MOST_BEHIND else frame

    def pixels(self, frame: av.VideoFrame, max_side: int) -> Image:
        return self.convert(frame, fitted((self.clip.width, self.clip.height), max_side))

    def jpeg(self, frame: av.VideoFrame, max_side: int) -> bytes:
        return to_jpeg(self.pixels(frame, max_side))


class Indexes:
    """Clips that format 4 stored, as they were found when first read since. The folder may be emptied at any time."""

    def __init__(self, folder: Path | None) -> None:
        self._folder = folder

    def renewed(self, stored: Clip) -> Clip:
        """Return the clip with a fingerprint, if one is known."""
        if file := self._file_of(stored):
            with suppress(OSError, ValueError, zlib.error):
                return Clip.from_bytes(stored.path, file.read_bytes())
        return stored

    def difference(self, stored: Clip, other: Clip) -> str | None:
        """Like `fingerprint.difference`, with all that has been learnt of `stored`."""
        known = self.renewed(stored)
        return difference(stored, other) or (None if known is stored else difference(known, other))

    def keep(self, stored: Clip, current: Clip) -> None:
        if file := self._file_of(stored):
            with suppress(OSError), replacing(file, disposable=True) as draft:
                draft.write_bytes(current.to_bytes())

    def _file_of(self, stored: Clip) -> Path | None:
        if not self._folder or stored.digest or stored.kind == "picture":
            return None
        return self._folder / xxhash.xxh3_128_hexdigest(stored.to_bytes() + bytes(stored.path))


def _checked(stored: Clip, indexes: Indexes) -> Clip:
    """Return the index that fits the files as they are now, provided that they are the same footage."""
    known = indexes.renewed(stored)
    if known.digest and known.digest == digest_of(known):
        return known
    current = probe(known.path) if known.kind == "video" else scan_pictures(known)
    if cause := indexes.difference(stored, current):
        raise UserError(f"{known.path} has changed since it was added: {cause}. Put the original back, or relink it.")
    if not known.digest:
        indexes.keep(stored, current)
    return current
