"""Puts first the objects that look least like the others of their class. No model runs."""

from collections import deque
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass

import cv2
import numpy as np
from scipy.spatial.distance import cdist
from scipy.stats import rankdata
from sqlalchemy import select

from app.errors import UserError
from app.formats.names import folded
from app.masks.rle import rle_to_crop, rle_to_query
from app.project import Place
from app.project.mask_search import fitting_objects, typical_mask
from app.project.schema import objects
from app.workflows.browse.grid import Filter
from app.workflows.describe.vectors import Shelf, fullest_shelf
from app.workflows.runtime.jobs import Job
from app.workflows.runtime.workspace import Workspace
from model_zoo.arrays import Image, Mask
from model_zoo.encoders import Floats
from model_zoo.groups import grouped
from model_zoo.runtime.priority import Urgency

MOST_OBJECTS = 2000
FEWEST_TO_COMPARE = 3
_NEIGHBOURS = 5
_SIDE = 960
_BINS = (4, 6, 6)
_RANGES = ((0, 256), (80, 176), (80, 176))
"""In OpenCV's Lab. Nearly all that is filmed is this close to grey."""
_SHAPE_WEIGHT = 0.3
_PATIENCE_SECONDS, _WAITED_FOR = 0.08, 50
"""More masks than these cannot be measured in that time."""


@dataclass(frozen=True)
class Order:
    objects: list[int]
    """The newest `MOST_OBJECTS` that fit. Those with too few others of their kind come last."""
    waiting: int
    """How many of them are still being looked at, and so come last too."""


def odd_first(workspace: Workspace, wanted: Filter) -> Order:
    """An object with no class is compared with its namesakes."""
    search = wanted.search
    with workspace.project.read() as reader:
        newest = deque(fitting_objects(reader, search), MOST_OBJECTS)
        things = reader.connection.execute(
            select(*objects.c["id", "name", "class_id"]).where(objects.c.id.in_(list(newest)))
        ).all()
        shown = {key: own for key in newest if (own := typical_mask(reader, search, key))}
    shelf = Shelf(workspace.project.cache, "colour and shape", "masks")
    masks = {str(revision): place for place, revision in shown.values()}
    if lacking := {key: masks[key] for key in masks.keys() - shelf.get(masks).keys()}:
        _start_measuring(workspace, shelf, lacking).wait(_PATIENCE_SECONDS * (len(lacking) <= _WAITED_FOR))
    measured = shelf.get(masks)
    plain = {
        key: measured[str(revision)] for key, (_, revision) in shown.items() if len(measured.get(str(revision), ()))
    }
    looks = {int(key): own for key, own in fullest_shelf(workspace.project.cache, "looks").get(map(str, shown)).items()}
    oddness: dict[int, float] = {}
    for kin in grouped(things, lambda thing: folded(thing.name) if thing.class_id is None else thing.class_id).values():
        # What the describer has already seen in an object says more than its colours.
        for vectors in (plain, looks):
            oddness |= oddness_of([thing.id for thing in kin], vectors)
    return Order(sorted(shown, key=lambda key: -oddness.get(key, -1)), len(masks) - len(measured))


def appearance(picture: Image, mask: Mask) -> Floats:
    """The object's colours, and how long and how compact it is."""
    colours = cv2.cvtColor(picture[mask][None], cv2.COLOR_RGB2LAB)[0]
    lowest, highest = np.transpose(_RANGES)
    counts = np.histogramdd(np.clip(colours, lowest, highest - 1), _BINS, _RANGES)[0].ravel()
    points = np.argwhere(mask)
    short, long = np.sqrt(np.linalg.eigvalsh(np.cov(points.T, bias=True) + np.eye(2) / 12))
    compactness = min(len(points) / (4 * np.pi * short * long), 1)
    shape = _SHAPE_WEIGHT * np.array([np.log(long / short), 2 * compactness])
    return np.concatenate([np.sqrt(counts / counts.sum()), shape]).astype(np.float32)


def oddness_of(object_ids: Sequence[int], vectors: Mapping[int, Floats]) -> dict[int, float]:
    """From 0 to 1, by each one's distance from its nearest few. A pair of like strays does not vouch for itself."""
    known = [key for key in object_ids if key in vectors]
    if len(known) < FEWEST_TO_COMPARE:
        return {}
    rows = np.stack([vectors[key] for key in known])
    nearest = np.sort(cdist(rows, rows), axis=1)[:, 1 : 1 + _NEIGHBOURS].mean(axis=1)
    return dict(zip(known, (rankdata(nearest) - 0.5) / len(known), strict=True))


def _start_measuring(workspace: Workspace, shelf: Shelf, masks: Mapping[str, Place]) -> Job:
    """A mask whose picture cannot be read gets an empty vector, so that it is not waited for."""

    def work(job: Job) -> None:
        for done, (revision, place) in enumerate(sorted(masks.items(), key=lambda each: each[1][1:])):
            job.progress(done, len(masks))
            with workspace.project.read() as reader:
                view, label = reader.view(place.view_id), reader.revision(int(revision))
            vector = np.zeros(0, np.float32)
            with suppress(UserError):
                if label and label.rle and rle_to_crop(label.rle).pixels.any():
                    picture = workspace.frames.read(workspace.clip(view), place.frame, _SIDE, lane="oddness")
                    vector = appearance(picture, rle_to_query(label.rle, picture.shape))
            shelf.put({revision: vector})

    return workspace.jobs.start("Comparing the objects", work, Urgency.DESCRIBE, ("oddness", workspace.author))
