"""A clip whose files were found to be what its index says, and where its readers are in it."""

import threading
from concurrent.futures import Future
from pathlib import Path

import av

from app.errors import UserError
from app.media.clip import Clip
from app.media.picture import fitted, to_jpeg
from app.media.probing import first_look, probe
from app.media.video import Converter
from model_zoo.arrays import Image


class Source:
    def __init__(self, clip: Clip, file_size: int, proxy_folder: Path | None) -> None:
        self.clip = _checked(clip, file_size)
        self.proxy_folder = proxy_folder
        # The converter's size cannot be asked for.
        self.nbytes = clip.nbytes + (1 << 19)
        self.convert = Converter(self.clip.turn)
        self.last_read = self.last_shown = self.last_asked = -1
        # Waiting for the decoder that is nearly there beats starting a second from the keyframe.
        self.previewing = threading.RLock()
        self.kept: dict[str, set[int]] = {}
        self.filling: Future[None] | None = None

    def pixels(self, frame: av.VideoFrame, max_side: int) -> Image:
        return self.convert(frame, fitted((self.clip.width, self.clip.height), max_side))

    def jpeg(self, frame: av.VideoFrame, max_side: int) -> bytes:
        return to_jpeg(self.pixels(frame, max_side))


def _checked(clip: Clip, file_size: int) -> Clip:
    """Return the index that fits the file as it is now, provided that it is the same footage."""
    if clip.kind == "video" and file_size != clip.file_size:
        current = probe(clip.path)
        cause = clip.difference(current)
    else:
        current, cause = clip, None if clip.looks_like(first_look(clip)) else "it shows something else"
    if cause:
        raise UserError(f"{clip.path} has changed since it was added: {cause}. Put the original back, or relink it.")
    return current
