"""Paths as callers give them."""

from collections.abc import Sequence
from os import PathLike
from pathlib import Path

from model_zoo.imitation import DemoStep
from model_zoo.runtime import weights

AnyPath = str | PathLike[str]
AnySteps = AnyPath | Sequence[DemoStep] | Sequence[str]


def to_path(path: AnyPath) -> Path:
    """It is made absolute, since a notebook may change its working folder before a result is shown."""
    return weights.to_path(Path(path)).absolute()


def to_path_if_given(path: AnyPath | None) -> Path | None:
    return None if path is None else to_path(path)


def to_steps(steps: AnySteps) -> Path | Sequence[DemoStep] | Sequence[str]:
    return to_path(steps) if isinstance(steps, str | PathLike) else steps
