"""YOLO segmentation, as Ultralytics trains from it: a text file of polygons for each picture, and `data.yaml`."""

from functools import lru_cache

import numpy as np
import yaml
from numpy.typing import NDArray

from app.masks.polygons import joined, outlines
from app.masks.rle import Rle
from app.workflows.exporting.losses import Losses
from app.workflows.exporting.pictures import suffix_for, write_frame
from app.workflows.exporting.selection import Selection
from app.workflows.exporting.training_sets import all_footage, finished_frames
from app.workflows.runtime.output import Output


def write_yolo(selection: Selection, output: Output, pictures: bool) -> None:
    categories, losses, splits = selection.categories, Losses(), set()
    indices = {row["id"]: index for index, row in enumerate(categories.rows)}
    for footage in all_footage(selection, losses):
        contents, view, split, name = footage
        clip = selection.workspace.clip(view)
        index_of = {thing.id: indices.get(categories.id_of(thing)) for thing in contents.objects}
        for frame, masks in finished_frames(selection, footage, contents.partly_labelled(view), losses):
            stem = f"{split}/{name}" if clip.kind == "picture" else f"{split}/{name}--{frame:06}"
            lines = [line for key, rle in masks.items() if (line := _line(index_of[key], rle, losses))]
            output.path(f"labels/{stem}.txt").write_bytes("".join(lines).encode())
            selection.summary.masks += len(lines)
            splits.add(split)
            if pictures:
                path = output.path(f"images/{stem}{suffix_for(clip, frame)}")
                write_frame(selection, view, frame, path, (view.height, view.width))
    selection.summary.notes += categories.omissions()
    losses.tell(selection)
    _write_settings(selection, output, splits)


def _write_settings(selection: Selection, output: Output, splits: set[str]) -> None:
    """With no `path`, Ultralytics looks beside the file, so the folder can move."""
    folders = {split: f"images/{split}" for split in ("train", "val", "test") if split in splits}
    if splits and (lacking := [split for split in ("train", "val") if split not in splits]):
        cause = "Ultralytics needs both train and val. `crossview takes split` sets a take's split."
        selection.summary.notes.append(f"No frame is in {' or '.join(lacking)}, and {cause}")
    names = {index: row["name"] for index, row in enumerate(selection.categories.rows)}
    text = yaml.safe_dump(folders | {"nc": len(names), "names": names}, allow_unicode=True, sort_keys=False)
    output.path("data.yaml").write_text(text, encoding="utf-8")


def _line(index: int | None, rle: Rle, losses: Losses) -> str:
    if index is None:
        return ""
    pieces, has_hole = outlines(rle)
    if not pieces:
        return ""
    losses["holes"] += has_hole
    losses["pieces"] += len(pieces) > 1
    corners = joined(pieces) if len(pieces) > 1 else pieces[0]
    words = _shares(rle.width, rle.height)[np.add(corners, (0, rle.width + 1)).ravel()]
    return f"{index} {' '.join(words.tolist())}\n"


@lru_cache(8)
def _shares(width: int, height: int) -> NDArray[np.object_]:
    """Return every x and then every y, as written. Looking them up is many times quicker than formatting them."""
    return np.array([f"{edge / side:.6f}" for side in (width, height) for edge in range(side + 1)], object)
