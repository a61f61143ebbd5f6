"""SAM 2.1's video model: carries a mask from frame to frame."""

from model_zoo.tracking.track import Frame, Track, TrackedMask
from model_zoo.tracking.tracker import Tracker, load

__all__ = ["Frame", "Track", "TrackedMask", "Tracker", "load"]
