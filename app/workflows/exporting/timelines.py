"""Comparisons: in EgoMe's layout, or each as CSV, WebVTT and an HTML report."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from app.errors import UserError
from app.formats import egome, json_stream
from app.formats.names import distinct, file_name
from app.formats.words import counted, some_of
from app.media import VIDEO_SUFFIXES
from app.project.comparisons import Comparison, Comparisons
from app.project.segments import Segment
from app.workflows.compare import egome_steps, procedures
from app.workflows.compare.library import Footage, footage_of
from app.workflows.compare.report import FORMATS, report_of
from app.workflows.compare.segments import is_accepted, kind_at
from app.workflows.compare.truth import has_error
from app.workflows.exporting import pictures
from app.workflows.exporting.selection import Selection
from app.workflows.runtime.output import Output
from model_zoo.imitation import THRESHOLD


@dataclass(frozen=True)
class _Chosen:
    name: str
    """For its files."""
    comparison: Comparison
    segments: list[Segment]


def write_reports(selection: Selection, output: Output, _: bool) -> None:
    store, pinned = Comparisons(selection.reader), 0
    for each in _chosen(selection, for_egome=False):
        report = report_of(selection.workspace, selection.reader, each.comparison)
        for format in FORMATS:
            output.path(f"{each.name}.{format}").write_bytes(report.write(format, selection.workspace.frames))
        selection.summary.notes += report.remarks()
        if (procedure := store.procedure(each.comparison.id)).steps:
            output.path(f"procedures/{each.name}.csv").write_bytes(procedures.to_file(procedure, "csv"))
        pinned += bool(report.pins)
    if pinned:
        selection.summary.notes.append(
            f"Only the reports show the pins of {counted(pinned, 'timeline')}. A backup or an EgoMe export keeps them."
        )


def write_egome(selection: Selection, output: Output, with_videos: bool) -> None:
    videos = []
    for video, footage in _videos(selection, with_videos):
        videos.append(video)
        if with_videos:
            _write_footage(selection, output, video, footage)
    splits = {split: [video for video in videos if video.split == split] for split in ("train", "val", "test")}
    for split, own in (splits | {"total": videos}).items():
        if own:
            json_stream.save(output.path(f"Annotation/{split}.json"), egome.videos_to_official(own))


def write_egome_file(selection: Selection, path: Path) -> None:
    json_stream.save(path, egome.videos_to_official(video for video, _ in _videos(selection, with_videos=False)))


def _write_footage(selection: Selection, output: Output, video: egome.Video, footage: Footage) -> None:
    view, clip = footage.view, footage.clip
    if clip.kind == "video":
        pictures.write_video(selection, view, output.path(f"Video/{video.file}"))
        return
    for frame in clip.frames.tolist():
        path = output.path(f"Video/{video.key}/{frame:06}{pictures.suffix_for(clip, frame)}")
        pictures.write_frame(selection, view, frame, path, (view.height, view.width))
    selection.summary.notes.append(f"{video.key} is a folder of frames, as it is here, and not a video.")


def _chosen(selection: Selection, for_egome: bool) -> Iterator[_Chosen]:
    """Yield the comparisons whose imitation is in the selected takes, and say which of those are left out."""
    reader, summary, take_ids = selection.reader, selection.summary, {take.id for take in selection.takes}
    store, ready, suggested = Comparisons(reader), [], 0
    left_out: dict[str, list[str]] = {}
    for each in store.all():
        if reader.view(each.imitation_id).take_id in take_ids:
            segments = store.segments(each.id)
            if cause := _why_not(segments, selection.suggestions, for_egome):
                left_out.setdefault(cause, []).append(each.name)
            else:
                ready.append(each)
                suggested += sum(not segment.accepted for segment in segments)
    said = [f"Left out {counted(len(names), 'comparison')} {why}: {some_of(names)}." for why, names in left_out.items()]
    if not ready:
        raise UserError(" ".join(["There is no timeline to export.", *said]))
    summary.timelines = len(ready)
    summary.notes += said + [f"Included {counted(suggested, 'step')} that nobody has accepted."] * bool(suggested)
    for done, (name, each) in enumerate(zip(distinct(file_name(each.name) for each in ready), ready, strict=True)):
        selection.progress(done, len(ready))
        yield _Chosen(name, each, store.segments(each.id))


def _why_not(segments: list[Segment], suggestions: bool, for_egome: bool) -> str | None:
    if not segments:
        return "with no timeline"
    if not suggestions and not is_accepted(segments):
        return "whose steps are not all accepted"
    if for_egome and not all(egome_steps.to_steps(segments).values()):
        return "without the step in each video that EgoMe needs"
    return None


def _videos(selection: Selection, with_videos: bool) -> Iterator[tuple[egome.Video, Footage]]:
    used: set[str] = set()
    missed = uncertain = free = 0
    for each in _chosen(selection, for_egome=True):
        # The format knows only wrong steps, so a missed one shows only in the name.
        pair = egome.pair_id(each.name, has_error(each.segments) or each.comparison.failed_somewhere)
        while pair.casefold() in used:
            pair = f"{pair}_{each.comparison.id}"
        used.add(pair.casefold())
        kinds = [(kind_at(segment, THRESHOLD), bool(segment.span)) for segment in each.segments]
        missed, uncertain = missed + kinds.count(("missed", False)), uncertain + kinds.count(("uncertain", True))
        given = Comparisons(selection.reader).procedure(each.comparison.id).demo_steps()
        free += any(step.after is not None for step in given)
        yield from _pair(selection, pair, each)
    said = {
        f"Other tools see {counted(missed, 'missed step')} only as FALSE in a name.": missed,
        f"Other tools do not see {counted(uncertain, 'uncertain step')}, for which EgoMe has no mark.": uncertain,
        f"Other tools do not see which orders are allowed in {counted(free, 'pair')}.": free,
        "The videos are not included.": not with_videos,
    }
    selection.summary.notes += [line for line, applies in said.items() if applies]


def _pair(selection: Selection, pair: str, chosen: _Chosen) -> Iterator[tuple[egome.Video, Footage]]:
    reader, comparison, steps = selection.reader, chosen.comparison, egome_steps.to_steps(chosen.segments)
    demonstration, imitation = footage_of(selection.workspace, reader, comparison)
    sides: dict[egome.View, Footage] = {"ego": imitation, "exo": demonstration}
    store = Comparisons(reader)
    carried = egome_steps.Carried(
        uid=egome_steps.uid_of(reader, selection.identity, comparison),
        name=comparison.name,
        timeline=chosen.segments,
        procedure=store.procedure(comparison.id).steps,
        pins=store.hints(comparison.id).pins,
        demonstrates=comparison.demonstrates,
        fps={view: pictures.frame_rate(each.clip) for view, each in sides.items() if each.clip.kind != "video"},
    )
    split = reader.take(imitation.view.take_id).split
    shared = {egome_steps.MAKERS: egome_steps.makers_of(chosen.segments)} | ({"Split": split} if split else {})
    for view, footage in sides.items():
        kept = comparison.extra.get("egome", {}).get(view, {})
        own = {egome_steps.OWN_FIELD: carried.model_dump(mode="json")} if view == "ego" else {}
        fields, duration = kept.get("fields", {}) | shared | own, kept.get("duration", footage.length)
        suffix = footage.clip.path.suffix if footage.clip.path.suffix.lower() in VIDEO_SUFFIXES else ".mp4"
        yield egome.Video(f"{pair}_{view}", view, duration, steps[view], fields, suffix), footage
