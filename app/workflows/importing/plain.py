"""Takes from footage that no JSON file lists, with the PNG masks that lie near it."""

from collections.abc import Callable, Iterator
from functools import cache, partial
from pathlib import Path

from app.errors import UserError
from app.formats.names import distinct, folded
from app.project import Split, Take
from app.workflows.importing.camera_names import ego_among, names_ego
from app.workflows.importing.clip_sets import ClipSet, split_named
from app.workflows.importing.draft import Draft, Found, Source
from app.workflows.importing.id_maps import Conventions, IdMaps, Names, object_names
from app.workflows.importing.known import KnownTakes, Match
from app.workflows.importing.layout import Layout, is_mask_folder
from app.workflows.importing.mask_files import add_masks, places_near, places_without_footage
from app.workflows.importing.mask_source import MaskSource
from app.workflows.importing.recordings import Footage, Group, clip_set
from app.workflows.importing.session import Session
from app.workflows.importing.unread import Unread
from app.workflows.takes import first_offset
from app.workflows.takes.identity import derived_uid, fingerprint

_SET_EGO = "`crossview takes ego` changes that."


class PlainTakes:
    def __init__(self, session: Session, splits_in: Callable[[Path], dict[str, Split]]) -> None:
        self.unread = Unread(session)
        self._session = session
        self._splits_in = splits_in
        self._known = KnownTakes(session)
        self._clip_set = cache(partial(ClipSet, session.tree))
        self._regrouped: set[int] = set()

    def sources(self, folder: Path, layout: Layout) -> list[Source]:
        self.unread.look_at(folder, layout)
        for note in layout.notes:
            self._session.report.note(note)
        if layout.has_only_masks:
            return [partial(self._masks_by_take_name, folder, layout.masks)]
        return [self.source(group) for group in layout.takes]

    def source(self, group: Group, whole_folder: bool = True) -> Source:
        def found() -> Iterator[Found]:
            if not group.refusal:
                yield group.name, partial(self._take, group, whole_folder)
            elif not self._is_held(group):
                raise UserError(group.refusal)

        return found

    def masks_for(self, take_id: int, folder: Path) -> Source:
        """Read masks that come without their footage."""
        with self._session.workspace.project.read() as reader:
            take = reader.take(take_id)
        views = [view.name for view in self._known.views(take)]
        tree = self._session.tree
        places = places_without_footage(tree, folder, take.name, views, len(views) == 1) if folder.is_dir() else {}
        if not any(places.values()):
            where = ", ".join(f"{view}/" for view in views)
            raise UserError(f"Found no masks for {take.name} in {folder}. Give a folder that has them in {where}.")
        self.unread.expect(folder)
        return lambda: [(take.name, partial(self._masks_alone, take, folder, places))]

    def _masks_by_take_name(self, folder: Path, masks: list[Path]) -> Iterator[Found]:
        """Masks without footage may be in `<take>/masks/<view>` or in `masks/<take>/<view>`."""
        tree = self._session.tree
        inner = (path for place in masks if place.is_dir() for path in tree.listing(place).subfolders())
        for named in (folder, *inner):
            if not is_mask_folder(named) and (take := self._known.called(named.name)):
                views = [view.name for view in self._known.views(take)]
                if any((places := places_without_footage(tree, named, take.name, views, alone=False)).values()):
                    self._session.report.note(f"{named} has no footage, so its masks go to the take of that name.")
                    yield take.name, partial(self._masks_alone, take, named, places)

    def _masks_alone(self, take: Take, folder: Path, places: dict[str, set[Path]]) -> Draft:
        draft = Draft(self._session, self._session.identity.of_take(take), take.name, folder)
        for view in self._known.views(take):
            draft.add_view(view.name, view.role, None)
        self._add_masks(MaskSource(draft, folder, ()), take, places, object_names(draft, folder))
        return draft

    def _take(self, group: Group, whole_folder: bool) -> Draft | None:
        session, names = self._session, distinct(view.name for view in group.views)
        group = group._replace(views=[view._replace(name=name) for view, name in zip(group.views, names, strict=True)])
        uid = derived_uid("folder", folded(group.name), sorted(fingerprint(view.path) for view in group.views))
        match = self._known.find(group, uid, whole_folder)
        if not match and self._is_held(group):
            return None
        clips = self._clips_around(group)
        known_as = session.identity.of_take(match.take) if match else uid
        draft = Draft(session, known_as, group.name, clips.folder if clips else group.folder, self._split(group, clips))
        if match and match.take.origin != uid and match.take.name != draft.name:
            draft.notes[f"{draft.name} has the footage of the take {match.take.name}, and so is that take."] += 1
        views = self._add_views(draft, group, match)
        if len(views) > 1:
            draft.add_calibration(group.folder)
        source = MaskSource(draft, group.folder, [footage.path for footage in group.views])
        places = {view: places_near(session.tree, group, footage) for view, footage in views.items()}
        object_named = object_names(draft, group.folder)
        conventions = clips.conventions(group.name) if clips else None
        object_named = (clips.names(group.name) if clips else {}) | object_named
        self._add_masks(source, match and match.take, places, object_named, conventions)
        return draft

    def _is_held(self, group: Group) -> bool:
        """Footage that the project has, divided into takes in another way, is not imported twice."""
        holders = self._known.holders(group)
        for take in (take for take in holders if take.id not in self._regrouped):
            self._regrouped.add(take.id)
            self._session.report.unchanged += 1
            self._session.report.note(
                f"The take {take.name} has footage of {group.folder}, grouped otherwise than an import would now. "
                "To start again from the folder, remove that take and repeat the import."
            )
        for footage in group.views if holders else ():
            self.unread.pass_over(places_near(self._session.tree, group, footage))
        return bool(holders)

    def _add_views(self, draft: Draft, group: Group, match: Match | None) -> dict[str, Footage]:
        """Return the footage by its view's name, which for a stored view is the one that it has."""
        stored = match.views if match else {}
        new = [footage for footage in group.views if footage.path not in stored]
        free = distinct([*draft.stored, *(footage.name for footage in new)])[len(draft.stored) :]
        added = dict(zip(free, new, strict=True))
        ego = ego_among([name for name in added if not draft.stored or names_ego(name)], group.folder.name)
        views = {stored[footage.path].name: footage for footage in group.views if footage.path in stored} | added
        for name in sorted(views, key=lambda name: name != ego):
            draft.add_view(name, "ego" if name == ego else "exo", views[name].path, self._session.fps)
        for path, view in stored.items():
            if clip := self._known.grown(view, path):
                draft.views[view.name].clip, draft.views[view.name].moved = clip, True
        for name in added:
            view_added = draft.views[name]
            view_added.offset = first_offset(view_added.clip, [other.clip for other in draft.views.values()])
        if note := _about_ego(draft, ego):
            draft.notes[f"{draft.name}: {note}. {_SET_EGO}"] += 1
        return views

    def _add_masks(
        self,
        source: MaskSource,
        take: Take | None,
        places: dict[str, set[Path]],
        names: Names,
        conventions: Conventions | None = None,
    ) -> None:
        maps = IdMaps(source, names, conventions)
        if take:
            maps.keys = self._known.keys_by_name(take)
        for view, own in places.items():
            self.unread.use(add_masks(maps, view, own))
        maps.add_labels()

    def _clips_around(self, group: Group) -> ClipSet | None:
        folder = clip_set(group.folder)
        return self._clip_set(folder) if folder and folder.is_relative_to(self._session.tree.root) else None

    def _split(self, group: Group, clips: ClipSet | None) -> Split | None:
        """A list says so, or else a folder that the take is in. A take's own name is no split: many are called test."""
        folder = group.folder
        above = (name for name in reversed(folder.parts[len(self._session.tree.root.parts) :]) if name != group.name)
        listed = self._splits_in(folder.parent).get(folder.name) or (clips.split(group.name) if clips else None)
        return listed or next(filter(None, map(split_named, above)), None)


def _about_ego(draft: Draft, ego: str | None) -> str | None:
    """Say what a person may not expect of the new views' roles."""
    if ego and draft.views[ego].role != "ego":
        return f"{ego} is added as an exo view, as the take has an ego view"
    if draft.stored or len(draft.views) == 1 or (ego and names_ego(ego)):
        return None
    role = f"{ego} is taken to be the ego view" if ego else "all its views are exo"
    return f"{role}, as no name has a word like ego or wrist"
