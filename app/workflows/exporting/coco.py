"""COCO instances. The PNG export is the same list, with each mask in a file of its own."""

from collections.abc import Iterator
from contextlib import ExitStack, closing, suppress
from itertools import count
from pathlib import Path
from typing import Any

from app.errors import UserError
from app.formats import json_stream
from app.formats.json_stream import Spool
from app.formats.manifest import TakeInfo, ViewInfo
from app.formats.names import distinct, file_name
from app.formats.png_bits import rle_to_png
from app.formats.runs import area_and_box, resample
from app.formats.words import counted
from app.project import How, View
from app.workflows.exporting.pictures import frame_rate, suffix_for, write_frame
from app.workflows.exporting.selection import Contents, Selection, provenance
from app.workflows.identity import fingerprint
from app.workflows.output import Output

Row = dict[str, Any]


def write_coco_file(selection: Selection, path: Path) -> None:
    _Listing(selection, None, None).save(path)


def write_coco(selection: Selection, output: Output, pictures: bool) -> None:
    _Listing(selection, output if pictures else None, None).save(output.path("annotations.json"))


def write_png(selection: Selection, output: Output, pictures: bool) -> None:
    _Listing(selection, output if pictures else None, output).save(output.path("masks.json"))


class _Listing:
    def __init__(self, selection: Selection, pictures: Output | None, mask_files: Output | None) -> None:
        self._selection = selection
        self._pictures = pictures
        self._mask_files = mask_files
        self._categories: dict[str, int] = {}
        self._image_ids = count(1)
        self._smaller = 0

    def save(self, path: Path) -> None:
        """The lists come of one pass and wait on disk, so that a reader meets the short ones first."""
        with ExitStack() as stack:
            lists = {
                name: stack.enter_context(closing(Spool(path.parent))) for name in ("takes", "images", "annotations")
            }
            for row in self._annotations(lists["images"], lists["takes"]):
                lists["annotations"].append(row)
            categories = [{"id": id_, "name": name, "supercategory": ""} for name, id_ in self._categories.items()]
            head = {"info": {"description": "Exported from Crossview"}, "licenses": [], "categories": categories}
            json_stream.save(path, json_stream.Members((head | lists).items()))
        if self._smaller:
            kept = counted(self._smaller, "imported mask")
            self._selection.summary.notes.append(f"Kept {kept} at a smaller size than the image that is listed.")

    def _annotations(self, images: Spool, takes: Spool) -> Iterator[Row]:
        selection = self._selection
        folders = distinct(file_name(take.name) for take in selection.takes)
        for take, folder in zip(selection.takes, folders, strict=True):
            contents = selection.contents(take)
            views = []
            for view, name in zip(contents.views, distinct(file_name(v.name) for v in contents.views), strict=True):
                yield from self._view(contents, view, f"{folder}/{name}", images)
                views.append(self._view_info(view, f"{folder}/{name}"))
            objects = [selection.object_info(thing) for thing in contents.objects]
            info = TakeInfo(uid=contents.uid, name=take.name, split=take.split, views=views, objects=objects)
            takes.append(info.model_dump())

    def _view(self, contents: Contents, view: View, place: str, images: Spool) -> Iterator[Row]:
        selection, frames = self._selection, contents.frames[view.id]
        # COCO has one size for an image and its masks. The largest mask's loses nothing.
        shape = selection.largest_mask(view)
        names = {thing.id: thing.name for thing in contents.objects}
        folders = dict(zip(names, distinct(map(file_name, names.values())), strict=True))
        if not frames:
            # Not listed, as it would teach that it shows nothing. It is there so that the view imports back.
            self._picture(view, place, int(selection.workspace.clip(view).frames[0]), shape)
        for frame, annotations in selection.by_frame(view, frames):
            image: Row = {"id": next(self._image_ids), "file_name": self._picture(view, place, frame, shape)}
            image |= {"height": shape[0], "width": shape[1], "take": contents.uid, "view": view.name, "frame": frame}
            image["not_visible"] = []
            for object_id, annotation in annotations.items():
                row: Row = {"track_id": object_id, "provenance": provenance(annotation)}
                if annotation.rle is None:
                    image["not_visible"].append(row)
                    continue
                rle = annotation.rle if annotation.how == How.IMPORTED else resample(annotation.rle, *shape)
                self._smaller += (rle.height, rle.width) != shape
                selection.summary.masks += 1
                category = self._categories.setdefault(names[object_id], len(self._categories) + 1)
                area, box = area_and_box(rle)
                row = {"id": selection.summary.masks, "image_id": image["id"], "category_id": category, **row}
                row |= {"area": area, "bbox": box, "iscrowd": int(annotation.extra.get("iscrowd", 0))}
                if self._mask_files:
                    row["mask_file"] = f"masks/{place}/{folders[object_id]}/{frame:06}.png"
                    self._mask_files.path(row["mask_file"]).write_bytes(rle_to_png(rle))
                else:
                    row["segmentation"] = rle.to_coco()
                yield row
            images.append(image)
            selection.advance(len(annotations))

    def _picture(self, view: View, place: str, frame: int, shape: tuple[int, int]) -> str:
        name = self._picture_name(view, place, frame)
        if self._pictures:
            write_frame(self._selection, view, frame, self._pictures.path(name), shape)
            return name
        return view.extra.get("file_name", name)

    def _picture_name(self, view: View, place: str, frame: int) -> str:
        clip = self._selection.workspace.clip(view)
        return f"images/{place}{'' if clip.kind == 'picture' else f'/{frame:06}'}{suffix_for(clip, frame)}"

    def _view_info(self, view: View, place: str) -> ViewInfo:
        clip = self._selection.workspace.clip(view)
        info = ViewInfo(name=view.name, role=view.role, offset=view.offset, source=view.path.name)
        with suppress(OSError, UserError):
            info.fingerprint = fingerprint(view.path)
        if clip.kind != "picture":
            info.fps = frame_rate(clip)
        if self._pictures:
            info.pictures = self._picture_name(view, place, 0) if clip.kind == "picture" else f"images/{place}"
        return info
