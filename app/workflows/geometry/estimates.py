"""Estimates a take's cameras where no calibration gives them, and keeps the result."""

from collections.abc import Iterable, Sequence

from app.project import View
from app.workflows.geometry import stored
from app.workflows.geometry.sightings import accepted_groups
from app.workflows.geometry.status import footing, status_of
from app.workflows.runtime.workspace import Workspace
from app.workflows.takes.timeline import moving
from model_zoo.geometry import Rig, Sighting
from model_zoo.geometry.estimation.matches import matches_of
from model_zoo.runtime.cache import Cache

_MOST_VIEWS = 8
"""The work grows with the number of pairs."""
_MOST_GROUPS = 100
_GROWTH = 1.5
"""By how much the matches must have grown for a new fit to be worth its seconds."""
_FEW_MATCHES = 3
_SURVEYS: Cache = Cache(32 << 20)


def estimate(workspace: Workspace, take_id: int, groups: Iterable[Sequence[Sighting]] = ()) -> Rig | None:
    """Return what `rig_of` does, after bringing the estimate up to date if no calibration is in use.

    Each of `groups` has sightings of one object at one moment, from sure matches. Accepted masks count as well.
    """
    rig = status_of(workspace, take_id).rig
    if rig and not rig.estimated:
        return rig
    with workspace.project.read() as reader:
        views, earlier = reader.views(take_id), stored.about(reader, take_id, "estimated")
        fixed = [view for view in moving(views) if view.role != "ego"][:_MOST_VIEWS]
        if len(fixed) < 2 or earlier.get("removed"):
            return rig
        matches = matches_of([*accepted_groups(workspace, reader, fixed, _MOST_GROUPS), *groups])
    ids = {view.id for view in fixed}
    count = sum(len(each.slack) for pair, each in matches.items() if ids.issuperset(pair))
    if earlier.get("footing") == footing(views) and count < _GROWTH * earlier["matches"] + _FEW_MATCHES:
        return rig
    # SciPy takes a while to import.
    from app.workflows.geometry.footage import survey_of
    from model_zoo.geometry.estimation.fitting import fit

    found = fit(_SURVEYS.get(_key(workspace, fixed), lambda: survey_of(workspace, fixed)), matches)
    with workspace.project.write() as writer:
        stored.save(writer, take_id, "estimated", found, footing=footing(views), matches=count)
    return status_of(workspace, take_id).rig


def _key(workspace: Workspace, views: list[View]) -> tuple[object, ...]:
    return tuple((view.id, view.path, view.offset, workspace.clip(view).digest) for view in views)
