"""Finds where an imitation departs from its demonstration. Importing this package does not import torch."""

from model_zoo.imitation.detector import Detector, Features, Video
from model_zoo.imitation.timeline import ERRORS, KINDS, THRESHOLD, DemoStep, Kind, Step, Timeline

__all__ = ["ERRORS", "KINDS", "THRESHOLD", "DemoStep", "Detector", "Features", "Kind", "Step", "Timeline", "Video"]
