"""Has SAM outline boxes and points."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np

from app.masks.rle import mask_to_rle
from app.project import Annotation, UndoStep
from app.project.prompts import Prompt, mark_outlined, waiting_prompts
from app.workflows import propagate
from app.workflows.prelabel.boxes import SAME_BOX, box_ious, box_of
from app.workflows.runtime.progress import Progress
from app.workflows.runtime.workspace import Workspace
from model_zoo import Candidate
from model_zoo.arrays import Image
from model_zoo.groups import grouped

if TYPE_CHECKING:
    from model_zoo.sam import Segmenter

_TINY = 1 / 25
"""Of the picture's longer side. SAM has too few cells for a smaller box, and is shown its surroundings alone."""
_SURROUNDINGS = 3
"""On each side, in lengths of the box."""


def outline_prompts(workspace: Workspace, step: UndoStep, progress: Progress) -> int:
    """Suggest a mask for each of the take's waiting boxes and points, and return how many."""
    with workspace.project.read() as reader:
        waiting, views = waiting_prompts(reader, step.take_id), {view.id: view for view in reader.views(step.take_id)}
    by_frame, made = grouped(waiting, lambda place: (place.view_id, place.frame)), 0
    for done, ((view_id, frame), places) in enumerate(by_frame.items()):
        progress(done, len(by_frame))
        segmenter, picture = workspace.models.segmenter(), workspace.picture(views[view_id], frame)
        masks = [(place, _suggestion(segmenter, picture, waiting[place])) for place in places]
        with workspace.project.write() as writer:
            made += writer.put(step, masks)
            mark_outlined(writer, places)
    return made


def outline_box(segmenter: "Segmenter", picture: Image, box: Sequence[float]) -> tuple[Candidate, float]:
    """Return a mask, and the IoU of its box with the given one. SAM's first answer may be only a part of it."""
    corners = np.reshape(box, (2, 2))
    length = np.ptp(corners, axis=0).max()
    sight = [*corners[0] - _SURROUNDINGS * length, *corners[1] + _SURROUNDINGS * length]
    zoomed = segmenter.zoomed(sight, picture.shape) if length < _TINY * max(picture.shape) else None
    candidates = (zoomed or segmenter).box(picture, box)
    fits = box_ious(np.array(box, np.float32), np.array([box_of(mask_to_rle(each.mask)) for each in candidates]))
    best = 0 if fits[0] >= SAME_BOX else fits.argmax()
    return candidates[best], float(fits[best])


def _suggestion(segmenter: "Segmenter", picture: Image, prompt: Prompt) -> Annotation:
    size = picture.shape[1::-1]
    points = [np.multiply(point, size).tolist() for point in prompt.points]
    if prompt.box:
        found, _ = outline_box(segmenter, picture, np.multiply(prompt.box, size * 2).tolist())
    else:
        found = segmenter.click(picture, points[0])[0]
    mask = found.mask
    for point in points:
        mask = segmenter.add_part(picture, mask, [point])
    return propagate.seed(mask_to_rle(mask), segmenter.name, found.score)
