"""Compares two videos, or their stored features, with no project."""

import json
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, nullcontext
from dataclasses import asdict, dataclass, replace
from functools import cache, partial
from pathlib import Path

from platformdirs import user_cache_path

import model_zoo
from app.errors import UserError
from app.formats.step_lists import StepList, blaming, load_step_list, to_list
from app.media import Clip, FrameReader, probe
from app.workflows.compare import features_of_all, length_of, require_procedure
from app.workflows.compare.example_files import example_steps
from app.workflows.compare.stored_features import DEFAULT_RATE, is_stored, read_features
from app.workflows.compare.written_names import with_names
from app.workflows.runtime.progress import Progress
from model_zoo.imitation import DemoStep, Detector, Example, Features, Guidance, Pin, Timeline
from model_zoo.loaders import load_step_writer
from model_zoo.registry import PATCH_ENCODERS

Recording = Clip | Features
Steps = Path | Sequence[DemoStep] | Sequence[str]
"""A file, or steps, or lines as a person types them."""


@dataclass(frozen=True)
class Request:
    """Each recording is a video, a folder of frames, or stored features."""

    demonstration: Path
    imitation: Path
    steps: Steps = ()
    pins: Sequence[Pin] = ()
    examples: Sequence[tuple[Path, Path]] = ()
    """Other performances, each with its step list or corrected timeline."""
    rate: float | None = None
    """Of stored features, in rows a second."""
    describe: bool = False
    """Have a language model name the steps that have no text."""

    @property
    def paths(self) -> list[Path]:
        return [self.demonstration, self.imitation, *(recording for recording, _ in self.examples)]


def compare_files(
    request: Request, detector: str, checkpoint: str | None, device: str | None, out: Path | None, progress: Progress
) -> Timeline:
    recordings = opened(request.paths, request.rate)
    if request.describe and is_stored(request.demonstration):
        raise UserError("Stored features have no pictures to name their steps by. Give a list of steps instead.")
    require_pins(request.pins, *map(duration_of, recordings[:2]))
    lists = [load_step_list(path) for _, path in request.examples]
    listed = to_step_list(request.steps) or _shown_in(lists)
    if listed and listed.is_timed:
        # A faulty list is refused before the work, not after.
        with blaming(request.steps) if isinstance(request.steps, Path) else nullcontext():
            listed.placed(duration_of(recordings[0]))

    def analyse() -> Timeline:
        clips = [each for each in recordings if isinstance(each, Clip)]
        model = model_zoo.load_detector(detector, checkpoint, device, bool(clips))
        features = [each for each in recordings if isinstance(each, Features)]
        folder = user_cache_path("crossview", appauthor=False)
        features += features_of_all(model, clips, folder, progress)
        shown, tried, *others = features
        steps, notes = listed.placed(shown.duration, partial(model.find_steps, shown)) if listed else ([], [])
        guidance = Guidance(request.pins, examples=list(_examples(model, request, others, lists, steps)))
        if request.describe and not (steps and all(step.text for step in steps)):
            writer = load_step_writer(device)
            steps = with_names(writer, clips[0], shown, steps or model.find_steps(shown), folder)
            notes.append(f"{writer.name} named the steps that it was sure of.")
        return with_notes(model.compare(shown, tried, steps, guidance), notes)

    return analyse() if out is None else _written(out, request, recordings[:2], device, analyse)


def with_notes(timeline: Timeline, notes: Sequence[str]) -> Timeline:
    return replace(timeline, note=" ".join([timeline.note, *notes]).strip())


def duration_of(recording: Recording) -> float:
    return length_of(recording) if isinstance(recording, Clip) else recording.duration


def to_step_list(steps: Steps) -> StepList | None:
    if isinstance(steps, Path):
        return load_step_list(steps)
    return to_list(steps) if steps else None


def require_pins(pins: Sequence[Pin], demo_duration: float, duration: float) -> None:
    for pin in pins:
        for role, time, length in ("demonstration", pin.demo_time, demo_duration), ("imitation", pin.time, duration):
            if not 0 <= time <= length:
                raise UserError(f"A pin at {time:g} s is outside the {role}, which lasts {length:g} s.")


def opened(paths: list[Path], rate: float | None) -> list[Recording]:
    stored, videos = [path for path in paths if is_stored(path)], [path for path in paths if not is_stored(path)]
    if stored and videos:
        raise UserError(f"{stored[0]} holds features, and {videos[0]} does not. Compare only videos, or only features.")
    if videos:
        if rate is not None:
            raise UserError("The rate is for stored features. Leave it out for videos.")
        clips = [probe(path) for path in paths]
        for clip in clips:
            require_procedure(clip)
        return [*clips]
    features = [read_features(path, DEFAULT_RATE if rate is None else rate) for path in paths]
    widths = [each.rows.shape[1] for each in features]
    for path, width in zip(paths, widths, strict=True):
        if width != widths[0]:
            raise UserError(f"{paths[0]} is {widths[0]:,} wide, and {path} {width:,}. Make both with the same encoder.")
    return [*features]


def _shown_in(examples: list[StepList]) -> StepList | None:
    """A corrected timeline also holds the demonstration's steps."""
    found = next((each for each in examples if each.timeline), None)
    if examples and not found:
        raise UserError("An example's step list needs the demonstration's steps too.")
    return found


def _examples(
    detector: Detector, request: Request, features: list[Features], lists: list[StepList], shown: list[DemoStep]
) -> Iterator[Example]:
    for (_, path), own, listed in zip(request.examples, features, lists, strict=True):
        with blaming(path):
            steps = example_steps(listed, own.duration, partial(detector.find_steps, own), shown)
        yield Example(own, steps)


def _written(
    out: Path, request: Request, recordings: list[Recording], device: str | None, analyse: Callable[[], Timeline]
) -> Timeline:
    # These import the store, which would double the time of comparing stored features.
    from app.workflows.compare.evidence import outlines_of
    from app.workflows.compare.report import FORMATS, Report
    from app.workflows.compare.segments import from_step
    from app.workflows.runtime.output import output_folder

    with output_folder(out, "compare") as output, closing(FrameReader()) as frames:
        # Asking for the names now finds a file in the way before the work, not after.
        paths = {format: output.path(f"timeline.{format}") for format in ("json", *FORMATS)}
        timeline = analyse()
        paths["json"].write_text(json.dumps(asdict(timeline)), encoding="utf-8")
        segments = [from_step(step, number, timeline.detector) for number, step in enumerate(timeline.steps)]
        shown, tried = (each if isinstance(each, Clip) else each.duration for each in recordings)
        name = f"{request.imitation.name} against {request.demonstration.name}"
        report = Report(name, shown, tried, segments, timeline)
        if isinstance(shown, Clip) and isinstance(tried, Clip):
            load = cache(PATCH_ENCODERS.spec(device=device).load)
            report = replace(report, outline=partial(outlines_of, frames, load, shown, tried))
        for format in FORMATS:
            paths[format].write_bytes(report.write(format, frames))
    return timeline
