"""Carries a mask from frame to frame. Importing this package does not import torch."""

from model_zoo.tracking.tracker import Track, TrackedMask, Tracker

__all__ = ["Track", "TrackedMask", "Tracker"]
