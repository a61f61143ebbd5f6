"""What is stored with a suggestion, so that a propagation can go on from it after a restart."""

from collections.abc import Mapping
from dataclasses import replace
from enum import IntEnum
from typing import NamedTuple

from app.masks.rle import Rle, mask_to_rle
from app.project import Annotation, How, State
from app.project.seeds import SEED
from model_zoo.arrays import Mask

REJOIN_FRAMES = 3
"""A new track has rejoined the old one when they agree in this many frames in a row."""
GEOMETRY = "the cameras' geometry"
"""Stands in place of a model's name where the other views have ruled a mask out."""
DOUBTFUL_BELOW = 0.5
_EVIDENCE_DECIMALS = 3


class Round(IntEnum):
    """What found a track's seed. A later round's track may replace an earlier one's."""

    GIVEN = 0
    """A person, or the model that found the object."""
    SEARCH = 1
    """The matcher, in a view or a stretch that had no track."""
    REPAIR = 2
    """The matcher, where the tracks had left the object hidden."""


class Origin(NamedTuple):
    """Where a suggestion came from."""

    seed: int
    """The frame that it was tracked from."""
    revision: int
    """The newest of the given masks that it knew of."""
    matched: int
    """The `Round` that found the seed. It is false if the seed was given."""
    pending: int
    """How many more frames must agree with an older track before the rest of that track is believed."""
    moved: bool = False
    """A person has moved it here from another object, so it needs no seed."""

    @property
    def rank(self) -> tuple[int, int]:
        return self.revision, self.matched

    def stored(self) -> list[int]:
        return [int(part) for part in (self if self.moved else self[:-1])]


def origin_of(annotation: Annotation | None) -> Origin | None:
    """Return None unless this is a suggestion that propagation made."""
    if annotation is None or not annotation.how.by_model or "origin" not in annotation.extra:
        return None
    return Origin(*annotation.extra["origin"])


def suggestion(
    mask: Mask | None,
    how: How,
    model: str,
    score: float | None,
    doubtful: bool,
    origin: Origin,
    evidence: Mapping[str, float],
) -> Annotation:
    """`doubtful` holds until the flags are worked out from the `evidence`."""
    rle = None if mask is None else mask_to_rle(mask)
    extra = {"origin": origin.stored(), "evidence": _rounded(evidence)}
    return Annotation(State.SUGGESTED, rle, how, model, model, score, doubtful, extra)


def seed(rle: Rle, model: str, score: float) -> Annotation:
    """Return a suggestion that propagation starts from. `score`, 0 to 1, is the chance that it outlines the object."""
    doubtful = score < DOUBTFUL_BELOW
    # A sure one cannot be on a look-alike, as a match can: the object is whatever it outlines.
    extra = {SEED: True, "evidence": _rounded({"doubted": doubtful} | ({"match": score} if doubtful else {}))}
    return Annotation(State.SUGGESTED, rle, How.MATCHED, model, model, score, doubtful, extra)


def moved(annotation: Annotation, last_revision: int) -> Annotation:
    """Return a label as another object should get it, so that only a later correction has it tracked again."""
    if (origin := origin_of(annotation)) is None:
        return annotation
    origin = origin._replace(revision=last_revision, pending=0, moved=True)
    return replace(annotation, extra=annotation.extra | {"origin": origin.stored()})


def renumbered(annotation: Annotation, last_revision: int) -> Annotation:
    """Return a suggestion that was made in another project, as of this one's masks so far."""
    if (origin := origin_of(annotation)) is None:
        return annotation
    return replace(annotation, extra=annotation.extra | {"origin": origin._replace(revision=last_revision).stored()})


def _rounded(evidence: Mapping[str, float]) -> dict[str, float]:
    return {name: round(float(value), _EVIDENCE_DECIMALS) for name, value in evidence.items()}
