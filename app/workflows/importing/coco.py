"""COCO files of any tool, and the lists of Crossview's own COCO and PNG exports."""

import sqlite3
from collections.abc import Iterable, Iterator
from contextlib import closing, suppress
from dataclasses import replace
from functools import cached_property, partial
from itertools import takewhile
from pathlib import Path, PureWindowsPath

from app.errors import UserError
from app.formats import json_stream
from app.formats.coco import Image, Label, read_segmentation
from app.formats.manifest import DEFINITIONS, TakeInfo
from app.formats.names import folded
from app.formats.png import read_mask_rle
from app.formats.shapes import Shape
from app.formats.words import some_of
from app.masks.rle import Rle
from app.media.folder import list_frames
from app.project import Writer
from app.workflows.importing.coco_footage import CocoFootage
from app.workflows.importing.coco_index import CocoIndex
from app.workflows.importing.draft import Draft, Found
from app.workflows.importing.exported_views import add_exported_view
from app.workflows.importing.file_lists import FileLists, own_lists
from app.workflows.importing.session import Session
from app.workflows.importing.shape_tracks import VIEW, ShapeTracks, one_view_draft
from app.workflows.takes import categories
from app.workflows.takes.identity import derived_uid, fingerprint


def coco_takes(session: Session, file: Path) -> Iterator[Found]:
    with closing(sqlite3.connect("")) as database:
        yield from _Listing(session, file, CocoIndex(file, database, session.tick)).takes()


class _Listing:
    def __init__(self, session: Session, file: Path, index: CocoIndex) -> None:
        self._session = session
        self._file = file
        self._index = index
        self._footage = CocoFootage(session.tree, file, index)
        self._unsaved = list(index.categories.values())

    def takes(self) -> Iterator[Found]:
        session, index = self._session, self._index
        for image_id, count in index.orphans():
            session.report.fail(f"{self._file}: {count} annotations are for image {image_id}, which it does not list.")
        folders = index.other_folders()
        session.expected += len(index.own_takes) + len(folders) - 1
        yield from ((take.name, partial(self._own_take, take)) for take in index.own_takes)
        for folder, count in folders:
            if found := self._clip(folder, is_only=len(folders) == 1):
                yield found
            else:
                session.expected += count - 1
                yield from ((image.file_name, partial(self._picture_take, image)) for image in index.images(folder))

    def _clip(self, folder: str, is_only: bool) -> Found | None:
        """Return the folder's images as one take, if they are frames."""
        first, footage = next(self._index.images(folder)), self._footage
        name = PureWindowsPath(first.file_name).parent.name or footage.home.name
        is_clip, has_pictures = self._index.is_clip(folder), True
        # Each take says for itself what is wrong with its picture.
        with suppress(UserError):
            has_pictures = footage.first_picture(self._index.images(folder)) is not None
        if not has_pictures and (videos := footage.videos(first, is_only)):
            return name, partial(self._video_take, videos, list(self._index.images(folder)))
        return (name, partial(self._frames_take, name, list(self._index.images(folder)))) if is_clip else None

    def _own_take(self, take: TakeInfo) -> Draft:
        draft = Draft(self._session, take.uid, take.name, self._file, take.split)
        draft.lists, draft.finish = self._own_lists, partial(self._save_categories, draft)
        find = self._session.tree.find
        for info in take.views:
            pictures = info.pictures or ""
            add_exported_view(draft, info, find(self._file.parent, pictures) or find(self._footage.home, pictures))
        keys = {str(thing.id): thing.key for thing in take.objects}
        draft.objects = {thing.key: thing for thing in take.objects}
        for shot in self._index.shots(take):
            hidden = (Label(image_id=shot.id, not_visible=True, **dict(each)) for each in shot.not_visible)
            for label in (*hidden, *self._index.instances(shot)):
                with draft.checking(f"object {label.track_id} in {shot.view}, frame {shot.frame}"):
                    if label.track_id not in keys or shot.view not in draft.views:
                        raise UserError("its take has no such object or view")
                    rle = None if label.not_visible else self._mask(draft, label, shot, shot.view)
                    draft.is_lossy |= isinstance(label.segmentation, list)
                    draft.add_label(keys[label.track_id], shot.view, shot.frame, rle, _extra(label), label.provenance)
        return draft

    @cached_property
    def _own_lists(self) -> FileLists:
        """They come before the takes, so the rest of a file that has none is not read for them."""
        keys = takewhile(lambda key: key != "takes", (key for key, _ in json_stream.top_level(self._file)))
        return own_lists(self._file) if DEFINITIONS in keys else FileLists()

    def _picture_take(self, image: Image) -> Draft:
        path = self._footage.picture(image)
        uid = derived_uid("coco", self._footage.split, image.file_name.replace("\\", "/"), fingerprint(path))
        draft = self._draft(uid, path.stem, path)
        draft.views[VIEW].extra = {"file_name": image.file_name}
        self._add_objects(draft, [(image, 0)], tracked=False)
        return draft

    def _frames_take(self, name: str, images: list[Image]) -> Draft:
        folder = (self._footage.first_picture(images) or self._footage.picture(images[0])).parent
        draft = self._draft(self._uid_of_frames(images[0], folder), name, folder)
        clip = draft.views[VIEW].clip
        frames = dict(zip(map(folded, clip.names), clip.frames.tolist(), strict=True))
        for image in images:
            if image.parts[-1] not in frames:
                draft.reject(f"{self._file}: {self._session.tree.missing(image.file_name)}")
        shown = [(image, frames[image.parts[-1]]) for image in images if image.parts[-1] in frames]
        self._add_objects(draft, shown, tracked=True)
        return draft

    def _uid_of_frames(self, first: Image, folder: Path) -> str:
        """CVAT names no folder, and gives each download of one clip another name. So there the pictures decide."""
        listed, content = PureWindowsPath(first.file_name).parent.name, fingerprint(folder)
        by_name = derived_uid("coco", listed or self._session.tree.root.name, content)
        if listed or self._session.had(by_name):
            return by_name
        names = list_frames(folder)[1]
        return derived_uid("coco", content, [fingerprint(folder / names[at]) for at in (len(names) // 2, -1)])

    def _video_take(self, videos: list[Path], images: list[Image]) -> Draft:
        video, *others = videos
        if others:
            raise UserError(f"{self._file}: its pictures are missing, and may be frames of {video} or of {others[0]}.")
        draft = self._draft(derived_uid("coco", fingerprint(self._session.tree.confined(video))), video.stem, video)
        frames = self._footage.frames_in(draft.views[VIEW].clip, images)
        self._add_objects(draft, zip(images, frames, strict=True), tracked=True)
        draft.notes[f"{self._file}: its pictures are not there, so its labels are on the frames of {video}."] += 1
        return draft

    def _draft(self, uid: str, name: str, footage: Path) -> Draft:
        draft = one_view_draft(self._session, uid, name, self._file, footage, self._footage.split)
        draft.lists, draft.finish = self._index.lists, partial(self._save_categories, draft)
        return draft

    def _add_objects(self, draft: Draft, images: Iterable[tuple[Image, int]], tracked: bool) -> None:
        tracks, hidden = ShapeTracks(draft, tracked), []
        for image, frame in images:
            for label in self._index.instances(image):
                with draft.checking(f"annotation {label.id} of {image.file_name}"):
                    if label.not_visible and not label.segmentation:
                        hidden.append((frame, label))
                    else:
                        tracks.add(frame, self._shape(draft, label, image), None, _extra(label), label.provenance)
        for frame, label in hidden:
            if label.track in tracks.keys:
                with draft.checking(f"annotation {label.id}, frame {frame}"):
                    draft.add_label(tracks.keys[label.track], VIEW, frame, None, _extra(label), label.provenance)

    def _shape(self, draft: Draft, label: Label, image: Image) -> Shape:
        category = self._index.categories.get(label.category_id or "")
        chosen = (category and category.name) or None
        name = chosen or ("Object" if label.category_id is None else f"Category {label.category_id}")
        shape = Shape(name, track=label.track, class_name=chosen, attributes=label.attributes, score=label.score)
        if label.segmentation or label.mask_file:
            return replace(shape, rle=self._mask(draft, label, image, VIEW))
        clip = draft.views[VIEW].clip
        box, points = label.prompt(image.height or clip.height, image.width or clip.width)
        return replace(shape, box=box, points=points)

    def _mask(self, draft: Draft, label: Label, image: Image, view: str) -> Rle | None:
        if label.mask_file:
            path = self._session.tree.find(self._file.parent, label.mask_file)
            if path is None:
                raise UserError(f"{label.mask_file} is missing")
            return read_mask_rle(path)
        clip = draft.views[view].clip
        return read_segmentation(label.segmentation, image.height or clip.height, image.width or clip.width)

    def _save_categories(self, draft: Draft, writer: Writer, _: dict[str, int]) -> bool:
        """They are stored with the file's first take: a file that brings none takes no ids."""
        if self._session.classing.applies_to(draft.lists):
            return False
        if self._unsaved and (others := categories.adopt(writer, self._unsaved)):
            cause = "this project already numbers its categories otherwise"
            draft.notes[f"{self._file}: exports will have other ids for {some_of(others)}, as {cause}."] += 1
        self._unsaved = []
        return False


def _extra(label: Label) -> dict[str, int]:
    return {"iscrowd": 1} if label.iscrowd else {}
