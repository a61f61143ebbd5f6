"""Compares two videos with no project."""

import json
from contextlib import closing
from dataclasses import asdict
from pathlib import Path

from platformdirs import user_cache_path

import model_zoo
from app.media import FrameReader, probe
from app.workflows.compare import compare, require_procedure
from app.workflows.compare.report import FORMATS, Report
from app.workflows.compare.segments import from_step
from app.workflows.runtime.output import output_folder
from app.workflows.runtime.progress import Progress
from model_zoo.imitation import Timeline


def compare_files(
    demonstration: Path,
    imitation: Path,
    detector: str,
    checkpoint: str | None,
    device: str | None,
    out: Path | None,
    progress: Progress,
) -> Timeline:
    """Each is a video or a folder of frames."""
    clips = probe(demonstration), probe(imitation)
    for clip in clips:
        require_procedure(clip)

    def analyse() -> Timeline:
        model = model_zoo.load_detector(detector, checkpoint, device)
        return compare(model, *clips, user_cache_path("crossview", appauthor=False), progress=progress)

    if out is None:
        return analyse()
    with output_folder(out, "compare") as output, closing(FrameReader()) as frames:
        # Asking for the names now finds a file in the way before the work, not after.
        paths = {format: output.path(f"timeline.{format}") for format in ("json", *FORMATS)}
        timeline = analyse()
        paths["json"].write_text(json.dumps(asdict(timeline)), encoding="utf-8")
        segments = [from_step(step, number, timeline.detector) for number, step in enumerate(timeline.steps)]
        report = Report(f"{imitation.name} against {demonstration.name}", *clips, segments, timeline)
        for format in FORMATS:
            paths[format].write_bytes(report.write(format, frames))
    return timeline
