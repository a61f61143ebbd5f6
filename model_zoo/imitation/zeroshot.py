"""The detector that needs no training."""

from itertools import pairwise

import numpy as np

from model_zoo import catalog
from model_zoo.describer import Describer, siglip, views
from model_zoo.imitation.cuts import split
from model_zoo.imitation.detector import Detector, Features, Guidance, Video
from model_zoo.imitation.frames import FrameEncoder
from model_zoo.imitation.moments import embed_frames, moments_of
from model_zoo.imitation.step_names import name_things
from model_zoo.imitation.timeline import DemoStep, Timeline
from model_zoo.imitation.verdicts import judge
from model_zoo.runtime.devices import pick_device

_VERSION = 2
"""Rises whenever `encode` would give something else."""


class ZeroShot(Detector):
    takes_steps = True

    def __init__(self, encoder: FrameEncoder, namer: Describer) -> None:
        self._encoder = encoder
        self._namer = namer
        self.name = f"zeroshot ({encoder.name}, {namer.name})"
        self.encoding = f"{self.name} {_VERSION}"

    def encode(self, video: Video) -> Features:
        features = embed_frames(video, self._encoder.tokens)
        moments = moments_of(features)
        bounds = split(moments)
        things = np.array(name_things(video, moments, bounds, self._namer))
        return Features(video.duration, features.arrays | {"bounds": moments.edges[bounds], "things": things})

    def _compare(
        self, demonstration: Features, imitation: Features, steps: list[DemoStep], guidance: Guidance
    ) -> Timeline:
        bounds, things = demonstration.arrays["bounds"], demonstration.arrays["things"]
        named = []
        for number, step in enumerate(steps or [DemoStep(*span) for span in pairwise(bounds.tolist())], 1):
            thing = things[bounds.searchsorted((step.start + step.end) / 2) - 1]
            named.append(DemoStep(step.start, step.end, step.text or f"Step {number}" + f": {thing}" * bool(thing)))
        return judge(self.name, moments_of(demonstration), moments_of(imitation), named, given=bool(steps))


def load(device: str | None) -> ZeroShot:
    # One crop, not two: every step of both videos is named while the user waits.
    namer = siglip.load(catalog.STEP_NAMER, pick_device(device), [views.CLOSE])
    return ZeroShot(FrameEncoder(device=device), namer)
