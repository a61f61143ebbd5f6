"""Where a take's objects are, deleted ones too, so that none is found a second time."""

from collections.abc import Sequence

from app.masks.rle import Rle
from app.masks.run_lengths import has_pixels, resample
from app.project import Place, Reader, TakeObject, View
from app.project.records import PRELABELLED
from app.workflows.prelabel.trials import Start, Trial, follow
from app.workflows.runtime.workspace import Workspace


def known_objects(workspace: Workspace, view: View, frames: Sequence[int]) -> tuple[list[Trial], int]:
    """Also return how many of those that these frames show were pre-labelled."""
    with workspace.project.read() as reader:
        things = [thing for deleted in (False, True) for thing in reader.objects(view.take_id, deleted)]
        stored = {thing.id: _stored(reader, thing, view, frames) for thing in things}
    trials = {key: trial for key, (trial, _) in stored.items() if trial}
    sparse = {key: trials[key].start for key in trials if not stored[key][1]}
    # One that comes back late must still be known, so none is given up.
    trials |= zip(sparse, follow(workspace, view, list(sparse.values()), frames, len(frames)), strict=True)
    here = {key for key, trial in trials.items() if not trial.masks.keys().isdisjoint(frames)}
    return list(trials.values()), sum(thing.id in here and PRELABELLED in thing.extra for thing in things)


def _stored(reader: Reader, thing: TakeObject, view: View, frames: Sequence[int]) -> tuple[Trial | None, bool]:
    """Return its masks here, or else its nearest, and whether most of the frames have a label."""
    labels = {frame: label for frame in frames if (label := reader.annotation(Place(thing.id, view.id, frame)))}
    is_whole, middle = 2 * len(labels) > len(frames), frames[len(frames) // 2]
    masks: dict[int, Rle] = {frame: label.rle for frame, label in labels.items() if label.rle}
    if not is_whole:
        track = reader.annotations(view.take_id, thing.id, view.id)
        elsewhere = ((place.frame, label.rle) for place, label in track if label.rle)
        masks |= sorted(elsewhere, key=lambda each: abs(each[0] - middle))[:1]
    sized = {frame: resample(rle, view.height, view.width) for frame, rle in masks.items()}
    if not (masks := {frame: rle for frame, rle in sized.items() if has_pixels(rle)}):
        return None, is_whole
    nearest = min(masks, key=lambda frame: abs(frame - middle))
    return Trial(Start(nearest, masks[nearest]), masks), is_whole
