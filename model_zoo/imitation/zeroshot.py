"""The detector that needs no training on the user's footage."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

from model_zoo import catalog
from model_zoo.errors import ModelError
from model_zoo.imitation.action_names import named_timeline
from model_zoo.imitation.alignment.aligner import align
from model_zoo.imitation.detector import Detector, Features, Guidance, Video
from model_zoo.imitation.timeline import DemoStep, Timeline
from model_zoo.imitation.vectors import Floats
from model_zoo.imitation.verdicts.wrong_steps import judge

if TYPE_CHECKING:
    from model_zoo.imitation.encoding.video_encoder import VideoEncoder


class ZeroShot(Detector):
    def __init__(
        self, encoder: "VideoEncoder | None" = None, embed_texts: Callable[[Sequence[str]], Floats] | None = None
    ) -> None:
        """With no encoder, it compares only stored features."""
        self._encoder, self._embed_texts = encoder, embed_texts
        self.name = f"zeroshot ({encoder.name if encoder else 'stored features'})"
        self.encoding = encoder.encoding if encoder else ""

    def encode(self, video: Video) -> Features:
        if self._encoder is None:
            raise ModelError("This detector was loaded for stored features, and reads no video.")
        return self._encoder.encode(video)

    def _text_scores(self, demonstration: Features, texts: Sequence[str]) -> Floats | None:
        if self._embed_texts is None or "meanings" not in demonstration.arrays:
            return None
        return demonstration.arrays["meanings"] @ self._embed_texts(texts).T

    def _compare(
        self, demonstration: Features, imitation: Features, steps: list[DemoStep], guidance: Guidance
    ) -> Timeline:
        steps = steps or self.find_steps(demonstration)
        found = align(self.name, demonstration, imitation, steps, guidance)
        judged = judge(found, demonstration, imitation, guidance.examples)
        kept = [own if own in guidance.accepted else step for own, step in zip(found.steps, judged.steps, strict=True)]
        return named_timeline(replace(judged, steps=kept), demonstration, imitation, steps, guidance.accepted)


def load(device: str | None) -> ZeroShot:
    from model_zoo.describer.siglip import TextEncoder
    from model_zoo.imitation.encoding import video_encoder

    return ZeroShot(video_encoder.load(device), TextEncoder(catalog.STEP_NAMER, device).embed)
