"""Adds a checked take to the project, or brings the project's copy of it up to date."""

from collections import defaultdict
from collections.abc import Iterator
from functools import cached_property
from typing import Any

from sqlalchemy import select

from app.errors import UserError
from app.formats.names import distinct
from app.formats.words import counted
from app.masks.rle import Rle
from app.masks.run_lengths import resample
from app.project import Annotation, How, Place, TakeObject, Writer
from app.project.prompts import put_prompts
from app.project.records import PRELABELLED, kept_setting
from app.project.schema import revisions, steps
from app.workflows.geometry.calibration import Calibration, import_calibration
from app.workflows.importing.draft import Draft
from app.workflows.importing.same_objects import same_objects
from app.workflows.importing.values import store_values
from app.workflows.takes import add_view, view_fields

Change = tuple[Place, Annotation | None]
_STEP = "Import"
_READ_AT_ONCE = 500
_WORDS = {"name", "named_by", "description", "described_by"}


class Storing:
    """`write` works within the caller's transaction; `tell` reports it, once that is on disk."""

    def __init__(self, writer: Writer, draft: Draft) -> None:
        self._writer = writer
        self._draft = draft
        self._take = draft.session.stored(writer, draft.uid)
        self._take_id = self._take.id if self._take else writer.add_take(draft.name, draft.split, draft.uid)
        self._changed = False
        self._is_calibrated = False
        self._masks = self._prompts = 0
        self._known: set[int] = set()
        self._stored: dict[int, dict[Place, Annotation]] = {}

    def write(self) -> None:
        draft, writer = self._draft, self._writer
        if self._take and self._take.removed:
            draft.notes[f"{self._take.name} was removed from the project. Restore it to import into it."] += 1
            return
        if self._take and draft.split and not self._take.split:
            writer.update_take(self._take_id, split=draft.split)
            self._changed = True
        views = self._views()
        objects = self._objects(views)
        tracks = {(objects[key], views[view]): labels for (key, view), labels in draft.labels.items() if key in objects}
        changes = [change for track, labels in tracks.items() for change in self._news(*track, labels)]
        self._masks = sum(bool(label and label.rle) for _, label in changes)
        changes += ((place, None) for place in self._withdrawn(views, tracks))
        if changes:
            writer.put(writer.begin_step(self._take_id, draft.author, _STEP, undoable=False), changes)
            self._changed = True
        boxes = ((objects.get(key), views[view], frame, prompt) for (key, view, frame), prompt in draft.prompts.items())
        self._prompts = put_prompts(writer, {Place(key, view, frame): own for key, view, frame, own in boxes if key})
        self._changed |= store_values(writer, draft, self._take_id, objects, views) or bool(self._prompts)
        if draft.calibration:
            self._calibrate(draft.calibration)
        if draft.finish:
            self._changed |= draft.finish(writer, views)
        # Fields of the data set's own are kept only for a take that came from it.
        earlier = writer.setting(kept_setting(self._take_id)) if self._take else {}
        if draft.kept is not None and earlier is not None:
            writer.set_setting(kept_setting(self._take_id), earlier | draft.kept)

    def tell(self) -> None:
        report = self._draft.session.report
        report.masks += self._masks
        report.prompts += self._prompts
        report.calibrated += self._is_calibrated
        if self._take is None:
            report.new_takes.append(self._take_id)
        elif self._changed:
            report.updated += 1
        else:
            report.unchanged += 1
        for note, times in self._draft.notes.items():
            report.note(note, times)

    def _calibrate(self, calibration: Calibration) -> None:
        try:
            changed, notes = import_calibration(self._writer, self._take_id, calibration)
        except UserError as error:
            changed, notes = False, [f"left out its calibration. {error}"]
        self._changed |= changed
        self._is_calibrated = changed
        self._draft.notes.update(f"{self._draft.name}: {note}" for note in notes)

    def _views(self) -> dict[str, int]:
        stored = (view for removed in (False, True) for view in self._writer.views(self._take_id, removed))
        ids = {view.name: view.id for view in stored} if self._take else {}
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

    def _objects(self, views: dict[str, int]) -> dict[str, int]:
        """Return the id for each key, but for objects that a person has deleted."""
        writer, draft = self._writer, self._draft
        live = writer.objects(self._take_id) if self._take else []
        deleted = writer.objects(self._take_id, deleted=True) if self._take else []
        known = {draft.session.identity.of_object(thing): thing for thing in deleted + live}
        free_keys = dict(zip(draft.objects, distinct([*known, *draft.objects], exact=True)[len(known) :], strict=True))
        if draft.has_lasting_keys:
            # Another tool may have kept nothing of an export's objects but their names.
            names = distinct((thing.name for thing in live), exact=True)
            known = dict(zip(names, live, strict=True)) | known
        elif known and draft.objects.keys() - known.keys():
            # A box has no mask to be known by, but its key stays the same as long as it does.
            boxes = {key: known[key] for key, _, _ in draft.prompts if key in known}
            boxed = {thing.id for thing in boxes.values()}
            known = boxes | self._by_masks(views, [thing for thing in deleted + live if thing.id not in boxed])
        self._known = {thing.id for thing in live}
        ids, new = {}, {}
        classes = draft.session.classing.fields(writer, draft.lists, list(draft.objects.values()), draft.author)
        for (key, info), own in zip(draft.objects.items(), classes, strict=True):
            if key not in known:
                extra = {"key": free_keys[key]} | ({PRELABELLED: True} if info.prelabelled else {})
                new[key] = info.model_dump(include=_WORDS) | own | {"extra": extra}
            elif known[key].deleted:
                draft.notes[f"{draft.name}: {known[key].name} was deleted here, and stays deleted."] += 1
            else:
                ids[key] = known[key].id
                self._fill_in_class(known[key], own)
        if new:
            ids |= zip(new, writer.add_objects(self._take_id, list(new.values())), strict=True)
            self._changed = True
        return ids

    def _fill_in_class(self, thing: TakeObject, own: dict[str, Any]) -> None:
        """A file's class takes the place of none, or of a suggested one."""
        is_open = thing.classed_by is None or (thing.class_suggested and not own["class_suggested"])
        if own["classed_by"] and is_open:
            step = self._writer.begin_step(self._take_id, self._draft.author, _STEP, undoable=False)
            self._writer.edit_object(step, thing.id, **own)
            self._changed = True

    def _stored_in(self, view_id: int) -> dict[Place, Annotation]:
        if view_id not in self._stored:
            self._stored[view_id] = dict(self._writer.annotations(self._take_id, view_id=view_id))
        return self._stored[view_id]

    def _by_masks(self, views: dict[str, int], things: list[TakeObject]) -> dict[str, TakeObject]:
        """Compare with what files gave before, since people may have corrected or deleted that."""
        current = (item for view_id in views.values() for item in self._stored_in(view_id).items())
        stored = {place: label.rle for place, label in current if label.rle}
        ids = [revision for revision, (_, mark) in self._imported.items() if mark is not None]
        for start in range(0, len(ids), _READ_AT_ONCE):
            found = sorted(self._writer.revisions(ids[start : start + _READ_AT_ONCE]).items())
            stored |= {self._imported[revision][0]: label.rle for revision, label in found if label and label.rle}
        given: dict[tuple[int, int], dict[str, Rle]] = defaultdict(dict)
        for (key, view), labels in self._draft.labels.items():
            for frame, label in labels.items():
                if label.rle:
                    given[views[view], frame][key] = label.rle
        return same_objects(given, stored, things)

    @cached_property
    def _imported(self) -> dict[int, tuple[Place, int | None]]:
        """The revisions that imports wrote in this take, oldest first, each with its mark: None for a clearing."""
        query = select(*revisions.c["id", "object_id", "view_id", "frame", "mark"]).join(steps).order_by(revisions.c.id)
        rows = self._writer.connection.execute(query.where(steps.c.take_id == self._take_id, steps.c.label == _STEP))
        return {row.id: (Place(*row[1:4]), row.mark) for row in rows}

    def _withdrawn(self, views: dict[str, int], tracks: dict[tuple[int, int], dict[int, Annotation]]) -> list[Place]:
        """Return the imported labels that their source no longer holds. Those of other sources stay."""
        draft, gone, kept = self._draft, [], 0
        if not self._take or not draft.withdrawn:
            return []
        for view in draft.views.values():
            for place, label in self._stored_in(views[view.name]).items():
                if label.how == How.IMPORTED and place.frame not in tracks.get((place.object_id, place.view_id), ()):
                    if draft.withdrawn(label):
                        gone.append(place)
                    elif label.rle:
                        kept += 1
        if gone:
            removed = counted(len(gone), "label")
            draft.notes[f"{draft.name}: removed {removed} that {draft.source} no longer holds."] += 1
        if kept:
            draft.notes[f"{draft.name}: kept {counted(kept, 'imported mask')} that {draft.source} does not hold."] += 1
        return gone

    def _news(self, object_id: int, view_id: int, labels: dict[int, Annotation]) -> Iterator[Change]:
        is_known = object_id in self._known
        stored = self._stored_in(view_id) if is_known else {}
        for frame, label in labels.items():
            place = Place(object_id, view_id, frame)
            if _is_guess_taken_for_truth(label, stored.get(place)):
                # A suggestion is only written where nothing else is.
                yield from ((place, None), (place, label))
            elif not is_known or self._replaces(label, stored.get(place), place):
                yield place, label

    def _replaces(self, label: Annotation, current: Annotation | None, place: Place) -> bool:
        if current and current.rle and label.rle and self._draft.is_lossy and current.state == label.state:
            return False
        if label.how.by_model:
            if current and current.how.by_model and current.author == label.author == self._draft.author:
                return current != label
            return current is None and not list(self._writer.history(place))
        if current and current.how == How.IMPORTED:
            return current.rle != label.rle or ("raw" in label.extra and "raw" not in current.extra)
        if current and not current.how.by_model:
            corrected = not _is_copy(label.rle, current.rle)
            if not corrected:
                return False
        else:
            corrected = self._was_cleared_by_a_person(place)
        if corrected:
            self._draft.notes[f"{self._draft.name}: kept a person's correction in place of the file's label."] += 1
        return not corrected

    def _was_cleared_by_a_person(self, place: Place) -> bool:
        for version in self._writer.history(place):
            if version.annotation is None and version.revision in self._imported:
                return False
            if version.annotation and not version.annotation.how.by_model:
                return True
        return False


def _is_guess_taken_for_truth(label: Annotation, current: Annotation | None) -> bool:
    """Whether the file that gave this very mask as a label now calls it a suggestion."""
    if not (current and label.how.by_model and current.how == How.IMPORTED):
        return False
    return (current.author, current.rle) == (label.author, label.rle)


def _is_copy(given: Rle | None, stored: Rle | None) -> bool:
    """An export enlarges a mask to the size of its image."""
    return given == (resample(stored, given.height, given.width) if given and stored else stored)
