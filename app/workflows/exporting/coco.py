"""COCO instances, in one file or in one for each split. The PNG export is the same list, with a file for each mask."""

from collections import Counter
from collections.abc import Iterable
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
from app.masks.polygons import outlines
from app.masks.rle import Rle
from app.masks.run_lengths import area_and_box, resample
from app.project import Annotation, How, Take, View
from app.project.attributes import ValuesOverTime
from app.workflows.exporting.losses import Losses
from app.workflows.exporting.pictures import suffix_for, write_frame
from app.workflows.exporting.selection import Contents, Selection, provenance
from app.workflows.exporting.training_sets import by_split, take_folders
from app.workflows.exporting.views import view_info
from app.workflows.runtime.output import Output

Row = dict[str, Any]


class _Lists(NamedTuple):
    images: Spool
    annotations: Spool


def write_coco_file(selection: Selection, path: Path) -> None:
    _Listing(selection, None, None).save_all(path)


def write_coco(selection: Selection, output: Output, pictures: bool) -> None:
    _Listing(selection, output if pictures else None, None).save_all(output.path("annotations.json"))


def write_png(selection: Selection, output: Output, pictures: bool) -> None:
    _Listing(selection, output if pictures else None, output).save_all(output.path("masks.json"))


def write_coco_splits(selection: Selection, output: Output, pictures: bool) -> None:
    listing = _Listing(selection, output if pictures else None, None)
    for split, takes in by_split(selection, listing.losses).items():
        listing.save(output.path(f"annotations/instances_{split}.json"), takes, f"images/{split}/")
    listing.tell()


class _Listing:
    def __init__(self, selection: Selection, pictures: Output | None, mask_files: Output | None) -> None:
        self._selection = selection
        self._pictures = pictures
        self._mask_files = mask_files
        self._image_ids, self._annotation_ids = count(1), count(1)
        self._counts: Counter[str] = Counter()
        self.losses = Losses()
        self._root = self._picture_folder = ""
        """The folder that the images' names start from, and how those names start."""

    def save_all(self, path: Path) -> None:
        # Not the same folder, so that both exports can share one place.
        self._picture_folder = "frames/" if self._mask_files else "images/"
        self.save(path, take_folders(self._selection), "")
        self.tell()

    def save(self, path: Path, takes: Iterable[tuple[Take, str]], root: str) -> None:
        """The lists come of one pass and wait on disk, so that a reader meets the short ones first."""
        self._root, before = root, self._counts.copy()
        with ExitStack() as stack:
            infos, *spools = (stack.enter_context(closing(Spool(path.parent))) for _ in range(5))
            whole, aside = _Lists(*spools[:2]), _Lists(*spools[2:])
            for take, folder in takes:
                info = self._take(self._selection.contents(take), folder, whole, aside)
                infos.append(info.model_dump(exclude={"views": {"__all__": {"frames"}}}))
            counts = self._counts - before
            about = {"description": "Exported from Crossview", PARTIAL: counts["frames aside"] or counts["masks aside"]}
            content: Row = {"info": about, "licenses": [], "categories": self._selection.categories.rows}
            content |= {**dict(self._selection.lists.members()), "takes": infos, **whole._asdict()}
            if about[PARTIAL]:
                content[PARTIAL] = Members(aside._asdict().items())
            json_stream.save(path, Members(content.items()))

    def tell(self) -> None:
        summary, counts = self._selection.summary, self._counts
        summary.masks = counts["masks"] + (counts["masks aside"] if self._mask_files else 0)
        summary.set_aside = counts["masks aside"]
        summary.notes += self._selection.categories.omissions()
        if counts["frames aside"]:
            summary.notes.append(
                f"Left {counted(counts['frames aside'], 'frame')} with {counted(summary.set_aside, 'accepted mask')} "
                "out of the list of images: another object there is only suggested or has no class, and a detector "
                f"would learn it as background. They are kept under {PARTIAL}, and import back. To list them, finish "
                "them, or export with partly labelled frames (--partial)."
            )
        self.losses.tell(self._selection)

    def _take(self, contents: Contents, folder: str, whole: _Lists, aside: _Lists) -> TakeInfo:
        views, take = [], contents.take
        for view, name in zip(contents.views, distinct(file_name(v.name) for v in contents.views), strict=True):
            self._view(contents, view, f"{folder}/{name}", whole, aside)
            views.append(self._view_info(view, f"{folder}/{name}"))
        objects = self._selection.object_infos(contents)
        return TakeInfo(uid=contents.uid, name=take.name, split=take.split, views=views, objects=objects)

    def _view(self, contents: Contents, view: View, place: str, whole: _Lists, aside: _Lists) -> None:
        selection, frames, counts = self._selection, contents.frames[view.id], self._counts
        # COCO has one size for an image and its masks. The largest mask's loses nothing.
        shape, partly = selection.largest_mask(view), contents.partly_labelled(view)
        categories = {thing.id: selection.categories.id_of(thing) for thing in contents.objects}
        folders = dict(zip(categories, distinct(file_name(thing.name) for thing in contents.objects), strict=True))
        values = {key: ValuesOverTime(own, view.id) for key, own in selection.values(contents).items()}
        tracks = sum((object_id, view.id) in contents.tracks for object_id in categories)
        if not frames:
            # Not listed, as it would teach that it shows nothing. It is there so that the view imports back.
            self._picture(view, place, int(selection.workspace.clip(view).frames[0]), shape)
        for frame, annotations in selection.by_frame(view, frames):
            is_aside = frame in partly and not selection.partial
            counts["frames aside"] += is_aside
            self.losses["gaps"] += not is_aside and (len(annotations) < tracks or frame in partly)
            image: Row = {"id": next(self._image_ids), "file_name": self._picture(view, place, frame, shape)}
            image |= {"height": shape[0], "width": shape[1], "take": contents.uid, "view": view.name, "frame": frame}
            image["not_visible"] = []
            time = selection.workspace.time_of(view, frame) if values else 0
            for object_id, annotation in annotations.items():
                row: Row = {"track_id": object_id, "provenance": provenance(annotation)}
                if annotation.rle is None:
                    image["not_visible"].append(row)
                    continue
                category = categories[object_id]
                row = {"id": next(self._annotation_ids), "image_id": image["id"], "category_id": category, **row}
                row |= self._mask(
                    annotation, annotation.rle, shape, f"masks/{place}/{folders[object_id]}/{frame:06}.png"
                )
                if object_id in values and (holding := values[object_id].at(time)):
                    row["attributes"] = {
                        selection.lists.attributes[key].name: own.value for key, own in holding.items()
                    }
                is_listed = not is_aside and category is not None
                counts["masks" if is_listed else "masks aside"] += 1
                (whole if is_listed else aside).annotations.append(row)
            (aside if is_aside else whole).images.append(image)
            selection.advance(len(annotations))

    def _mask(self, annotation: Annotation, rle: Rle, shape: tuple[int, int], mask_file: str) -> Row:
        is_crowd = int(annotation.extra.get("iscrowd", 0))
        # In COCO, a crowd is always RLE.
        as_polygons = self._selection.polygons and not is_crowd
        if as_polygons or annotation.how != How.IMPORTED:
            rle = resample(rle, *shape)
        self.losses["smaller"] += (rle.height, rle.width) != shape
        area, box = area_and_box(rle)
        row: Row = {"area": area, "bbox": box, "iscrowd": is_crowd}
        if self._mask_files:
            self._mask_files.path(mask_file).write_bytes(rle_to_png(rle))
            return row | {"mask_file": mask_file}
        if not as_polygons:
            return row | {"segmentation": rle.to_coco()}
        pieces, has_hole = outlines(rle)
        self.losses["holes"] += has_hole
        return row | {"segmentation": [piece.ravel().tolist() for piece in pieces]}

    def _picture(self, view: View, place: str, frame: int, shape: tuple[int, int]) -> str:
        name = self._picture_name(view, place, frame)
        if self._pictures:
            write_frame(self._selection, view, frame, self._pictures.path(self._root + name), shape)
            return name
        return view.extra.get("file_name", name)

    def _picture_name(self, view: View, place: str, frame: int) -> str:
        clip = self._selection.workspace.clip(view)
        number = "" if clip.kind == "picture" else f"/{frame:06}"
        return f"{self._picture_folder}{place}{number}{suffix_for(clip, frame)}"

    def _view_info(self, view: View, place: str) -> ViewInfo:
        info = view_info(self._selection, view)
        if self._pictures:
            name = self._picture_folder + place if info.fps else self._picture_name(view, place, 0)
            info.pictures = self._root + name
        return info
