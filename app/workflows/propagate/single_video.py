"""Tracks the objects of one mask through a video or a folder of frames, with no project."""

from collections.abc import Iterator, Mapping
from contextlib import closing
from dataclasses import replace
from pathlib import Path

import numpy as np

import model_zoo
from app.errors import UserError
from app.formats.png import Labels, read_labels, write_labels, write_mask
from app.formats.words import counted
from app.masks.rle import resize_mask, same_proportions
from app.media import Clip, FrameReader, probe
from app.workflows.propagate.stillness import Snapshot
from app.workflows.runtime.output import output_folder
from app.workflows.runtime.progress import Progress, unwatched
from model_zoo import doubt
from model_zoo.tracking import TrackedMask, Tracker
from model_zoo.windows import Patch, Window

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
        for done, (labels, found) in enumerate(_follow(tracker, clip, first)):
            if len(recorders) > 1:
                write_labels(paths[done], labels.astype(np.uint8))
            else:
                write_mask(paths[done], labels > 0)
            for value, recorder in recorders.items():
                extent = _extent(labels, value, found[value])
                recorder.add(doubt.Step(clip.times[done], clip.times[0], extent, not done, found[value].evidence))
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


def _follow(tracker: Tracker, clip: Clip, first: Labels) -> Iterator[tuple[Labels, dict[int, TrackedMask]]]:
    """Yield each frame's ids, and what was found of each. An object that lies still keeps its mask."""
    with closing(FrameReader()) as reader:
        pictures = (reader.read(clip, int(frame)) for frame in clip.frames)
        picture = next(pictures)
        found, tracks, snapshots = {}, {}, {}
        for value in np.unique(first[first > 0]):
            mask = first == value
            found[value], tracks[value] = TrackedMask.given(mask), tracker.start(picture, mask)
            snapshots[value] = Snapshot.of(picture, mask)
        yield first, dict(found)
        for picture in pictures:
            moved = [value for value in tracks if not (value in snapshots and snapshots[value].holds_in(picture))]
            steps = tracker.step_all([tracks[value] for value in moved], tracker.encode(picture))
            for value, seen in zip(moved, steps, strict=True):
                # A copy, which does not keep a mask of the frame's size.
                found[value] = replace(seen)
                snapshots.pop(value, None)
                if seen.mask is not None:
                    snapshots[value] = Snapshot.of(picture, seen.mask)
            yield _painted(found, first.shape), dict(found)


def _painted(found: Mapping[int, TrackedMask], shape: tuple[int, ...]) -> Labels:
    """A pixel goes to the object surest of it."""
    labels, surest = np.zeros(shape, np.uint8), np.zeros(shape, np.float32)
    for value, seen in found.items():
        part, logits = seen.placed_logits()
        labels[part][logits > surest[part]] = value
        np.maximum(surest[part], logits, out=surest[part])
    return labels


def _extent(labels: Labels, value: int, seen: TrackedMask) -> doubt.Extent:
    window = seen.window or Window.whole(labels.shape)
    patch = Patch.of(labels[window.slices] == value, window.left, window.top)
    return doubt.Extent.of(patch.area if patch else 0, patch.box if patch else (0, 0, 0, 0), labels.shape[1])


def _as_ranges(frames: list[int]) -> str:
    groups = np.split(frames, np.flatnonzero(np.diff(frames) > 1) + 1)
    return ", ".join(str(group[0]) if len(group) == 1 else f"{group[0]}-{group[-1]}" for group in groups)
