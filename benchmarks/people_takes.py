"""The steps of the takes in `videos/people`."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

from model_zoo.imitation import DemoStep

CAMERAS = "cam01", "cam02", "cam03", "cam04"
_WHEEL = "wheel/takes/{}/frame_aligned_videos/downscaled/448"


@dataclass(frozen=True)
class Take:
    """Its steps are model-labelled, from a frame a second."""

    folder: str
    ego: str
    bounds: Sequence[float]
    texts: str
    """Separated by commas."""

    @property
    def steps(self) -> list[DemoStep]:
        return [DemoStep(*span, text) for span, text in zip(pairwise(self.bounds), self.texts.split(", "), strict=True)]

    def video(self, camera: str) -> str:
        return f"people/{self.folder}/{camera}.mp4"


TAKES = {
    "cooking": Take(
        "cooking",
        "aria",
        (0, 7.5, 12.5, 15.5, 21, 24.5, 30),
        "cut the packet open, take out the noodles, put the noodles in the pot, put the packet away, "
        "fetch a fork, stir the noodles",
    ),
    "bike_repair": Take(
        "bike_repair",
        "aria",
        (0, 6.5, 12.5, 15, 19.5, 26, 30),
        "take the cap off the valve, let the air out, take a tyre lever, turn the wheel, lever the tyre off, "
        "lower the wheel",
    ),
    "wheel": Take(
        _WHEEL.format("cmu_bike08_2"),
        "aria01_214-1",
        (0, 6, 9, 12.5, 16.5, 21),
        "shift the gear, release the brake, loosen the axle, pull the wheel out, hold the wheel",
    ),
}
# The two wheel takes see to the gear and the brake in different orders, so here those are one step.
_BOTH_WHEELS = "free the chain and the brake, loosen the axle, pull the wheel out, hold the wheel"
FIRST_WHEEL = Take(_WHEEL.format("cmu_bike06_2"), "", (8, 16.5, 28.5, 31.5, 37), _BOTH_WHEELS)
SECOND_WHEEL = Take(TAKES["wheel"].folder, TAKES["wheel"].ego, (2, 9, 12.5, 16.5, 21), _BOTH_WHEELS)
