"""SAVA-X behind the interface that all detectors share."""

from collections.abc import Sequence
from itertools import groupby, pairwise
from pathlib import Path

import numpy as np

from model_zoo.errors import ModelError
from model_zoo.imitation import THRESHOLD, DemoStep, Detector, Features, Guidance, Step, Timeline, Video
from model_zoo.runtime.device_guard import on_device, using
from model_zoo.runtime.devices import pick_device
from model_zoo.savax import checkpoint
from model_zoo.savax.captions import Vocabulary
from model_zoo.savax.encoders import encoder_for
from model_zoo.savax.predictions import Reading, predict
from model_zoo.savax.records import Guess

_STRETCHED = "SAVA-X finds steps in the imitation only: their places in the demonstration assume an even pace."
_SLIVER = 0.01
"""What is left of a step under others is dropped below this share of the imitation."""


class Savax(Detector):
    def __init__(self, source: str | Path, device: str | None, encoder: str | Path | None) -> None:
        loaded = checkpoint.read(source)
        self.card = loaded.card
        self.encoder = encoder_for(self.card, loaded.path.parent, encoder, device)
        self.name = f"savax ({loaded.label})"
        self.encoding = self.encoder.encoding(self.card.settings)
        self.device = pick_device(device)
        with using(self.device, "SAVA-X"):
            self.network = loaded.network.to(self.device)
        self._vocabulary = Vocabulary(self.card.vocabulary)

    def encode(self, video: Video) -> Features:
        return Features(video.duration, {"rows": self.encoder.rows(video, self.card.settings)})

    @on_device("SAVA-X")
    def read(self, demonstration: np.ndarray, imitation: np.ndarray, duration: float) -> Reading:
        """Take rows x width float32 for each video, and the imitation's seconds. The scores are the network's own."""
        width = self.card.settings.feature_width
        for rows in (demonstration, imitation):
            if rows.shape[1] != width:
                raise ModelError(f"The features are {rows.shape[1]} wide, but {self.name} reads {width}.")
        return predict(self.network, self._vocabulary, [imitation], [demonstration], [duration])[0]

    def _compare(
        self, demonstration: Features, imitation: Features, steps: list[DemoStep], guidance: Guidance
    ) -> Timeline:
        reading = self.read(demonstration.arrays["rows"], imitation.arrays["rows"], imitation.duration)
        pace, times, demo_times = demonstration.duration / imitation.duration, _times(imitation), _times(demonstration)
        found, errors = [], np.zeros(len(times))
        for start, end, guess in _uncovered(reading.for_showing().guesses, _SLIVER * imitation.duration):
            score = _centred(guess.error_score, self.card.step_threshold)
            errors[(times >= start) & (times <= end)] = score
            demo_span = start * pace, min(end * pace, demonstration.duration)
            found.append(Step("wrong" if score >= THRESHOLD else "ok", start, end, *demo_span, score, guess.text))
        settings = self.card.settings
        return Timeline(
            self.name,
            _centred(reading.error_score, self.card.video_threshold),
            found,
            times.tolist(),
            errors.tolist(),
            (times * pace).tolist(),
            times[reading.kept].tolist() if settings.sampler else [],
            demo_times[reading.demo_kept].tolist() if settings.sampler and settings.fusion != "ego_only" else [],
            f"{self.card.caution} {_STRETCHED}".lstrip(),
        )


def _times(features: Features) -> np.ndarray:
    count = len(features.arrays["rows"])
    return (np.arange(count) + 0.5) / count * features.duration


def _centred(score: float, threshold: float) -> float:
    """Rescale so that the checkpoint's tuned threshold lies where every detector's does."""
    return float(np.interp(score, [0, np.clip(threshold, 1e-9, 1 - 1e-9), 1], [0, THRESHOLD, 1]))


def _uncovered(guesses: Sequence[Guess], shortest: float) -> list[tuple[float, float, Guess]]:
    """Where guesses overlap, the surer one gets the time. Each keeps only its longest stretch."""

    def owner(piece: tuple[float, float]) -> Guess | None:
        covering = [guess for guess in guesses if guess.start <= piece[0] and piece[1] <= guess.end]
        return max(covering, key=lambda guess: guess.confidence, default=None)

    stretches = []
    for guess, group in groupby(pairwise(sorted({time for g in guesses for time in (g.start, g.end)})), owner):
        pieces = list(group)
        if guess and pieces[-1][1] - pieces[0][0] >= shortest:
            stretches.append((pieces[0][0], pieces[-1][1], guess))
    longest = {each[2]: each for each in sorted(stretches, key=lambda each: each[1] - each[0])}
    return sorted(longest.values(), key=lambda each: each[0])
