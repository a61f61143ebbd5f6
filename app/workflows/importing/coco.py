"""COCO files of any tool, and the lists of Crossview's own COCO and PNG exports."""

import sqlite3
from collections import Counter
from collections.abc import Iterator
from contextlib import closing
from functools import partial
from pathlib import Path, PureWindowsPath

from app.errors import UserError
from app.formats.coco import Hidden, Image, Instance, read_segmentation
from app.formats.manifest import TakeInfo
from app.formats.names import folded
from app.formats.png import read_mask_rle
from app.rle import Rle
from app.workflows.identity import derived_uid, fingerprint
from app.workflows.importing.coco_index import CocoIndex
from app.workflows.importing.draft import Draft, Found
from app.workflows.importing.egoexo4d import split_in
from app.workflows.importing.layout import is_sequence
from app.workflows.importing.session import Session
from app.workflows.takes import MAX_OFFSET


def coco_takes(session: Session, file: Path) -> Iterator[Found]:
    with closing(sqlite3.connect("")) as database:
        yield from _Listing(session, file, CocoIndex(file, database, session.tick)).takes()


class _Listing:
    def __init__(self, session: Session, file: Path, index: CocoIndex) -> None:
        self._session = session
        self._file = file
        self._index = index
        self._split = split_in(file.stem, file.parent.name)

    def takes(self) -> Iterator[Found]:
        session, index = self._session, self._index
        for image_id, count in index.orphans():
            session.report.fail(f"{self._file}: {count} annotations are for image {image_id}, which it does not list.")
        session.expected += index.count_groups() - 1
        own = index.own_takes()
        yield from ((take.name, partial(self._own_take, take)) for take in own)
        for images in index.other_groups(own):
            paths = [PureWindowsPath(image.file_name) for image in images]
            if len(images) > 1 and index.all_tracked and is_sequence(paths[0].parent.name, [p.stem for p in paths]):
                yield paths[0].parent.name or self._file.stem, partial(self._tracked_take, images)
            else:
                session.expected += len(images) - 1
                yield from ((image.file_name, partial(self._picture_take, image)) for image in images)

    def _own_take(self, take: TakeInfo) -> Draft:
        draft = Draft(self._session, take.uid, take.name, self._file, take.split)
        tree, folder = self._session.tree, self._file.parent
        for info in take.views:
            path = tree.find(folder, info.pictures or "")
            if path is None and info.name not in draft.stored:
                path = tree.recognise(info.source, info.fingerprint)
            if not (view := draft.add_named_view(info.name, info.role, path, info.fps)):
                raise UserError(self._missing(info.pictures or info.source))
            if abs(info.offset) > MAX_OFFSET:
                raise UserError(f"{self._file}: the offset of {info.name} is past the limit of {MAX_OFFSET:,} seconds.")
            view.offset = info.offset
        keys = {str(thing.id): thing.key for thing in take.objects}
        draft.objects = {thing.key: thing for thing in take.objects}
        for shot in self._index.shots(take):
            labels: list[Hidden | Instance] = [*shot.not_visible, *self._index.instances(shot)]
            for label in labels:
                with draft.checking(f"object {label.track_id} in {shot.view}, frame {shot.frame}"):
                    if str(label.track_id) not in keys or shot.view not in draft.views:
                        raise UserError("its take has no such object or view")
                    rle = self._mask(draft, label, shot, shot.view) if isinstance(label, Instance) else None
                    extra = {"iscrowd": 1} if getattr(label, "iscrowd", False) else {}
                    draft.add_label(keys[str(label.track_id)], shot.view, shot.frame, rle, extra, label.provenance)
        return draft

    def _picture_take(self, image: Image) -> Draft:
        path = self._picture(image)
        uid = derived_uid("coco", self._split, image.file_name.replace("\\", "/"), fingerprint(path))
        draft = Draft(self._session, uid, path.stem, self._file, self._split)
        if view := draft.add_view("image", "ego", path):
            view.extra = {"file_name": image.file_name}
        self._add_instances(draft, image, 0, tracked=False)
        return draft

    def _tracked_take(self, images: list[Image]) -> Draft:
        folder = self._picture(images[0]).parent
        name = PureWindowsPath(images[0].file_name).parent.name or self._session.tree.root.name
        draft = Draft(self._session, derived_uid("coco", name, fingerprint(folder)), name, self._file, self._split)
        draft.add_named_view("image", "ego", folder, self._session.fps)
        clip = draft.views["image"].clip
        frames = dict(zip(map(folded, clip.names), clip.frames.tolist(), strict=True))
        for image in images:
            if (name := folded(PureWindowsPath(image.file_name).name)) in frames:
                self._add_instances(draft, image, frames[name], tracked=True)
            else:
                draft.reject(self._missing(image.file_name))
        return draft

    def _add_instances(self, draft: Draft, image: Image, frame: int, tracked: bool) -> None:
        seen: Counter[str] = Counter()
        for instance in self._index.instances(image):
            if not instance.segmentation and not instance.mask_file:
                draft.notes[f"{self._file}: left out an annotation with no mask, such as a box."] += 1
                continue
            name = self._index.categories.get(instance.category_id or "")
            seen[name or ""] += 1
            key = f"{name} track {instance.track_id}" if tracked else f"{name} #{seen[name or '']}"
            with draft.checking(f"annotation {instance.id} of {image.file_name}"):
                if rle := self._mask(draft, instance, image, "image"):
                    extra = {"iscrowd": 1} if instance.iscrowd else {}
                    draft.add_label(key, "image", frame, rle, extra, instance.provenance)
                    draft.add_object(key, name or f"Category {instance.category_id}", named=bool(name))
                else:
                    draft.notes[f"{self._file}: left out an annotation that covers no pixel."] += 1

    def _mask(self, draft: Draft, instance: Instance, image: Image, view: str) -> Rle | None:
        if instance.mask_file:
            path = self._session.tree.find(self._file.parent, instance.mask_file)
            if path is None:
                raise UserError(f"{instance.mask_file} is missing")
            return read_mask_rle(path)
        clip = draft.views[view].clip
        return read_segmentation(instance.segmentation, image.height or clip.height, image.width or clip.width)

    def _picture(self, image: Image) -> Path:
        tree, folder = self._session.tree, self._file.parent
        # COCO itself keeps the pictures of annotations/instances_val2017.json in val2017.
        subset = self._file.stem.rpartition("_")[2]
        in_subset = f"{subset}/{image.file_name}"
        path = tree.find(folder, image.file_name) or tree.find(tree.root, in_subset) or tree.locate(folder, in_subset)
        if path is None or not path.is_file():
            raise UserError(self._missing(image.file_name))
        return path

    def _missing(self, name: str) -> str:
        return f"{self._file}: {name} is not in {self._session.tree.root}. Put it there, or give its media folder."
