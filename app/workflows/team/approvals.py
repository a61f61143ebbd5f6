"""Who may hand a take out, approve it or send it back."""

from dataclasses import dataclass
from typing import Any

from app.errors import UserError
from app.formats.words import counted
from app.project import Reader, Take
from app.project.comments import open_counts
from app.project.team import Accounts, Assignments, Status
from app.workflows.runtime.workspace import Workspace

_LISTED = 20


@dataclass(frozen=True)
class Inbox:
    sent_back: list[dict[str, Any]]
    """The first of the person's takes that came back, each with its count of open `comments`."""
    sent_back_count: int
    to_review: list[int]
    """The ids of the takes that are done, and are not their own."""


class Rules:
    """For one person, within one transaction."""

    def __init__(self, workspace: Workspace, reader: Reader) -> None:
        self._person, self._role = workspace.author, workspace.role
        self._is_logged_in = workspace.jobs.owner is not None
        self._store = Assignments(reader)
        self._open = open_counts(reader)
        self._reviewers = {name for name, role in Accounts(reader).roles().items() if role != "annotator"}

    def require_assignable(self, take: Take, assignee: str | None) -> None:
        """An annotator may pick up a take that is nobody's, and put down their own."""
        if self._role == "annotator" and {self._store.of(take.id)[0], assignee} - {None, self._person}:
            raise UserError(
                f"Only a reviewer or an admin can give “{take.name}” to somebody else, or take it from them."
            )

    def require_markable(self, take: Take, status: Status) -> None:
        if status not in ("reviewed", "sent back"):
            return
        if self._role == "annotator":
            raise UserError("Only a reviewer or an admin can approve a take, or send it back.")
        count = self._open.get(take.id, 0)
        if status == "sent back" and not count:
            raise UserError(f"Say in a comment what is wrong with “{take.name}”, before you send it back.")
        if status == "reviewed" and (others := self.others_who_must_approve(take.id)):
            raise UserError(f"“{take.name}” is your own work, so {' or '.join(others)} has to approve it.")
        if status == "reviewed" and count:
            raise UserError(f"“{take.name}” has {counted(count, 'open comment')}. Resolve them, or send it back.")

    def others_who_must_approve(self, take_id: int) -> list[str]:
        """A take is its assignee's work, and the work of whoever made most of its masks."""
        makers = {self._store.of(take_id)[0], self._store.main_author(take_id)}
        return sorted(self._reviewers - makers) if self._is_logged_in and self._person in makers else []


def inbox(workspace: Workspace) -> Inbox:
    """Without accounts, every take is the person's own."""
    with workspace.project.read() as reader:
        store, counts, rules = Assignments(reader), open_counts(reader), Rules(workspace, reader)
        is_alone = workspace.jobs.owner is None
        back = [each for each in store.with_status("sent back") if is_alone or each.assignee == workspace.author]
        done = [] if is_alone or workspace.role == "annotator" else store.with_status("done")
        # Only the person's own takes are looked into, since counting the masks of all would slow each refresh.
        own = (each.take_id for each in done if each.assignee == workspace.author)
        barred = set(filter(rules.others_who_must_approve, own))
    listed = [{"id": each.take_id, "name": each.name, "comments": counts.get(each.take_id, 0)} for each in back]
    return Inbox(listed[:_LISTED], len(listed), [each.take_id for each in done if each.take_id not in barred])
