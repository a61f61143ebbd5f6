"""Finds the take that already has a folder's footage, whatever was added, moved or renamed since."""

from collections import defaultdict
from functools import cache, cached_property, lru_cache
from itertools import chain
from pathlib import Path
from typing import NamedTuple

from app.errors import UserError
from app.formats.names import folded
from app.media import Clip, probe
from app.media.fingerprint import difference, digest_of, is_copy
from app.media.folder import list_frames
from app.project import Take, View
from app.workflows.importing.recordings import CONTAINER, Footage, Group
from app.workflows.importing.session import Session
from app.workflows.takes import MAX_VIEWS
from app.workflows.takes.identity import fingerprint
from model_zoo.groups import grouped


class Match(NamedTuple):
    take: Take
    views: dict[Path, View]
    """The take's view for each piece of footage that it has."""


class KnownTakes:
    """The project's takes as they were when the import began."""

    def __init__(self, session: Session) -> None:
        self._session = session
        self._matched: set[int] = set()
        self._probe = lru_cache(MAX_VIEWS)(probe)
        self._of_size = cache(self._by_content)

    def find(self, group: Group, uid: str, whole_folder: bool) -> Match | None:
        """Return the take that was imported as `uid`, or else the one that has most of this footage."""
        if match := self._imported_as(uid, group) or self._with_footage(group, whole_folder):
            self._matched.add(match.take.id)
        return match

    def holders(self, group: Group) -> list[Take]:
        """Return the imported takes among which all of this footage is, if it is."""
        holders: dict[int, Take] = {}
        for footage in group.views:
            views = self._at.get(footage.path.parent) or self._showing(footage, group)
            if not (takes := [self._takes[view.take_id] for view in views if self._takes[view.take_id].origin]):
                return []
            holders[takes[0].id] = takes[0]
        return list(holders.values())

    def called(self, name: str) -> Take | None:
        """Return the take with this name, if only one has it."""
        takes = self._by_name.get(folded(name), [])
        return takes[0] if len(takes) == 1 else None

    def views(self, take: Take) -> list[View]:
        return self._views.get(take.id, [])

    def keys_by_name(self, take: Take) -> dict[str, str]:
        """Return the keys of the objects that were made here, and not imported."""
        with self._session.workspace.project.read() as reader:
            made = (thing for thing in reader.objects(take.id) if "key" not in thing.extra)
            return {thing.name: self._session.identity.of_object(thing) for thing in made}

    def grown(self, view: View, path: Path) -> Clip | None:
        """Return the view's folder as it is now, if it has gained frames and lost none."""
        before = self._session.workspace.clip(view)
        if view.path != path or before.kind != "folder":
            return None
        frames = set(zip(*list_frames(path), strict=True))
        if not frames > set(zip(before.frames.tolist(), before.names, strict=True)):
            return None
        # Frames that were cut from their video again, at a higher rate, also have all the old names.
        return probe(path, 1 / before.tick_seconds) if digest_of(before) == before.digest else None

    def _imported_as(self, uid: str, group: Group) -> Match | None:
        if not (take := self._by_origin.get(uid)):
            return None
        named = {view.name: view for view in self.views(take)}
        if all(footage.name in named for footage in group.views):
            return Match(take, {footage.path: named[footage.name] for footage in group.views})
        return self._sharing(group, take).get(take.id, Match(take, {}))

    def _with_footage(self, group: Group, whole_folder: bool) -> Match | None:
        def rank(match: Match) -> tuple[int, int, bool]:
            return len(match.views), -len(self.views(match.take)), folded(match.take.name) == folded(group.name)

        sharing = self._sharing(group).values()
        matches = [match for match in sharing if self._fits(match, group, whole_folder)]
        # Where several takes each have a part of the footage, none of them is this one.
        shared = {path for match in sharing if match.take.origin or match in matches for path in match.views}
        whole = sorted((match for match in matches if len(match.views) == len(shared)), key=rank, reverse=True)
        if len(whole) > 1 and rank(whole[0]) == rank(whole[1]):
            both = " and ".join(f"{match.take.name} (#{match.take.id})" for match in whole[:2])
            raise UserError(f"{both} both have this footage. Remove one, or name the take for its masks (--take).")
        return whole[0] if whole else None

    def _fits(self, match: Match, group: Group, whole_folder: bool) -> bool:
        """Cameras may have come or gone. But one that was swapped, or that is now another take's, makes a new take."""
        gone = [view for view in self.views(match.take) if view not in match.views.values()]
        new = {folded(footage.name) for footage in group.views if footage.path not in match.views}
        if match.take.id in self._matched:
            return False
        if match.take.origin is None:
            return not (gone and new)
        folders = {path.parent for path in match.views if path != self._session.tree.root} if whole_folder else ()
        is_still_here = any((folder / view.path.name).exists() for view in gone for folder in folders)
        return not is_still_here and new.isdisjoint(folded(view.name) for view in gone)

    def _sharing(self, group: Group, only: Take | None = None) -> dict[int, Match]:
        pairs = [(footage, view) for footage in group.views for view in self._showing(footage, group, only)]
        matches: dict[int, Match] = {}
        # Two cameras of one take may be copies of each other, and then their names decide.
        for footage, view in sorted(pairs, key=lambda pair: pair[0].name != pair[1].name):
            match = matches.setdefault(view.take_id, Match(self._takes[view.take_id], {}))
            if view not in match.views.values():
                match.views.setdefault(footage.path, view)
        return matches

    def _showing(self, footage: Footage, group: Group, only: Take | None = None) -> list[View]:
        """Return the views with this content. A copy that was imported elsewhere under another name is its own take."""
        if not self._takes:
            return []
        alike = self._of_size(_size(footage.path))
        views = [*alike.get(fingerprint(footage.path), ()), *alike.get(None, ())] if alike else []

        def is_related(view: View) -> bool:
            take = self._takes[view.take_id]
            if only or take.origin is None or folded(take.name) == folded(group.name):
                return only in (None, take)
            is_moved = view.path.name == footage.path.name and not view.path.exists()
            return is_moved or _ending(view.path) == _ending(footage.path)

        return [view for view in views if is_related(view) and self._shows(view, footage.path)]

    def _shows(self, view: View, path: Path) -> bool:
        stored = self._session.workspace.clip(view)
        now = self._probe(path, 1 / stored.tick_seconds if stored.kind == "folder" else None)
        return (is_copy(stored, now) and not difference(stored, now)) or bool(self.grown(view, path))

    def _by_content(self, size: int) -> dict[str | None, list[View]]:
        """Return the views of this size by their fingerprint. Those whose files are missing have none."""
        views: dict[str | None, list[View]] = defaultdict(list)
        for view in self._by_size.get(size, ()):
            try:
                views[fingerprint(view.path)].append(view)
            except (UserError, OSError):
                views[None].append(view)
        return views

    @cached_property
    def _by_size(self) -> dict[int, list[View]]:
        def size(view: View) -> int:
            return _size(view.path) if view.path.is_file() else self._session.workspace.clip(view).file_size

        return grouped(chain.from_iterable(self._at.values()), size)

    @cached_property
    def _at(self) -> dict[Path, list[View]]:
        return grouped(chain.from_iterable(map(self.views, self._takes.values())), lambda view: view.path)

    @cached_property
    def _by_name(self) -> dict[str, list[Take]]:
        return grouped(self._takes.values(), lambda take: folded(take.name))

    @cached_property
    def _by_origin(self) -> dict[str | None, Take]:
        with self._session.workspace.project.read() as reader:
            return {take.origin: take for take in [*self._takes.values(), *reader.takes(removed=True)]}

    @cached_property
    def _takes(self) -> dict[int, Take]:
        with self._session.workspace.project.read() as reader:
            return {take.id: take for take in reader.takes()}

    @cached_property
    def _views(self) -> dict[int, list[View]]:
        with self._session.workspace.project.read() as reader:
            return grouped(reader.all_views(), lambda view: view.take_id)


def _size(path: Path) -> int:
    """As `Clip.file_size`."""
    return (path / list_frames(path)[1][0] if path.is_dir() else path).stat().st_size


def _ending(path: Path) -> list[str]:
    """The last two names that tell anything: a folder that is uploaded again ends the same."""
    return [folded(part) for part in path.parts if not CONTAINER.fullmatch(folded(part))][-2:]
