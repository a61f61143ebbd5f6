"""Adds a checked take to the project, or brings the project's copy of it up to date."""

from collections.abc import Iterator

from app.formats.names import distinct
from app.project import Annotation, How, Place, Writer
from app.project.records import kept_setting
from app.workflows.importing.draft import Draft
from app.workflows.takes import add_view, view_fields


class Storing:
    """`run` writes within the caller's transaction; `tell` reports it, once that is on disk."""

    def __init__(self, writer: Writer, draft: Draft) -> None:
        self._writer = writer
        self._draft = draft
        self._take = draft.session.stored(writer, draft.uid)
        self._take_id = self._take.id if self._take else writer.add_take(draft.name, draft.split, draft.uid)
        self._changed = False
        self._masks = 0
        self._known: set[int] = set()

    def run(self) -> None:
        draft, writer = self._draft, self._writer
        if self._take and self._take.removed:
            draft.notes[f"{self._take.name} was removed from the project. Restore it to import into it."] += 1
            return
        if self._take and draft.split and not self._take.split:
            writer.update_take(self._take_id, split=draft.split)
            self._changed = True
        views, objects = self._views(), self._objects()
        changes = [
            change
            for (key, view), labels in draft.labels.items()
            if key in objects
            for change in self._news(objects[key], views[view], labels)
        ]
        if changes:
            writer.put(writer.begin_step(self._take_id, draft.author, "Import", undoable=False), changes)
            self._changed = True
            self._masks = sum(annotation.rle is not None for _, annotation in changes)
        if draft.finish:
            self._changed |= draft.finish(writer, views)
        # Fields of the data set's own are kept only for a take that came from it.
        earlier = writer.setting(kept_setting(self._take_id)) if self._take else {}
        if draft.kept is not None and earlier is not None:
            writer.set_setting(kept_setting(self._take_id), earlier | draft.kept)

    def tell(self) -> None:
        report = self._draft.session.report
        report.masks += self._masks
        if self._take is None:
            report.new_takes.append(self._take_id)
        elif self._changed:
            report.updated += 1
        else:
            report.unchanged += 1
        for note, times in self._draft.notes.items():
            report.note(note, times)

    def _views(self) -> dict[str, int]:
        ids = {view.name: view.id for view in self._writer.views(self._take_id)} if self._take else {}
        for view in self._draft.views.values():
            if view.name not in ids:
                ids[view.name] = add_view(
                    self._writer, self._take_id, view.name, view.role, view.clip, view.offset, view.extra
                )
                self._changed = True
            elif view.moved:
                self._writer.update_view(ids[view.name], **view_fields(view.clip))
                self._changed = True
        return ids

    def _objects(self) -> dict[str, int]:
        """Return the id for each key, but for objects that a person has deleted."""
        writer, draft = self._writer, self._draft
        live = writer.objects(self._take_id) if self._take else []
        deleted = writer.objects(self._take_id, deleted=True) if self._take else []
        known = {draft.session.identity.of_object(thing): thing for thing in deleted + live}
        # Another tool may have kept nothing of an export's objects but their names.
        names = distinct((thing.name for thing in live), exact=True)
        known = dict(zip(names, live, strict=True)) | known
        self._known = {thing.id for thing in live}
        ids, new = {}, {}
        for key, info in draft.objects.items():
            if key not in known:
                new[key] = info.model_dump(exclude={"id", "key"}) | {"extra": {"key": key}}
            elif known[key].deleted:
                draft.notes[f"{draft.name}: {known[key].name} was deleted here, and stays deleted."] += 1
            else:
                ids[key] = known[key].id
        if new:
            ids |= zip(new, writer.add_objects(self._take_id, list(new.values())), strict=True)
            self._changed = True
        return ids

    def _news(self, object_id: int, view_id: int, labels: dict[int, Annotation]) -> Iterator[tuple[Place, Annotation]]:
        is_known = object_id in self._known
        stored = dict(self._writer.annotations(self._take_id, object_id, view_id)) if is_known else {}
        for frame, label in labels.items():
            place = Place(object_id, view_id, frame)
            if not is_known or self._replaces(label, stored.get(place), place):
                yield place, label

    def _replaces(self, label: Annotation, current: Annotation | None, place: Place) -> bool:
        if label.how.by_model:
            return current is None and not list(self._writer.history(place))
        if current and current.how == How.IMPORTED:
            return current.rle != label.rle or ("raw" in label.extra and "raw" not in current.extra)
        if current and not current.how.by_model:
            corrected = current.rle != label.rle
            if not corrected:
                return False
        else:
            # Nothing but a person's clearing takes an accepted mask away.
            corrected = any(earlier and not earlier.how.by_model for *_, earlier in self._writer.history(place))
        if corrected:
            self._draft.notes[f"{self._draft.name}: kept a person's correction in place of the file's label."] += 1
        return not corrected
