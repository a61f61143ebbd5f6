"""EPIC-KITCHENS VISOR: each video's labelled frames are a take."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path

from app.errors import UserError
from app.formats import json_stream, visor
from app.formats.manifest import ClassInfo
from app.formats.names import folded
from app.workflows.importing.clip_sets import split_named
from app.workflows.importing.draft import Draft, Found
from app.workflows.importing.file_lists import FileLists
from app.workflows.importing.session import Session
from app.workflows.importing.shape_tracks import VIEW, ShapeTracks, one_view_draft
from app.workflows.takes.identity import derived_uid, fingerprint


def visor_takes(session: Session, files: list[Path]) -> Iterator[Found]:
    listed = session.tree.called(visor.NOUNS)
    nouns = visor.read_nouns(session.tree.confined(listed[0])) if listed else {}
    lists = FileLists(list(nouns.values()), is_a_list=bool(nouns))
    session.expected += len(files) - 1
    for file in files:
        if folded(file.stem).endswith("_interpolations"):
            session.report.note("Left out a file of VISOR's interpolations. Crossview reads its sparse annotations.")
        else:
            yield file.stem, partial(_take, session, file, nouns, lists)


def _take(session: Session, file: Path, nouns: dict[int, ClassInfo], lists: FileLists) -> Draft:
    tree = session.tree
    if (first := next(_frames(file), None)) is None:
        raise UserError(f"{file} lists no frames.")
    if not (picture := tree.locate(tree.root, first.picture)):
        raise UserError(f"{file}: {tree.missing(first.picture)} VISOR's frames come in zip archives: unpack those.")
    uid, split = derived_uid("visor", file.stem, fingerprint(picture.parent)), split_named(file.parent.name)
    draft = one_view_draft(session, uid, file.stem, file, picture.parent, split, visor.frame_rate(file.stem))
    draft.lists = lists
    clip, tracks = draft.views[VIEW].clip, ShapeTracks(draft, tracked=True)
    numbers = dict(zip(map(folded, clip.names), clip.frames.tolist(), strict=True))
    for frame in _frames(file):
        with draft.checking(frame.picture):
            if folded(frame.picture) not in numbers:
                raise UserError(f"it is not in {picture.parent}")
            for shape in frame.shapes(clip.height, clip.width, nouns):
                tracks.add(numbers[folded(frame.picture)], shape)
    return draft


def _frames(file: Path) -> Iterator[visor.Frame]:
    for number, row in enumerate(json_stream.items(file, "video_annotations.item"), 1):
        yield json_stream.checked(row, visor.Frame, f"{file}: frame number {number}")
