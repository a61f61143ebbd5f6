"""The small videos that Ego-Exo4D gives out beside its full-size ones."""

from contextlib import suppress

from app.errors import UserError
from app.media.clip import Clip
from app.media.fingerprint import is_reduction
from app.media.probes import probe

FOLDER = "downscaled/448"


def find(clip: Clip) -> Clip | None:
    """Return the video's small version, provided that it shows the same, frame for frame."""
    path = clip.path.parent / FOLDER / clip.path.name
    with suppress(UserError, OSError):
        if clip.kind == "video" and path.is_file() and is_reduction(clip, small := probe(path)):
            return small
    return None
