"""Comments on a take: pinned to an object, a place or a stretch of time, answered, and resolved."""

from typing import Annotated, Any

from pydantic import BaseModel, ConfigDict, Field

from app.errors import UserError
from app.formats.names import printable
from app.project import Reader
from app.project.comments import add_comment, comments_of, get_comment, update_comment
from app.workflows.runtime.ids import Id
from app.workflows.runtime.workspace import Workspace

LONGEST = 4000
MOST_IN_A_TAKE = 2000


class Draft(BaseModel):
    model_config = ConfigDict(allow_inf_nan=False)

    token: Annotated[str, Field(min_length=1, max_length=100, pattern=r"^[\w-]+$")]
    take_id: Id
    text: Annotated[str, Field(max_length=LONGEST)]
    reply_to: Id | None = None
    object_id: Id | None = None
    view_id: Id | None = None
    point: tuple[float, float] | None = None
    span: tuple[float, float] | None = None


def add(workspace: Workspace, draft: Draft) -> int:
    """A reply has its comment's place, and none of its own."""
    if not (text := "\n".join(map(printable, draft.text.strip().splitlines()))):
        raise UserError("Write something first.")
    with workspace.project.write() as writer:
        take = writer.live_take(draft.take_id)
        if len(comments_of(writer, take.id)) >= MOST_IN_A_TAKE:
            raise UserError(f"A take can have {MOST_IN_A_TAKE:,} comments. Delete some that are resolved.")
        place = _as_reply(writer, draft, draft.reply_to) if draft.reply_to else _pin(writer, draft)
        return add_comment(writer, take.id, draft.token, text=text, author=workspace.author, **place)


def resolve(workspace: Workspace, comment_id: int, resolved: bool) -> None:
    with workspace.project.write() as writer:
        update_comment(writer, get_comment(writer, comment_id), resolved_by=workspace.author if resolved else None)


def delete(workspace: Workspace, comment_id: int) -> None:
    """Its replies go with it."""
    with workspace.project.write() as writer:
        if (comment := get_comment(writer, comment_id)).author != workspace.author:
            workspace.require_admin("delete another person's comment")
        update_comment(writer, comment, deleted=True)


def threads(workspace: Workspace, take_id: int) -> list[dict[str, Any]]:
    """Each comment has its `replies`, and the names of what it is pinned to."""
    with workspace.project.read() as reader:
        every = comments_of(reader, take_id)
        views = {view.id: view.name for view in reader.views(take_id)}
        names = {thing.id: f"{thing.name} (deleted)" for thing in reader.objects(take_id, deleted=True)}
        names |= {thing.id: thing.name for thing in reader.objects(take_id)}
    found: dict[int, dict[str, Any]] = {
        each.id: vars(each)
        | {"object": names.get(each.object_id or 0), "view": views.get(each.view_id or 0), "replies": []}
        for each in every
        if each.reply_to is None
    }
    for each in every:
        if each.reply_to in found:
            found[each.reply_to]["replies"].append(vars(each))
    return list(found.values())


def _as_reply(reader: Reader, draft: Draft, comment_id: int) -> dict[str, Any]:
    comment = get_comment(reader, comment_id)
    if comment.take_id != draft.take_id:
        raise UserError("That comment is of another take.")
    return {"reply_to": comment.reply_to or comment.id}


def _pin(reader: Reader, draft: Draft) -> dict[str, Any]:
    if draft.object_id is not None and reader.object(draft.object_id).take_id != draft.take_id:
        raise UserError("That object is in another take.")
    if draft.view_id is not None and reader.view(draft.view_id).take_id != draft.take_id:
        raise UserError("That view is of another take.")
    if draft.point and draft.view_id is None:
        raise UserError("A place needs a view.")
    if draft.span and draft.span[1] < draft.span[0]:
        raise UserError("A comment cannot end before it starts.")
    start, end = draft.span or (None, None)
    return {"object_id": draft.object_id, "view_id": draft.view_id, "point": draft.point, "start": start, "end": end}
