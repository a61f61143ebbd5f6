"""Every kind of model, and the only code that knows them by name. A model's own code is imported when it loads."""

from collections.abc import Callable
from dataclasses import replace
from typing import TYPE_CHECKING, Any

from model_zoo import catalog, objectrelator, plugins, savax
from model_zoo.errors import ModelError
from model_zoo.kinds import Family, Kind, Source, Spec
from model_zoo.matcher import Matcher
from model_zoo.objectrelator.files import is_objectrelator

if TYPE_CHECKING:
    import torch

    from model_zoo.describer import Classifier, Describer
    from model_zoo.encoders import PatchEncoder
    from model_zoo.finder import Finder
    from model_zoo.imitation import Detector
    from model_zoo.sam import Segmenter
    from model_zoo.tracking import Tracker


def _of_type(*types: str) -> Callable[[Source], bool]:
    """Recognise weights by the model type in their config.json."""

    def recognises(source: Source) -> bool:
        from model_zoo.runtime import pretrained

        return pretrained.read_config(source).get("model_type") in types

    return recognises


def _on_device(spec: Spec[Any], role: catalog.Role) -> tuple[Source, "torch.device"]:
    from model_zoo.runtime.devices import pick_device

    return spec.checkpoint or catalog.default_for(role, spec.device), pick_device(spec.device)


def _dinov2(spec: Spec["PatchEncoder"]) -> "PatchEncoder":
    from model_zoo import dinov2

    return dinov2.load(*_on_device(spec, "features"))


def _sam(spec: Spec["Segmenter"]) -> "Segmenter":
    from model_zoo import sam

    return sam.load(spec.checkpoint, spec.device)


def _sam_tracker(spec: Spec["Tracker"]) -> "Tracker":
    from model_zoo.tracking import sam_tracker

    return sam_tracker.load(spec.checkpoint, spec.device)


def _zeroshot_matcher(spec: Spec[Matcher]) -> Matcher:
    from model_zoo import zeroshot

    return zeroshot.load(spec.checkpoint, spec.device, spec.segmenter)


def _chat(spec: Spec["Describer"]) -> "Describer":
    from model_zoo.describer import chat

    return chat.load(*_on_device(spec, "describer"))


def _step_writer(spec: Spec["Describer"]) -> "Describer":
    return _chat(replace(spec, checkpoint=spec.checkpoint or catalog.STEP_WRITER.source))


def _siglip(spec: Spec["Describer"]) -> "Describer":
    from model_zoo.describer import siglip

    return siglip.load(*_on_device(spec, "describer"))


def _classifier(spec: Spec["Classifier"]) -> "Classifier":
    from model_zoo.describer import siglip

    return siglip.load(*_on_device(replace(spec, checkpoint=spec.checkpoint or catalog.STEP_NAMER), "describer"))


def _owl(spec: Spec["Finder"]) -> "Finder":
    from model_zoo.finder import owl

    return owl.load(*_on_device(spec, "finder"))


def _zeroshot_detector(spec: Spec["Detector"]) -> "Detector":
    if spec.checkpoint:
        raise ModelError("The zeroshot detector takes no checkpoint. Leave it out, or choose the savax detector.")
    from model_zoo.imitation import zeroshot

    return zeroshot.load(spec.device) if spec.encodes else zeroshot.ZeroShot()


def _savax(spec: Spec["Detector"]) -> "Detector":
    if not spec.checkpoint:
        raise ModelError("SAVA-X needs a checkpoint, and none is published. Train one, or use the zeroshot detector.")
    return savax.load(spec.checkpoint, spec.device, encodes=spec.encodes)


PATCH_ENCODERS: Family["PatchEncoder"] = Family(
    "patch encoder", Kind("dinov2", "DINOv2", _dinov2, "features", _of_type("dinov2", "dinov2_with_registers"))
)
SEGMENTERS: Family["Segmenter"] = Family(
    "segmenter", Kind("sam2", "SAM 2.1", _sam, "segmenter", _of_type("sam2", "sam2_video"))
)
TRACKERS: Family["Tracker"] = Family("tracker", Kind("sam2", "SAM 2.1", _sam_tracker, "segmenter"))
GPU_MATCHER = Kind[Matcher](
    "objectrelator",
    "ObjectRelator",
    lambda spec: objectrelator.load(spec.checkpoint, spec.device),
    "objectrelator",
    is_objectrelator,
    shortfall=objectrelator.shortfall,
    check=objectrelator.check,
    training="weights",
)
"""What `auto` prefers where it suits, and what a demo borrows a GPU for."""
MATCHERS: Family[Matcher] = Family(
    "matcher",
    Kind(
        "zeroshot",
        "zeroshot",
        _zeroshot_matcher,
        "features",
        training="head",
        uses_segmenter=True,
        ranks_clicks=True,
    ),
    GPU_MATCHER,
    installed=plugins.installed,
)
DESCRIBERS: Family["Describer"] = Family(
    "describer",
    Kind("chat", "An image-text-to-text model", _chat, "describer"),
    Kind("siglip", "SigLIP", _siglip, "describer", _of_type("siglip")),
)
STEP_WRITERS: Family["Describer"] = Family("step naming", Kind("chat", "An image-text-to-text model", _step_writer))
CLASSIFIERS: Family["Classifier"] = Family("classifier", Kind("siglip", "SigLIP", _classifier))
"""Chooses among classes where the describer cannot."""
FINDERS: Family["Finder"] = Family("finder", Kind("owlvit", "OWL-ViT", _owl, "finder", _of_type("owlvit")))
DETECTORS: Family["Detector"] = Family(
    "detector",
    Kind("zeroshot", "zeroshot", _zeroshot_detector),
    Kind("savax", "SAVA-X", _savax, recognises=lambda source: True, training="weights"),
)
FAMILIES: tuple[Family[Any], ...] = (
    PATCH_ENCODERS,
    SEGMENTERS,
    TRACKERS,
    MATCHERS,
    DESCRIBERS,
    STEP_WRITERS,
    CLASSIFIERS,
    FINDERS,
    DETECTORS,
)
