"""Loads a model for each role. `checkpoint` is a hub name or a local folder; without one, the device decides."""

from pathlib import Path
from typing import TYPE_CHECKING

from model_zoo.errors import ModelError
from model_zoo.matcher import Matcher

if TYPE_CHECKING:
    from model_zoo.describer import Describer
    from model_zoo.imitation import Detector
    from model_zoo.sam import Segmenter
    from model_zoo.tracking import Tracker

MATCHERS = ("auto", "zeroshot", "objectrelator")
DETECTORS = ("auto", "zeroshot", "savax")


def load_matcher(
    name: str = "auto",
    checkpoint: str | Path | None = None,
    device: str | None = None,
    segmenter: "Segmenter | None" = None,
) -> Matcher:
    """Return the named matcher with its weights loaded. `segmenter` is the SAM that `zeroshot` draws masks with."""
    if name == "auto":
        if checkpoint:
            from model_zoo.runtime import weights

            # Its files say which model it is; its name may not.
            weights.fetch(checkpoint)
        name, _ = choose_matcher(checkpoint, device)
    if name == "zeroshot":
        from model_zoo import zeroshot

        return zeroshot.load(checkpoint, device, segmenter)
    if name == "objectrelator":
        from model_zoo import objectrelator

        return objectrelator.load(checkpoint, device)
    raise ModelError(f"There is no matcher called {name!r}. Choose from {', '.join(MATCHERS)}.")


def choose_matcher(checkpoint: str | Path | None = None, device: str | None = None) -> tuple[str, str]:
    """Return the matcher that `auto` stands for, and a sentence that says why. A checkpoint decides by its kind."""
    from model_zoo.objectrelator import files
    from model_zoo.runtime import weights

    if checkpoint:
        if files.is_objectrelator(checkpoint):
            return "objectrelator", "The chosen checkpoint is ObjectRelator's."
        return "zeroshot", "The chosen checkpoint is not ObjectRelator's."

    from model_zoo.objectrelator import hardware

    if lack := hardware.shortfall(device):
        return "zeroshot", lack
    if not weights.is_cached(files.DEFAULT):
        return "zeroshot", "ObjectRelator's weights are not downloaded. Get them in the Models tab."
    return "objectrelator", "A GPU with enough memory and ObjectRelator's weights are at hand."


def load_segmenter(checkpoint: str | Path | None = None, device: str | None = None) -> "Segmenter":
    """Return SAM 2.1. Callers that ask for the same weights and device share one model and its encodings."""
    from model_zoo import sam

    return sam.load(checkpoint, device)


def load_tracker(checkpoint: str | Path | None = None, device: str | None = None) -> "Tracker":
    """Return SAM 2.1's video model."""
    from model_zoo import tracking

    return tracking.load(checkpoint, device)


def load_describer(checkpoint: str | Path | None = None, device: str | None = None) -> "Describer":
    """Return the model that names and describes objects."""
    from model_zoo import describer

    return describer.load(checkpoint, device)


def load_detector(name: str = "auto", checkpoint: str | Path | None = None, device: str | None = None) -> "Detector":
    """Return the named detector of imitation errors. `auto` is SAVA-X if there is a checkpoint, else `zeroshot`."""
    if name not in DETECTORS:
        raise ModelError(f"There is no detector called {name!r}. Choose from {', '.join(DETECTORS)}.")
    if name == "savax" and not checkpoint:
        raise ModelError("SAVA-X needs a checkpoint, and none is published. Train one, or use the zeroshot detector.")
    if name == "zeroshot" and checkpoint:
        raise ModelError("The zeroshot detector takes no checkpoint. Leave it out, or choose the savax detector.")
    if checkpoint:
        from model_zoo import savax

        return savax.load(checkpoint, device)
    from model_zoo.imitation import zeroshot

    return zeroshot.load(device)
