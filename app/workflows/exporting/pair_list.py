"""The lists of frame pairs that ObjectRelator's authors train and evaluate from."""

from collections.abc import Iterator
from contextlib import closing
from dataclasses import replace
from itertools import count
from typing import Any, NamedTuple

from pycocotools import mask as coco

from app.formats.json_stream import Spool, save
from app.masks.run_lengths import resample
from app.project import Annotation, Take, View
from app.workflows.exporting.cameras import AlignedTake, Camera
from app.workflows.exporting.egoexo4d import Changes, Shape, by_split, save_ground_truth, write_frames
from app.workflows.exporting.selection import Selection, provenance
from app.workflows.runtime.output import Output
from app.workflows.takes.pairs import phrase_of

_HALVED_FROM = 1408


class _Shot(NamedTuple):
    camera: Camera
    number: int
    file: str
    shape: Shape
    masks: dict[int, dict[str, Any]]


def write_pair_lists(selection: Selection, output: Output, pictures: bool) -> None:
    """The lists name no objects or takes, so the labels of their frames go with them, and import back."""
    lists = _Lists(selection, output, pictures)
    paired = (take for split, takes in by_split(selection).items() for take in lists.write(split, takes))
    save_ground_truth(selection, output.path("pairs_ground_truth.json"), paired)
    selection.summary.masks = lists.masks
    lists.changes.tell("whose object is not masked in both the ego view and an exo view at that moment")


class _Lists:
    def __init__(self, selection: Selection, output: Output, pictures: bool) -> None:
        self._selection = selection
        self._output = output
        self._pictures = pictures
        self.changes = Changes(selection)
        self.masks = 0

    def write(self, split: str, takes: list[tuple[Take, str]]) -> Iterator[AlignedTake]:
        """Yield each take that has pairs, with only their cameras and frames."""
        image_ids, sentence_ids = count(), count()
        ego2exo, exo2ego = (self._output.path(f"{direction}_{split}.json") for direction in ("ego2exo", "exo2ego"))
        with closing(Spool(ego2exo.parent)) as to_exo, closing(Spool(ego2exo.parent)) as to_ego:
            for take, folder in takes:
                aligned = self.changes.aligned(take)
                phrases = {thing.id: phrase_of(thing) or "the object" for thing in aligned.contents.objects}
                numbers: dict[str, set[int]] = {camera.name: set() for camera in aligned.cameras}
                masks: set[tuple[int, str, int]] = set()
                for ego, exo in _pairs(self._selection, aligned, folder):
                    shared = sorted(ego.masks.keys() & exo.masks.keys())
                    words = [_instruction(phrases[object_id], next(sentence_ids)) for object_id in shared]
                    common = {"new_img_id": next(image_ids), "video_name": folder, "instruction": words}
                    to_exo.append(_row(ego, exo, shared) | common)
                    to_ego.append(_row(exo, ego, shared) | common)
                    for camera, number, *_ in (ego, exo):
                        numbers[camera.name].add(number)
                        masks.update((object_id, camera.name, camera.frames[number]) for object_id in shared)
                self.masks += len(masks)
                if cameras := [camera.only(numbers[camera.name]) for camera in aligned.cameras if numbers[camera.name]]:
                    paired = replace(aligned, cameras=cameras)
                    if self._pictures:
                        write_frames(self._selection, paired, self._output, folder, _halved)
                    yield paired
            save(ego2exo, to_exo)
            save(exo2ego, to_ego)


def _pairs(selection: Selection, take: AlignedTake, folder: str) -> Iterator[tuple[_Shot, _Shot]]:
    if not take.has_ego:
        return
    categories = {object_id: float(number) for number, object_id in enumerate(take.names, 1)}
    ego, *exos = take.cameras
    streams = [_numbered(selection, camera, list(ego.frames)) for camera in take.cameras]
    for number, *found in zip(ego.frames, *streams, strict=True):
        here = _shot(ego, folder, number, found[0], categories)
        others = (_shot(exo, folder, number, seen, categories) for exo, seen in zip(exos, found[1:], strict=True))
        yield from ((here, there) for there in others if here.masks.keys() & there.masks.keys())


def _halved(view: View) -> Shape:
    """As the data set's processed frames are: 1408 to 704, and 3840 to 960."""
    height, width = view.height, view.width
    while max(height, width) >= _HALVED_FROM:
        height, width = max(height // 2, 1), max(width // 2, 1)
    return height, width


def _numbered(selection: Selection, camera: Camera, numbers: list[int]) -> Iterator[dict[int, Annotation]]:
    found = selection.by_frame(camera.view, [camera.frames[number] for number in numbers if number in camera.frames])
    return (next(found)[1] if number in camera.frames else {} for number in numbers)


def _shot(
    camera: Camera, folder: str, number: int, annotations: dict[int, Annotation], categories: dict[int, float]
) -> _Shot:
    height, width = _halved(camera.view)
    masks = {}
    for object_id, annotation in annotations.items():
        rle = annotation.rle and resample(annotation.rle, height, width)
        if rle and (area := int(coco.area(rle.to_coco()))):
            masks[object_id] = {"segmentation": rle.to_coco(), "area": float(area)}
            masks[object_id] |= {"category_id": categories[object_id], "provenance": provenance(annotation)}
    return _Shot(camera, number, f"{folder}/{camera.name}/{number}.jpg", (height, width), masks)


def _row(query: _Shot, target: _Shot, shared: list[int]) -> dict[str, Any]:
    return {
        "image": target.file,
        "image_info": {"file_name": target.file, "height": target.shape[0], "width": target.shape[1]},
        "anns": [target.masks[object_id] for object_id in shared],
        "first_frame_image": query.file,
        "first_frame_anns": [query.masks[object_id] for object_id in shared],
    }


def _instruction(phrase: str, number: int) -> dict[str, Any]:
    return {"tokens": phrase.split(), "raw": phrase, "sent_id": number, "sent": phrase}
