"""Estimates a take's cameras where no calibration gives them, and keeps the result."""

from collections.abc import Iterable, Sequence
from contextlib import suppress
from typing import NamedTuple

from app.errors import UserError
from app.project import Reader, View
from app.workflows.geometry import stored
from app.workflows.geometry.sightings import accepted_groups
from app.workflows.geometry.status import footing, status_of
from app.workflows.runtime.jobs import Job
from app.workflows.runtime.progress import Progress, unwatched
from app.workflows.runtime.workspace import Workspace
from app.workflows.takes.timeline import moving
from model_zoo.geometry import Rig, Sighting
from model_zoo.geometry.estimation.matches import Matches, Pair, matches_of
from model_zoo.runtime.cache import Cache
from model_zoo.runtime.priority import Urgency

_MOST_VIEWS = 8
"""The work grows with the number of pairs."""
_MOST_GROUPS = 100
_GROWTH = 1.5
"""By how much the matches must have grown for a new fit to be worth its seconds."""
_FEW_MATCHES = 3
_SURVEYS: Cache = Cache(32 << 20)
_LABEL = "Estimating the cameras"
_NO_FIT = (
    "No estimate fits these videos. It needs cameras that stand still and are in step, "
    "and somebody who moves in sight of them for ten seconds or more. "
    "Two cameras also need accepted masks in both, at eight or more places."
)


class _Plan(NamedTuple):
    views: list[View]
    matches: dict[Pair, Matches]
    footing: list[list[object]]

    @property
    def match_count(self) -> int:
        return sum(len(each.slack) for each in self.matches.values())


def estimate(
    workspace: Workspace, take_id: int, groups: Iterable[Sequence[Sighting]] = (), progress: Progress = unwatched
) -> Rig | None:
    """Return what `rig_of` does, after bringing the estimate up to date if no calibration is in use.

    Each of `groups` has sightings of one object at one moment, from sure matches. Accepted masks count as well.
    """
    if plan := _due(workspace, take_id, groups):
        _carry_out(workspace, plan, progress)
    return status_of(workspace, take_id).rig


def start_if_due(workspace: Workspace, take_id: int) -> None:
    """Bring the estimate up to date while the processor has nothing better to do."""
    key = "estimate", take_id
    if all(job.key != key for job in workspace.jobs.running()) and (plan := _due(workspace, take_id, ())):

        def work(job: Job) -> None:
            with suppress(UserError):  # The view whose file is gone says so itself.
                _carry_out(workspace, plan, job.progress)

        workspace.jobs.start(_LABEL, work, Urgency.PREFETCH, key, take_id)


def start_anew(workspace: Workspace, take_id: int) -> Job:
    """Estimate because a person asks, also after they have removed an estimate. The job's result is a sentence."""
    if status_of(workspace, take_id).origin == "calibrated":
        raise UserError("This take is calibrated, which is better than an estimate. To have one, remove that first.")
    with workspace.project.read() as reader:
        reader.live_take(take_id)
        plan = _plan(workspace, reader, take_id, ())
    if plan is None:
        raise UserError("An estimate needs videos from two or more fixed exo cameras.")

    def work(job: Job) -> str:
        _carry_out(workspace, plan, job.progress)
        status = status_of(workspace, take_id)
        if status.rig is None:
            raise UserError(status.warning or _NO_FIT)
        return " ".join(status.lines)

    return workspace.jobs.start(_LABEL, work, key=("estimate", take_id), take_id=take_id)


def _due(workspace: Workspace, take_id: int, groups: Iterable[Sequence[Sighting]]) -> _Plan | None:
    if status_of(workspace, take_id).origin == "calibrated":
        return None
    with workspace.project.read() as reader:
        earlier = stored.about(reader, take_id, "estimated")
        plan = None if earlier.get("removed") else _plan(workspace, reader, take_id, groups)
    if plan is None or earlier.get("footing") != plan.footing:
        return plan
    return plan if plan.match_count >= _GROWTH * earlier["matches"] + _FEW_MATCHES else None


def _plan(workspace: Workspace, reader: Reader, take_id: int, groups: Iterable[Sequence[Sighting]]) -> _Plan | None:
    views = reader.views(take_id)
    fixed = [view for view in moving(views) if view.role != "ego"][:_MOST_VIEWS]
    if len(fixed) < 2:
        return None
    ids = {view.id for view in fixed}
    matches = matches_of([*accepted_groups(workspace, reader, fixed, _MOST_GROUPS), *groups])
    return _Plan(fixed, {pair: each for pair, each in matches.items() if ids.issuperset(pair)}, footing(views))


def _carry_out(workspace: Workspace, plan: _Plan, progress: Progress) -> None:
    # SciPy takes a while to import.
    from app.workflows.geometry.footage import survey_of
    from model_zoo.geometry.estimation.fitting import fit

    key = tuple((view.id, view.path, view.offset, workspace.clip(view).digest) for view in plan.views)
    rig = fit(_SURVEYS.get(key, lambda: survey_of(workspace, plan.views, progress)), plan.matches)
    with workspace.project.write() as writer:
        stored.save(writer, plan.views[0].take_id, "estimated", rig, footing=plan.footing, matches=plan.match_count)
