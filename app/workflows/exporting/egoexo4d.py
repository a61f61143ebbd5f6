"""Ego-Exo4D's raw and processed labels, and the challenge's ground truth."""

from collections.abc import Callable, Iterable, Iterator
from functools import cached_property
from pathlib import Path
from typing import Any

from app.formats.egoexo4d import rle_to_raw
from app.formats.json_stream import Members, save
from app.formats.names import distinct, file_name
from app.formats.words import counted, some_of
from app.masks.rle import Rle
from app.project import Annotation, Take, TakeObject, View
from app.workflows.exporting.cameras import AlignedTake, Camera, align, shown_frames
from app.workflows.exporting.pictures import write_frame
from app.workflows.exporting.selection import Selection, provenance
from app.workflows.exporting.views import view_info
from app.workflows.runtime.output import Output
from model_zoo.groups import grouped

Pairs = Iterator[tuple[str, Any]]
Track = dict[int, Annotation]
Shape = tuple[int, int]
UNSPLIT = "unsplit"
_MAKER = ("state", "how", "author", "model", "doubtful")
_TRUTH = "ground_truth"


def write_egoexo4d(selection: Selection, output: Output, pictures: bool) -> None:
    folders: dict[str, list[str]] = {"train": [], "val": [], "test": []}
    changes = Changes(selection)

    def relations(split: str, takes: list[tuple[Take, str]]) -> Pairs:
        for take, folder in takes:
            aligned = changes.aligned(take)
            folder = folder if aligned.uid == aligned.contents.uid else aligned.uid
            labels = _Labels(selection, aligned)
            save(output.path(f"{folder}/annotation.json"), labels.processed())
            folders.get(split, []).append(folder)
            if pictures:
                write_frames(selection, aligned, output, folder)
            yield aligned.uid, labels.raw()

    for split, takes in by_split(selection).items():
        content = Members([("annotations", Members(relations(split, takes))), *selection.lists.members()])
        save(output.path(f"annotations/relations_{split}.json"), content)
    save(output.path("split.json"), folders)
    changes.tell()


def write_challenge(selection: Selection, path: Path, frames_to: Output | None = None) -> None:
    changes = Changes(selection)

    def takes() -> Iterator[AlignedTake]:
        for take in map(changes.aligned, selection.takes):
            if frames_to:
                write_frames(selection, take, frames_to, f"{_TRUTH}/{file_name(take.uid)}")
            yield take

    save_ground_truth(selection, path, takes())
    changes.tell()


def write_challenge_folder(selection: Selection, output: Output, pictures: bool) -> None:
    write_challenge(selection, output.path(f"{_TRUTH}.json"), output if pictures else None)


def save_ground_truth(selection: Selection, path: Path, takes: Iterable[AlignedTake]) -> None:
    labels = Members((take.uid, _Labels(selection, take).processed()) for take in takes)
    save(path, Members([("version", "xx"), ("challenge", "xx"), ("annotations", labels), *selection.lists.members()]))


def by_split(selection: Selection) -> dict[str, list[tuple[Take, str]]]:
    """Return each split's takes, with the folder of each."""
    folders = distinct(file_name(selection.identity.of_take(take)) for take in selection.takes)
    return grouped(zip(selection.takes, folders, strict=True), lambda pair: pair[0].split or UNSPLIT)


def _own_shape(view: View) -> Shape:
    return view.height, view.width


def write_frames(
    selection: Selection, take: AlignedTake, output: Output, folder: str, shape_of: Callable[[View], Shape] = _own_shape
) -> None:
    for camera in take.cameras:
        for number, frame in shown_frames(selection.workspace, take, camera).items():
            path = output.path(f"{folder}/{camera.name}/{number}.jpg")
            write_frame(selection, camera.view, frame, path, shape_of(camera.view))


class Changes:
    """What aligning the takes has done to them, for the summary."""

    def __init__(self, selection: Selection) -> None:
        self._selection = selection
        self._masks = 0
        self._renumbered: list[str] = []
        self._without_ego: list[str] = []
        self._with_egos: list[str] = []

    def aligned(self, take: Take) -> AlignedTake:
        aligned = align(self._selection, take)
        self._masks += self._selection.count_masks(take)
        self._renumbered += [f"{each.view.name} of {take.name}" for each in aligned.cameras if each.is_renumbered]
        self._without_ego += [] if aligned.has_ego else [take.name]
        self._with_egos += [take.name] * (sum(each.view.role == "ego" for each in aligned.cameras) > 1)
        return aligned

    def tell(self, cause: str = "whose frame has no ego frame of its own at the same moment") -> None:
        """Call it when the masks are written. `cause` says which were not."""
        summary = self._selection.summary
        if self._with_egos:
            several = some_of(self._with_egos)
            summary.notes.append(f"Ego-Exo4D's tools expect one ego view in a take, and {several} has several.")
        if lost := self._masks - summary.masks:
            summary.notes.append(f"Left out {counted(lost, 'mask')} {cause}. COCO and PNG exports hold them all.")
        if names := self._renumbered:
            summary.notes.append(f"{counted(len(names), 'view')} renumbered to the ego's frames: {some_of(names)}.")
        if names := self._without_ego:
            summary.notes.append(f"No ego view, and so no pairs, in {counted(len(names), 'take')}: {some_of(names)}.")


class _Labels:
    """One pass over a take. What is learnt of each track on the way is written after the masks."""

    def __init__(self, selection: Selection, take: AlignedTake) -> None:
        self._selection = selection
        self._take = take
        self._looked_at: dict[str, dict[str, list[int]]] = {name: {} for name in take.names.values()}
        self._made: dict[str, dict[str, list[dict[str, Any]]]] = {name: {} for name in take.names.values()}

    def processed(self) -> Members:
        def track(_: TakeObject, camera: Camera, annotations: Track) -> dict[int, Any]:
            masked = {camera.frames[number] for number, annotation in annotations.items() if annotation.rle}
            self._selection.summary.masks += len(masked)
            self._selection.advance(len(annotations))
            return {number: rle.to_coco() for number, rle, _ in _masks(annotations)}

        def members() -> Pairs:
            yield "masks", self._objects(track)
            numbers = {number for camera in self._take.cameras for number in camera.frames}
            yield "subsample_idx", sorted(numbers.union(self._take.kept.get("subsample_idx", ())))
            yield "annotated_frames", self._looked_at
            yield "crossview", self._additions

        return Members(members())

    def raw(self) -> Members:
        def track(thing: TakeObject, camera: Camera, annotations: Track) -> dict[str, Any]:
            self._selection.advance()
            kept = self._kept_tracks(thing).get(camera.view.name, {"annotation_fps": 1, "annotation_metadata": {}})
            masks = {number: rle_to_raw(rle, extra.get("raw")) for number, rle, extra in _masks(annotations)}
            return {"annotation": masks, "annotated_frames": _listed(annotations), **kept}

        def members() -> Pairs:
            fields = {"scenario": "", "take_name": self._take.contents.take.name, "object_names": {"annotation": []}}
            yield from (fields | self._take.kept.get("take", {})).items()
            yield "object_masks", self._objects(track)
            yield "crossview", self._additions

        return Members(members())

    def _objects(self, convert: Callable[[TakeObject, Camera, Track], Any]) -> Members:
        def cameras(thing: TakeObject) -> Pairs:
            name = self._take.names[thing.id]
            for camera in self._take.cameras:
                view = camera.view
                if (thing.id, view.id) in self._take.contents.tracks or view.name in self._kept_tracks(thing):
                    own = self._selection.track(view, thing)
                    annotations = {number: own[frame] for number, frame in camera.frames.items() if frame in own}
                    self._looked_at[name][camera.name] = _listed(annotations)
                    self._made[name][camera.name] = _makers(annotations)
                    yield camera.name, convert(thing, camera, annotations)

        return Members((self._take.names[thing.id], Members(cameras(thing))) for thing in self._take.contents.objects)

    def _kept_tracks(self, thing: TakeObject) -> dict[str, Any]:
        return self._take.kept.get("tracks", {}).get(self._selection.identity.of_object(thing), {})

    @cached_property
    def _additions(self) -> dict[str, Any]:
        take, selection, own = self._take, self._selection, self._take.contents.take
        about = {"uid": take.uid, "origin": take.contents.uid, "name": own.name, "split": own.split}
        cameras = {camera.name: self._camera_info(camera) for camera in take.cameras}
        objects = {take.names[info.id]: info.model_dump() for info in selection.object_infos(take.contents)}
        return about | {"by_number": take.by_number, "cameras": cameras, "objects": objects, "provenance": self._made}

    def _camera_info(self, camera: Camera) -> dict[str, Any]:
        info = view_info(self._selection, camera.view)
        if camera.is_renumbered:
            info.frames = shown_frames(self._selection.workspace, self._take, camera)
        return info.model_dump(exclude_none=True)


def _masks(annotations: Track) -> Iterator[tuple[int, Rle, dict[str, Any]]]:
    for number, annotation in annotations.items():
        if annotation.rle:
            yield number, annotation.rle, annotation.extra
        elif "empty" in annotation.extra:
            yield number, Rle(*annotation.extra["empty"]), annotation.extra


def _listed(annotations: Track) -> list[int]:
    return [number for number, annotation in annotations.items() if not annotation.extra.get("unlisted")]


def _makers(annotations: Track) -> list[dict[str, Any]]:
    frames = grouped(annotations, lambda number: tuple(map(provenance(annotations[number]).get, _MAKER)))
    makers = (dict(zip(_MAKER, maker, strict=True), frames=numbers) for maker, numbers in frames.items())
    return [{key: value for key, value in maker.items() if key != "doubtful" or value is not None} for maker in makers]
