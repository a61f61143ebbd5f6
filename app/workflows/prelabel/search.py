"""Searches half a minute of one view for objects that the take does not have yet.

The finder gives boxes in every frame. The most promising are outlined, judged by the classifier, and followed through
the other frames, where they account for further boxes. Then the most promising of the rest get their turn.
"""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from app.masks.cleaning import share_in_one_piece
from app.masks.rle import mask_to_rle, rle_iou, rle_to_query
from app.project import View
from app.workflows.prelabel.boxes import SAME_BOX, box_ious, box_of, pixels_in
from app.workflows.prelabel.detections import Detection, detect
from app.workflows.prelabel.known import known_objects
from app.workflows.prelabel.outlines import outline_box
from app.workflows.prelabel.trials import Start, Trial, follow
from app.workflows.prelabel.wanted import Verdict, Wanted
from app.workflows.runtime.progress import Progress
from app.workflows.runtime.streams import side_by_side
from app.workflows.runtime.workspace import Workspace
from model_zoo.describer import Sight
from model_zoo.encoders import Floats

_ROUNDS = 4
_ACCOUNTED_FOR = 0.45
"""The IoU from which a box is that of a known object."""
_SAME_TRACK = 0.4
_LEAST_FRAMES, _HANDLED_SHARE = 2, 0.4
"""A hand passes in front of much. What it handles, it is at in this share of the frames that show the thing."""
_NEXT_TO = np.array([-1, -1, 1, 1])
_CROWD = 6
"""Where hands show, a class with more boxes than this in a frame is scenery, but for those that are handled."""
_OF_A_CLASS = 3
"""In a round."""
_SURE_SCORE = 0.1
"""Of the finder, for an object that no hand touches."""
_WITHIN_REACH = 2.5
"""In lengths of a hand. Where hands show, what lies further from them is scenery."""
_WORTH_FOLLOWING, _WORTH_KEEPING = 0.1, 0.4
_LEAST_QUALITY, _CLEANER = 0.5, 0.1
"""A scattered mask is often of two things, and its track would hide both. Another frame shows each of them better."""
_LOOKS = 3
_GIVEN_UP = 6
"""Frames in a row without it, after which a thing on trial is no longer looked for."""


@dataclass(frozen=True, eq=False)
class Find:
    trial: Trial
    is_handled: bool
    verdict: Verdict
    sights: list[Sight]
    look: Floats


class Search:
    def __init__(self, workspace: Workspace, wanted: Wanted, view: View, frames: Sequence[int]) -> None:
        self._workspace, self._wanted, self._view, self._frames = workspace, wanted, view, frames
        self._detections: dict[int, list[Detection]] = {}
        self._hands: dict[int, Floats] = {}
        self._spent: set[Detection] = set()
        self._known: list[Trial] = []

    def run(self, most: int, progress: Progress) -> list[Find]:
        """`most` includes those that earlier pre-labelling found here."""
        in_the_take, earlier = known_objects(self._workspace, self._view, self._frames)
        self._known = list(in_the_take)
        if (room := most - earlier) <= 0:
            return []
        looks = side_by_side(self._workspace, self._detect, self._frames)
        for done, (frame, found) in enumerate(zip(self._frames, looks, strict=True), 1):
            self._detections[frame], self._hands[frame] = found
            progress(done / len(self._frames), 1 + _ROUNDS)
        finds: list[Find] = []
        for done in range(1, _ROUNDS + 1):
            self._account_for(self._known)
            starts = self._starts(self._picks(room - sum(find.is_handled for find in finds), room - len(finds)))
            for trial in follow(self._workspace, self._view, starts, self._frames, _GIVEN_UP):
                if all(trial.overlap(other) < _SAME_TRACK for other in in_the_take):
                    finds = self._with(trial, finds)
                self._known.append(trial)
            finds = _wholes(finds)
            progress(1 + done, 1 + _ROUNDS)
        return sorted(finds, key=lambda find: (not find.is_handled, -find.verdict.chance))[:room]

    def _with(self, trial: Trial, finds: list[Find]) -> list[Find]:
        """Add it if it is new. If it is one of the finds again, the cleaner mask is the one to propagate."""
        rivals = [find for find in finds if trial.overlap(find.trial) >= _SAME_TRACK]
        is_cleaner = all(trial.start.quality > find.trial.start.quality + _CLEANER for find in rivals)
        if is_cleaner and (new := self._judged(trial)):
            return [*(find for find in finds if find not in rivals), new]
        return finds

    def _picture(self, frame: int) -> np.ndarray:
        return self._workspace.picture(self._view, frame)

    def _detect(self, frame: int) -> tuple[list[Detection], Floats]:
        return detect(self._wanted, self._picture(frame), frame)

    def _account_for(self, trials: Sequence[Trial]) -> None:
        for trial in trials:
            self._spent.update(each for own in self._support(trial).values() for each in own)

    def _support(self, trial: Trial) -> dict[int, list[Detection]]:
        """Return, by frame, the boxes that lie on it."""
        support = {}
        for frame in (frame for frame in trial.masks if self._detections.get(frame)):
            found = self._detections[frame]
            ious = box_ious(box_of(trial.masks[frame]), np.array([each.box for each in found]))
            if own := [each for each, iou in zip(found, ious, strict=True) if iou >= _ACCOUNTED_FOR]:
                support[frame] = own
        return support

    def _picks(self, touched: int, untouched: int) -> list[Detection]:
        """Return up to so many boxes of each sort. One that may show the same as another waits for the next round."""
        left = [each for found in self._detections.values() for each in found if each not in self._spent]
        room, kinds, is_photo = {True: touched, False: untouched}, Counter[int | None](), len(self._frames) == 1
        picked: list[Detection] = []
        for each in sorted(left, key=_promise, reverse=True):
            has_room = room[each.is_touched] > 0 and (is_photo or each.kind is None or kinds[each.kind] < _OF_A_CLASS)
            is_promising = has_room and (each.is_touched or self._is_in_sight(each))
            if is_promising and not any(self._may_be_one(each, other) for other in picked):
                room[each.is_touched] -= 1
                kinds[each.kind] += 1
                picked.append(each)
        return picked

    def _starts(self, picked: list[Detection]) -> list[Start]:
        self._spent.update(picked)
        starts: list[Start] = []
        outlined = side_by_side(self._workspace, self._outlined, sorted(picked, key=lambda each: each.frame))
        for start in filter(None, outlined):
            taken = [trial.masks[start.frame] for trial in self._known if start.frame in trial.masks]
            taken += [other.rle for other in starts if other.frame == start.frame]
            if all(rle_iou(start.rle, other) < _ACCOUNTED_FOR for other in taken):
                starts.append(start)
        return starts

    def _is_in_sight(self, detection: Detection) -> bool:
        """With no list, only a view that never shows a hand offers what is not touched."""
        shows_hands = any(map(len, self._hands.values()))
        if detection.score < _SURE_SCORE or not shows_hands:
            return detection.score >= _SURE_SCORE
        if detection.distance is None or detection.distance > _WITHIN_REACH or not self._wanted.chooser:
            return False
        sure = (each for each in self._detections[detection.frame] if each.score >= _SURE_SCORE)
        return sum(each.kind == detection.kind for each in sure) <= _CROWD

    def _may_be_one(self, one: Detection, other: Detection) -> bool:
        if one.frame == other.frame:
            return False
        is_in_its_place = box_ious(one.box, other.box[None])[0] > _ACCOUNTED_FOR
        return bool(is_in_its_place) or (one.kind is not None and one.kind == other.kind)

    def _outlined(self, detection: Detection) -> Start | None:
        picture = self._picture(detection.frame)
        found, fit = outline_box(self._workspace.models.segmenter(), picture, detection.box.tolist())
        if fit < SAME_BOX:
            return None
        rle = mask_to_rle(found.mask)
        if (quality := found.score * share_in_one_piece(rle)) < _LEAST_QUALITY:
            return None
        look = self._wanted.classifier.look([(picture, found.mask)])
        verdict = self._wanted.verdict(look, detection.classes, detection.thing)
        return Start(detection.frame, rle, quality) if verdict.chance >= _WORTH_FOLLOWING else None

    def _judged(self, trial: Trial) -> Find | None:
        support = {frame: max(own, key=lambda each: each.score) for frame, own in self._support(trial).items()}
        needed = min(_LEAST_FRAMES, len(self._frames))
        touches = sum(
            any(pixels_in(trial.masks[frame], hand + _NEXT_TO) for hand in self._hands[frame]) for frame in support
        )
        is_handled = touches >= max(needed, _HANDLED_SHARE * len(support))
        if not is_handled and sum(map(self._is_in_sight, support.values())) < max(needed, len(support) / 2):
            return None
        best = sorted(support.keys() - {trial.start.frame}, key=lambda frame: -_promise(support[frame]))
        pictures = {frame: self._picture(frame) for frame in [trial.start.frame, *best][:_LOOKS]}
        sights = [(picture, rle_to_query(trial.masks[frame], picture.shape)) for frame, picture in pictures.items()]
        look = self._wanted.classifier.look(sights)
        found_as = np.mean([each.classes for each in support.values()], axis=0)
        verdict = self._wanted.verdict(look, found_as, float(np.mean([each.thing for each in support.values()])))
        if verdict.chance < _WORTH_KEEPING:
            return None
        return Find(trial, is_handled, verdict, sights, look)


def _promise(detection: Detection) -> float:
    """Of two views of a thing, the larger gives the better mask."""
    size = float(np.prod(detection.box[2:] - detection.box[:2])) ** 0.15
    return max(detection.score, detection.thing / 2) * size * (3 if detection.is_touched else 1)


def _wholes(finds: list[Find]) -> list[Find]:
    """A knife's handle is found as a knife too. A cup in front of a tray is not the tray's."""

    def is_part(find: Find, other: Find) -> bool:
        return find.verdict.kind == other.verdict.kind and find.trial.within(other.trial) >= _SAME_TRACK

    return [find for find in finds if not any(is_part(find, other) and not is_part(other, find) for other in finds)]
