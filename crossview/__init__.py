"""Crossview from Python: the same projects and workflows as the page and the commands.

    with crossview.open("labels") as project:
        for take in project.takes():
            for mask in take.masks():
                print(mask.object.name, mask.view, mask.frame, mask.array.sum())

Pictures are H x W x 3 uint8 arrays, upright RGB, and masks are H x W bool arrays. torch is imported when a model loads.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from app.errors import UserError
from app.project import StorageError
from app.workflows.runtime.progress import Progress
from crossview.functions import compare, evaluate, evaluate_timelines, match
from crossview.project import Project, open
from crossview.results import MatchResult, Timeline
from crossview.take import Attribute, Cameras, Mask, Object, ObjectClass, Suggestion, Take, View
from model_zoo import Candidate, Match, Matcher, ModelError, load_matcher
from model_zoo.imitation import DemoStep, Evidence, Pin, Step

if TYPE_CHECKING:
    from app.workflows.annotate.model_masks import Suggested
    from app.workflows.evaluate.egome_files import Report as TimelineEvaluation
    from app.workflows.evaluate.run_report import Evaluation
    from app.workflows.exporting import Summary as ExportSummary
    from app.workflows.importing import Report as ImportReport
    from app.workflows.predict.dataset import Pair, Pairs
    from app.workflows.prelabel import Report as PrelabelReport

# Their workflows would double the time that this package takes to import.
_IMPORTED_WHEN_USED = {
    "Evaluation": ("evaluate.run_report", "Evaluation"),
    "ExportSummary": ("exporting", "Summary"),
    "ImportReport": ("importing", "Report"),
    "Pair": ("predict.dataset", "Pair"),
    "Pairs": ("predict.dataset", "Pairs"),
    "PrelabelReport": ("prelabel", "Report"),
    "Suggested": ("annotate.model_masks", "Suggested"),
    "TimelineEvaluation": ("evaluate.egome_files", "Report"),
}

__all__ = [
    "Attribute",
    "Cameras",
    "Candidate",
    "DemoStep",
    "Evaluation",
    "Evidence",
    "ExportSummary",
    "ImportReport",
    "Mask",
    "Match",
    "MatchResult",
    "Matcher",
    "ModelError",
    "Object",
    "ObjectClass",
    "Pair",
    "Pairs",
    "Pin",
    "PrelabelReport",
    "Progress",
    "Project",
    "Step",
    "StorageError",
    "Suggested",
    "Suggestion",
    "Take",
    "Timeline",
    "TimelineEvaluation",
    "UserError",
    "View",
    "compare",
    "evaluate",
    "evaluate_timelines",
    "load_matcher",
    "match",
    "open",
]

if not TYPE_CHECKING:

    def __getattr__(name: str) -> Any:
        if name not in _IMPORTED_WHEN_USED:
            raise AttributeError(f"module 'crossview' has no attribute {name!r}")
        module, attribute = _IMPORTED_WHEN_USED[name]
        return getattr(import_module(f"app.workflows.{module}"), attribute)
