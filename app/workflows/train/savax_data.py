"""Labelled pairs for SAVA-X, from EgoMe's files or from a project, and their features."""

import re
from collections.abc import Callable, Sequence
from contextlib import closing
from dataclasses import dataclass
from functools import cached_property, partial
from pathlib import Path

import numpy as np

from app.errors import UserError
from app.formats import egome
from app.media import VIDEO_SUFFIXES, Clip, FrameReader, probe
from app.media.clip import RENDERING
from app.media.disk_cache import DiskCache
from app.workflows.compare import ClipVideo, require_procedure, stamps_of
from app.workflows.compare.truth import accepted_timelines
from app.workflows.evaluate.egome_files import truth_of
from app.workflows.runtime.progress import unwatched
from app.workflows.runtime.workspace import Workspace
from model_zoo.runtime.atomic_files import replacing
from model_zoo.runtime.training import Progress
from model_zoo.runtime.weights import to_path
from model_zoo.savax.encoders import Encoder, Stored, read_rows
from model_zoo.savax.records import Truth
from model_zoo.savax.settings import Settings
from model_zoo.savax.training.recipe import Example

_LABEL_FILE = re.compile(r"(train|val|test|total)(_e[gx]o_cap)?\.json", re.IGNORECASE)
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


class EgoMe:
    """A label file, or a folder with label files in it or one level down. Videos and features are under `root`."""

    def __init__(self, path: Path, overlaps: bool) -> None:
        path = to_path(path).absolute()
        files, self.root = [path], path.parents[1] if path.parent.name.lower() == "annotation" else path.parent
        if path.is_dir():
            found = sorted([*path.glob("*.json"), *path.glob("*/*.json")])
            files = [file for file in found if _LABEL_FILE.fullmatch(file.name)]
            self.root = path.parent if path.name.lower() == "annotation" else path
        if not files:
            raise UserError(f"{path} has none of EgoMe's label files, such as train.json or train_Ego_cap.json.")
        self.videos: dict[str, egome.Video] = {}
        self._splits: dict[str, set[str | None]] = {}
        for file in files:
            named = found_name[1].lower() if (found_name := _LABEL_FILE.fullmatch(file.name)) else "total"
            for video in egome.read_labels(file, overlaps):
                self.videos.setdefault(video.key, video)
                self._splits.setdefault(video.key, set()).add(video.split if named == "total" else named)
        self._demonstrations = {video.pair: video.key for video in self.videos.values() if video.view == "exo"}
        self.remarks = egome.remarks(self.videos.values(), paired=bool(self._demonstrations))

    @property
    def has_features(self) -> bool:
        return any(key in self.videos for key in (path.stem for path in self.root.rglob("*.npy")))

    def pairs(self) -> list[Labelled]:
        """A file of imitations alone will do, since the demonstrations' names follow from theirs."""
        return [
            Labelled(
                video.key,
                video.pair,
                next((split for split in ("test", "val", "train") if split in self._splits[video.key]), None),
                self._file(self._demonstrations.get(video.pair, f"{video.pair}_exo")),
                self._file(video.key),
                truth_of(video),
            )
            for video in self.videos.values()
            if video.view == "ego" and (video.pair in self._demonstrations or not self._demonstrations)
        ]

    def _file(self, key: str) -> Path:
        return self._files.get(key, self.root / f"{key}.mp4")

    @cached_property
    def _files(self) -> dict[str, Path]:
        return {path.stem: path for path in sorted(self.root.rglob("*")) if path.suffix.lower() in VIDEO_SUFFIXES}


def project_pairs(workspace: Workspace) -> list[Labelled]:
    """Return the accepted timelines that have neither video in a val or test take."""
    accepted, pairs = accepted_timelines(workspace), []
    with workspace.project.read() as reader:
        for each in accepted:
            views = each.comparison.demonstration_id, each.comparison.imitation_id
            demonstration, imitation = (reader.take(reader.view(view).take_id) for view in views)
            if not {demonstration.split, imitation.split} & {"val", "test"}:
                key, take = str(each.comparison.id), str(imitation.id)
                pairs.append(Labelled(key, take, None, each.demonstration, each.imitation, each.truth))
    return pairs


def to_examples(
    pairs: Sequence[Labelled], encoder: Encoder, settings: Settings, cache: Path, progress: Progress, share: float = 0
) -> list[Example]:
    """Compute the features that `cache` lacks. Processes start at their own `share` of the list, to split the work."""
    sources = {path_of(source): source for pair in pairs for source in (pair.demonstration, pair.imitation)}
    paths, loaders = list(sources), dict[Path, Callable[[], np.ndarray]]()
    if isinstance(encoder, Stored):
        loaders = {path: partial(read_rows, encoder.find(path.stem, path.parent), settings) for path in paths}
    else:
        if missing := [path for path in paths if not path.exists()]:
            raise UserError(f"{missing[0]} is missing, and {len(missing):,} of {len(paths):,} videos in all.")
        disk = DiskCache(cache / "savax", _CACHE_BYTES)
        keys = {path: ascii([encoder.encoding(settings), RENDERING, stamps_of(sources[path])]) for path in paths}
        files = {path: disk.entry(key.encode(), ".npy") for path, key in keys.items()}
        first = int(share * len(paths))
        for done, path in enumerate(paths[first:] + paths[:first]):
            progress(done, len(paths), path.name)
            if not disk.use(files[path]):
                _encode(sources[path], encoder, settings, cache, files[path])
            loaders[path] = partial(np.load, files[path])
        disk.make_room(set(files.values()))
    return [Example(p.key, loaders[path_of(p.demonstration)], loaders[path_of(p.imitation)], p.truth) for p in pairs]


def path_of(source: Clip | Path) -> Path:
    return source if isinstance(source, Path) else source.path


def _encode(source: Clip | Path, encoder: Encoder, settings: Settings, cache: Path, file: Path) -> None:
    clip = probe(source) if isinstance(source, Path) else source
    require_procedure(clip)
    with closing(FrameReader(cache)) as reader:
        rows = encoder.rows(ClipVideo(clip, reader, unwatched), settings)
    with replacing(file, disposable=True) as draft, draft.open("wb") as output:
        np.save(output, rows)
