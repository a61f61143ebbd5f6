"""Finds where an imitation departs from its demonstration. Importing this package does not import torch."""

from model_zoo.imitation.detector import UNGUIDED, Detector, Example, Features, Guidance, Pin, Video
from model_zoo.imitation.timeline import ERRORS, KINDS, THRESHOLD, DemoStep, Evidence, Kind, Step, Timeline

__all__ = [
    "ERRORS",
    "KINDS",
    "THRESHOLD",
    "UNGUIDED",
    "DemoStep",
    "Detector",
    "Evidence",
    "Example",
    "Features",
    "Guidance",
    "Kind",
    "Pin",
    "Step",
    "Timeline",
    "Video",
]
