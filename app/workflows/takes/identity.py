"""Names for takes and objects that hold from one project to another, so that an export imports onto its own takes."""

import os
import uuid
from pathlib import Path

import xxhash
from sqlalchemy import func, select

from app.media.folder import list_frames
from app.project import Project, Take, TakeObject, Writer
from app.project.schema import objects, takes

_ENDS = 1 << 16
_EARLIER = "earlier_uids"


class Identity:
    def __init__(self, project: Project) -> None:
        with project.read() as reader:
            uid, self._earlier = reader.setting("uid"), reader.setting(_EARLIER, [])
        if uid is None:
            with project.write() as writer:
                uid = writer.setting("uid") or str(uuid.uuid4())
                writer.set_setting("uid", uid)
        self._uid = uuid.UUID(uid)

    def of_take(self, take: Take) -> str:
        return take.origin or str(uuid.uuid5(self._when_made("takes", take.id), str(take.id)))

    def of_object(self, thing: TakeObject) -> str:
        return thing.extra.get("key") or f"{self._when_made('objects', thing.id).hex[:12]}-{thing.id}"

    def _when_made(self, table: str, row_id: int) -> uuid.UUID:
        return next((uuid.UUID(each["uid"]) for each in self._earlier if row_id <= each[table]), self._uid)


def renew(writer: Writer) -> None:
    """Keep the names of what exists, and name what is made from now on unlike anything in a copy of the project."""
    if uid := writer.setting("uid"):
        last = {table.name: writer.connection.scalar(select(func.max(table.c.id))) or 0 for table in (takes, objects)}
        writer.set_setting(_EARLIER, [*writer.setting(_EARLIER, []), {"uid": uid, **last}])
    writer.set_setting("uid", str(uuid.uuid4()))


def derived_uid(*parts: object) -> str:
    return str(uuid.uuid5(uuid.NAMESPACE_OID, ascii(parts)))


def aligned_uid(uid: str) -> str:
    """For a take whose frames Ego-Exo4D's format renumbers: under its own uid, labels could land on the wrong ones."""
    return derived_uid(uid, "aligned")


def fingerprint(path: Path) -> str:
    """Tell footage apart by its content, so that it is known again after a move or another upload."""
    if path.is_dir():
        names = list_frames(path)[1]
        return f"{fingerprint(path / names[0])}-{len(names)}"
    with path.open("rb") as file:
        head, size = file.read(_ENDS), file.seek(0, os.SEEK_END)
        file.seek(max(size - _ENDS, len(head)))
        return xxhash.xxh3_128_hexdigest(head + file.read(), size)
