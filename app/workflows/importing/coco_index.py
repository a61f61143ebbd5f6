"""A COCO file's lists, sorted on disk: annotations come in any order, and may not fit in memory."""

import marshal
import sqlite3
from collections.abc import Callable, Iterator
from pathlib import Path, PureWindowsPath
from typing import Any

from app.errors import UserError
from app.formats import json_stream
from app.formats.coco import Category, Image, Instance, Shot
from app.formats.json_stream import checked
from app.formats.manifest import TakeInfo
from app.formats.names import tidy

_TABLES = """
PRAGMA journal_mode=OFF;
CREATE TABLE images (id TEXT PRIMARY KEY, take TEXT, content BLOB);
CREATE TABLE instances (image_id TEXT, content BLOB);
CREATE INDEX images_by_take ON images (take);
CREATE INDEX instances_by_image ON instances (image_id);
"""


class CocoIndex:
    """Images are grouped by what may be one take: their take in Crossview, their folder if all is tracked, or alone."""

    def __init__(self, file: Path, database: sqlite3.Connection, tick: Callable[[], None]) -> None:
        self._file = file
        self._query = database.execute
        self._all_own = True
        self.all_tracked = False
        """Whether there are annotations, and each has a `track_id`."""
        categories = checked(self._short_list("categories"), list[Category], f"{file}: categories")
        self.categories = {category.id: tidy(category.name or "") for category in categories}
        database.executescript(_TABLES)
        database.executemany("INSERT INTO instances VALUES (?, ?)", self._instance_rows(tick))
        try:
            database.executemany("INSERT INTO images VALUES (?, ?, ?)", self._image_rows())
        except sqlite3.IntegrityError as error:
            raise UserError(f"{file}: two images have the same id.") from error

    def orphans(self) -> Iterator[tuple[str, int]]:
        """Yield each image id that is not listed, with its number of annotations."""
        return self._query(
            "SELECT image_id, count(*) FROM instances WHERE image_id NOT IN (SELECT id FROM images) GROUP BY image_id"
        )

    def count_groups(self) -> int:
        return self._query("SELECT count(DISTINCT take) FROM images").fetchone()[0]

    def own_takes(self) -> list[TakeInfo]:
        """Return the takes of an export of Crossview's own."""
        return checked(self._short_list("takes"), list[TakeInfo], f"{self._file}: takes") if self._all_own else []

    def other_groups(self, own: list[TakeInfo]) -> Iterator[list[Image]]:
        known = {f"own {take.uid}" for take in own}
        for (group,) in self._query("SELECT take FROM images GROUP BY take ORDER BY min(rowid)"):
            if group not in known:
                yield [checked(row, Image, self._file) for row in self._images(group)]

    def shots(self, take: TakeInfo) -> Iterator[Shot]:
        return (checked(row, Shot, f"{self._file}: an image") for row in self._images(f"own {take.uid}"))

    def instances(self, image: Image) -> Iterator[Instance]:
        rows = self._query("SELECT content FROM instances WHERE image_id = ? ORDER BY rowid", (image.id,))
        return (checked(marshal.loads(content), Instance, self._file) for (content,) in rows)

    def _images(self, group: str) -> Iterator[Any]:
        rows = self._query("SELECT content FROM images WHERE take = ? ORDER BY rowid", (group,))
        return (marshal.loads(content) for (content,) in rows)

    def _short_list(self, key: str) -> Any:
        """Taking it whole stops the parser at its end."""
        return next(json_stream.items(self._file, key), None) or []

    def _instance_rows(self, tick: Callable[[], None]) -> Iterator[tuple[str, bytes]]:
        for number, row in enumerate(json_stream.items(self._file, "annotations.item"), 1):
            instance = checked(row, Instance, f"{self._file}: annotation number {number}")
            self.all_tracked = instance.track_id is not None and (self.all_tracked or number == 1)
            if number % 1000 == 0:
                tick()
            yield instance.image_id, marshal.dumps(row)

    def _image_rows(self) -> Iterator[tuple[str, str, bytes]]:
        for number, row in enumerate(json_stream.items(self._file, "images.item"), 1):
            image = checked(row, Image, f"{self._file}: image number {number}")
            if {"take", "view", "frame"} <= row.keys():
                group = f"own {row['take']}"
            else:
                group = f"folder {PureWindowsPath(image.file_name).parent}" if self.all_tracked else f"image {image.id}"
                self._all_own = False
            yield image.id, group, marshal.dumps(row)
