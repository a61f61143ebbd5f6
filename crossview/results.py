"""Results that a notebook shows as pictures."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

from model_zoo import Candidate, arrays
from model_zoo.imitation import Timeline as Detection

if TYPE_CHECKING:
    from app.workflows.predict.single_pair import Result


class Pictured(ABC):
    @abstractmethod
    def picture(self) -> arrays.Image:
        """Return what a notebook shows: H x W x 3 uint8, RGB."""

    def _repr_png_(self) -> bytes:
        from app.workflows.viewer import stills

        return stills.to_png(self.picture())


class MatchResult(Pictured):
    """Where a matcher found an object of one picture in another."""

    def __init__(self, result: "Result") -> None:
        self._result = result
        self.visible: bool = result.match.visible
        self.candidates: list[Candidate] = result.match.candidates
        """Each has a `mask` at the target's size and a `score`. Best first, and never empty."""
        self.query_mask: arrays.Mask = result.mask
        self.description: str = result.description
        self.models: dict[str, str] = result.models
        """The models that ran, by role."""

    def summary(self) -> dict[str, Any]:
        """Return what `crossview match --json` prints."""
        return self._result.summary()

    def picture(self) -> arrays.Image:
        from app.workflows.predict.single_pair import side_by_side
        from app.workflows.viewer import stills

        result = self._result
        pictures = side_by_side(result), result.query, result.mask, result.target
        return stills.match_picture(*pictures, result.match, self.models["matcher"])

    def __repr__(self) -> str:
        return f"MatchResult(visible={self.visible}, score={self.candidates[0].score:.2f}, models={self.models})"


@dataclass(frozen=True, kw_only=True, repr=False)
class Timeline(Detection, Pictured):
    """A detector's verdict on an imitation: its `steps`, and an `error_score` from 0 to 1."""

    demonstration: Path
    imitation: Path
    rate: float | None = None
    """Of stored features, if one was given."""

    def picture(self) -> arrays.Image:
        from app.workflows.compare.picture import timeline_picture

        return timeline_picture(self, self.demonstration, self.imitation, self.rate)

    def __repr__(self) -> str:
        return f"Timeline({self.detector!r}, error_score={self.error_score:.2f}, steps={len(self.steps)})"
