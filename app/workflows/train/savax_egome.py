"""Labelled pairs for SAVA-X from EgoMe's files."""

import re
from functools import cached_property
from pathlib import Path

from app.errors import UserError
from app.formats import egome
from app.media import VIDEO_SUFFIXES
from app.workflows.compare.egome_steps import from_steps
from app.workflows.evaluate.egome_files import truth_of
from app.workflows.train.savax_data import Labelled, steps_of
from model_zoo.runtime.weights import to_path

_LABEL_FILE = re.compile(r"(train|val|test|total)(_e[gx]o_cap)?\.json", re.IGNORECASE)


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
            self._pair(video)
            for video in self.videos.values()
            if video.view == "ego" and (video.pair in self._demonstrations or not self._demonstrations)
        ]

    def _pair(self, tried: egome.Video) -> Labelled:
        split = next((split for split in ("test", "val", "train") if split in self._splits[tried.key]), None)
        key = self._demonstrations.get(tried.pair, f"{tried.pair}_exo")
        shown, files = self.videos.get(key), (self._file(key), self._file(tried.key))
        demo_duration = (shown or tried).duration
        joined = from_steps(shown, tried, "") if shown else []
        steps = steps_of(joined, demo_duration)
        return Labelled(tried.key, tried.pair, split, *files, truth_of(tried), demo_duration, *steps)

    def _file(self, key: str) -> Path:
        return self._files.get(key, self.root / f"{key}.mp4")

    @cached_property
    def _files(self) -> dict[str, Path]:
        return {path.stem: path for path in sorted(self.root.rglob("*")) if path.suffix.lower() in VIDEO_SUFFIXES}
