"""A project's comparisons: making them from videos, and finding their footage."""

import filecmp
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from app.errors import UserError
from app.formats.names import tidy
from app.media import Clip, Probe, probe
from app.project import Reader, Role, View, Writer
from app.project.comparisons import Comparison, Comparisons
from app.workflows.compare import length_of, require_procedure
from app.workflows.runtime.workspace import Workspace
from app.workflows.takes import MAX_NAME, add_view, kept

Source = int | Path
"""A view's id, or a video to copy into the project."""
_OFFERED = 200
"""Videos in one list to choose from. A search reaches the others."""


@dataclass(frozen=True)
class Footage:
    """One side of a comparison. Its times run from its first frame."""

    view: View
    clip: Clip

    @property
    def length(self) -> float:
        return length_of(self.clip)


def frame_at(clip: Clip, time: float) -> int:
    """Return the frame nearest to so many seconds after the first."""
    return int(clip.frames[abs(clip.times - clip.times[0] - time).argmin()])


def footage_of(workspace: Workspace, reader: Reader, comparison: Comparison) -> tuple[Footage, Footage]:
    """Return the demonstration and the imitation."""
    shown, tried = reader.view(comparison.demonstration_id), reader.view(comparison.imitation_id)
    return Footage(shown, workspace.clip(shown)), Footage(tried, workspace.clip(tried))


def create(
    workspace: Workspace,
    demonstration: Source,
    imitations: Sequence[Source],
    name: str = "",
    copy: bool = True,
    probe: Probe = probe,
    demonstrate: bool = False,
) -> list[int]:
    """Compare each imitation with the demonstration: all or none. A pair that exists already is brought back.

    If they `demonstrate`, the imitations are further demonstrations of the procedure.
    """
    if any(isinstance(each, Path) for each in (demonstration, *imitations)):
        workspace.require_admin("add footage")
    if not imitations or demonstration in imitations:
        raise UserError("Choose a demonstration, and another video as its imitation.")
    with workspace.project.read() as reader:
        sources = _with_removed_views(reader, demonstration, imitations)
        clips = [probe(each, None) if isinstance(each, Path) else workspace.clip(reader.view(each)) for each in sources]
    for clip in clips:
        require_procedure(clip)
    new = [clip for clip, each in zip(clips, sources, strict=True) if isinstance(each, Path)]
    with kept(workspace, new, copy) as copies, workspace.project.write() as writer:
        added, store, ids = iter(copies), Comparisons(writer), []
        shown, *tried = (
            _add_video(writer, next(added), "ego" if position else "exo") if isinstance(each, Path) else each
            for position, each in enumerate(sources)
        )
        earlier, given = {each.imitation_id: each for each in store.of_demonstration(shown)}, tidy(name)[:MAX_NAME]
        for view_id in dict.fromkeys(tried):
            own = writer.take(writer.view(view_id).take_id).name
            title = f"{given}: {own}" if given and len(tried) > 1 else given or own
            if found := earlier.get(view_id):
                _bring_back(writer, found, title if given else found.name)
            ids.append(found.id if found else store.add(title, shown, view_id))
            if demonstrate:
                store.update(ids[-1], extra=store.get(ids[-1]).extra | {"demonstrates": True})
        return ids


def remove(workspace: Workspace, comparison_id: int) -> None:
    """Its timeline stays, and comes back if the same two videos are compared again."""
    workspace.require_admin("remove a comparison")
    with workspace.project.write() as writer:
        Comparisons(writer).update(comparison_id, removed=True)


def give_credit(workspace: Workspace, comparison_id: int, credit: str) -> None:
    """Say whose footage it is. The page and the report show that."""
    with workspace.project.write() as writer:
        store = Comparisons(writer)
        store.update(comparison_id, extra=store.get(comparison_id).extra | {"credit": credit})


def credit_of(comparison: Comparison) -> str:
    return str(comparison.extra.get("credit", ""))


def videos(workspace: Workspace, comparison_id: int | None, containing: str = "") -> tuple[dict[int, str], bool]:
    """Return the titles of views to choose from, by id, and whether there are more.

    With no search, that comparison's demonstration comes first. Then come the newest.
    """
    with workspace.project.read() as reader:
        store, titles = Comparisons(reader), {}
        if comparison_id and not containing:
            view = reader.view(store.get(comparison_id).demonstration_id)
            titles[view.id] = title_of(reader, view)
        found = store.videos(containing.strip(), _OFFERED + 1)
    titles |= {view_id: _title(take, name) for view_id, take, name in found[:_OFFERED]}
    return titles, len(found) > _OFFERED


def title_of(reader: Reader, view: View) -> str:
    return _title(reader.take(view.take_id).name, view.name)


def _title(take: str, view: str) -> str:
    return take if take == view else f"{take} · {view}"


def _with_removed_views(reader: Reader, demonstration: Source, imitations: Sequence[Source]) -> list[Source]:
    """Put a removed comparison's own views in place of new copies of its two videos."""
    shown, tried = demonstration, list(imitations)
    for comparison in reversed(Comparisons(reader).all(removed=True)):
        if _is_video_of(shown, reader.view(comparison.demonstration_id)):
            view = reader.view(comparison.imitation_id)
            for position in [n for n, each in enumerate(tried) if _is_video_of(each, view)]:
                shown, tried[position] = comparison.demonstration_id, view.id
    return [shown, *tried]


def _is_video_of(source: Source, view: View) -> bool:
    if isinstance(source, Path):
        return source.is_file() and view.path.is_file() and filecmp.cmp(source, view.path, shallow=False)
    return source == view.id


def _bring_back(writer: Writer, comparison: Comparison, name: str) -> None:
    """A removed take's timeline is neither scored nor exported, so its takes come back with it."""
    Comparisons(writer).update(comparison.id, removed=False, name=name)
    for view_id in (comparison.demonstration_id, comparison.imitation_id):
        writer.update_take(writer.view(view_id).take_id, removed=False)


def _add_video(writer: Writer, clip: Clip, role: Role) -> int:
    """Each is a take of its own, because the two were not recorded at the same time."""
    name = tidy(clip.path.stem)[:MAX_NAME] or "video"
    return add_view(writer, writer.add_take(name), name, role, clip)
