"""Finds an object in frame after frame, going outwards from one seed."""

from collections import deque
from collections.abc import Mapping
from functools import cached_property
from typing import TYPE_CHECKING, NamedTuple

from app.project import Annotation
from app.workflows.propagate.lanes import Lane, Seed
from app.workflows.propagate.origins import GEOMETRY
from app.workflows.propagate.stillness import Snapshot
from model_zoo.arrays import Image, Mask
from model_zoo.groups import grouped
from model_zoo.tracking.tracker import Encoded

if TYPE_CHECKING:
    from model_zoo.tracking import Track, TrackedMask, Tracker

REPLAYED_FRAMES = 2
"""How many finished frames a track is shown again before it goes on past them."""
COPIED = "copied, as nothing moved"
"""Stands in place of a model's name for a seed's mask that was kept, and before the tracker's for one of its own."""


class Estimate(NamedTuple):
    mask: Mask | None
    maker: str
    score: float | None
    doubtful: bool
    evidence: Mapping[str, float]


def is_current(tracked: Annotation, tracker: "Tracker") -> bool:
    """Say whether following the object with this tracker could have made the annotation."""
    # Format 4 gave a seed's copies the tracker's name and a full score, and made some of objects that had moved.
    is_old_copy = tracked.rle is not None and tracked.score == 1
    return tracked.model in (tracker.name, COPIED, _copied_from(tracker), GEOMETRY) and not is_old_copy


def _copied_from(tracker: "Tracker") -> str:
    return f"{COPIED}, from {tracker.name}"


class Follower:
    """`other` is a second mask of the object for the tracker to know. No model runs until a frame needs it."""

    def __init__(self, lane: Lane, tracker: "Tracker", seed: Seed, other: Seed | None) -> None:
        self.lane, self._tracker, self._seed, self._other = lane, tracker, seed, other
        self._latest: tuple[Snapshot, Estimate] | None = None
        self.passed: deque[tuple[int, Annotation | None]] = deque(maxlen=REPLAYED_FRAMES)
        """The finished frames since the tracker's last step."""

    def known(self, picture: Image) -> Estimate | None:
        """Return the answer, if it takes no model."""
        if self._given and self._given[0].holds_in(picture):
            # What covered the object has gone, and with it any drift. The track is shown the seed again.
            if self._latest:
                self._latest = None
                self.passed.append((self._seed.frame, self.lane.at(self._seed.frame)))
            return self._given[1]
        if self._latest and self._latest[0].holds_in(picture):
            return self._latest[1]
        return None if self._track else Estimate(None, self._tracker.name, 0.0, True, {})

    def caught_up(self) -> "Track":
        assert self._track
        while self.passed:
            frame, annotation = self.passed.popleft()
            self._track.replay(self._tracker.encode(self.lane.picture(frame)), self.lane.mask(annotation))
        return self._track

    def note(self, picture: Image, seen: "TrackedMask") -> Estimate:
        found = Estimate(seen.mask, self._tracker.name, seen.score, seen.doubtful, seen.evidence)
        if found.mask is not None:
            self._latest = Snapshot.of(picture, found.mask), found._replace(maker=_copied_from(self._tracker))
        return found

    @cached_property
    def _given(self) -> tuple[Snapshot, Estimate] | None:
        own = self.lane.example(self._seed.frame)
        return own and (Snapshot.of(*own), Estimate(own[1], COPIED, None, False, {}))

    @cached_property
    def _track(self) -> "Track | None":
        """None if there is no mask to recognise the object by."""
        lane = self.lane
        own, other = lane.example(self._seed.frame), self._other and lane.example(self._other.frame)
        if not (first := other or own):
            return None
        track = self._tracker.start(*first)
        if other:
            track.teach(self._tracker.encode(lane.picture(self._seed.frame)), own[1] if own else None)
        return track


def find_all(frames: Mapping[Follower, int], tracker: "Tracker") -> dict[Follower, Estimate]:
    """Find several objects, in one frame of each view."""
    found: dict[Follower, Estimate] = {}
    moved: dict[Follower, tuple[Image, Encoded]] = {}
    for followers in grouped(frames, lambda follower: follower.lane.view.id).values():
        picture = followers[0].lane.picture(frames[followers[0]])
        found |= {follower: known for follower in followers if (known := follower.known(picture))}
        if left := [follower for follower in followers if follower not in found]:
            moved |= dict.fromkeys(left, (picture, tracker.encode(picture)))
    steps = tracker.step_each([follower.caught_up() for follower in moved], [frame for _, frame in moved.values()])
    found |= {follower: follower.note(moved[follower][0], seen) for follower, seen in zip(moved, steps, strict=True)}
    return {follower: found[follower] for follower in frames}
