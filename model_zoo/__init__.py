"""Crossview's models. They take and give arrays, and know nothing of projects or pages.

Importing this package is quick: torch is imported when a model is first loaded.
"""

import os

from model_zoo.errors import ModelError
from model_zoo.loading import load_describer, load_detector, load_matcher, load_segmenter, load_tracker
from model_zoo.matcher import Candidate, Hints, Match, Matcher

# By default torch's threads spin while they wait for each other. On two cores, beside one busy program, an encoding
# then takes 15 times as long. It is read when torch is first imported.
os.environ.setdefault("GOMP_SPINCOUNT", "1000")

__all__ = [
    "Candidate",
    "Hints",
    "Match",
    "Matcher",
    "ModelError",
    "load_describer",
    "load_detector",
    "load_matcher",
    "load_segmenter",
    "load_tracker",
]
