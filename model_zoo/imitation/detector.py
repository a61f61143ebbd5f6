"""What every detector takes."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import pairwise
from pathlib import Path
from typing import Protocol, Self

import numpy as np
from numpy.typing import NDArray

from model_zoo.arrays import Image
from model_zoo.errors import ModelError
from model_zoo.imitation.spans import Span
from model_zoo.imitation.timeline import Box, DemoStep, Step, Timeline
from model_zoo.runtime.atomic_files import replacing

MOST_STEPS = 200
_ROUNDING = 1e-3


class Video(Protocol):
    @property
    def path(self) -> Path: ...

    @property
    def duration(self) -> float: ...

    def frames(self, times: Sequence[float], max_side: int) -> Iterator[Image]:
        """Yield the frame nearest to each of these ascending times, reduced if need be to `max_side`."""


@dataclass(frozen=True)
class Features:
    """The costly work on one video, whichever part it plays."""

    duration: float
    arrays: dict[str, np.ndarray]
    """Whatever the detector needs, in arrays that NumPy saves without pickling."""

    @cached_property
    def rows(self) -> NDArray[np.float32]:
        """Rows x width, from any encoder. Each row stands for an equal share of the duration."""
        return np.asarray(self.arrays["rows"], np.float32)

    @property
    def rate(self) -> float:
        """Rows a second."""
        return len(self.rows) / self.duration

    def rows_within(self, span: Span) -> slice:
        """Return the rows between these seconds, and at least one."""
        first = min(round(span[0] * self.rate), len(self.rows) - 1)
        return slice(first, max(round(span[1] * self.rate), first + 1))

    def box_at(self, time: float | None) -> Box | None:
        """Return where the work is at that second, if the encoder says."""
        if time is None or "boxes" not in self.arrays:
            return None
        return tuple(self.arrays["boxes"][min(int(time * self.rate), len(self.rows) - 1)].tolist())

    def save(self, path: Path) -> None:
        """Write the arrays into a cache, whole or not at all."""
        with replacing(path, disposable=True) as draft, draft.open("wb") as file:
            np.savez(file, allow_pickle=False, **self.arrays)

    @classmethod
    def load(cls, path: Path, duration: float) -> Self:
        # Given a path, NumPy leaves a damaged file open.
        with path.open("rb") as file, np.load(file) as kept:
            return cls(duration, dict(kept))


@dataclass(frozen=True)
class Pin:
    """A moment of the imitation, and the moment of the demonstration that a person says it answers."""

    time: float
    demo_time: float


@dataclass(frozen=True)
class Example:
    """Another performance of the procedure, with its corrected timeline against the same demonstration."""

    features: Features
    steps: Sequence[Step]


@dataclass(frozen=True)
class Guidance:
    """What people have said, besides the demonstration's steps."""

    pins: Sequence[Pin] = ()
    accepted: Sequence[Step] = ()
    """The steps of this timeline that are settled. The rest is aligned around them."""
    examples: Sequence[Example] = ()


UNGUIDED = Guidance()


class Detector(ABC):
    """Safe to share between threads. It gives way to more urgent work."""

    name: str
    """The kind of detector and the weights that it runs, as recorded with each result."""

    encoding: str
    """Names all that `encode` depends on besides the video, so that its results can be kept. Empty if they cannot."""

    _shortest_step: float = 3
    """The steps that it finds last so many seconds on average, or more."""

    @abstractmethod
    def encode(self, video: Video) -> Features: ...

    def find_steps(self, demonstration: Features, texts: Sequence[str] = ()) -> list[DemoStep]:
        """Return a step for each text, in their order, or else the steps that the video seems to have, with no text."""
        from model_zoo.imitation.alignment.step_finder import find_steps

        _check_count(len(texts))
        _check_features(demonstration, "demonstration")
        text_scores = self._text_scores(demonstration, texts) if texts else None
        return find_steps(demonstration, self._shortest_step, texts, text_scores)

    def _text_scores(self, demonstration: Features, texts: Sequence[str]) -> np.ndarray | None:
        """Return rows x texts: how well each text describes each row, if this detector can tell."""
        return None

    def compare(
        self,
        demonstration: Features,
        imitation: Features,
        steps: Sequence[DemoStep] = (),
        guidance: Guidance = UNGUIDED,
    ) -> Timeline:
        """Judge the imitation. `steps` are the demonstration's; without them, the detector finds its own."""
        examples = [example.features for example in guidance.examples]
        _check_features(demonstration, "demonstration")
        _check_features(imitation, "imitation")
        for example in examples:
            _check_features(example, "example")
        self._require_width(demonstration, imitation, *examples)
        if not np.isfinite([(pin.time, pin.demo_time) for pin in guidance.pins]).all():
            raise ModelError("A pin's time is not a number.")
        return self._compare(demonstration, imitation, checked_steps(steps, demonstration.duration), guidance)

    def _require_width(self, *videos: Features) -> None:
        widths = [*dict.fromkeys(video.rows.shape[1] for video in videos if "rows" in video.arrays)]
        if len(widths) > 1:
            raise ModelError(f"The features are {widths[0]:,} and {widths[1]:,} wide. Make all with the same encoder.")

    @abstractmethod
    def _compare(
        self, demonstration: Features, imitation: Features, steps: list[DemoStep], guidance: Guidance
    ) -> Timeline: ...


def checked_steps(steps: Sequence[DemoStep], duration: float) -> list[DemoStep]:
    """Return the steps in order of time. They may leave gaps, but not overlap."""
    _check_count(len(steps))
    for step in steps:
        if not step.start < step.end:
            raise ModelError(f"The step from {step.start:g} s to {step.end:g} s does not end after it starts.")
        if step.start < 0 or step.start >= duration:
            raise ModelError(f"The step at {step.start:g} s is outside the demonstration, which lasts {duration:g} s.")
        if not set(step.after or ()) <= set(range(len(steps))):
            raise ModelError(f"The step at {step.start:g} s must come after a step that the list does not have.")
    order = sorted(range(len(steps)), key=lambda number: steps[number].start)
    ordered = [steps[number] for number in order]
    for first, second in pairwise(ordered):
        if second.start < first.end - _ROUNDING:
            raise ModelError(f"The steps that start at {first.start:g} s and {second.start:g} s overlap.")
    place = {number: position for position, number in enumerate(order)}
    return [
        replace(step, end=min(step.end, duration), after=step.after and tuple(place[number] for number in step.after))
        for step in ordered
    ]


def _check_count(count: int) -> None:
    if count > MOST_STEPS:
        raise ModelError(f"A procedure can have {MOST_STEPS} steps, not {count:,}. Cut the videos into parts.")


def _check_features(video: Features, role: str) -> None:
    if not 0 < video.duration < np.inf:
        raise ModelError(f"The {role} cannot last {video.duration:g} s.")
    if "rows" not in video.arrays:
        return  # A detector may keep arrays of its own instead.
    if video.rows.ndim != 2 or not video.rows.size:
        raise ModelError(f"The {role}'s features have the shape {video.rows.shape}, and must be rows x width.")
    if not np.isfinite(video.rows).all():
        raise ModelError(f"The {role}'s features hold values that are not numbers.")
