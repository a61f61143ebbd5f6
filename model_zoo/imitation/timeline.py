"""What every detector gives. Times are seconds; scores run from 0 to 1, higher meaning more likely wrong."""

from dataclasses import asdict, dataclass, field
from typing import Any, Literal, get_args

Kind = Literal["ok", "wrong", "missed", "extra", "out_of_order", "uncertain"]
KINDS: tuple[Kind, ...] = get_args(Kind)
ERRORS: tuple[Kind, ...] = ("wrong", "missed", "extra", "out_of_order")
THRESHOLD = 0.5
"""The score from which a detector calls a step an error."""
Box = tuple[float, float, float, float]
"""Left, top, right and bottom, as shares of the upright picture."""


@dataclass(frozen=True)
class DemoStep:
    start: float
    end: float
    text: str = ""
    after: tuple[int, ...] | None = None
    """The steps that must be done before it, by position in their list. None stands for all that were shown earlier."""


@dataclass(frozen=True)
class Evidence:
    """Why a step is flagged."""

    reason: str
    """One sentence on the check that failed."""
    time: float | None
    demo_time: float | None
    """The moments that show it best. None in a video that has no such moment."""
    box: Box | None = None
    demo_box: Box | None = None
    """Where the work is at each, if that is known."""


@dataclass(frozen=True)
class Step:
    kind: Kind
    start: float | None
    end: float | None
    """In the imitation; None for a missed step."""
    demo_start: float | None
    demo_end: float | None
    """In the demonstration; None for an extra step."""
    error_score: float
    text: str
    evidence: Evidence | None = None

    def summary(self) -> dict[str, Any]:
        fields = asdict(self)
        del fields["evidence"]
        # The evidence of an `ok` step is only what would flag it under a lower threshold.
        return fields | {"reason": self.evidence.reason if self.evidence and self.kind != "ok" else ""}

    def kind_at(self, threshold: float) -> Kind:
        """Return the kind under another threshold. A step that one video lacks cannot be `ok`, only `uncertain`."""
        if self.kind == "uncertain":
            return "uncertain"
        if self.error_score >= threshold:
            return "wrong" if self.kind == "ok" else self.kind
        return "uncertain" if self.kind in ("missed", "extra") else "ok"


@dataclass(frozen=True)
class Timeline:
    detector: str
    error_score: float
    """Of the imitation as a whole."""
    steps: list[Step]
    """In the imitation's order, with each missed step where it was due."""
    times: list[float]
    """Ascending moments of the imitation."""
    errors: list[float]
    """The error score at each of `times`."""
    demo_times: list[float]
    """The demonstration's moment for each of `times`. It jumps where steps were missed or swapped."""
    kept: list[float] = field(default_factory=list)
    demo_kept: list[float] = field(default_factory=list)
    """The moments that a sampler kept, if the detector has one."""
    note: str = ""
    """A sentence for the user, if the whole result needs a caution."""

    def summary(self) -> dict[str, Any]:
        return {"detector": self.detector, "error_score": self.error_score, "steps": [s.summary() for s in self.steps]}
