"""Labelled pairs for SAVA-X from stored features. Each folder is a procedure, with NAME.npz beside NAME.csv."""

import random
from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from app.errors import UserError
from app.formats.step_lists import StepList, blaming, load_step_list
from app.workflows.compare.example_files import example_steps
from app.workflows.compare.stored_features import is_stored, read_features
from app.workflows.train.savax_data import Labelled, Loaders
from model_zoo.groups import grouped
from model_zoo.imitation import ERRORS, Features, Step
from model_zoo.imitation.spans import span_in_imitation
from model_zoo.runtime.cache import Cache
from model_zoo.runtime.weights import to_path
from model_zoo.savax.card import EncoderRecord
from model_zoo.savax.records import TrueStep, Truth

_DEMONSTRATIONS = 3
"""For each imitation, so that the pairs do not grow with the square of the recordings."""
_KEEP_BACK_ONE_IN = 5
_MEMORY_BYTES = 1 << 30


@dataclass(frozen=True, eq=False)
class _Recording:
    path: Path
    duration: float
    listed: StepList
    steps: list[Step]

    @property
    def is_correct(self) -> bool:
        return all(step.kind == "ok" for step in self.steps)


class FeatureFolder:
    def __init__(self, folder: Path, rate: float) -> None:
        self._root, self._rate = to_path(folder).absolute(), rate
        self._memory = Cache[Features](_MEMORY_BYTES)
        self.record = EncoderRecord(kind="files", source=str(self._root))
        found = sorted(filter(is_stored, self._root.rglob("*")))
        paths = [path for path in found if not any(part[0] == "." for part in path.relative_to(self._root).parts)]
        if not paths:
            raise UserError(f"{folder} is not a folder of features. Give each recording as NAME.npz, with NAME.csv.")
        self.loaders: Loaders = {path: partial(self._features, path) for path in paths}
        self._procedures = grouped(map(self._recording, paths), lambda recording: recording.path.parent)

    def pairs(self, seed: int) -> list[Labelled]:
        """A recording that is kept back plays no part in training, and is scored once."""
        able = {folder: _able_to_demonstrate(folder, own) for folder, own in self._procedures.items()}
        others = [each for folder, own in self._procedures.items() for each in own if each is not able[folder][0]]
        random.Random(seed).shuffle(others)
        # In this order, failed and correct recordings are kept back in proportion.
        held = set(sorted(others, key=lambda recording: recording.is_correct)[::_KEEP_BACK_ONE_IN])
        return [pair for folder, own in self._procedures.items() for pair in self._pairs(own, able[folder], held)]

    def _pairs(self, own: list[_Recording], able: list[_Recording], held: set[_Recording]) -> Iterator[Labelled]:
        for tried in own:
            usable = [shown for shown in able if shown is not tried and shown not in held]
            for shown in usable[: 1 if tried in held else _DEMONSTRATIONS]:
                yield self._pair(shown, tried, "val" if tried in held else "train")

    def _pair(self, shown: _Recording, tried: _Recording, split: str) -> Labelled:
        with blaming(_list_of(shown.path)):
            demo_steps, _ = shown.listed.placed(shown.duration)
        with blaming(_list_of(tried.path)):
            timeline = example_steps(tried.listed, tried.duration, None, demo_steps)
        done = [step for step in timeline if step.start is not None and step.kind != "uncertain"]
        true_steps = tuple(TrueStep(*span_in_imitation(step), step.text, step.kind in ERRORS) for step in done)
        truth = Truth(tried.duration, true_steps, any(step.kind in ERRORS for step in timeline))
        take = tried.path.relative_to(self._root).as_posix()
        key = f"{take} against {shown.path.name}"
        return Labelled(key, take, split, shown.path, tried.path, truth, shown.duration, demo_steps, timeline)

    def _recording(self, path: Path) -> _Recording:
        duration, listed = self._features(path).duration, load_step_list(_list_of(path))
        with blaming(_list_of(path)):
            if listed.timeline:
                raise UserError("Delete its columns demo_start and demo_end, which fit only one demonstration.")
            return _Recording(path, duration, listed, listed.performed(duration))

    def _features(self, path: Path) -> Features:
        return self._memory.get(path, partial(read_features, path, self._rate))


def _able_to_demonstrate(folder: Path, recordings: list[_Recording]) -> list[_Recording]:
    """A list may leave a missed step out without a word, so only the longest correct ones will do."""
    correct = [recording for recording in recordings if recording.is_correct]
    if not correct:
        raise UserError(f"{folder} needs a recording whose steps are all ok, as the demonstration for the others.")
    most = max(len(recording.steps) for recording in correct)
    return [recording for recording in correct if len(recording.steps) == most]


def _list_of(features: Path) -> Path:
    return features.with_suffix(".csv")
