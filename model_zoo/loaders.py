"""Loads a model for each job. `checkpoint` is a hub name or a local folder; without one, the device decides."""

from dataclasses import replace
from typing import TYPE_CHECKING

from model_zoo import catalog, plugins
from model_zoo.kinds import AUTO, Source, Spec
from model_zoo.matcher import Matcher
from model_zoo.plugins import MatcherSource
from model_zoo.registry import DESCRIBERS, DETECTORS, FINDERS, GPU_MATCHER, MATCHERS, SEGMENTERS, STEP_WRITERS, TRACKERS

if TYPE_CHECKING:
    from model_zoo.describer import Describer
    from model_zoo.finder import Finder
    from model_zoo.imitation import Detector
    from model_zoo.sam import Segmenter
    from model_zoo.tracking import Tracker


def load_matcher(
    name: MatcherSource = AUTO,
    checkpoint: Source | None = None,
    device: str | None = None,
    segmenter: "Segmenter | None" = None,
) -> Matcher:
    """Return the matcher with its weights loaded. `segmenter` is the SAM of one that draws its masks with SAM.

    A `package.module:Class` is imported, so `name` must never be stored or posted text.
    """
    if plugins.is_code(name):
        spec = Spec(MATCHERS.name, (plugins.to_kind(name),), checkpoint, device)
    else:
        chosen = choose_matcher(None, device)[0] if name == AUTO and not checkpoint else str(name)
        spec = MATCHERS.spec(chosen, checkpoint, device)
    return replace(spec, segmenter=segmenter).load()


def register_matcher(matcher: MatcherSource) -> str:
    """Let this process's projects and pages choose a plug-in, and return its name. A plain name is just returned.

    A `package.module:Class` is imported, so `matcher` must never be stored or posted text.
    """
    if not plugins.is_code(matcher):
        return str(matcher)
    MATCHERS.add(kind := plugins.to_kind(matcher))
    return kind.name


def choose_matcher(checkpoint: Source | None = None, device: str | None = None) -> tuple[str, str]:
    """Return the matcher that `auto` stands for, and a sentence that says why. A checkpoint decides by its kind."""
    best, usual = GPU_MATCHER, MATCHERS.default
    if checkpoint:
        if best.recognises(checkpoint):
            return best.name, f"The chosen checkpoint is {best.label}'s."
        return usual.name, f"The chosen checkpoint is not {best.label}'s."
    if best.shortfall and (lack := best.shortfall(device)):
        return usual.name, lack
    if best.lacks_weights:
        return usual.name, f"{best.label}'s weights are not downloaded. Get them in the Models tab."
    return best.name, f"A GPU with enough memory and {best.label}'s weights are at hand."


def load_segmenter(checkpoint: Source | None = None, device: str | None = None) -> "Segmenter":
    """Return SAM 2.1. Callers that ask for the same weights and device share one model and its encodings."""
    return SEGMENTERS.spec(AUTO, checkpoint, device).load()


def load_tracker(checkpoint: Source | None = None, device: str | None = None) -> "Tracker":
    """Return the model that carries a mask from frame to frame."""
    return TRACKERS.spec(AUTO, checkpoint, device).load()


def load_describer(checkpoint: Source | None = None, device: str | None = None) -> "Describer":
    """Return the model that names and describes objects: SigLIP over a list of nouns, or one that writes text."""
    return DESCRIBERS.spec(AUTO, checkpoint, device).load()


def load_finder(checkpoint: Source | None = None, device: str | None = None) -> "Finder":
    """Return the model that finds boxes of things by their names."""
    return FINDERS.spec(AUTO, checkpoint, device).load()


def load_step_writer(device: str | None = None) -> "Describer":
    """Return the language model whose `name_action` names steps: the device's describer, if that can."""
    return STEP_WRITERS.spec(AUTO, catalog.step_writer(None, device), device).load()


def load_detector(
    name: str = AUTO, checkpoint: Source | None = None, device: str | None = None, encodes: bool = True
) -> "Detector":
    """Return the named detector of imitation errors. `auto` is SAVA-X if there is a checkpoint, else `zeroshot`.

    Unless it `encodes`, it only compares stored features, and no encoder is loaded.
    """
    return replace(DETECTORS.spec(name, checkpoint, device), encodes=encodes).load()
