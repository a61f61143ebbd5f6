"""All that a checkpoint says besides its tensors."""

from typing import Literal

from pydantic import BaseModel, ConfigDict, Field

from model_zoo.savax.settings import Settings

_FEWEST_WRONG_STEPS = 10
_LEAST_GAIN, _LEAST_MARGIN = 2, 0.1
"""A checkpoint convinces with an AUPRC of so many times chance and so far above it, on enough wrong steps.

Where chance is small, the best of many epochs doubles it by luck.
"""


class EncoderRecord(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")

    kind: Literal["tsp", "frames", "work", "files"]
    checksum: str = ""
    """How the SHA-256 of its weights begins. Stored features have none."""
    rate: float | None = None
    """Rows a second."""
    source: str = ""
    """Where it was found: a file, a folder or a hub name."""

    def __str__(self) -> str:
        if self.kind == "files":
            return "stored feature files"
        if self.kind == "work":
            return "the zeroshot detector's encoder"
        kind = "TSP" if self.kind == "tsp" else "the frame encoder"
        return f"{kind} {self.source} (SHA-256 {self.checksum}, {self.rate:g} rows a second)"


class Validation(BaseModel):
    error_steps: int
    mean_auprc: float | None
    chance: float | None
    """What the same segments get with random scores."""

    @property
    def convincing(self) -> bool:
        chance = self.chance or 0
        needed = max(_LEAST_GAIN * chance, chance + _LEAST_MARGIN)
        return self.error_steps >= _FEWEST_WRONG_STEPS and (self.mean_auprc or 0) > needed

    def __str__(self) -> str:
        if self.mean_auprc is None:
            return "its validation had no wrong step"
        figures = f"{self.mean_auprc:.0%}, against {self.chance or 0:.0%} by chance"
        return f"its validation's error AUPRC was {figures} (wrong steps: {self.error_steps})"


class Card(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")

    settings: Settings
    encoder: EncoderRecord
    step_threshold: float = Field(default=0.5, ge=0, le=1)
    video_threshold: float = Field(default=0.5, ge=0, le=1)
    """An error score at or above its threshold is an error."""
    validation: Validation | None = None
    """None for the authors' checkpoints."""
    vocabulary: list[str]

    @property
    def unproven(self) -> bool:
        return self.validation is not None and not self.validation.convincing

    @property
    def caution(self) -> str:
        sentences = {
            "This checkpoint was trained with a fault in its authors' code that erases the video, "
            "so its results hardly depend on what the videos show.": self.settings.blind,
            f"This checkpoint has not been shown to find errors better than chance: {self.validation}.": self.unproven,
            "It cannot name its steps: put its vocabulary_egome.json beside it.": (
                not self.vocabulary and not self.settings.aligned
            ),
        }
        return " ".join(sentence for sentence, holds in sentences.items() if holds)
