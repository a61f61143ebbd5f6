"""Takes from footage that no JSON file lists, with the PNG masks that lie near it."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

from app.formats.names import distinct, folded
from app.formats.words import counted
from app.media import PICTURE_SUFFIXES
from app.project import Split
from app.workflows.identity import derived_uid, fingerprint
from app.workflows.importing.draft import Draft, Source
from app.workflows.importing.id_maps import IdMaps, object_names
from app.workflows.importing.layout import Footage, ego_among, names_ego
from app.workflows.importing.mask_files import add_masks
from app.workflows.importing.session import Session
from app.workflows.takes import first_offset


class PlainTakes:
    def __init__(self, session: Session, splits_in: Callable[[Path], dict[str, Split]]) -> None:
        self.masks: list[Path] = []
        """The files and folders that look like masks."""
        self._session = session
        self._splits_in = splits_in
        self._used: set[Path] = set()

    def source(self, name: str, folder: Path, views: list[Footage], alone: bool) -> Source:
        """A view that is `alone` in its folder owns masks that are named after no view."""
        return lambda: [(name, partial(self._take, name, folder, views, alone))]

    def note_unused_masks(self) -> None:
        """Call it once the takes are read."""
        for place in self.masks:
            files = [place]
            if place.is_dir():
                files = [
                    file for inner in self._session.tree.walk(place) for file in inner.files_like(PICTURE_SUFFIXES)
                ]
            if unused := [file for file in files if not self._was_read(file)]:
                more = f" and {counted(len(unused) - 1, 'more file')}" if len(unused) > 1 else ""
                self._session.report.note(f"Left out {unused[0]}{more}: a mask is a PNG named after imported footage.")

    def _was_read(self, mask: Path) -> bool:
        return mask.suffix.lower() == ".png" and not self._used.isdisjoint((mask, mask.parent))

    def _take(self, name: str, folder: Path, found: list[Footage], alone: bool) -> Draft:
        views = [Footage(own, view.path) for own, view in zip(distinct(v.name for v in found), found, strict=True)]
        uid = derived_uid("folder", folded(name), sorted(fingerprint(view.path) for view in views))
        draft = Draft(self._session, uid, name, folder, self._splits_in(folder.parent).get(folder.name))
        ego = ego_among([view.name for view in views])
        if len(views) > 1 and not names_ego(ego) and not draft.stored:
            draft.notes[f"{name}: {ego} is taken to be the ego view, as no name has a word like ego or wrist."] += 1
        for view in sorted(views, key=lambda view: view.name != ego):
            draft.add_view(view.name, "ego" if view.name == ego else "exo", view.path, self._session.fps)
        maps = IdMaps(draft, object_names(draft, folder))
        for view in views:
            added = draft.views[view.name]
            added.offset = first_offset(added.clip, [other.clip for other in draft.views.values()])
            self._used |= add_masks(draft, maps, view, alone)
        maps.add_labels()
        return draft
