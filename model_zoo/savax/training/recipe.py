"""What a training reads, and its settings."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from model_zoo.imitation import DemoStep, Features, Step
from model_zoo.savax.records import Truth


@dataclass(frozen=True, slots=True)
class Example:
    """It holds loaders, not rows, so that memory does not follow the number of videos."""

    key: str
    demonstration: Callable[[], Features]
    imitation: Callable[[], Features]
    truth: Truth
    demo_steps: Sequence[DemoStep] = ()
    timeline: Sequence[Step] = ()
    """Which step answers which. Only the aligned form needs these two."""


@dataclass(frozen=True)
class Recipe:
    """The defaults are the paper's."""

    epochs: int = 50
    batch_size: int = 16
    """Pairs for each process and step."""
    learning_rate: float = 1e-4
    error_weight: float = 1.0
    """Of the step and video error losses."""
    patience: int = 16
    """Training stops after so many epochs in a row below the best."""
    seed: int = 42
