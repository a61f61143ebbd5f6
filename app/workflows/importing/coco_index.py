"""A COCO file's lists, sorted on disk: annotations come in any order, and may not fit in memory."""

import marshal
import sqlite3
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Any

from app.errors import UserError
from app.formats import json_stream
from app.formats.coco import Category, Image, Label, Shot
from app.formats.coco_dialects import PARTIAL, annotation_rows, image_rows
from app.formats.json_stream import checked
from app.formats.manifest import TakeInfo
from app.formats.names import printable
from app.workflows.importing.file_lists import FileLists
from app.workflows.importing.layout import is_sequence

_TABLES = """
PRAGMA journal_mode=OFF;
CREATE TABLE images (
    id TEXT PRIMARY KEY, take TEXT, folder TEXT, backwards TEXT, stem TEXT, size TEXT, video TEXT, content BLOB
);
CREATE TABLE instances (image_id TEXT, track TEXT, has_track_id BOOL, content BLOB);
CREATE INDEX images_by_take ON images (take);
CREATE INDEX images_by_folder ON images (folder);
CREATE INDEX images_by_ending ON images (backwards);
CREATE INDEX instances_by_image ON instances (image_id);
"""
_TRACKS = """
SELECT max(has_track_id), count(track), count(DISTINCT track), count(DISTINCT image_id || ' ' || track)
FROM images JOIN instances ON image_id = images.id WHERE folder = ?
"""


class CocoIndex:
    def __init__(self, file: Path, database: sqlite3.Connection, tick: Callable[[], None]) -> None:
        self._file = file
        self._query = database.execute
        self._tick = tick
        self._all_own = True
        self._used: set[str | None] = set()
        self.from_cvat = False
        self.lists = FileLists()
        database.executescript(_TABLES)
        self._add(database, annotation_rows(file), image_rows(file))
        self.own_takes: list[TakeInfo] = []
        """Of an export of Crossview's own."""
        if self._all_own:
            self.own_takes = checked(self._short_list("takes"), list[TakeInfo], f"{file}: takes")
        if self.own_takes and isinstance(info := self._short_list("info"), dict) and info.get(PARTIAL):
            images, annotations = (
                json_stream.items(file, f"{PARTIAL}.{key}.item") for key in ("images", "annotations")
            )
            self._add(database, enumerate(annotations, 1), images)
        listed = checked(self._short_list("categories"), list[Category], f"{file}: categories")
        self.categories = {each.id: each for each in sorted(listed, key=lambda each: each.id not in self._used)}
        """Those in use come first."""
        self.lists.classes = [each.to_class() for each in self.categories.values() if each.name]

    def orphans(self) -> Iterator[tuple[str, int]]:
        """Yield each image id that is not listed, with its number of annotations."""
        return self._query(
            "SELECT image_id, count(*) FROM instances WHERE image_id NOT IN (SELECT id FROM images) GROUP BY image_id"
        )

    def other_folders(self) -> list[tuple[str, int]]:
        """Return the folders of the images that belong to none of `own_takes`, each with how many it has."""
        known = {printable(take.uid) for take in self.own_takes}
        rows = self._query("SELECT folder, count(*), min(take) FROM images GROUP BY folder ORDER BY min(rowid)")
        return [(folder, count) for folder, count, take in rows if take not in known]

    def images(self, folder: str) -> Iterator[Image]:
        return (checked(row, Image, self._file) for row in self._rows("folder", folder))

    def shots(self, take: TakeInfo) -> Iterator[Shot]:
        return (checked(row, Shot, f"{self._file}: an image") for row in self._rows("take", printable(take.uid)))

    def instances(self, image: Image) -> Iterator[Label]:
        rows = self._query("SELECT content FROM instances WHERE image_id = ? ORDER BY rowid", (image.id,))
        return (checked(marshal.loads(content), Label, self._file) for (content,) in rows)

    def is_clip(self, folder: str) -> bool:
        """Whether the folder's images are the frames of one video, through which objects are followed."""
        query = "SELECT count(*), count(DISTINCT size), count(DISTINCT video) FROM images WHERE folder = ?"
        images, sizes, videos = self._query(query, (folder,)).fetchone()
        if images == 1 or sizes > 1 or videos:
            return sizes <= 1 and videos == 1
        has_track_id, tracked, tracks, places = self._query(_TRACKS, (folder,)).fetchone()
        # Lists of photos have `instance_id` too: another for each annotation, or the same for all.
        if not has_track_id and not tracks < tracked == places:
            return False
        stems = [stem for (stem,) in self._query("SELECT stem FROM images WHERE folder = ?", (folder,))]
        return is_sequence(folder.rpartition("/")[2], stems)

    def lists_another(self, image: Image, ending: Sequence[str]) -> bool:
        """Whether an image of another name has a path that ends with these folded parts."""
        query = "SELECT 1 FROM images WHERE backwards >= :start AND backwards < :end AND backwards != :own LIMIT 1"
        start = _backwards(ending)
        bounds = {"start": start, "end": start[:-1] + chr(ord("/") + 1), "own": _backwards(image.parts)}
        return bool(self._query(query, bounds).fetchone())

    def _rows(self, column: str, value: str) -> Iterator[Any]:
        rows = self._query(f"SELECT content FROM images WHERE {column} = ? ORDER BY rowid", (value,))
        return (marshal.loads(content) for (content,) in rows)

    def _short_list(self, key: str) -> Any:
        """Taking it whole stops the parser at its end."""
        return next(json_stream.items(self._file, key), None) or []

    def _add(self, database: sqlite3.Connection, annotations: Iterator[tuple[int, Any]], images: Iterator[Any]) -> None:
        database.executemany("INSERT INTO instances VALUES (?, ?, ?, ?)", self._instance_rows(annotations))
        try:
            database.executemany("INSERT INTO images VALUES (?, ?, ?, ?, ?, ?, ?, ?)", self._image_rows(images))
        except sqlite3.IntegrityError as error:
            raise UserError(f"{self._file}: two images have the same id.") from error

    def _instance_rows(self, rows: Iterator[tuple[int, Any]]) -> Iterator[tuple[Any, ...]]:
        for number, row in rows:
            label = checked(row, Label, f"{self._file}: annotation number {number}")
            self._used.add(label.category_id)
            self.lists.meet(label.attributes)
            self.from_cvat |= label.occluded is not None
            if number % 1000 == 0:
                self._tick()
            yield label.image_id, label.track, bool(label.track and label.track_id), marshal.dumps(row)

    def _image_rows(self, rows: Iterator[Any]) -> Iterator[tuple[Any, ...]]:
        for number, row in enumerate(rows, 1):
            image = checked(row, Image, f"{self._file}: image number {number}")
            take = printable(str(row["take"])) if {"take", "view", "frame"} <= row.keys() else None
            self._all_own &= take is not None
            *folders, name = image.parts or [""]
            place = "/".join([take or "", *folders]), _backwards(image.parts), name.rpartition(".")[0] or name
            size = f"{image.width}x{image.height}" if image.width and image.height else None
            yield image.id, take, *place, size, image.video_id, marshal.dumps(row)


def _backwards(parts: Sequence[str]) -> str:
    return "".join(f"{part}/" for part in reversed(parts))
