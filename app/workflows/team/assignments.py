"""Hands takes out, and says how far each take and each person has come."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, get_args

from app.errors import UserError
from app.project import Mark, Reader
from app.project.team import Accounts, Assignments, Status
from app.workflows.runtime.workspace import Workspace
from app.workflows.team import accounts
from app.workflows.team.approvals import Rules

STATUSES: tuple[Status, ...] = get_args(Status)
_COUNTED = {
    "decided": (Mark.ACCEPTED, Mark.NOT_VISIBLE),
    "suggested": (Mark.SUGGESTED, Mark.SUGGESTED_NOT_VISIBLE),
    "doubtful": (Mark.DOUBTFUL,),
}


@dataclass(frozen=True)
class TeamProgress:
    people: list[dict[str, Any]]
    """Each has a `name` (empty for nobody), a `role`, a count of `takes` for each status, and of `decided` masks."""
    takes: list[dict[str, Any]]


def assign(workspace: Workspace, take_ids: Sequence[int], assignee: str | None, status: str | None) -> None:
    """Change all or none. None leaves either as it is. An empty `assignee` is nobody."""
    fields: dict[str, Any] = {}
    if status is not None:
        fields["status"] = checked_status(status)
    with workspace.project.write() as writer:
        if assignee is not None:
            fields["assignee"] = assignee or None
            if assignee and assignee != workspace.author:
                fields["assignee"] = accounts.find(Accounts(writer), assignee)
        store, rules = Assignments(writer), Rules(workspace, writer)
        for take in map(writer.take, take_ids):
            own = dict(fields)
            if "assignee" in fields:
                rules.require_assignable(take, fields["assignee"])
            if "status" in fields:
                rules.require_markable(take, fields["status"])
            if fields.get("status") == "sent back" and "assignee" not in fields:
                own["assignee"] = store.of(take.id)[0] or store.main_author(take.id)
            store.change(take.id, workspace.author, **own)


def progress(workspace: Workspace, with_takes: bool = True) -> TeamProgress:
    with workspace.project.read() as reader:
        store, roles = Assignments(reader), Accounts(reader).roles()
        everything, decisions = store.all(), store.decisions()
        listed = everything if with_takes else []
        counts = mask_counts(reader, [each.take_id for each in listed])
    held = Counter((each.assignee or "", each.status) for each in everything)
    names = {*(roles or [workspace.author]), *decisions, *(name for name, _ in held)}
    people = [
        {
            "name": name,
            "role": roles.get(name),
            "takes": {each: held[name, each] for each in STATUSES},
            "decided": decisions.get(name, 0),
        }
        for name in sorted(names, key=lambda name: (not name, name))
    ]
    return TeamProgress(people, [vars(each) | counts[each.take_id] for each in listed])


def mask_counts(reader: Reader, take_ids: Sequence[int]) -> dict[int, dict[str, int]]:
    """Count each take's decided, suggested and doubtful masks."""
    marks = Assignments(reader).marks(take_ids)
    return {
        take_id: {kind: sum(marks.get((take_id, mark), 0) for mark in own) for kind, own in _COUNTED.items()}
        for take_id in take_ids
    }


def checked_status(status: str) -> Status:
    for known in STATUSES:
        if _letters(known) == _letters(status):
            return known
    raise UserError(f"A take's status is one of {', '.join(STATUSES)}; not {status!r}.")


def _letters(status: str) -> str:
    return "".join(filter(str.isalpha, status.lower()))
