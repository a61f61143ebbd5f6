"""Tracks the objects of one mask through a video or a folder of frames, with no project."""

from collections.abc import Iterator, Mapping
from contextlib import closing
from pathlib import Path
from typing import TYPE_CHECKING

import cv2
import numpy as np

import model_zoo
from app.errors import UserError
from app.formats.png import Labels, read_labels, write_labels, write_mask
from app.formats.words import counted
from app.masks.rle import resize_mask, same_proportions
from app.media import Clip, FrameReader, probe
from app.workflows.runtime.output import output_folder
from app.workflows.runtime.progress import Progress, unwatched
from model_zoo import doubt
from model_zoo.arrays import Mask

if TYPE_CHECKING:
    from model_zoo.tracking import Tracker

MOST_OBJECTS = 255
DIGITS = 5


def track(
    source: Path,
    mask: Path,
    out: Path,
    checkpoint: str | None = None,
    device: str | None = None,
    progress: Progress = unwatched,
) -> str:
    """Write a PNG for every frame, and return a sentence that says what was done."""
    clip = probe(source)
    first = _first_labels(mask, clip)
    digits = max(DIGITS, len(str(clip.frames[-1])))
    recorders = {value: doubt.Recorder() for value in np.unique(first[first > 0])}
    with output_folder(out, "track") as output:
        # Asking for every name now finds a file in the way before the hours of work, not after.
        paths = [output.path(f"{frame:0{digits}}.png") for frame in clip.frames]
        tracker = model_zoo.load_tracker(checkpoint, device)
        for done, (labels, evidence) in enumerate(_follow(tracker, clip, first)):
            if len(recorders) > 1:
                write_labels(paths[done], labels.astype(np.uint8))
            else:
                write_mask(paths[done], labels > 0)
            for value, recorder in recorders.items():
                extent = _extent(labels == value)
                recorder.add(doubt.Step(clip.times[done], clip.times[0], extent, not done, evidence.get(value, {})))
            progress(done + 1, len(paths))
    doubtful = np.any([doubt.judge(recorder.trail()).doubtful for recorder in recorders.values()], 0)
    said = f"Wrote {counted(len(paths), 'mask')} to {out}, tracked by {tracker.name}."
    return f"{said} Doubtful frames: {_as_ranges(clip.frames[doubtful].tolist())}." if doubtful.any() else said


def _first_labels(path: Path, clip: Clip) -> Labels:
    """Return the ids at the size of the frames. They are renumbered only if a palette cannot hold them."""
    given = read_labels(path)
    height, width = given.shape
    if not same_proportions(given.shape, (clip.height, clip.width)):
        raise UserError(f"{path} is {width}x{height}, but the upright frames are {clip.width}x{clip.height}.")
    ids = np.unique(given[given > 0])
    if len(ids) > MOST_OBJECTS:
        raise UserError(f"{path} marks {len(ids)} objects, and the limit is {MOST_OBJECTS}.")
    labels = np.zeros((clip.height, clip.width), np.uint8)
    for number, value in enumerate(ids, 1):
        labels[resize_mask(given == value, labels.shape)] = value if ids[-1] <= MOST_OBJECTS else number
    if not labels.any():
        raise UserError(f"{path} is empty: paint the object in it, on black.")
    return labels


def _follow(tracker: "Tracker", clip: Clip, first: Labels) -> Iterator[tuple[Labels, dict[int, Mapping[str, float]]]]:
    """Yield each frame's ids, and the evidence for each. A pixel goes to the object surest of it."""
    with closing(FrameReader()) as reader:
        pictures = (reader.read(clip, int(frame)) for frame in clip.frames)
        picture = next(pictures)
        tracks = {value: tracker.start(picture, first == value) for value in np.unique(first[first > 0])}
        yield first, {}
        for picture in pictures:
            found = tracker.step_all(list(tracks.values()), tracker.encode(picture))
            labels, surest = np.zeros_like(first), np.zeros(first.shape, np.float32)
            for value, seen in zip(tracks, found, strict=True):
                part, logits = seen.placed_logits()
                labels[part][logits > surest[part]] = value
                np.maximum(surest[part], logits, out=surest[part])
            yield labels, {value: seen.evidence for value, seen in zip(tracks, found, strict=True)}


def _extent(mask: Mask) -> doubt.Extent:
    return doubt.Extent.of(int(np.count_nonzero(mask)), cv2.boundingRect(mask.view(np.uint8)), mask.shape[1])


def _as_ranges(frames: list[int]) -> str:
    groups = np.split(frames, np.flatnonzero(np.diff(frames) > 1) + 1)
    return ", ".join(str(group[0]) if len(group) == 1 else f"{group[0]}-{group[-1]}" for group in groups)
