"""Searches half a minute of one view for objects that the take does not have yet.

The finder gives boxes in every frame. The most promising are outlined, judged by the classifier, and followed through
the other frames, where they account for further boxes. Then the most promising of the rest get their turn.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from app.masks.rle import Rle, mask_to_rle, rle_iou, rle_to_query
from app.masks.run_lengths import area_and_box, has_pixels, resample
from app.project import Place, Reader, TakeObject, View
from app.project.records import PRELABELLED
from app.workflows.prelabel.detections import Detection, box_ious, detect
from app.workflows.prelabel.outlines import outline_box
from app.workflows.prelabel.trials import Start, Trial, follow
from app.workflows.prelabel.wanted import Verdict, Wanted
from app.workflows.runtime.progress import Progress
from app.workflows.runtime.streams import side_by_side
from app.workflows.runtime.workspace import Workspace
from model_zoo.describer import Sight
from model_zoo.encoders import Floats

_ROUNDS = 3
_TRIES = 2
"""In a round, for each object that there is room for."""
_ACCOUNTED_FOR = 0.45
"""The IoU from which a box is that of a known object."""
_SAME_TRACK = 0.4
_HANDLED_FRAMES = 2
_SURE_SCORE = 0.1
"""Of the finder, for an object that no hand touches."""
_WITHIN_REACH = 2.5
"""In lengths of a hand. Where hands show, what lies further from them is scenery."""
_WORTH_FOLLOWING, _WORTH_KEEPING = 0.1, 0.4
_LOOKS = 3


@dataclass(frozen=True)
class Find:
    start: Start
    chance: float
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
        if (room := most - self._meet_known()) <= 0:
            return []
        looks = side_by_side(self._workspace, self._detect, self._frames)
        for done, (frame, found) in enumerate(zip(self._frames, looks, strict=True), 1):
            self._detections[frame], self._hands[frame] = found
            progress(done / len(self._frames), 1 + _ROUNDS)
        finds: list[Find] = []
        for done in range(1, _ROUNDS + 1):
            self._account_for(self._known)
            starts = self._starts(room - sum(find.is_handled for find in finds), len(finds) < room)
            for trial in follow(self._workspace, self._view, starts, self._frames):
                is_new = all(trial.overlap(other) < _SAME_TRACK for other in self._known)
                if is_new and (find := self._judged(trial)):
                    finds.append(find)
                self._known.append(trial)
            progress(1 + done, 1 + _ROUNDS)
        return sorted(finds, key=lambda find: (not find.is_handled, -find.chance))[:room]

    def _picture(self, frame: int) -> np.ndarray:
        return self._workspace.picture(self._view, frame)

    def _detect(self, frame: int) -> tuple[list[Detection], Floats]:
        return detect(self._wanted, self._picture(frame), frame)

    def _meet_known(self) -> int:
        """Learn where the take's objects are, deleted ones too. Return how many of those here were pre-labelled."""
        with self._workspace.project.read() as reader:
            things = [thing for deleted in (False, True) for thing in reader.objects(self._view.take_id, deleted)]
            stored = {thing.id: self._stored(reader, thing) for thing in things}
        sparse = {key: own.start for key, (own, is_whole) in stored.items() if own and not is_whole}
        followed = dict(
            zip(sparse, follow(self._workspace, self._view, list(sparse.values()), self._frames), strict=True)
        )
        trials = {key: own for key, (own, _) in stored.items() if own} | followed
        self._known = list(trials.values())
        here = {key for key, trial in trials.items() if not trial.masks.keys().isdisjoint(self._frames)}
        return sum(thing.id in here and PRELABELLED in thing.extra for thing in things)

    def _stored(self, reader: Reader, thing: TakeObject) -> tuple[Trial | None, bool]:
        """Return its masks here, or else its nearest, and whether most frames have a label."""
        view, middle = self._view, self._frames[len(self._frames) // 2]
        labels = {frame: reader.annotation(Place(thing.id, view.id, frame)) for frame in self._frames}
        if not (is_whole := 2 * sum(map(bool, labels.values())) > len(labels)):
            shown = (
                (place.frame, label)
                for place, label in reader.annotations(view.take_id, thing.id, view.id)
                if label.rle
            )
            labels |= sorted(shown, key=lambda each: abs(each[0] - middle))[:1]
        sized = {
            frame: resample(each.rle, view.height, view.width) for frame, each in labels.items() if each and each.rle
        }
        masks = {frame: rle for frame, rle in sized.items() if has_pixels(rle)}
        nearest = min(masks, key=lambda frame: abs(frame - middle), default=None)
        return (None if nearest is None else Trial(Start(nearest, masks[nearest]), masks)), is_whole

    def _account_for(self, trials: Sequence[Trial]) -> None:
        for trial in trials:
            self._spent.update(each for own in self._support(trial).values() for each in own)

    def _support(self, trial: Trial) -> dict[int, list[Detection]]:
        """Return, by frame, the boxes that lie on it."""
        support = {}
        for frame in (frame for frame in trial.masks if self._detections.get(frame)):
            found = self._detections[frame]
            ious = box_ious(_box_of(trial.masks[frame]), np.array([each.box for each in found]))
            if own := [each for each, iou in zip(found, ious, strict=True) if iou >= _ACCOUNTED_FOR]:
                support[frame] = own
        return support

    def _starts(self, room: int, also_untouched: bool) -> list[Start]:
        """Two boxes of one class in different frames may be one object, so the second waits for the next round."""
        left = [each for found in self._detections.values() for each in found if each not in self._spent]
        promising = [each for each in left if each.is_touched or (also_untouched and self._is_in_sight(each))]
        picked: list[Detection] = []
        for each in sorted(promising, key=_promise, reverse=True):
            if len(picked) < _TRIES * room and not any(self._may_be_one(each, other) for other in picked):
                picked.append(each)
        self._spent.update(picked)
        starts: list[Start] = []
        for start in filter(
            None, side_by_side(self._workspace, self._outlined, sorted(picked, key=lambda each: each.frame))
        ):
            taken = [trial.masks[start.frame] for trial in self._known if start.frame in trial.masks]
            taken += [other.rle for other in starts if other.frame == start.frame]
            if all(rle_iou(start.rle, other) < _ACCOUNTED_FOR for other in taken):
                starts.append(start)
        return starts

    def _is_in_sight(self, detection: Detection) -> bool:
        """With no list, only a view that never shows a hand offers what is not touched."""
        shows_hands = any(map(len, self._hands.values()))
        is_near = detection.distance is not None and detection.distance <= _WITHIN_REACH and bool(self._wanted.chooser)
        return detection.score >= _SURE_SCORE and (is_near or not shows_hands)

    def _may_be_one(self, one: Detection, other: Detection) -> bool:
        if one.frame == other.frame:
            return False
        if self._wanted.chooser and one.classes.argmax() == other.classes.argmax():
            return True
        return bool(box_ious(one.box, other.box[None])[0] > _ACCOUNTED_FOR)

    def _outlined(self, detection: Detection) -> Start | None:
        picture = self._picture(detection.frame)
        mask = outline_box(self._workspace.models.segmenter(), picture, detection.box.tolist()).mask
        if not mask.any():
            return None
        verdict = self._wanted.verdict(self._wanted.classifier.look([(picture, mask)]), detection.classes)
        return Start(detection.frame, mask_to_rle(mask)) if verdict.chance >= _WORTH_FOLLOWING else None

    def _judged(self, trial: Trial) -> Find | None:
        support = {frame: max(own, key=lambda each: each.score) for frame, own in self._support(trial).items()}
        needed = min(_HANDLED_FRAMES, len(self._frames))
        is_handled = sum(each.is_touched for each in support.values()) >= needed
        if not is_handled and sum(map(self._is_in_sight, support.values())) < needed:
            return None
        best = sorted(support.keys() - {trial.start.frame}, key=lambda frame: -_promise(support[frame]))
        pictures = {frame: self._picture(frame) for frame in [trial.start.frame, *best][:_LOOKS]}
        sights = [(picture, rle_to_query(trial.masks[frame], picture.shape)) for frame, picture in pictures.items()]
        look = self._wanted.classifier.look(sights)
        verdict = self._wanted.verdict(look, np.mean([each.classes for each in support.values()], axis=0))
        if verdict.chance < _WORTH_KEEPING:
            return None
        return Find(trial.start, verdict.chance, is_handled, verdict, sights, look)


def _promise(detection: Detection) -> float:
    return max(detection.score, detection.thing / 2) * (3 if detection.is_touched else 1)


def _box_of(rle: Rle) -> Floats:
    left, top, width, height = area_and_box(rle)[1]
    return np.array([left, top, left + width, top + height], np.float32)
