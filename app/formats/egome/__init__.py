"""EgoMe's label files, official and converted."""

from app.formats.egome.reading import Seconds, is_labels, read_labels, require_forwards
from app.formats.egome.videos import Video, View, pair_up, remarks
from app.formats.egome.writing import describe, pair_id, videos_to_official

__all__ = [
    "Seconds",
    "Video",
    "View",
    "describe",
    "is_labels",
    "pair_id",
    "pair_up",
    "read_labels",
    "remarks",
    "require_forwards",
    "videos_to_official",
]
