"""Comparisons: in EgoMe's layout, or each as CSV, WebVTT and an HTML report."""

import shutil
from collections.abc import Iterator
from pathlib import Path

from app.errors import UserError
from app.formats import egome, json_stream
from app.formats.names import distinct, file_name
from app.formats.words import counted
from app.media import Clip
from app.project.comparisons import Comparison, Comparisons
from app.workflows.compare import length_of
from app.workflows.exporting.selection import Selection
from app.workflows.imitation.report import FORMATS, Report, report_of
from app.workflows.imitation.segments import along
from app.workflows.imitation.truth import is_accepted, truth_of
from app.workflows.output import Output
from model_zoo.savax.records import Step


def write_reports(selection: Selection, output: Output, _: bool) -> None:
    for name, _comparison, report in _chosen(selection):
        for format in FORMATS:
            output.path(f"{name}.{format}").write_bytes(report.write(format, selection.workspace.frames))


def write_egome(selection: Selection, output: Output, with_videos: bool) -> None:
    videos = []
    for video, clip in _videos(selection):
        videos.append(video)
        if with_videos and clip.kind == "video":
            shutil.copyfile(clip.path, output.path(f"Video/{video.file}"))
        elif with_videos:
            selection.summary.notes.append(f"{video.file} was not written: {clip.path} is a folder of frames.")
    splits = {split: [video for video in videos if video.split == split] for split in ("train", "val", "test")}
    for split, own in (splits | {"total": videos}).items():
        if own:
            json_stream.save(output.path(f"Annotation/{split}.json"), egome.videos_to_official(own))


def write_egome_file(selection: Selection, path: Path) -> None:
    json_stream.save(path, egome.videos_to_official(video for video, _ in _videos(selection)))


def _chosen(selection: Selection) -> Iterator[tuple[str, Comparison, Report]]:
    """Yield the comparisons whose imitation is in the selected takes, each with a name for its files."""
    reader, summary, take_ids = selection.reader, selection.summary, {take.id for take in selection.takes}
    store = Comparisons(reader)
    own = [each for each in store.all() if reader.view(each.imitation_id).take_id in take_ids]
    wanted = bool if selection.suggestions else is_accepted
    ready = [each for each in own if wanted(store.segments(each.id))]
    left_out = f"{counted(len(own) - len(ready), 'comparison')} whose steps are not all accepted"
    if not ready:
        raise UserError("There is no timeline to export." + f" Found only {left_out}." * bool(own))
    summary.timelines, summary.notes = len(ready), [f"Left out {left_out}."] * (len(own) > len(ready))
    for done, (name, each) in enumerate(zip(distinct(file_name(each.name) for each in ready), ready, strict=True)):
        selection.progress(done, len(ready))
        yield name, each, report_of(selection.workspace, reader, each)


def _videos(selection: Selection) -> Iterator[tuple[egome.Video, Clip]]:
    used: set[str] = set()
    for name, comparison, report in _chosen(selection):
        truth = truth_of(comparison, report.segments, length_of(report.imitation))
        shown = tuple(
            Step(*span, each.text if each.demo_text is None else each.demo_text)
            for span, each in along(report.segments, "demo_span")
        )
        if not shown or not truth.steps:
            selection.summary.notes.append(f"Left out {comparison.name}: EgoMe needs a step in each video.")
            selection.summary.timelines = (selection.summary.timelines or 1) - 1
            continue
        # The format knows only wrong steps, so a missed one shows only in the name.
        pair = egome.pair_id(name, truth.failed)
        pair = f"{pair}_{comparison.id}" if pair.casefold() in used else pair
        used.add(pair.casefold())
        split = selection.reader.take(selection.reader.view(comparison.imitation_id).take_id).split
        makers = sorted({f"{'accepted' if s.accepted else 'suggested'} by {s.author}" for s in report.segments})
        sides: dict[egome.View, tuple[tuple[Step, ...], Clip]] = {
            "ego": (truth.steps, report.imitation),
            "exo": (shown, report.demonstration),
        }
        for view, (steps, clip) in sides.items():
            kept = comparison.extra.get("egome", {}).get(view, {})
            fields = kept.get("fields", {}) | {"Made by": makers} | ({"Split": split} if split else {})
            suffix = clip.path.suffix if clip.kind == "video" else ".mp4"
            duration = kept.get("duration", length_of(clip))
            yield egome.Video(f"{pair}_{view}", view, duration, steps, fields, suffix), clip
