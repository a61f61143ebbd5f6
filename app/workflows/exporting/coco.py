"""COCO instances, in one file and in one for each split. The PNG export is the same list, with a file for each mask."""

from collections import Counter
from contextlib import ExitStack, closing
from itertools import count
from pathlib import Path
from typing import Any, NamedTuple

from app.formats import json_stream
from app.formats.coco_dialects import PART_OF, PARTIAL, WHOLE
from app.formats.json_stream import Members, Spool
from app.formats.manifest import TakeInfo, ViewInfo
from app.formats.names import distinct, file_name
from app.formats.png_bits import rle_to_png
from app.formats.words import counted
from app.masks.polygons import outlines
from app.masks.rle import Rle
from app.masks.run_lengths import area_and_box, resample
from app.project import Annotation, How, View
from app.project.attributes import ValuesOverTime
from app.workflows.exporting.losses import Losses
from app.workflows.exporting.pictures import suffix_for, write_frame
from app.workflows.exporting.selection import Contents, Selection, provenance
from app.workflows.exporting.training_sets import by_split, split_of, take_folders
from app.workflows.exporting.views import view_info
from app.workflows.runtime.output import Output

Row = dict[str, Any]


class _Lists(NamedTuple):
    images: Spool
    annotations: Spool


class _File:
    """One COCO file. Its lists come of one pass and wait on disk, so that a reader meets the short ones first."""

    def __init__(self, path: Path, stack: ExitStack, root: str = "") -> None:
        """A split's file has a `root`: the folder that its images' names start from."""
        self._path, self._root = path, root
        self.takes, *spools = (stack.enter_context(closing(Spool(path.parent))) for _ in range(5))
        self._listed, self._aside = _Lists(*spools[:2]), _Lists(*spools[2:])
        self._has_aside = False

    def add_image(self, image: Row, is_listed: bool) -> None:
        self._lists(is_listed).images.append(image | {"file_name": image["file_name"].removeprefix(self._root)})

    def add_annotation(self, row: Row, is_listed: bool) -> None:
        annotations = self._lists(is_listed).annotations
        if isinstance(row.get("segmentation"), list):
            annotations.append_with_numbers(row, "segmentation")
        else:
            annotations.append(row)

    def _lists(self, is_listed: bool) -> _Lists:
        self._has_aside |= not is_listed
        return self._listed if is_listed else self._aside

    def save(self, selection: Selection) -> None:
        info: Row = {"description": "Exported from Crossview", PARTIAL: self._has_aside}
        if self._root:
            info[PART_OF] = WHOLE
        content: Row = {"info": info, "licenses": [], "categories": selection.categories.rows}
        content |= {**dict(selection.lists.members()), "takes": self.takes, **self._listed._asdict()}
        if self._has_aside:
            content[PARTIAL] = Members(self._aside._asdict().items())
        json_stream.save(self._path, Members(content.items()))


def write_coco_file(selection: Selection, path: Path) -> None:
    _Listing(selection, None, None).save(path)


def write_coco(selection: Selection, output: Output, pictures: bool) -> None:
    has_splits = any(take.split for take in selection.takes)
    listing = _Listing(selection, output if pictures else None, None)
    listing.save(output.path(WHOLE), output if has_splits else None)


def write_png(selection: Selection, output: Output, pictures: bool) -> None:
    _Listing(selection, output if pictures else None, output).save(output.path("masks.json"))


class _Listing:
    def __init__(self, selection: Selection, pictures: Output | None, mask_files: Output | None) -> None:
        self._selection = selection
        self._pictures = pictures
        self._mask_files = mask_files
        self._image_ids, self._annotation_ids = count(1), count(1)
        self._counts: Counter[str] = Counter()
        self.losses = Losses()
        # Not the same folder, so that both exports can share one place.
        self._picture_folder = "frames/" if mask_files else "images/"

    def save(self, path: Path, splits: Output | None = None) -> None:
        """With `splits`, each take is also in its split's file there, and its pictures are in its split's folder."""
        selection = self._selection
        with ExitStack() as stack:
            whole, parts = _File(path, stack), {}
            if splits:
                for split in by_split(selection, self.losses):
                    parts[split] = _File(splits.path(f"annotations/instances_{split}.json"), stack, f"images/{split}/")
            for take, folder in take_folders(selection):
                files = [whole]
                if parts:
                    files.append(parts[split_of(take)])
                    self._picture_folder = f"images/{split_of(take)}/"
                self._take(selection.contents(take), folder, files)
            for file in (whole, *parts.values()):
                file.save(selection)
        self._tell()

    def _tell(self) -> None:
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

    def _take(self, contents: Contents, folder: str, files: list[_File]) -> None:
        views, take = [], contents.take
        for view, name in zip(contents.views, distinct(file_name(v.name) for v in contents.views), strict=True):
            self._view(contents, view, f"{folder}/{name}", files)
            views.append(self._view_info(view, f"{folder}/{name}"))
        objects = self._selection.object_infos(contents)
        info = TakeInfo(uid=contents.uid, name=take.name, split=take.split, views=views, objects=objects)
        for file in files:
            file.takes.append(info.model_dump(exclude={"views": {"__all__": {"frames"}}}))

    def _view(self, contents: Contents, view: View, place: str, files: list[_File]) -> None:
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
                for file in files:
                    file.add_annotation(row, is_listed)
            for file in files:
                file.add_image(image, not is_aside)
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
            write_frame(self._selection, view, frame, self._pictures.path(name), shape)
            return name
        return view.extra.get("file_name", name)

    def _picture_name(self, view: View, place: str, frame: int) -> str:
        clip = self._selection.workspace.clip(view)
        number = "" if clip.kind == "picture" else f"/{frame:06}"
        return f"{self._picture_folder}{place}{number}{suffix_for(clip, frame)}"

    def _view_info(self, view: View, place: str) -> ViewInfo:
        info = view_info(self._selection, view)
        if self._pictures:
            info.pictures = self._picture_folder + place if info.fps else self._picture_name(view, place, 0)
        return info
