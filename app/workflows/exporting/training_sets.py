"""What the formats for trainers share: takes by split, and only the frames that are safe to learn from."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from app.formats.names import distinct, file_name
from app.masks.rle import Rle
from app.project import Take, View
from app.workflows.exporting.losses import Losses
from app.workflows.exporting.selection import Contents, Selection
from model_zoo.groups import grouped


class Footage(NamedTuple):
    """One view that has something to export."""

    contents: Contents
    view: View
    split: str
    name: str
    """For files. No other view of the export has it."""


def take_folders(selection: Selection) -> list[tuple[Take, str]]:
    return list(zip(selection.takes, distinct(file_name(take.name) for take in selection.takes), strict=True))


def split_of(take: Take) -> str:
    return take.split or "train"


def by_split(selection: Selection, losses: Losses) -> dict[str, list[Take]]:
    losses["unsplit"] = sum(take.split is None for take in selection.takes)
    return grouped(selection.takes, split_of)


def all_footage(selection: Selection, losses: Losses) -> Iterator[Footage]:
    """For a format with flat folders and no attributes. Names have no spaces, which its lists may be split at."""
    takes = [(split, take) for split, own in by_split(selection, losses).items() for take in own]
    views = {take.id: selection.reader.views(take.id) for _, take in takes}
    wanted = {
        view.id: take.name if len(views[take.id]) == 1 else f"{take.name[:60]}_{view.name}"
        for _, take in takes
        for view in views[take.id]
    }
    names = dict(zip(wanted, distinct(_plain(name) for name in wanted.values()), strict=True))
    for split, take in takes:
        contents = selection.contents(take)
        losses["attributes"] += bool(selection.values(contents))
        yield from (Footage(contents, view, split, names[view.id]) for view in contents.views)


def _plain(name: str) -> str:
    """Two hyphens are left to part a name from a frame's number."""
    return file_name(re.sub("--+", "-", "_".join(name.split())))


def finished_frames(
    selection: Selection, footage: Footage, partly: set[int], losses: Losses
) -> Iterator[tuple[int, dict[int, Rle]]]:
    """Yield each frame with its masks, by object id. One with none shows that no object is there."""
    contents, view = footage.contents, footage.view
    tracks = sum((thing.id, view.id) in contents.tracks for thing in contents.objects)
    for frame, annotations in selection.by_frame(view, contents.frames[view.id]):
        selection.advance(len(annotations))
        if frame in partly and not selection.partial:
            losses["partly labelled"] += 1
            continue
        losses["gaps"] += len(annotations) < tracks or frame in partly
        masks = {key: each.rle for key, each in annotations.items() if each.rle and not each.extra.get("iscrowd")}
        losses["crowds"] += sum(bool(each.extra.get("iscrowd")) for each in annotations.values())
        yield frame, masks
