"""An object is in one place: what that says about a click's matches in the other views."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from app.masks.rle import Rle
from app.masks.run_lengths import has_pixels
from app.project import Annotation, How, Place, Reader, State
from app.workflows.geometry import Rig, sighting_of
from app.workflows.propagate import agreement
from app.workflows.propagate.agreement import Offer, Option
from app.workflows.propagate.inquiry import BELIEVED
from app.workflows.propagate.origins import GEOMETRY
from app.workflows.propagate.query import NOT_VISIBLE_SCORE
from app.workflows.propagate.vetoes import VETOED_BELOW
from model_zoo.reach import Reach

DOUBTFUL_BELOW = 0.5
_ACCEPTED = 0.99
"""The chance that an accepted mask shows where the object is."""
_LEAST_SURE_MATCHES = 2


class Placement:
    """One object at one moment, in the views whose cameras are known."""

    def __init__(self, reader: Reader, rig: Rig, object_id: int, frames: dict[int, int]) -> None:
        self._rig = rig
        places = [Place(object_id, view_id, frame) for view_id, frame in frames.items() if rig.knows(view_id, frame)]
        labels = {place: label for place in places if (label := reader.annotation(place))}
        self.matched = {place: label for place, label in labels.items() if _is_matched(label)}
        self._accepted = [
            sighting_of(place.view_id, place.frame, label.rle)
            for place, label in labels.items()
            if label.state == State.ACCEPTED and label.rle and has_pixels(label.rle)
        ]

    @property
    def unsure(self) -> dict[Place, Annotation]:
        return {place: label for place, label in self.matched.items() if label.doubtful or label.rle is None}

    def where(self, place: Place, by_matches: bool = False) -> NDArray[np.float32] | None:
        """Return `Hints.where`, from the accepted masks or also from sure matches. None if they point at nothing."""
        sure = [
            sighting_of(other.view_id, other.frame, label.rle)
            for other, label in self.matched.items()
            if by_matches and other != place and label.rle and (label.score or 0) > BELIEVED
        ]
        sure = self._rig.agreeing(self._accepted, sure)
        if not self._accepted and len(sure) < _LEAST_SURE_MATCHES:
            return None
        expected = self._rig.expect([*self._accepted, *sure], place.view_id, place.frame)
        return expected.grid() if expected and len(expected.points) else None

    def weighed(self, reaches: Mapping[int, Reach | None]) -> dict[Place, Annotation]:
        """Return the matches that the other views change: to another candidate, to none, or in their score."""
        offers = [Offer(_options(place, label, reaches.get(place.view_id))) for place, label in self.matched.items()]
        offers += [Offer([Option(sighting, _ACCEPTED)], 0) for sighting in self._accepted]
        if len(offers) < 2:
            return {}
        chances = agreement.weigh(offers, self._rig)
        chosen = {
            place: _chosen(label, own) for (place, label), own in zip(self.matched.items(), chances, strict=False)
        }
        return {place: label for place, label in chosen.items() if label != self.matched[place]}


def _is_matched(label: Annotation) -> bool:
    return label.how == How.MATCHED and {"query", "alternatives"} <= label.extra.keys()


def _was_seen(label: Annotation) -> bool:
    """Say whether the matcher itself called the object visible."""
    return label.extra.get("seen", label.rle is not None)


def _options(place: Place, label: Annotation, reach: Reach | None) -> list[Option]:
    most, options = 1 if _was_seen(label) else NOT_VISIBLE_SCORE, []
    for each in label.extra["alternatives"]:
        sighting = sighting_of(place.view_id, place.frame, Rle.from_coco(each))
        options.append(Option(sighting, min(each["score"], most), reach.at(sighting.x, sighting.y) if reach else None))
    return options


def _chosen(label: Annotation, chances: list[float]) -> Annotation:
    """Beside its chance, an alternative keeps the matcher's own score, to be weighed again after a correction."""
    best = int(np.argmax(chances))
    score, seen = round(chances[best], 2), _was_seen(label)
    is_visible = score > (VETOED_BELOW if seen else BELIEVED)
    rle = Rle.from_coco(label.extra["alternatives"][best]) if is_visible else None
    offered = [each | {"chance": round(own, 2)} for each, own in zip(label.extra["alternatives"], chances, strict=True)]
    extra = label.extra | {"alternatives": offered, "choice": best if is_visible else None, "seen": seen}
    author = GEOMETRY if seen and not is_visible else label.model or label.author
    doubtful = is_visible and score < DOUBTFUL_BELOW
    return replace(label, rle=rle, author=author, score=score, doubtful=doubtful, extra=extra)
