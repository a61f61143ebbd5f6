"""A comparison as the page shows it."""

from dataclasses import asdict, dataclass
from typing import Annotated, Any

import numpy as np
from pydantic import BaseModel, ConfigDict, Field

from app.project.comparisons import Comparison, Comparisons
from app.workflows.compare import analysis, charts, segments
from app.workflows.compare.library import Footage, footage_of, frame_at, title_of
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
        revision = store.in_force(comparison.id)
        beside = [other.id if (other := store.beside(comparison.id, way)) else None for way in (False, True)]
        steps = [
            # The slider only chooses between these two, by the step's score.
            asdict(each) | {"above": segments.kind_at(each, 0), "below": segments.kind_at(each, 2)}
            for each in segments.in_order(timeline)
        ]
        return {
            "id": comparison.id,
            "name": comparison.name,
            **dict(zip(("previous", "next"), beside, strict=True)),
            "videos": {
                side: _video(title_of(reader, footage.view), footage)
                for side, footage in (("demo_span", demo), ("span", imitation))
            },
            "steps": steps,
            "error_kinds": ERRORS,
            "needs_analysis": analysis.is_new(store, comparison.id),
            "headline": segments.headline(timeline, detection, comparison.failed_somewhere),
            "figure": charts.errors_over_time(detection, imitation.length, demo.length) if detection else None,
            "revision": revision.id if revision else 0,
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
            own, theirs = segments.alignment(*stored, imitation.length, demo.length)
            if demo_time is None:
                demo_time = float(np.interp(time or 0, own, theirs))
            if time is None:
                dense = np.linspace(own[0], own[-1], 20_000)
                time = float(dense[abs(np.interp(dense, own, theirs) - demo_time).argmin()])
        videos = {"span": imitation, "demo_span": demo}
        times = {"span": min(max(time, 0), imitation.length), "demo_span": min(max(demo_time, 0), demo.length)}
        frames = {side: frame_at(video.clip, times[side]) for side, video in videos.items()}
        wanted = {
            side: (videos[side].clip, n, request.side) for side, n in frames.items() if n != request.held.get(side)
        }
        take_times = {side: workspace.time_of(videos[side].view, frame) for side, frame in frames.items()}
        return Moment(times, take_times, frames, *moments.previews(workspace, wanted))


def _video(name: str, footage: Footage) -> dict[str, Any]:
    where = {"take_id": footage.view.take_id, "view_id": footage.view.id}
    return {"name": name, "length": footage.length, "interval": footage.clip.interval, **where}
