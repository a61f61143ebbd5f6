"""Pictures, videos and folders of frames in; upright RGB frames by number out."""

from app.media.clip import Clip
from app.media.picture import PICTURE_SUFFIXES, read_picture
from app.media.probes import Probe, probe
from app.media.reader import FrameReader
from app.media.video import VIDEO_SUFFIXES

__all__ = ["PICTURE_SUFFIXES", "VIDEO_SUFFIXES", "Clip", "FrameReader", "Probe", "probe", "read_picture"]
