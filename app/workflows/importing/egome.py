"""EgoMe's label files. Each pair becomes a take with both videos, and a comparison with its timeline."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any, NoReturn

from app.errors import UserError
from app.formats import egome, json_stream
from app.formats.names import folded
from app.project import Writer
from app.project.comparisons import Comparisons
from app.project.procedures import Procedure
from app.project.segments import Segment
from app.project.timelines import ANALYSIS, IMPORT, Hints
from app.workflows.compare import egome_steps, length_of, require_procedure, steps
from app.workflows.compare.egome_steps import OWN_FIELD, Carried
from app.workflows.compare.truth import has_error
from app.workflows.importing.draft import Draft, Found
from app.workflows.importing.session import Session
from app.workflows.takes.identity import derived_uid

_LATE_SECONDS = 1
"""A step that starts later than this after its video's end belongs to another video."""


@dataclass(frozen=True)
class _Pair:
    source: Path
    demonstration: egome.Video
    imitation: egome.Video


def egome_takes(session: Session, files: Sequence[Path]) -> Iterator[Found]:
    """The files are read together: the two views may be in separate ones, and `total.json` repeats the others."""
    videos: dict[str, egome.Video] = {}
    sources: dict[str, Path] = {}
    faults: dict[str, UserError] = {}
    for file in files:
        for video in egome.read_entries(file):
            earlier = videos.get(video.key)
            if isinstance(video, egome.Fault):
                faults.setdefault(egome.pair_of(video.key), video.error)
            elif earlier and earlier.steps != video.steps:
                differing = UserError(f"{sources[video.key]} and {file} give {video.key} different steps.")
                faults.setdefault(video.pair, differing)
            else:
                videos[video.key] = replace(earlier, extra=video.extra | earlier.extra) if earlier else video
                sources.setdefault(video.key, file)
    sound = [video for video in videos.values() if video.pair not in faults]
    for remark in egome.remarks(sound, mended=True):
        session.report.note(remark)
    pairs, known = egome.pair_up(sound), _across_takes(session)
    session.expected += len(pairs) + len(faults)
    for name, error in faults.items():
        yield name, partial(_refuse, error)
    for demonstration, imitation in pairs:
        yield imitation.pair, partial(_take, session, _Pair(sources[imitation.key], demonstration, imitation), known)


def _refuse(error: UserError) -> NoReturn:
    raise error


def _across_takes(session: Session) -> dict[str, tuple[str, dict[str, int]]]:
    """Return, by uid, the comparisons that are not a take of their own: the imitation's take's uid, and both views."""
    found = {}
    with session.workspace.project.read() as reader:
        for each in Comparisons(reader).all() + Comparisons(reader).all(removed=True):
            take = session.identity.of_take(reader.take(reader.view(each.imitation_id).take_id))
            if (uid := egome_steps.uid_of(reader, session.identity, each)) != take:
                found[uid] = take, {"exo": each.demonstration_id, "ego": each.imitation_id}
    return found


def _take(session: Session, pair: _Pair, known: dict[str, tuple[str, dict[str, int]]]) -> Draft:
    source, imitation = pair.source, pair.imitation
    where = f"{source}, video {imitation.key}, {OWN_FIELD}"
    carried = json_stream.checked(imitation.extra[OWN_FIELD], Carried, where) if OWN_FIELD in imitation.extra else None
    uid, name = (carried.uid, carried.name) if carried else (derived_uid("egome", imitation.pair), imitation.pair)
    split: Any = imitation.split
    take_uid, views = known.get(uid, (uid, None))
    draft = Draft(session, take_uid, name, source, split)
    for video in () if views else (imitation, pair.demonstration):
        _add_view(draft, video, carried.fps.get(video.view) if carried else None)
    draft.finish = lambda writer, added: _store(draft, pair, carried, writer, views or added)
    return draft


def _add_view(draft: Draft, video: egome.Video, fps: float | None) -> None:
    source, file = draft.source, video.key if fps else video.file
    tree, stored = draft.session.tree, draft.stored.get(video.view)
    # The set's folder holds Video beside Annotation, and decides between files of one name.
    in_set = folded(source.parent.name) == "annotation" and source.parent != tree.root
    found = (
        None
        if stored and stored.path.exists()
        else tree.locate(source.parent.parent if in_set else source.parent, file)
    )
    view = draft.add_named_view(video.view, video.view, found, fps)
    if view is None:
        raise UserError(f"{source} names {file}, which is not there. Give its folder as the media folder.")
    require_procedure(view.clip)
    if late := [step for step in video.steps if step.start > length_of(view.clip) + _LATE_SECONDS]:
        raise UserError(f"{source}: a step of {video.key} starts at {late[0].start:g} s, after the video's end.")


def _store(draft: Draft, pair: _Pair, carried: Carried | None, writer: Writer, views: dict[str, int]) -> bool:
    if carried and not egome_steps.is_current(carried, pair.demonstration, pair.imitation):
        if carried.pins or any(step.with_previous or step.needs is not None for step in carried.procedure):
            note = f"{draft.name}: its steps were changed elsewhere, so its pins and allowed orders are left out."
            draft.notes[note] += 1
        carried = None
    store, segments = Comparisons(writer), _segments(pair, carried, draft.author)
    kept = {
        video.view: {"duration": video.duration, "fields": _fields(video)}
        for video in (pair.demonstration, pair.imitation)
    }
    extra = {"egome": kept, "failed_somewhere": pair.imitation.failed and not has_error(segments)}
    if carried and carried.demonstrates:
        extra["demonstrates"] = True
    earlier = next((each for each in store.of_demonstration(views["exo"]) if each.imitation_id == views["ego"]), None)
    if earlier and earlier.removed:
        draft.notes[f"The comparison {earlier.name} was removed. Compare its videos again to import into it."] += 1
        return False
    comparison_id = earlier.id if earlier else store.add(draft.name, views["exo"], views["ego"], extra)
    stored = store.segments(comparison_id)
    if _content(stored) == _content(segments):
        return False
    edited = any(revision.label not in (IMPORT, ANALYSIS) for revision in store.history(comparison_id, None))
    if edited or (any(each.accepted for each in stored) and not any(each.accepted for each in segments)):
        draft.notes[f"{draft.name}: kept a person's timeline in place of the file's."] += 1
        return False
    store.update(comparison_id, extra=extra)
    _put_timeline(draft, store, comparison_id, segments, carried)
    return True


def _put_timeline(
    draft: Draft, store: Comparisons, comparison_id: int, segments: list[Segment], carried: Carried | None
) -> None:
    """The file's procedure is taken unless the demonstration has a person's, made beside another imitation."""
    versions, hints = store.procedures(comparison_id), Hints(carried.pins if carried else ())
    procedure, new_ids = versions.get(), versions.new_ids()
    if carried and carried.procedure:
        given = steps.renumbered(carried.procedure, new_ids)
        segments = steps.joined(segments, Procedure(given))
    else:
        given, segments = steps.seeded(segments, new_ids)
    own_revisions = {each.id for each in store.history(comparison_id, None)}
    if procedure.revision and procedure.revision not in own_revisions:
        if Procedure(given).demo_steps() != procedure.demo_steps():
            draft.notes[f"{draft.name}: kept {procedure.author}'s procedure in place of the file's."] += 1
        store.revise(comparison_id, steps.joined(segments, procedure), draft.author, IMPORT, hints=hints)
    else:
        revision = store.revise(comparison_id, segments, draft.author, IMPORT, hints=hints)
        versions.put(given, draft.author, revision)


def _segments(pair: _Pair, carried: Carried | None, author: str) -> list[Segment]:
    if carried is None:
        return egome_steps.from_steps(pair.demonstration, pair.imitation, author)
    numbered = enumerate(carried.timeline, 1)
    return [replace(each, id=number, author=author if each.accepted else each.author) for number, each in numbered]


def _fields(video: egome.Video) -> dict[str, Any]:
    return {name: value for name, value in video.extra.items() if name != OWN_FIELD}


def _content(segments: list[Segment]) -> Counter[Segment]:
    return Counter(replace(each, id=0, author="", step_id=None) for each in segments)
