"""Ego-Exo4D, raw and processed."""

import re
from collections.abc import Iterator
from functools import partial
from pathlib import Path, PureWindowsPath
from typing import Any

from pydantic import BaseModel

from app.errors import UserError
from app.formats import json_stream
from app.formats.coco import Id
from app.formats.egoexo4d import FPS, Additions, ProcessedTake, RawTake, Track, camera_name, is_colour_camera, is_ego
from app.formats.json_stream import checked
from app.formats.names import distinct, file_name, folded
from app.media import PICTURE_SUFFIXES, VIDEO_SUFFIXES
from app.project import Split
from app.workflows.importing.draft import Draft, Found
from app.workflows.importing.exported_views import add_exported_view
from app.workflows.importing.file_lists import FileLists
from app.workflows.importing.session import Session
from app.workflows.importing.tree import Tree

VIDEOS = "frame_aligned_videos"
_SPLITS: dict[str, Split] = {"train": "train", "val": "val", "valid": "val", "validation": "val", "test": "test"}


class _Stream(BaseModel):
    relative_path: str | None = None


class _Listed(BaseModel):
    take_uid: str
    take_name: str
    root_dir: str | None = None
    frame_aligned_videos: dict[str, dict[str, _Stream | None] | None] | None = None

    def videos(self) -> list[str]:
        """Return each camera's video, relative to the take's folder."""
        cameras = (self.frame_aligned_videos or {}).items()
        streams = [(s or {}).get(key) for name, s in cameras if is_colour_camera(name) for key in ("rgb", "0")]
        return [stream.relative_path for stream in streams if stream and stream.relative_path]


def split_in(*names: str) -> Split | None:
    """Return the split that the first of these names to mention one mentions."""
    words = (word for name in names for word in re.findall("[a-z]+", name.lower()))
    return next((_SPLITS[word] for word in words if word in _SPLITS), None)


def raw_takes(session: Session, root: Path, relations: list[Path], all_takes: bool) -> Iterator[Found]:
    """Yield the takes that the `relations` files label and, with `all_takes`, the other downloaded ones."""
    listing = session.tree.find(root, "takes.json")
    rows = json_stream.items(listing, "item") if listing else ()
    listed = {take.take_uid: take for take in (checked(row, _Listed, listing) for row in rows)}
    session.expected += len(listed)
    for file in relations:
        try:
            for uid, content in json_stream.members(file, "annotations"):
                take = listed.pop(uid, None) or _Listed(take_uid=uid, take_name=str(_name_in(content) or uid))
                yield take.take_name, partial(_raw_take, session, root, file, take, content)
        except UserError as error:
            session.report.fail(str(error))
            # Its other takes would come in bare, as if they had no labels.
            all_takes = False
    if listing and all_takes:
        yield from ((take.take_name, partial(_raw_take, session, root, listing, take, {})) for take in listed.values())


def processed_take(session: Session, file: Path, splits: dict[str, Split]) -> Draft:
    labels = json_stream.load(file, ProcessedTake)
    uid = file.parent.name
    draft = _draft(session, labels.crossview, uid, uid, file, splits.get(uid))
    cameras = _cameras(session.tree, file.parent, uid)
    for folder in session.tree.listing(file.parent).subfolders():
        if folder.name not in cameras and folder.name != VIDEOS:
            draft.notes[f"Left out {folder}, which holds no frames."] += 1
    return _fill(draft, labels, cameras, uid)


def read_splits(folder: Path) -> dict[str, Split]:
    file = folder / "split.json"
    document = json_stream.load(file, dict[str, Any]) if file.is_file() else {}
    lists = checked(
        {name: uids for name, uids in document.items() if name.lower() in _SPLITS}, dict[str, list[Id]], file
    )
    return {uid: _SPLITS[name.lower()] for name, uids in lists.items() for uid in uids}


def videos_in(tree: Tree, take_folder: Path) -> dict[str, Path]:
    """Return each camera's video, at full size if that was downloaded."""
    folders = (tree.find(take_folder, name) for name in (f"{VIDEOS}/downscaled/448", VIDEOS))
    files = [file for folder in folders if folder for file in tree.listing(folder).files_like(VIDEO_SUFFIXES)]
    return {file.stem: file for file in files if is_colour_camera(file.stem)}


def _name_in(content: Any) -> Any:
    """The challenge's ground truth has no `take_name`."""
    own = content.get("crossview") if isinstance(content, dict) else None
    return own.get("name") if isinstance(own, dict) else isinstance(content, dict) and content.get("take_name")


def _draft(session: Session, own: Additions, uid: str, name: str, file: Path, split: Split | None) -> Draft:
    uid = own.uid or uid
    return Draft(session, own.origin or session.original_of(uid) or uid, own.name or name, file, split or own.split)


def _raw_take(session: Session, root: Path, file: Path, take: _Listed, content: Any) -> Draft | None:
    tree, uid = session.tree, file_name(take.take_uid)
    is_processed = isinstance(content, dict) and "masks" in content
    labels = checked(content, ProcessedTake, file) if is_processed else checked(content, RawTake, file)
    uids = uid, file_name(labels.crossview.origin or take.take_uid)
    places = (take.root_dir or "", f"takes/{take.take_name}", f"{file.stem}/{uid}", *uids, take.take_name)
    folders = (tree.find(base, place) for base in (root, *tree.roots[1:]) for place in places)
    folder = next((folder for folder in folders if folder and folder.is_dir()), None)
    draft = _draft(session, labels.crossview, take.take_uid, take.take_name, file, split_in(file.stem))
    cameras = _cameras(tree, folder, take.take_uid) if folder else {}
    if folder:
        draft.add_calibration(folder)
        for video in take.videos():
            camera = PureWindowsPath(video).stem
            if path := tree.find(folder, video):
                cameras[camera] = path
            elif camera not in cameras and camera not in draft.stored:
                draft.notes[f"{take.take_name}: left out the camera {camera}, as {video} is missing."] += 1
    if not cameras and not draft.stored and not labels.crossview.cameras:
        session.report.note(f"{file}: left out a take whose videos are not in takes/<take_name>/{VIDEOS}.")
        return None
    return _fill(draft, labels, cameras, take.take_uid)


def _cameras(tree: Tree, folder: Path, uid: str) -> dict[str, Path]:
    elsewhere = (tree.find(media, uid) for media in tree.roots[1:])
    cameras: dict[str, Path] = {}
    for base in filter(None, (*elsewhere, folder)):
        inner = tree.listing(base).subfolders()
        cameras |= {frames.name: frames for frames in inner if tree.listing(frames).has(PICTURE_SUFFIXES)}
        cameras |= videos_in(tree, base)
    return cameras


def _fill(draft: Draft, labels: RawTake | ProcessedTake, cameras: dict[str, Path], uid: str) -> Draft:
    own, tracks = labels.crossview, list(labels.tracks())
    if not own.cameras and draft.session.original_of(own.uid or uid):
        tracks = _of_ego_only(draft, tracks)
        cameras = {}
    views = _add_exported_views(draft, own, tracks, cameras) if own.cameras else _add_views(draft, own, tracks, cameras)
    keys = {name: own.objects[name].key if name in own.objects else name for name in labels.names()}
    for name, key in keys.items():
        if name in own.objects:
            draft.objects[key] = own.objects[name]
        draft.add_object(key, name)
    if any(info.class_name for info in own.objects.values()):
        draft.lists = FileLists(is_a_list=True)
    missing = set()
    for track in tracks:
        if views[track.camera] in draft.views:
            _add_track(draft, labels, track, keys[track.name], views[track.camera])
        elif track.masks or track.looked_at:
            missing.add(track.camera)
    for camera in sorted(missing):
        draft.reject(f"{draft.source}: the camera {camera} has labels, but its video or frames are missing.")
    if not draft.views and not draft.stored:
        raise UserError(f"{draft.source}: it has no video or frames.")
    if not own.by_number:
        return draft
    if isinstance(labels, ProcessedTake):
        draft.kept = {"subsample_idx": labels.subsample_idx or []}
    elif labels.model_fields_set:
        fields = labels.model_dump(exclude={"object_masks", "crossview"}, exclude_unset=True)
        draft.kept = {"take": fields, "tracks": {key: {} for key in keys.values()}}
        for track in tracks:
            draft.kept["tracks"][keys[track.name]][views[track.camera]] = track.kept
    else:
        draft.kept = {}
    return draft


def _of_ego_only(draft: Draft, tracks: list[Track]) -> list[Track]:
    """A take of this project went out with its exo views renumbered, and the file does not say how."""
    if any(not is_ego(track.camera) for track in tracks):
        cause = "the file does not say which of their frames its numbers mean. A new project can take them"
        draft.notes[f"{draft.name}: left the exo views' labels as they are here, since {cause}."] += 1
    return [track for track in tracks if is_ego(track.camera)]


def _add_exported_views(draft: Draft, own: Additions, tracks: list[Track], cameras: dict[str, Path]) -> dict[str, str]:
    """Return the name of each camera's view."""
    for camera, info in own.cameras.items():
        path = cameras.get(camera)
        add_exported_view(draft, info, path if path and (path.is_dir() or info.frames is None) else None)
    return {track.camera: track.camera for track in tracks} | {name: info.name for name, info in own.cameras.items()}


def _add_views(draft: Draft, own: Additions, tracks: list[Track], cameras: dict[str, Path]) -> dict[str, str]:
    """Return the name of each camera's view. Where the labels and the disk spell a camera differently, labels win."""
    spelt = {folded(track.camera): track.camera for track in tracks}
    labelled = set(spelt.values())
    paths = {spelt.get(folded(name), name): path for name, path in cameras.items()}
    exported = distinct(camera_name(view.name, view.role) for view in draft.stored.values())
    stored = dict(zip(exported, draft.stored, strict=True))
    views: dict[str, str] = {}
    for camera in sorted({*labelled, *paths}, key=lambda name: (not is_ego(name), name not in labelled, name)):
        views[camera] = own.ego if own.ego and is_ego(camera) and not views else stored.get(camera, camera)
        draft.add_named_view(views[camera], "ego" if is_ego(camera) else "exo", paths.get(camera), own.fps or FPS)
    # One file can spell a camera in two ways.
    return views | {track.camera: views[spelt[folded(track.camera)]] for track in tracks}


def _add_track(draft: Draft, labels: RawTake | ProcessedTake, track: Track, key: str, view: str) -> None:
    makers = labels.crossview.provenance.get(track.name, {}).get(track.camera, [])
    made = {number: maker for maker in makers for number in maker.frames}
    info, looked_at = labels.crossview.cameras.get(track.camera), set(track.looked_at)
    given: dict[int, int] = {}
    for number in sorted(looked_at | set(track.masks)):
        with draft.checking(f"{track.name} in {track.camera}, frame {number}"):
            frame = info.frames.get(number) if info and info.frames is not None else number
            if frame is None:
                raise UserError("the camera's frames were renumbered, and that one was not exported")
            # A slower camera's frame stands at several numbers.
            first = given.setdefault(frame, number)
            if first != number and track.masks.get(first) == track.masks.get(number):
                continue
            if number not in track.masks:
                draft.add_label(key, view, frame, None, made=made.get(number))
            elif track.masks[number] is None:
                draft.notes[f"{draft.source}: left out a mask that is null."] += 1
            else:
                rle, any_pixel, kept = labels.decode(track.masks[number])
                extra: dict[str, Any] = {"raw": kept} if kept else {}
                # Both change how a frame is scored, so an export has to give them back.
                if not any_pixel:
                    extra["empty"] = [rle.height, rle.width, rle.counts]
                if track.is_listed and number not in looked_at:
                    extra["unlisted"] = True
                draft.add_label(key, view, frame, rle if any_pixel else None, extra, made.get(number))
