"""This tracker against the release's, on the same weights and frames.

A clip's time runs from its pixels and first masks to all its masks at full size.
"""

import json
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from app.formats.png import read_mask, read_masks
from app.media import FrameReader, probe
from benchmarks import release
from model_zoo.arrays import Image, Mask, iou

_SCRIPT = Path(__file__).with_name("timed_tracking.py").resolve()
_COLUMNS = "Clip", "Code", "Seconds a frame", "Of a processor", "Speed-up", "IoU", "IoU with the release"

Masks = Sequence[Sequence[Mask]]
"""For each frame but the first, each object's mask."""


@dataclass(frozen=True)
class Case:
    name: str
    pictures: list[Image]
    masks: list[Mask]
    truth: Masks | None = None


def main(data: Path) -> None:
    print(f"| {' | '.join(_COLUMNS)} |\n" + "|---" * len(_COLUMNS) + "|")
    with release.checkout() as old:
        for case in cases(data):
            results = {release.RELEASE: _run(old, case), "this": _run(release.HERE, case)}
            theirs, their_time = results[release.RELEASE]
            for code, (masks, time) in results.items():
                seconds = " | ".join(f"{time[kind] / len(case.pictures):.2f}" for kind in ("seconds", "processor"))
                speed_up = their_time["processor"] / time["processor"]
                scores = " | ".join(_score(masks, wanted) for wanted in (case.truth, theirs))
                print(f"| {case.name} | {code} | {seconds} | {speed_up:.1f}x | {scores} |", flush=True)


def cases(data: Path) -> Iterator[Case]:
    """Frames are skipped, which makes the motion faster and the release's minutes fewer."""
    for name, source, step in (("hands/banana", "ego.mp4", 2), ("hands/cups", "ego.mp4", 2), ("chair", "frames", 5)):
        folder = data / "tracking" / name
        truth = [[read_mask(path)] for path in sorted((folder / "masks").rglob("*.png"))[::step]]
        yield Case(
            f"{name}, one frame in {step}", _pictures(folder / source, slice(0, None, step)), truth[0], truth[1:]
        )
    for name, episode, view, ids, frames in (
        ("small block, every 3 s", "droid_new_setup_0012", "exo2", [2], slice(0, 108, 12)),
        ("four objects, moving camera, every 1 s", "droid_new_setup_0009", "wrist", [1, 2, 3, 4], slice(0, 36, 4)),
    ):
        masks = read_masks(data / "pairs/droid" / episode / f"{view}.png")
        yield Case(name, _pictures(data / "videos/droid" / episode / f"{view}.mp4", frames), [masks[n] for n in ids])


def _pictures(path: Path, frames: slice) -> list[Image]:
    clip = probe(path)
    with closing(FrameReader()) as reader:
        return [reader.read(clip, int(frame)) for frame in clip.frames[frames]]


def _run(code: Path, case: Case) -> tuple[Masks, dict[str, float]]:
    with tempfile.TemporaryDirectory() as folder:
        clip, out = Path(folder, "clip.npz"), Path(folder, "masks.npz")
        np.savez(clip, pictures=case.pictures, masks=case.masks)
        time = json.loads(release.python(code, _SCRIPT, clip, out))
        return np.load(out)["masks"], time


def _score(found: Masks, wanted: Masks | None) -> str:
    """Mean IoU in points. Agreeing that the object is hidden counts as 100."""
    if wanted is None:
        return "no truth"
    pairs = [pair for frames in zip(found, wanted, strict=True) for pair in zip(*frames, strict=True)]
    return f"{100 * np.mean([iou(a, b) if a.any() or b.any() else 1 for a, b in pairs]):.1f}"
