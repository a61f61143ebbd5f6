"""Makes, lists and edits takes."""

import itertools
import unicodedata
from collections.abc import Sequence
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass
from pathlib import Path
from typing import Any, get_args

from app.errors import UserError
from app.formats.names import on_one_line, printable, tidy
from app.media import Clip, Probe, probe
from app.project import Reader, Role, Split, Take, View, Writer
from app.workflows.runtime.workspace import Workspace
from app.workflows.takes.uploads import copied

MAX_NAME = 200
MAX_VIEWS = 16
MAX_OFFSET = 24 * 3600


@dataclass(frozen=True)
class Listed:
    take: Take
    views: list[View]
    objects: int

    @property
    def frames(self) -> int:
        return max((view.frame_count for view in self.views), default=0)

    @property
    def missing(self) -> list[View]:
        return [view for view in self.views if not view.path.exists()]


def add_view(
    writer: Writer,
    take_id: int,
    name: str,
    role: Role,
    clip: Clip,
    offset: float = 0.0,
    extra: dict[str, Any] | None = None,
) -> int:
    return writer.add_view(take_id, name, role, offset=offset, extra=extra, **view_fields(clip))


def view_fields(clip: Clip) -> dict[str, Any]:
    """Return what the store keeps of a clip."""
    require_storable(clip.path)
    size = {"width": clip.width, "height": clip.height, "frame_count": len(clip.frames)}
    return {"path": clip.path, "frame_index": clip.to_bytes(), **size}


def require_storable(path: Path) -> None:
    if printable(str(path)) != str(path):
        raise UserError(f"The path {str(path)!a} is not valid Unicode. Rename the file or its folder.")


def create_take(
    workspace: Workspace,
    name: str,
    ego: Path,
    exos: Sequence[Path],
    copy: bool,
    fps: float | None = None,
    split: str | None = None,
    probe: Probe = probe,
    egos: int = 1,
) -> int:
    """Add a take, whole or not at all. A blank name becomes the first file's; `fps` is for folders of frames.

    The first `egos` of all its files are first-person views.
    """
    workspace.require_admin("add footage")
    _require_room(1 + len(exos))
    if not 0 <= egos <= 1 + len(exos):
        raise UserError(f"From 0 to {1 + len(exos)} of these views can be ego views, not {egos}.")
    name, split = checked_name(name) if name.strip() else "", checked_split(split)
    footage = [probe(path, fps) for path in (ego, *exos)]
    with kept(workspace, footage, copy) as clips, workspace.project.write() as writer:
        take_id = writer.add_take(name or _name_of(clips[0]), split)
        for position, clip in enumerate(clips):
            role: Role = "ego" if position < egos else "exo"
            add_view(writer, take_id, _free_name(writer, take_id, clip), role, clip, first_offset(clip, clips))
        return take_id


def add_exos(workspace: Workspace, take_id: int, paths: Sequence[Path], copy: bool, fps: float | None = None) -> None:
    """Add exo views to a take: all or none."""
    workspace.require_admin("add footage")
    if not paths:
        raise UserError("Give a video, a photo or a folder of frames to add.")
    others = [workspace.clip(view) for view in describe_take(workspace, take_id).views]
    _require_room(len(others) + len(paths))
    with kept(workspace, [probe(path, fps) for path in paths], copy) as clips, workspace.project.write() as writer:
        for clip in clips:
            offset = first_offset(clip, others + clips)
            add_view(writer, take_id, _free_name(writer, take_id, clip), "exo", clip, offset)


def list_takes(
    workspace: Workspace, containing: str = "", removed: bool = False, start: int = 0, count: int | None = None
) -> tuple[list[Listed], int]:
    """Return `count` of the takes whose name contains the text, and how many there are in all."""
    with workspace.project.read() as reader:
        found = reader.takes(containing.strip(), removed=removed)
        return [_listed(reader, take) for take in found[start:][:count]], len(found)


def takes_in(workspace: Workspace, split: str | None, containing: str) -> list[Take]:
    """Return the takes of one split, or of "none", or with None of any, whose name contains the text."""
    splits = [checked_split(split)] if split else [None, *get_args(Split)]
    with workspace.project.read() as reader:
        return [take for take in reader.takes(containing.strip()) if take.split in splits]


def chosen_takes(workspace: Workspace, names: Sequence[str], split: str | None) -> list[int]:
    """Return the ids of the takes with these names or ids or, with none, of all; in a `split`, if one is given."""
    fitting = [take.id for take in takes_in(workspace, split, "")]
    named = [find_take(workspace, name).take.id for name in names]
    return [take_id for take_id in dict.fromkeys(named) if not split or take_id in fitting] if named else fitting


def describe_take(workspace: Workspace, take_id: int) -> Listed:
    with workspace.project.read() as reader:
        return _listed(reader, reader.take(take_id))


def find_take(workspace: Workspace, name_or_id: str) -> Listed:
    """Return the one take with this id or this exact name. `id:` or `name:` before it says which is meant."""
    with workspace.project.read() as reader:
        everything = reader.takes() + reader.takes(removed=True)
        text = on_one_line(name_or_id)
        found = [take for take in everything if text in (f"id:{take.id}", f"name:{take.name}")]
        found = found or [take for take in everything if text in (str(take.id), take.name)]
        if len(found) > 1:
            ways = " or ".join(f"id:{take.id} for “{take.name}”{' (removed)' * take.removed}" for take in found)
            raise UserError(f"Several takes have the name or the id {text}. Give {ways}.")
        if not found:
            raise UserError(f"This project has no take {name_or_id}.")
        return _listed(reader, found[0])


def find_view(listed: Listed, name: str) -> View:
    for view in listed.views:
        if view.name == name:
            return view
    raise UserError(f"{listed.take.name} has no view {name}. It has {', '.join(view.name for view in listed.views)}.")


def find_objects(workspace: Workspace, take_id: int, names: Sequence[str | int] | None) -> list[int]:
    """Return the ids of the take's objects with these names or ids; with none given, of all. An int is only an id."""
    with workspace.project.read() as reader:
        take, things = reader.take(take_id), reader.objects(take_id)
    ids = [] if names else [thing.id for thing in things]
    for name in names or ():
        if not (named := [thing.id for thing in things if name in (thing.name, thing.id, str(thing.id))]):
            raise UserError(f"The take {take.name!r} has no object {name!r}.")
        ids += named
    return ids


def rename(workspace: Workspace, take_id: int, name: str) -> None:
    update_all(workspace, [take_id], name=checked_name(name))


def set_split(workspace: Workspace, take_id: int, split: str | None) -> None:
    update_all(workspace, [take_id], split=checked_split(split))


def set_removed(workspace: Workspace, take_id: int, removed: bool) -> None:
    set_all_removed(workspace, [take_id], removed)


def set_all_removed(workspace: Workspace, take_ids: Sequence[int], removed: bool) -> None:
    """Hide takes, or bring them back. Their masks and files stay."""
    workspace.require_admin("remove or restore a take")
    update_all(workspace, take_ids, removed=removed)


def set_ego(workspace: Workspace, take_id: int, view_id: int | None) -> None:
    """Make this view the take's ego view, and the others exo. With None, it has no ego view."""
    with workspace.project.write() as writer:
        for view in writer.views(take_id):
            writer.update_view(view.id, role="ego" if view.id == view_id else "exo")


def set_role(workspace: Workspace, view_id: int, role: str) -> None:
    """The take's other views keep theirs."""
    if role not in get_args(Role):
        raise UserError(f"A view is ego or exo, not {role}.")
    with workspace.project.write() as writer:
        writer.update_view(writer.view(view_id).id, role=role)


def set_view_removed(workspace: Workspace, take_id: int, name: str, removed: bool) -> None:
    """Hide a view with its masks, or bring them back."""
    workspace.require_admin("remove or restore a view")
    with workspace.project.write() as writer:
        take, views = writer.take(take_id), writer.views(take_id, removed=not removed)
        if not removed and name not in (view.name for view in views):
            raise UserError(f"{take.name} has no removed view {name}.")
        view = find_view(Listed(take, views, 0), name)
        if removed and len(views) == 1:
            raise UserError(f"{name} is the only view of {take.name}. Remove the take instead.")
        _require_room(len(writer.views(take_id)) + (not removed))
        writer.update_view(view.id, removed=removed)


def set_offset(workspace: Workspace, view_id: int, amount: float, in_frames: bool = False) -> None:
    """Say at what time of the take this view starts, in seconds or its own frames. Masks stay on their frames."""
    with workspace.project.read() as reader:
        clip = workspace.clip(reader.view(view_id))
    seconds = amount * (clip.frame_seconds if in_frames else 1)
    if not abs(seconds) <= MAX_OFFSET:
        raise UserError(f"An offset must be a number of seconds between -{MAX_OFFSET} and {MAX_OFFSET}.")
    with workspace.project.write() as writer:
        writer.update_view(view_id, offset=float(seconds))


def kept(workspace: Workspace, clips: list[Clip], copy: bool) -> AbstractContextManager[list[Clip]]:
    """Yield the clips as views are to name them: where they are, or as copies in the project."""
    return copied(workspace, clips) if copy else nullcontext(clips)


def first_offset(clip: Clip, clips: Sequence[Clip]) -> float:
    """A folder's numbers are taken as the take's, unless they cannot be: then it starts with the others."""
    if clip.kind != "folder":
        return 0.0
    moving = [other for other in clips if other.kind != "picture"]
    counts_from_one = clip.frames[0] == 1 and clip.frames[-1] == len(clip.frames)
    apart = max(other.times[0] for other in moving) >= min(other.duration for other in moving)
    beside_video = any(other.kind == "video" for other in moving)
    return -float(clip.times[0]) if apart or (counts_from_one and beside_video) else 0.0


def _listed(reader: Reader, take: Take) -> Listed:
    return Listed(take, reader.views(take.id), len(reader.objects(take.id)))


def update_all(workspace: Workspace, take_ids: Sequence[int], **fields: Any) -> None:
    with workspace.project.write() as writer:
        for take_id in take_ids:
            writer.update_take(writer.take(take_id).id, **fields)


def checked_name(name: str, what: str = "A name") -> str:
    name = on_one_line(name) if isinstance(name, str) else ""
    if not name or len(name) > MAX_NAME or any(unicodedata.category(letter) in ("Cc", "Cs") for letter in name):
        raise UserError(f"{what} needs 1 to {MAX_NAME} printable characters.")
    return name


def _name_of(clip: Clip) -> str:
    name = clip.path.name if clip.kind == "folder" else clip.path.stem
    return tidy(name)[:MAX_NAME] or "view"


def _free_name(reader: Reader, take_id: int, clip: Clip) -> str:
    # Exports name folders after views, and some file systems ignore case.
    taken = {view.name.casefold() for removed in (False, True) for view in reader.views(take_id, removed)}
    names = itertools.chain([_name_of(clip)], (f"{_name_of(clip)}-{number}" for number in itertools.count(2)))
    return next(name for name in names if name.casefold() not in taken)


def checked_split(split: str | None) -> Any:
    split = (split or "none").lower()
    if split not in (*get_args(Split), "none"):
        raise UserError(f"The split must be train, val, test or none, not {split}.")
    return None if split == "none" else split


def _require_room(views: int) -> None:
    if views > MAX_VIEWS:
        raise UserError(f"A take can have at most {MAX_VIEWS} views. For frames, give their folder, not each file.")
