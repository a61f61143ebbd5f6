"""True and predicted timelines of an imitation, as training and scoring read them. Times are seconds."""

from dataclasses import dataclass


@dataclass(frozen=True, slots=True)
class TrueStep:
    start: float
    end: float
    text: str
    wrong: bool = False


@dataclass(frozen=True, slots=True)
class Truth:
    duration: float
    steps: tuple[TrueStep, ...]
    failed: bool
    """An imitation that leaves a step out has failed, although none of its steps is wrong."""


@dataclass(frozen=True, slots=True)
class Guess:
    start: float
    end: float
    error_score: float
    """From 0 to 1; higher is more likely wrong."""
    text: str = ""
    confidence: float = 1.0
    """That this is a step at all."""


@dataclass(frozen=True, slots=True)
class Prediction:
    error_score: float
    guesses: tuple[Guess, ...]
    """They may overlap."""
