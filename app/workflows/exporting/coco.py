"""COCO instances. The PNG export is the same list, with each mask in a file of its own."""

from collections import Counter
from contextlib import ExitStack, closing
from itertools import count
from pathlib import Path
from typing import Any, NamedTuple

from app.formats import json_stream
from app.formats.coco_dialects import PARTIAL
from app.formats.json_stream import Members, Spool
from app.formats.manifest import TakeInfo, ViewInfo
from app.formats.names import distinct, file_name
from app.formats.png_bits import rle_to_png
from app.formats.words import counted
from app.masks.run_lengths import area_and_box, resample
from app.project import How, View
from app.workflows.exporting.pictures import suffix_for, write_frame
from app.workflows.exporting.selection import Contents, Selection, provenance
from app.workflows.exporting.views import view_info
from app.workflows.runtime.output import Output
from app.workflows.takes import categories

Row = dict[str, Any]


class _Lists(NamedTuple):
    images: Spool
    annotations: Spool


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
        # Not the same folder, so that both exports can share one place.
        self._picture_folder = "frames" if mask_files else "images"
        project, names = selection.workspace.project, sorted(selection.object_names)
        self._category_ids, self._categories = categories.for_export(project, selection.reader, names)
        self._image_ids, self._annotation_ids = count(1), count(1)
        self._counts: Counter[str] = Counter()

    def save(self, path: Path) -> None:
        """The lists come of one pass and wait on disk, so that a reader meets the short ones first."""
        with ExitStack() as stack:
            takes, *spools = (stack.enter_context(closing(Spool(path.parent))) for _ in range(5))
            whole, aside = _Lists(*spools[:2]), _Lists(*spools[2:])
            folders = distinct(file_name(take.name) for take in self._selection.takes)
            for take, folder in zip(self._selection.takes, folders, strict=True):
                info = self._take(self._selection.contents(take), folder, whole, aside)
                takes.append(info.model_dump(exclude={"views": {"__all__": {"frames"}}}))
            about = {"description": "Exported from Crossview", PARTIAL: self._counts["frames aside"]}
            content = {"info": about, "licenses": [], "categories": self._categories}
            content |= {**dict(self._selection.lists.members()), "takes": takes, **whole._asdict()}
            if about[PARTIAL]:
                content[PARTIAL] = Members(aside._asdict().items())
            json_stream.save(path, Members(content.items()))
        self._tell()

    def _tell(self) -> None:
        summary, counts = self._selection.summary, self._counts
        summary.masks = counts["masks"] + (counts["masks aside"] if self._mask_files else 0)
        summary.set_aside = counts["masks aside"]
        if counts["frames aside"]:
            summary.notes.append(
                f"Left {counted(counts['frames aside'], 'frame')} with {counted(summary.set_aside, 'accepted mask')} "
                "out of the list of images: another object there is only suggested, and a detector would learn it as "
                f"background. They are kept under {PARTIAL}, and import back. To list them, accept or clear the "
                "suggestions, or export with partly labelled frames (--partial)."
            )
        if counts["gaps"]:
            frames = counted(counts["gaps"], "listed frame")
            summary.notes.append(f"In {frames}, an object that the view has elsewhere is not labelled.")
        if counts["smaller"]:
            kept = counted(counts["smaller"], "imported mask")
            summary.notes.append(f"Kept {kept} at a smaller size than the image that is listed.")

    def _take(self, contents: Contents, folder: str, whole: _Lists, aside: _Lists) -> TakeInfo:
        views, take = [], contents.take
        for view, name in zip(contents.views, distinct(file_name(v.name) for v in contents.views), strict=True):
            self._view(contents, view, f"{folder}/{name}", whole, aside)
            views.append(self._view_info(view, f"{folder}/{name}"))
        objects = [self._selection.object_info(thing) for thing in contents.objects]
        return TakeInfo(uid=contents.uid, name=take.name, split=take.split, views=views, objects=objects)

    def _view(self, contents: Contents, view: View, place: str, whole: _Lists, aside: _Lists) -> None:
        selection, frames, counts = self._selection, contents.frames[view.id], self._counts
        # COCO has one size for an image and its masks. The largest mask's loses nothing.
        shape = selection.largest_mask(view)
        names = {thing.id: thing.name for thing in contents.objects}
        folders = dict(zip(names, distinct(map(file_name, names.values())), strict=True))
        tracks = sum((object_id, view.id) in contents.tracks for object_id in names)
        if not frames:
            # Not listed, as it would teach that it shows nothing. It is there so that the view imports back.
            self._picture(view, place, int(selection.workspace.clip(view).frames[0]), shape)
        for frame, annotations in selection.by_frame(view, frames):
            is_aside = frame in contents.unfinished[view.id] and not selection.partial
            lists = aside if is_aside else whole
            counts["frames aside"] += is_aside
            counts["gaps"] += not is_aside and (len(annotations) < tracks or frame in contents.unfinished[view.id])
            image: Row = {"id": next(self._image_ids), "file_name": self._picture(view, place, frame, shape)}
            image |= {"height": shape[0], "width": shape[1], "take": contents.uid, "view": view.name, "frame": frame}
            image["not_visible"] = []
            for object_id, annotation in annotations.items():
                row: Row = {"track_id": object_id, "provenance": provenance(annotation)}
                if annotation.rle is None:
                    image["not_visible"].append(row)
                    continue
                rle = annotation.rle if annotation.how == How.IMPORTED else resample(annotation.rle, *shape)
                counts["smaller"] += (rle.height, rle.width) != shape
                counts["masks aside" if is_aside else "masks"] += 1
                category = self._category_ids[names[object_id]]
                area, box = area_and_box(rle)
                row = {"id": next(self._annotation_ids), "image_id": image["id"], "category_id": category, **row}
                row |= {"area": area, "bbox": box, "iscrowd": int(annotation.extra.get("iscrowd", 0))}
                if self._mask_files:
                    row["mask_file"] = f"masks/{place}/{folders[object_id]}/{frame:06}.png"
                    self._mask_files.path(row["mask_file"]).write_bytes(rle_to_png(rle))
                else:
                    row["segmentation"] = rle.to_coco()
                lists.annotations.append(row)
            lists.images.append(image)
            selection.advance(len(annotations))

    def _picture(self, view: View, place: str, frame: int, shape: tuple[int, int]) -> str:
        name = self._picture_name(view, place, frame)
        if self._pictures:
            write_frame(self._selection, view, frame, self._pictures.path(name), shape)
            return name
        return view.extra.get("file_name", name)

    def _picture_name(self, view: View, place: str, frame: int) -> str:
        clip = self._selection.workspace.clip(view)
        number = "" if clip.kind == "picture" else f"/{frame:06}"
        return f"{self._picture_folder}/{place}{number}{suffix_for(clip, frame)}"

    def _view_info(self, view: View, place: str) -> ViewInfo:
        info = view_info(self._selection, view)
        if self._pictures:
            info.pictures = f"{self._picture_folder}/{place}" if info.fps else self._picture_name(view, place, 0)
        return info
