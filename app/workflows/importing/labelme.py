"""LabelMe's files. Numbered frames become one take, and photos a take each."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path, PureWindowsPath

from app.errors import UserError
from app.formats import json_stream
from app.formats.labelme import Labelled, to_shape
from app.formats.names import file_name, folded
from app.media import probe
from app.workflows.importing.clip_sets import split_named
from app.workflows.importing.draft import Draft, Found
from app.workflows.importing.layout import are_frames, pictures_in
from app.workflows.importing.session import Session
from app.workflows.importing.shape_tracks import VIEW, ShapeTracks, one_view_draft
from app.workflows.takes import uploads
from app.workflows.takes.identity import derived_uid, fingerprint
from model_zoo.groups import grouped


def labelme_takes(session: Session, files: list[Path], whole_folders: bool) -> Iterator[Found]:
    """With `whole_folders`, the photos beside the labelled ones come in too."""
    labels: dict[Path, Path] = {}
    for file in files:
        try:
            if picture := _picture_of(session, file):
                if (other := labels.setdefault(picture, file)) != file:
                    raise UserError(f"{file} and {other} both label {picture}. Keep one.")
            else:
                yield file.stem, partial(_embedded_take, session, file)
        except UserError as error:
            session.report.fail(str(error))
        session.tick()
    for folder, labelled in grouped(labels, lambda picture: picture.parent).items():
        pictures = pictures_in(session.tree, folder)
        if len(pictures) > 1 and are_frames(folder, pictures):
            yield folder.name, partial(_take, session, folder, {picture: labels[picture] for picture in labelled})
            continue
        photos = list(dict.fromkeys([*pictures, *labelled])) if whole_folders else labelled
        session.expected += len(photos)
        for photo in photos:
            yield photo.stem, partial(_take, session, photo, {photo: labels[photo]} if photo in labels else {})


def _picture_of(session: Session, file: Path) -> Path | None:
    """Files are often renamed together with their pictures, and then still give the old name."""
    tree, name = session.tree, json_stream.load(file, Labelled).picture
    namesake = tree.find(file.parent, file.stem + PureWindowsPath(name).suffix)
    found = tree.find(file.parent, name) or namesake or tree.locate(file.parent, name)
    return found if found and found.is_file() else None


def _take(session: Session, footage: Path, labels: dict[Path, Path]) -> Draft:
    is_clip = footage.is_dir()
    name, folder = (footage.name, footage) if is_clip else (footage.stem, footage.parent)
    uid, source = (
        derived_uid("labelme", name, fingerprint(footage)),
        folder if is_clip else labels.get(footage, footage),
    )
    draft = one_view_draft(session, uid, name, source, footage, split_named(folder.name))
    clip, tracks = draft.views[VIEW].clip, ShapeTracks(draft, tracked=is_clip)
    frames = dict(zip(map(folded, clip.names), clip.frames.tolist(), strict=False))
    for picture, file in labels.items():
        if is_clip and folded(picture.name) not in frames:
            draft.reject(f"{file}: {picture.name} was not among the take's frames when that was first imported.")
        else:
            _add_shapes(draft, tracks, frames[folded(picture.name)] if is_clip else 0, file)
    if is_clip:
        draft.notes[f"{name}: shapes with one label and group are taken to be one object through its frames."] += 1
    return draft


def _embedded_take(session: Session, file: Path) -> Draft:
    labelled = json_stream.load(file, Labelled)
    if not (content := labelled.embedded_picture()):
        raise UserError(f"{file}: {session.tree.missing(labelled.picture)}")
    picture = session.landing / derived_uid(str(file)) / file_name(PureWindowsPath(labelled.picture).name)
    picture.parent.mkdir(exist_ok=True)
    picture.write_bytes(content)
    uploads.make_durable([probe(picture)], session.landing)
    draft = Draft(session, derived_uid("labelme", picture.stem, fingerprint(picture)), picture.stem, file)
    draft.add_view(VIEW, "ego", picture)
    draft.has_lasting_keys = False
    _add_shapes(draft, ShapeTracks(draft, tracked=False), 0, file)
    return draft


def _add_shapes(draft: Draft, tracks: ShapeTracks, frame: int, file: Path) -> None:
    labelled, clip = json_stream.load(file, Labelled), draft.views[VIEW].clip
    for parts, track in labelled.objects():
        with draft.checking(f"the shape {parts[0].label}", file):
            tracks.add(
                frame, to_shape(parts, track, labelled.height or clip.height, labelled.width or clip.width), file
            )
    if labelled.lines:
        draft.notes["Left out a line of LabelMe's, which outlines no object."] += labelled.lines
