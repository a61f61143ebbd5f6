"""Crossview's tracker against stock `Sam2VideoModel`, on the same weights and frames.

A frame's time runs from its pixels to its masks at full size. The first frame, whose masks are given, is left out.
"""

import time
from collections.abc import Iterator
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import torch
from transformers import Sam2VideoModel, Sam2VideoProcessor

from app.formats.png import read_mask, read_masks
from app.media import FrameReader, probe
from model_zoo import load_tracker
from model_zoo.arrays import Image, Mask, iou
from model_zoo.runtime import weights
from model_zoo.runtime.devices import fast_dtype, pick_device
from model_zoo.sam import Segmenter
from model_zoo.tracking import Tracker
from model_zoo.tracking.sam_tracker import SamTracker


@dataclass(frozen=True)
class Case:
    name: str
    pictures: list[Image]
    masks: list[Mask]
    truth: list[list[Mask]] | None = None


def main(data: Path) -> None:
    report(list(cases(data)))


def cases(data: Path) -> Iterator[Case]:
    """Frames are skipped, which makes the motion faster and the stock model's minutes fewer."""
    chair = data / "tracking/chair"
    truth = [[read_mask(path)] for path in sorted((chair / "masks").glob("*.png"))[::5]]
    yield Case("chair, every 5th frame", _pictures(chair / "frames", slice(0, None, 5)), truth[0], truth[1:])
    for name, episode, view, ids, frames in (
        ("small block, every 3 s", "droid_new_setup_0012", "exo2", [2], slice(0, 108, 12)),
        ("four objects, moving camera, every 1 s", "droid_new_setup_0009", "wrist", [1, 2, 3, 4], slice(0, 36, 4)),
    ):
        masks = read_masks(data / "pairs/droid" / episode / f"{view}.png")
        yield Case(name, _pictures(data / "videos/droid" / episode / f"{view}.mp4", frames), [masks[n] for n in ids])


def report(chosen: list[Case]) -> None:
    device, tracker = pick_device(), load_tracker()
    folder = weights.fetch(tracker.name)
    model = Sam2VideoModel.from_pretrained(folder).to(device).eval()
    processor = Sam2VideoProcessor.from_pretrained(folder)
    trackers = {torch.float32: SamTracker(Segmenter(model, tracker.name), model), fast_dtype(device): tracker}
    print(f"{tracker.name} on {device}, {torch.get_num_threads()} threads")
    print("| Clip | Tracker | Frames a second | Speed-up | IoU with stock | IoU with the truth |\n" + "|---" * 6 + "|")
    for case in chosen:
        results = {"stock, float32": _timed(_stock(model, processor, case))}
        for dtype, ours in trackers.items():
            results[f"ours, {str(dtype).removeprefix('torch.')}"] = _timed(_ours(ours, case))
        theirs, their_rate = results["stock, float32"]
        for name, (masks, rate) in results.items():
            scores = f"{_score(masks, theirs):.1f} | " + (f"{_score(masks, case.truth):.1f}" if case.truth else "none")
            print(f"| {case.name} | {name} | {rate:.3f} | {rate / their_rate:.1f}x | {scores} |", flush=True)


def _pictures(path: Path, frames: slice) -> list[Image]:
    clip = probe(path)
    with closing(FrameReader()) as reader:
        return [reader.read(clip, int(frame)) for frame in clip.frames[frames]]


def _stock(model: Any, processor: Any, case: Case) -> Iterator[list[Mask]]:
    size = case.pictures[0].shape[:2]
    session = processor.init_video_session(inference_device=model.device)
    ids = list(range(len(case.masks)))
    processor.add_inputs_to_inference_session(session, 0, ids, input_masks=case.masks, original_size=size)
    for picture in case.pictures:
        with torch.inference_mode():
            found = model(session, frame=processor(images=picture, return_tensors="pt").pixel_values[0])
        yield list(processor.post_process_masks([found.pred_masks], [size])[0][:, 0].cpu().numpy())


def _ours(tracker: Tracker, case: Case) -> Iterator[list[Mask]]:
    tracks = [tracker.start(case.pictures[0], mask) for mask in case.masks]
    yield case.masks
    for picture in case.pictures[1:]:
        frame = tracker.encode(picture)
        masks = [track.step(frame).mask for track in tracks]
        yield [np.zeros(frame.shape, np.bool_) if mask is None else mask for mask in masks]


def _timed(frames: Iterator[list[Mask]]) -> tuple[list[list[Mask]], float]:
    next(frames)
    started = time.perf_counter()
    masks = list(frames)
    return masks, len(masks) / (time.perf_counter() - started)


def _score(found: list[list[Mask]], wanted: list[list[Mask]]) -> float:
    """Mean IoU in points. Agreeing that the object is hidden counts as 100."""
    pairs = [pair for frames in zip(found, wanted, strict=True) for pair in zip(*frames, strict=True)]
    return 100 * float(np.mean([iou(a, b) if a.any() or b.any() else 1 for a, b in pairs]))
