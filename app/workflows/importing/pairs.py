"""A `pairs.json`: rows of two pictures, their PNG maps of ids, and the ids that the second does not show."""

from collections import defaultdict
from collections.abc import Iterator
from functools import partial
from pathlib import Path, PureWindowsPath

from pydantic import BaseModel

from app.errors import UserError
from app.formats import json_stream
from app.formats.names import distinct
from app.workflows.importing.camera_names import ego_among
from app.workflows.importing.draft import Draft, Found
from app.workflows.importing.id_maps import IdMaps, object_names
from app.workflows.importing.mask_source import MaskSource
from app.workflows.importing.session import Session
from app.workflows.takes.identity import derived_uid, fingerprint


class _Row(BaseModel):
    scene: str | int | None = None
    direction: str | None = None
    query_image: str
    query_labels: str
    target_image: str
    target_labels: str
    absent: list[int] = []


def pair_takes(session: Session, file: Path) -> Iterator[Found]:
    """Each scene is a take, with a view for each of its pictures."""
    scenes = defaultdict(list)
    for row in json_stream.load(file, list[_Row]):
        query = PureWindowsPath(row.query_image)
        scenes[query.parent.name or query.stem if row.scene is None else str(row.scene)].append(row)
    session.expected += len(scenes) - 1
    return ((scene, partial(_scene, session, file, scene, rows)) for scene, rows in scenes.items())


def _scene(session: Session, file: Path, scene: str, rows: list[_Row]) -> Draft:
    def found(name: str) -> Path:
        if path := session.tree.find(file.parent, name):
            return path
        raise UserError(f"{file}: {session.tree.missing(name)}")

    maps: dict[Path, Path] = {}
    for row in rows:
        maps |= {found(row.query_image): found(row.query_labels), found(row.target_image): found(row.target_labels)}
    views = dict(zip(maps, distinct(picture.stem for picture in maps), strict=True))
    told = {"ego2exo": rows[0].query_image, "exo2ego": rows[0].target_image}.get(rows[0].direction or "")
    ego = views[found(told)] if told else ego_among(list(views.values()))
    draft = Draft(session, derived_uid("pairs", scene, sorted(map(fingerprint, maps))), scene, file)
    in_order = sorted(views.items(), key=lambda item: item[1] != ego)
    for picture, view in in_order:
        draft.add_named_view(view, "ego" if view == ego else "exo", picture)
    id_maps = IdMaps(MaskSource(draft, file.parent, views), object_names(draft, next(iter(maps.values())).parent))
    for picture, view in in_order:
        id_maps.read(view, {maps[picture]: 0})
    id_maps.add_labels()
    for view, number in sorted({(views[found(row.target_image)], number) for row in rows for number in row.absent}):
        with draft.checking(f"object {number}, absent from {view}"):
            draft.add_label(id_maps.add_object(number), view, 0, None)
    return draft
