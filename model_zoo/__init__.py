"""Crossview's models. They take and give arrays, and know nothing of projects or pages.

Importing this package is quick: torch is imported when a model is first loaded.
"""

from model_zoo.errors import ModelError
from model_zoo.loaders import (
    load_describer,
    load_detector,
    load_finder,
    load_matcher,
    load_segmenter,
    load_tracker,
    register_matcher,
)
from model_zoo.matcher import Candidate, Hints, Match, Matcher
from model_zoo.plugins import MatcherSource
from model_zoo.runtime import process

process.before_torch()

__all__ = [
    "Candidate",
    "Hints",
    "Match",
    "Matcher",
    "MatcherSource",
    "ModelError",
    "load_describer",
    "load_detector",
    "load_finder",
    "load_matcher",
    "load_segmenter",
    "load_tracker",
    "register_matcher",
]
