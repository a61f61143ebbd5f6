"""A comparison as the page shows it."""

from dataclasses import asdict, dataclass
from typing import Annotated, Any

import numpy as np
from pydantic import BaseModel, ConfigDict, Field

from app.formats.words import counted
from app.project import Reader, Split
from app.project.comparisons import Comparison, Comparisons
from app.project.procedures import Procedure
from app.project.segments import Segment
from app.workflows.compare import analysis, charts, guidance, naming, procedures, segments, step_names
from app.workflows.compare.library import Footage, credit_of, footage_of, frame_at, title_of
from app.workflows.runtime.ids import Id
from app.workflows.runtime.workspace import Workspace
from app.workflows.viewer import moments
from app.workflows.viewer.summaries import LISTED_TAKES
from model_zoo.imitation import ERRORS
from model_zoo.runtime.priority import Urgency, urgency

_LISTED_REVISIONS = 100


class PlayerRequest(BaseModel):
    """Where the players should stand. One time may be left out: that player then follows the other."""

    model_config = ConfigDict(allow_inf_nan=False)

    comparison_id: Id
    time: float | None = None
    demo_time: float | None = None
    side: Annotated[int, Field(ge=16, le=8192)]
    held: dict[str, Id] = {}


@dataclass(frozen=True)
class Moment:
    times: dict[str, float]
    take_times: dict[str, float]
    """The same moments in each video's take."""
    frames: dict[str, int]
    pictures: dict[str, bytes]
    errors: dict[str, str]


def find(workspace: Workspace, containing: str) -> list[Comparison]:
    with workspace.project.read() as reader:
        return Comparisons(reader).all(containing, LISTED_TAKES)


def open_comparison(workspace: Workspace, comparison_id: int | None) -> dict[str, Any] | None:
    """Return the comparison or, if it is gone, the nearest one. None if the project has none."""
    with workspace.project.read() as reader:
        store, wanted = Comparisons(reader), comparison_id or 0
        comparison = store.beside(wanted - 1, forwards=True) or store.beside(wanted, forwards=False)
        if comparison is None:
            return None
        demo, imitation = footage_of(workspace, reader, comparison)
        timeline, detection = store.segments(comparison.id), store.detection(comparison.id)
        revision, basis = store.in_force(comparison.id), store.basis(comparison.id)
        procedure, pins = store.procedure(comparison.id), store.hints(comparison.id).pins
        doubtful = segments.most_doubtful(timeline, pins)
        beside = [other.id if (other := store.beside(comparison.id, way)) else None for way in (False, True)]
        return {
            "id": comparison.id,
            "name": comparison.name,
            **dict(zip(("previous", "next"), beside, strict=True)),
            "videos": {
                side: _video(title_of(reader, footage.view), footage)
                for side, footage in (("demo_span", demo), ("span", imitation))
            },
            "credit": credit_of(comparison),
            "demonstrates": comparison.demonstrates,
            "standing": _standing(reader.take(imitation.view.take_id).split),
            "steps": _steps(timeline, procedure),
            "pins": pins,
            "most_doubtful": doubtful.id if doubtful else None,
            "drew_on": basis.sentence if basis else "",
            "error_kinds": ERRORS,
            "needs_analysis": analysis.is_new(store, comparison.id)
            and not analysis.is_running(workspace, comparison.id),
            "headline": segments.headline(timeline, detection, comparison.failed_somewhere),
            "figure": charts.errors_over_time(detection, imitation.length, demo.length, pins) if detection else None,
            "revision": max(revision.id if revision else 0, procedure.revision or 0),
            "undo": bool(store.to_undo(comparison.id)),
            "redo": bool(store.to_redo(comparison.id)),
            "history": store.history(comparison.id, _LISTED_REVISIONS),
        }


def show(workspace: Workspace, request: PlayerRequest) -> Moment:
    with urgency(Urgency.CLICK), workspace.project.read() as reader:
        store = Comparisons(reader)
        demo, imitation = footage_of(workspace, reader, store.get(request.comparison_id))
        time, demo_time = request.time, request.demo_time
        if time is None or demo_time is None:
            stored = store.segments(request.comparison_id), store.detection(request.comparison_id)
            pins = store.hints(request.comparison_id).pins
            own, theirs = segments.alignment(*stored, pins, imitation.length, demo.length)
            if demo_time is None:
                demo_time = float(np.interp(time or 0, own, theirs))
            if time is None:
                dense = np.append([pin.time for pin in pins], np.linspace(own[0], own[-1], 20_000))
                time = float(dense[abs(np.interp(dense, own, theirs) - demo_time).argmin()])
        videos = {"span": imitation, "demo_span": demo}
        times = {"span": min(max(time, 0), imitation.length), "demo_span": min(max(demo_time, 0), demo.length)}
        frames = {side: frame_at(video.clip, times[side]) for side, video in videos.items()}
        wanted = {
            side: (videos[side].clip, n, request.side) for side, n in frames.items() if n != request.held.get(side)
        }
        take_times = {side: workspace.time_of(videos[side].view, frame) for side, frame in frames.items()}
        return Moment(times, take_times, frames, *moments.previews(workspace, wanted))


def open_procedure(workspace: Workspace, comparison_id: int) -> dict[str, Any]:
    """Return the procedure as its form has it, and the timelines that are its examples."""
    with workspace.project.read() as reader:
        store = Comparisons(reader)
        shown, procedure = store.get(comparison_id).demonstration_id, store.procedure(comparison_id)
        imitations = sum(not each.removed for each in store.of_demonstration(shown))
        return {
            "name": title_of(reader, reader.view(shown)),
            "rows": procedures.rows_of(procedure),
            "revision": procedure.revision or 0,
            "credit": _credit(procedure, imitations),
            "naming": naming.offer(workspace) if step_names.unnamed(workspace, shown) else None,
            "examples": _examples(reader, shown),
        }


def _standing(split: Split | None) -> str:
    if split in ("val", "test"):
        return f"Its take is held out for {split}, so it is no example for the other imitations."
    return "This timeline is now an example for the demonstration's other imitations."


def _credit(procedure: Procedure, imitations: int) -> str:
    if not procedure.steps:
        return "It has no steps yet. Type or paste them, import a file, or have the detector find them."
    made = f"Last changed by {procedure.author}." if procedure.revision else f"Found by {procedure.author}."
    namers = " and ".join(sorted({step.named_by for step in procedure.steps if step.named_by}))
    shared = f" Shared by {imitations:,} comparisons." if imitations > 1 else ""
    return made + shared + (f" Grey names are by {namers}." if namers else "")


def _examples(reader: Reader, demonstration_id: int) -> list[dict[str, Any]]:
    return [
        {
            "id": each.comparison.id,
            "name": each.comparison.name,
            "state": "further demonstration" if each.comparison.demonstrates else "imitation",
            "accepted": "all steps" if each.finished else counted(len(each.accepted), "step"),
        }
        for each in guidance.examples_of(reader, demonstration_id)[: guidance.MOST_EXAMPLES]
    ]


def _steps(timeline: list[Segment], procedure: Procedure) -> list[dict[str, Any]]:
    own = {step.id: {"number": n, "named_by": step.named_by} for n, step in enumerate(procedure.steps, 1)}
    swapped = {step_id for pair in procedure.inversions(timeline) for step_id in pair}
    return [
        # The slider only chooses between `above` and `below`, by the step's score.
        asdict(each)
        | {"above": segments.kind_at(each, 0), "below": segments.kind_at(each, 2), "swapped": each.step_id in swapped}
        | own.get(each.step_id or 0, {"number": None, "named_by": None})
        for each in segments.in_order(timeline)
    ]


def _video(name: str, footage: Footage) -> dict[str, Any]:
    where = {"take_id": footage.view.take_id, "view_id": footage.view.id}
    return {"name": name, "length": footage.length, "interval": footage.clip.interval, **where}
