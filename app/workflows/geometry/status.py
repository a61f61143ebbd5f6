"""Which of a take's cameras are believed. One that contradicts the accepted masks is not used."""

from collections import Counter
from dataclasses import dataclass
from itertools import combinations
from typing import Literal
from weakref import WeakKeyDictionary

from app.project import Reader, View
from app.workflows.geometry import stored
from app.workflows.geometry.sightings import Group, accepted_groups
from app.workflows.runtime.changes import Changes
from app.workflows.runtime.workspace import Workspace
from model_zoo.geometry import Rig

Origin = Literal["calibrated", "estimated", "unknown"]
CONTRADICTS = 2.0
"""A misfit that a badly drawn or half hidden object does not explain."""
_GROUPS_CHECKED = 24


@dataclass(frozen=True)
class Status:
    rig: Rig | None
    """The cameras that are used."""
    summary: str
    """Says where they came from, or that there are none."""
    warning: str | None = None

    @property
    def origin(self) -> Origin:
        if self.rig is None:
            return "unknown"
        return "estimated" if self.rig.estimated else "calibrated"

    @property
    def lines(self) -> list[str]:
        return [self.summary, self.warning] if self.warning else [self.summary]


_LATEST: WeakKeyDictionary[Changes, tuple[object, Status]] = WeakKeyDictionary()


def status_of(workspace: Workspace, take_id: int) -> Status:
    version = workspace.changes.version(take_id)
    with workspace.project.read() as reader:
        key = take_id, version, [stored.about(reader, take_id, kind) for kind in stored.KINDS]
        latest = _LATEST.get(workspace.changes)
        if not latest or latest[0] != key:
            latest = _LATEST[workspace.changes] = key, _status(workspace, reader, take_id)
    return latest[1]


def footing(views: list[View]) -> list[list[object]]:
    """Return what an estimate rests on. It is void once that changes."""
    return [[view.id, view.offset, view.frame_count, view.role] for view in views]


def contradicted(rig: Rig, groups: list[Group]) -> set[int]:
    """Return the views that disagree with the others more often than not. Of two that do, either may be wrong."""
    pairs = [pair for group in groups for pair in combinations(group, 2) if all(rig.knows(*each[:2]) for each in pair)]
    checks = [((first.view, second.view), rig.misfit([first, second]) > CONTRADICTS) for first, second in pairs]
    dropped: set[int] = set()
    while checks := [(views, fails) for views, fails in checks if dropped.isdisjoint(views)]:
        tried = Counter(view for views, _ in checks for view in views)
        failed = Counter(view for views, fails in checks if fails for view in views)
        shares = {view: failed[view] / tried[view] for view in tried}
        if (worst := max(shares.values())) <= 0.5:
            break
        dropped |= {view for view, share in shares.items() if share == worst}
    return dropped


def _status(workspace: Workspace, reader: Reader, take_id: int) -> Status:
    views, warning = reader.views(take_id), None
    for kind in stored.KINDS:
        rig, about = stored.load(reader, take_id, kind), stored.about(reader, take_id, kind)
        if rig is None or (kind == "estimated" and about["footing"] != footing(views)):
            continue
        known = [view for view in views if view.id in rig.cameras]
        if wrong := contradicted(rig, accepted_groups(workspace, reader, known, _GROUPS_CHECKED)):
            names = ", ".join(view.name for view in known if view.id in wrong)
            warning = warning or f"The {kind} geometry of {names} does not fit the accepted masks, and is not used."
            rig = rig.without(wrong)
        if len(rig.cameras) > 1:
            names = ", ".join(view.name for view in known if view.id in rig.cameras)
            source = f"Calibrated by {about['source']}" if kind == "imported" else "Estimated from the videos"
            return Status(rig, f"{source}: {names}.", warning)
    return Status(None, "How the cameras stand is unknown.", warning)
