"""Hands takes out, and says how far each take and each person has come."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, get_args

from app.errors import UserError
from app.project import Mark
from app.project.team import Accounts, Assignments, Status
from app.workflows.runtime.workspace import Workspace
from app.workflows.team import accounts

STATUSES: tuple[Status, ...] = get_args(Status)
_COUNTED = {
    "decided": (Mark.ACCEPTED, Mark.NOT_VISIBLE),
    "suggested": (Mark.SUGGESTED, Mark.SUGGESTED_NOT_VISIBLE),
    "doubtful": (Mark.DOUBTFUL,),
}


@dataclass(frozen=True)
class TeamProgress:
    assignable: list[str]
    people: list[dict[str, Any]]
    """Each has a `name` (empty for nobody), a count of `takes` for each status, and of `decided` masks."""
    takes: list[dict[str, Any]]
    found: list[int]
    """The id of each take that fits the filter, listed or not."""


def assign(workspace: Workspace, take_ids: Sequence[int], assignee: str | None, status: str | None) -> None:
    """None leaves either as it is. An empty `assignee` is nobody."""
    fields: dict[str, Any] = {}
    if status is not None:
        fields["status"] = checked_status(status)
    with workspace.project.write() as writer:
        if assignee is not None:
            fields["assignee"] = assignee or None
            if assignee and assignee != workspace.author:
                fields["assignee"] = accounts.find(Accounts(writer), assignee)
        for take_id in take_ids:
            Assignments(writer).change(writer.take(take_id).id, workspace.author, **fields)


def progress(
    workspace: Workspace,
    containing: str = "",
    assignee: str | None = None,
    status: str | None = None,
    start: int = 0,
    count: int | None = None,
) -> TeamProgress:
    with workspace.project.read() as reader:
        store, names = Assignments(reader), Accounts(reader).names() or [workspace.author]
        everything, decisions = store.all(), store.decisions()
        found = [
            each
            for each in everything
            if containing.casefold() in each.name.casefold()
            if assignee in (None, each.assignee or "") and status in (None, each.status)
        ]
        listed = found[start:][:count]
        marks = store.marks([each.take_id for each in listed])
    takes = [
        vars(each) | {kind: sum(marks.get((each.take_id, mark), 0) for mark in own) for kind, own in _COUNTED.items()}
        for each in listed
    ]
    held = Counter((each.assignee or "", each.status) for each in everything)
    people = [
        {"name": name, "takes": {each: held[name, each] for each in STATUSES}, "decided": decisions.get(name, 0)}
        for name in sorted({*names, *decisions, *(name for name, _ in held)}, key=lambda name: (not name, name))
    ]
    return TeamProgress(names, people, takes, [each.take_id for each in found])


def checked_status(status: str) -> Status:
    for known in STATUSES:
        if _letters(known) == _letters(status):
            return known
    raise UserError(f"A take's status is one of {', '.join(STATUSES)}; not {status!r}.")


def _letters(status: str) -> str:
    return "".join(filter(str.isalpha, status.lower()))
