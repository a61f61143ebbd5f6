"""Names the thing that each step is about."""

import cv2
import numpy as np

from model_zoo.describer import Describer
from model_zoo.imitation.detector import Video
from model_zoo.imitation.moments import Floats, Indices, Moments
from model_zoo.imitation.states import difference

_SIDE = 960
_SAME_THING = 0.6
"""The cosine from which a patch is taken to be of the same thing as the most changed one."""
_FRAMES_SEEN = 24
"""For the mean patch, against which a thing stands out."""


def name_things(video: Video, moments: Moments, bounds: Indices, describer: Describer) -> list[str]:
    """Return a few words for each step, or "" where the describer has none."""
    seen = [moments.grid(moment) for moment in np.unique(np.linspace(0, len(moments) - 1, _FRAMES_SEEN, dtype=int))]
    usual = np.mean(seen, axis=(0, 1, 2))
    names, frames = [], video.frames(moments.times[bounds[:-1]].tolist(), _SIDE)
    for number, frame in enumerate(frames):
        later = np.minimum(bounds[number + 1 : number + 3], len(moments) - 1)
        patches = _handled(moments, int(bounds[number]), later, usual)
        mask = cv2.resize(patches.astype(np.uint8), frame.shape[1::-1], interpolation=cv2.INTER_NEAREST)
        names.append(describer.describe(frame, mask > 0).name if mask.any() else "")
    return names


def _handled(moments: Moments, start: int, later: Indices, usual: Floats) -> np.ndarray:
    """Mark the patches of a thing that stands out and is at rest when the step starts, but not there afterwards."""
    grid = moments.grid(start)
    gone = np.min([difference(grid, moments.grid(moment)) for moment in later], axis=0)
    # The hand is also gone afterwards, but it was elsewhere a moment ago too.
    restless = difference(grid, moments.grid(max(start - 2, 0) if start else min(2, len(moments) - 1)))
    flat = grid.reshape(len(gone), -1)
    peak = int(((gone - restless).clip(1e-3) * (1 - flat @ usual / np.linalg.norm(usual))).argmax())
    _, regions = cv2.connectedComponents((grid @ flat[peak] > _SAME_THING).astype(np.uint8))
    return regions == regions.flat[peak]
