"""Turns a project's accepted masks into training pairs."""

import re
from collections import defaultdict
from collections.abc import Iterator
from functools import partial

from app.masks.rle import Rle, rle_to_query
from app.project import Mark, Reader, Take, TakeObject, View
from app.workflows.runtime.workspace import Workspace
from model_zoo.arrays import Mask
from model_zoo.describer.phrases import to_phrase
from model_zoo.pairs import Pair, Shot

Frames = dict[int, dict[int, Rle]]
"""One view's accepted masks, by frame and then by object id."""


def project_pairs(workspace: Workspace) -> list[Pair]:
    """Return an ego-to-exo pair for each moment and exo view with an object accepted in both, in a fixed order.

    `Pair.reversed` gives the other direction.
    """
    with workspace.project.read() as reader:
        takes = training_takes(reader)
    return [pair for take in takes for pair in _take_pairs(workspace, take)]


def training_takes(reader: Reader) -> list[Take]:
    """Training never reads a take of the val or the test split."""
    return [take for take in reader.takes() if take.split not in ("val", "test")]


def _take_pairs(workspace: Workspace, take: Take) -> Iterator[Pair]:
    accepted: dict[int, Frames] = defaultdict(lambda: defaultdict(dict))
    with workspace.project.read() as reader:
        views = reader.views(take.id)
        phrases = {thing.id: phrase_of(thing) for thing in reader.objects(take.id)}
        for place, annotation in reader.annotations(take.id, marks=[Mark.ACCEPTED]):
            if annotation.rle:
                accepted[place.view_id][place.frame][place.object_id] = annotation.rle

    def shot(view: View, frame: int, shared: list[int]) -> Shot:
        rles = [accepted[view.id][frame][object_id] for object_id in shared]
        return Shot(partial(workspace.picture, view, frame), partial(_masks, rles, view))

    # Names need not be unique, and validation must keep whole takes apart.
    label = f"{take.name} (#{take.id})"
    for ego, exo in ((a, b) for a in views for b in views if (a.role, b.role) == ("ego", "exo")):
        here, there = accepted[ego.id], accepted[exo.id]
        # At unequal frame rates, the nearest frame depends on the view that the annotator started from.
        moments = _nearest(workspace, ego, here, exo, there)
        moments |= {(a, b) for b, a in _nearest(workspace, exo, there, ego, here)}
        for a, b in sorted(moments):
            if shared := sorted(here[a].keys() & there[b].keys()):
                texts = tuple(phrases[object_id] for object_id in shared)
                yield Pair(label, "ego2exo", shot(ego, a, shared), shot(exo, b, shared), texts)


def _nearest(workspace: Workspace, view: View, frames: Frames, other: View, others: Frames) -> set[tuple[int, int]]:
    found = ((frame, workspace.frame_at(other, workspace.time_of(view, frame))) for frame in frames)
    return {(frame, partner) for frame, partner in found if partner is not None and partner in others}


def phrase_of(thing: TakeObject) -> str:
    # Ego-Exo4D numbers its names, as in "cutting board_0".
    name = re.sub(r"_\d+$", "", thing.name).replace("_", " ") if thing.named_by else ""
    return to_phrase(thing.description or name)


def _masks(rles: list[Rle], view: View) -> list[Mask]:
    return [rle_to_query(rle, (view.height, view.width)) for rle in rles]
