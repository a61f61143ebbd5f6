"""SAVA-X behind the interface that all detectors share."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from model_zoo.errors import ModelError
from model_zoo.imitation import DemoStep, Detector, Features, Guidance, Step, Timeline, Video
from model_zoo.imitation.action_names import named_timeline
from model_zoo.imitation.alignment.aligner import align
from model_zoo.imitation.detector import checked_steps
from model_zoo.runtime.device_guard import on_device, using
from model_zoo.runtime.devices import pick_device
from model_zoo.savax import checkpoint
from model_zoo.savax.captions import Vocabulary
from model_zoo.savax.encoders import Encoder, Work, encoder_for
from model_zoo.savax.grid import thinned
from model_zoo.savax.network import Network
from model_zoo.savax.predictions import Reading, judge_steps, predict
from model_zoo.savax.records import Prediction
from model_zoo.savax.step_network import StepNetwork
from model_zoo.savax.timelines import Scorer, centred, stretched

_ALIGNED = "The alignment found the steps, and those missed, extra or out of order; SAVA-X scored how they were done."
_OWN_STEPS = (
    "The alignment was unsure of most steps, so these are SAVA-X's own: "
    "their places in the demonstration assume an even pace, and a missed step does not show."
)


class Savax(Detector):
    def __init__(self, source: str | Path, device: str | None, encoder: str | Path | None, encodes: bool) -> None:
        loaded = checkpoint.read(source)
        self.card = loaded.card
        self._encoder = encoder_for(self.card, loaded.path.parent, encoder, device) if encodes else None
        self.name = f"savax ({loaded.label})"
        if not self.card.settings.aligned:
            self._shortest_step = 1  # The paper's form is for short procedures of brief steps.
        self.encoding = self._encoder.encoding(self.card.settings) if self._encoder else ""
        self.device = pick_device(device)
        with using(self.device, "SAVA-X"):
            self.network = loaded.network.to(self.device)
        self._vocabulary = Vocabulary(self.card.vocabulary)

    @property
    def encoder(self) -> Encoder:
        if self._encoder is None:
            raise ModelError(f"{self.name} was loaded for stored features, and reads no video.")
        return self._encoder

    def encode(self, video: Video) -> Features:
        return self.encoder.encode(video, self.card.settings)

    def find_steps(self, demonstration: Features, texts: Sequence[str] = ()) -> list[DemoStep]:
        if isinstance(self._encoder, Work):
            # It can tell how well a text fits a moment.
            return self._encoder.detector.find_steps(demonstration, texts)
        return super().find_steps(demonstration, texts)

    def predict(self, demonstration: Features, imitation: Features, steps: Sequence[DemoStep] = ()) -> Prediction:
        """Return the network's own scores, for the paper's measures. Only the aligned form reads `steps`."""
        self._require_width(demonstration, imitation)
        if not self.card.settings.aligned:
            return self._read(demonstration, imitation).for_scoring()
        shown = checked_steps(steps, demonstration.duration) or self.find_steps(demonstration)
        found = align(self.name, demonstration, imitation, shown)
        return self._judge(demonstration, imitation, found.steps)

    def _compare(
        self, demonstration: Features, imitation: Features, steps: list[DemoStep], guidance: Guidance
    ) -> Timeline:
        shown, settings = steps or self.find_steps(demonstration), self.card.settings
        found = align(self.name, demonstration, imitation, shown, guidance)
        found = named_timeline(found, demonstration, imitation, shown, guidance.accepted)
        texts = {step.start for step in steps if step.text}
        scorer = Scorer(self.card, demonstration, imitation, guidance.accepted, texts)
        if settings.aligned:
            return scorer.scored(found, self._judge(demonstration, imitation, found.steps).guesses, _ALIGNED)

        reading, method = self._read(demonstration, imitation), _ALIGNED
        guesses = tuple(candidate.guess for candidate in reading.candidates)
        # A network that was trained across two views can still see what the alignment cannot.
        if _is_lost(found) and not (self.card.unproven or steps or guidance.pins or guidance.accepted):
            guesses, method = reading.for_showing().guesses, _OWN_STEPS
            found = stretched(found, guesses, demonstration.duration, imitation.duration)
        found = replace(
            found,
            error_score=max(found.error_score, centred(reading.error_score, self.card.video_threshold)),
            kept=self._moments(imitation, reading.kept),
            demo_kept=[] if settings.fusion == "ego_only" else self._moments(demonstration, reading.demo_kept),
        )
        return scorer.scored(found, guesses, method)

    @on_device("SAVA-X")
    def _read(self, demonstration: Features, imitation: Features) -> Reading:
        assert isinstance(self.network, Network)
        shown, tried = (thinned(video.rows, self.card.settings) for video in (demonstration, imitation))
        return predict(self.network, self._vocabulary, [tried], [shown], [imitation.duration])[0]

    @on_device("SAVA-X")
    def _judge(self, demonstration: Features, imitation: Features, steps: Sequence[Step]) -> Prediction:
        assert isinstance(self.network, StepNetwork)
        return judge_steps(self.network, demonstration, imitation, steps)

    def _require_width(self, *videos: Features) -> None:
        width = self.card.settings.feature_width
        for video in videos:
            if video.rows.shape[1] != width:
                raise ModelError(f"The features are {video.rows.shape[1]} wide, but {self.name} reads {width}.")

    def _moments(self, video: Features, kept: list[int]) -> list[float]:
        """Return the seconds of the rows that a sampler kept."""
        if not self.card.settings.sampler:
            return []
        rows = thinned(np.arange(len(video.rows)), self.card.settings)[kept]
        return ((rows + 0.5) / video.rate).tolist()


def _is_lost(found: Timeline) -> bool:
    return 2 * sum(step.kind == "uncertain" for step in found.steps) > len(found.steps)
