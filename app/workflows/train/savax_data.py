"""Labelled pairs for SAVA-X, those of a project, and their features."""

from collections.abc import Callable, Sequence
from contextlib import closing
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from app.errors import UserError
from app.media import Clip, FrameReader, probe
from app.media.clip import RENDERING
from app.media.disk_cache import DiskCache
from app.project.comparisons import Comparisons
from app.project.segments import Segment
from app.workflows.compare import ClipVideo, features_of, length_of, require_procedure, stamps_of
from app.workflows.compare.segments import along, to_step
from app.workflows.compare.truth import accepted_timelines
from app.workflows.runtime.progress import unwatched
from app.workflows.runtime.workspace import Workspace
from model_zoo.imitation import DemoStep, Features, Step
from model_zoo.runtime.training import Progress
from model_zoo.savax.encoders import Encoder, Stored, Work, read_rows
from model_zoo.savax.records import Truth
from model_zoo.savax.settings import Settings
from model_zoo.savax.training.recipe import Example

Loaders = dict[Path, Callable[[], Features]]
_CACHE_BYTES = 8 << 30
"""Training reads these features at every step, so they are apart from the comparisons', which could drive them out."""


@dataclass(frozen=True)
class Labelled:
    key: str
    take: str
    split: str | None
    demonstration: Clip | Path
    imitation: Clip | Path
    """A path need not exist if the features are stored."""
    truth: Truth
    demo_duration: float
    demo_steps: list[DemoStep]
    timeline: list[Step]
    """Both are empty if the demonstration has no labels."""


def project_pairs(workspace: Workspace) -> list[Labelled]:
    """Return the accepted timelines that have neither video in a val or test take."""
    accepted, pairs = accepted_timelines(workspace), []
    with workspace.project.read() as reader:
        for each in accepted:
            views = each.comparison.demonstration_id, each.comparison.imitation_id
            demonstration, imitation = (reader.take(reader.view(view).take_id) for view in views)
            if not {demonstration.split, imitation.split} & {"val", "test"}:
                key, take = str(each.comparison.id), str(imitation.id)
                clips, store = (each.demonstration, each.imitation), Comparisons(reader)
                length = length_of(each.demonstration)
                shown, timeline = steps_of(store.segments(each.comparison.id), length)
                listed = store.procedure(each.comparison.id).begun_before(length).demo_steps()
                pairs.append(Labelled(key, take, None, *clips, each.truth, length, listed or shown, timeline))
    return pairs


def steps_of(segments: Sequence[Segment], demo_duration: float) -> tuple[list[DemoStep], list[Step]]:
    """Return the demonstration's steps, and the timeline. Some labels lie past their video's end, and are left out."""
    segments = [each for each in segments if not each.demo_span or each.demo_span[0] < demo_duration]
    texts = {span: segment.text for span, segment in along(segments, "demo_span")}
    return [DemoStep(*span, text) for span, text in texts.items()], list(map(to_step, segments))


def encode_all(
    pairs: Sequence[Labelled], encoder: Encoder, settings: Settings, cache: Path, progress: Progress, share: float = 0
) -> Loaders:
    """Compute the features that `cache` lacks. Processes start at their own `share` of the list, to split the work."""
    sources = {path_of(source): source for pair in pairs for source in (pair.demonstration, pair.imitation)}
    durations = {path_of(pair.demonstration): pair.demo_duration for pair in pairs}
    durations |= {path_of(pair.imitation): pair.truth.duration for pair in pairs}
    paths = list(sources)
    if isinstance(encoder, Stored):
        files = {path: encoder.find(path.stem, path.parent) for path in paths}
        return {path: partial(read_rows, files[path], settings, durations[path]) for path in paths}
    if missing := [path for path in paths if not path.exists()]:
        raise UserError(f"{missing[0]} is missing, and {len(missing):,} of {len(paths):,} videos in all.")
    disk = DiskCache(cache / "savax", _CACHE_BYTES)
    files = {path: disk.entry(_key(sources[path], encoder.encoding(settings)), ".npz") for path in paths}
    first = int(share * len(paths))
    for done, path in enumerate(paths[first:] + paths[:first]):
        progress(done, len(paths), path.name)
        if not disk.use(files[path]):
            _encode(sources[path], encoder, settings, cache, files[path])
    disk.make_room(set(files.values()))
    return {path: partial(Features.load, files[path], durations[path]) for path in paths}


def to_examples(pairs: Sequence[Labelled], loaders: Loaders) -> list[Example]:
    examples = []
    for pair in pairs:
        videos = loaders[path_of(pair.demonstration)], loaders[path_of(pair.imitation)]
        examples.append(Example(pair.key, *videos, pair.truth, pair.demo_steps, pair.timeline))
    return examples


def path_of(source: Clip | Path) -> Path:
    return source if isinstance(source, Path) else source.path


def _key(source: Clip | Path, encoding: str) -> bytes:
    """A folder of frames may be added again at another rate."""
    rate = source.tick_seconds if isinstance(source, Clip) else None
    return ascii([encoding, RENDERING, rate, stamps_of(source)]).encode()


def _encode(source: Clip | Path, encoder: Encoder, settings: Settings, cache: Path, file: Path) -> None:
    clip = probe(source) if isinstance(source, Path) else source
    require_procedure(clip)
    if isinstance(encoder, Work):
        # The Imitation tab has often encoded the video already.
        features_of(encoder.detector, clip, cache).save(file)
        return
    with closing(FrameReader(cache)) as reader:
        encoder.encode(ClipVideo(clip, reader, unwatched), settings).save(file)
