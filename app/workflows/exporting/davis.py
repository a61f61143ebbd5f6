"""DAVIS 2017's layout, which SAM 2 trains from: each view is a clip, with one palette picture of ids to a frame."""

from typing import Any

import numpy as np

from app.errors import UserError
from app.formats import json_stream
from app.formats.png import write_labels
from app.masks.rle import Rle
from app.masks.run_lengths import sampled_crop
from app.workflows.exporting.losses import Losses
from app.workflows.exporting.pictures import write_frame
from app.workflows.exporting.selection import Selection
from app.workflows.exporting.training_sets import Footage, all_footage, finished_frames
from app.workflows.runtime.output import Output

_RESOLUTION = "Full-Resolution"
_MOST_OBJECTS = 254
"""0 is the background, and 255 is void."""


def write_davis(selection: Selection, output: Output, pictures: bool) -> None:
    losses, clips, semantics = Losses(), dict[str, list[str]](), dict[str, Any]()
    for footage in all_footage(selection, losses):
        if names := _write_clip(selection, output, footage, pictures, losses):
            clips.setdefault(footage.split, []).append(footage.name)
            semantics[footage.name] = names
    for split, own in clips.items():
        output.path(f"ImageSets/2017/{split}.txt").write_bytes("".join(f"{name}\n" for name in own).encode())
    json_stream.save(output.path("davis_semantics.json"), semantics)
    losses.tell(selection)


def _write_clip(
    selection: Selection, output: Output, footage: Footage, pictures: bool, losses: Losses
) -> dict[int, str]:
    """Return each id's class, or else its name. SAM 2 needs neither, so a missing class leaves no frame out."""
    contents, view, _, name = footage
    shape, ids = (view.height, view.width), dict[int, int]()
    for frame, masks in finished_frames(selection, footage, contents.unfinished[view.id], losses):
        # SAM 2 picks a clip's objects in its first frame.
        if not (ids or masks):
            continue
        for object_id in masks:
            ids.setdefault(object_id, len(ids) + 1)
        if len(ids) > _MOST_OBJECTS:
            raise UserError(
                f"DAVIS holds {_MOST_OBJECTS} objects in a clip, and {name} has more. Export fewer classes."
            )
        labels = _painted({ids[key]: rle for key, rle in masks.items()}, shape, losses)
        write_labels(output.path(f"Annotations/{_RESOLUTION}/{name}/{frame:05}.png"), labels)
        selection.summary.masks += len(masks)
        if pictures:
            write_frame(selection, view, frame, output.path(f"JPEGImages/{_RESOLUTION}/{name}/{frame:05}.jpg"), shape)
    classes = {thing.id: selection.lists.classes.of(thing) for thing in contents.objects if not thing.class_suggested}
    return {ids[thing.id]: (classes.get(thing.id) or thing).name for thing in contents.objects if thing.id in ids}


def _painted(masks: dict[int, Rle], shape: tuple[int, int], losses: Losses) -> np.ndarray:
    """The smaller of two objects lies on top, as a cup on its tray does."""
    labels, covered = np.zeros(shape, np.uint8), set[int]()
    crops = {number: sampled_crop(rle, *shape) for number, rle in masks.items()}
    for number in sorted(crops, key=lambda number: -np.count_nonzero(crops[number].pixels)):
        pixels, top, left = crops[number]
        window = labels[top : top + pixels.shape[0], left : left + pixels.shape[1]]
        if (under := window * pixels).any():
            covered.update(np.flatnonzero(np.bincount(under.ravel())[1:]).tolist())
        np.copyto(window, number, where=pixels, casting="unsafe")
    losses["overlaps"] += len(covered)
    return labels
