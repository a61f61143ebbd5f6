"""EgoMe's label files, official and converted."""

from app.formats.egome.reader import Fault, Seconds, is_labels, read_entries, read_labels, require_forwards
from app.formats.egome.videos import Video, View, pair_of, pair_up, remarks, without_overlaps
from app.formats.egome.writer import describe, pair_id, videos_to_official

__all__ = [
    "Fault",
    "Seconds",
    "Video",
    "View",
    "describe",
    "is_labels",
    "pair_id",
    "pair_of",
    "pair_up",
    "read_entries",
    "read_labels",
    "remarks",
    "require_forwards",
    "videos_to_official",
    "without_overlaps",
]
