"""The cases that a run is scored on, as a map-style data set for somebody's own training."""

import os
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal, TypedDict, get_args

import cv2
import numpy as np
from numpy.typing import NDArray

from app.errors import UserError
from app.formats.json_stream import checked
from app.masks.rle import Rle, rle_to_query
from app.masks.run_lengths import MAX_SIDE
from app.media import Clip, FrameReader
from app.project import Place, Reader, Split, Take, View
from app.workflows.predict.questions import Options, labels_of, questions_about
from app.workflows.runtime.workspace import Workspace
from app.workflows.takes.pairs import phrase_of, training_takes
from model_zoo.arrays import Image, Mask

Direction = Literal["ego-exo", "exo-ego", "both"]


class Pair(TypedDict):
    """One object in two views of one moment. Every value is of a kind that PyTorch's default collation takes."""

    query: Image
    query_mask: Mask
    query_size: NDArray[np.int64]
    """The height and width of the picture without its padding."""
    query_view: str
    query_frame: int
    target: Image
    target_mask: Mask
    """Empty where the object is not visible."""
    target_size: NDArray[np.int64]
    target_view: str
    target_frame: int
    visible: bool
    direction: str
    take: str
    object: str
    text: str
    """A phrase for the object, from its description or its name; "" where there is none."""


@dataclass(frozen=True, slots=True)
class _Side:
    view: View
    clip: Clip
    frame: int
    rle: Rle | None


@dataclass(frozen=True, slots=True)
class _Case:
    take: str
    object: str
    text: str
    query: _Side
    target: _Side


class Pairs:
    """The labels as they stood when it was made. It holds no connection to the project, so any process can use it."""

    def __init__(self, cases: list[_Case], cache: Path, size: int | None) -> None:
        self._cases, self._cache, self._size = cases, cache, size
        # By process id. A fork has its parent's decoders but not their threads, and may neither use nor close them.
        self._readers: dict[int, FrameReader] = {}

    def __len__(self) -> int:
        return len(self._cases)

    def __getitem__(self, index: int) -> Pair:
        case = self._cases[index]
        query, query_mask, query_size = self._arrays(case.query)
        target, target_mask, target_size = self._arrays(case.target)
        return Pair(
            query=query,
            query_mask=query_mask,
            query_size=query_size,
            query_view=case.query.view.name,
            query_frame=case.query.frame,
            target=target,
            target_mask=target_mask,
            target_size=target_size,
            target_view=case.target.view.name,
            target_frame=case.target.frame,
            visible=case.target.rle is not None,
            direction=f"{case.query.view.role}-{case.target.view.role}",
            take=case.take,
            object=case.object,
            text=case.text,
        )

    def __iter__(self) -> Iterator[Pair]:
        return (self[index] for index in range(len(self)))

    def __getstate__(self) -> dict[str, Any]:
        return self.__dict__ | {"_readers": {}}

    def __repr__(self) -> str:
        return f"Pairs({len(self):,}, size={self._size})"

    def _arrays(self, side: _Side) -> tuple[Image, Mask, NDArray[np.int64]]:
        if os.getpid() not in self._readers:
            self._readers[os.getpid()] = FrameReader(self._cache)
        picture = self._readers[os.getpid()].read(side.clip, side.frame, self._size)
        if self._size and (scale := self._size / max(picture.shape[:2])) > 1:
            picture = cv2.resize(picture, None, fx=scale, fy=scale)
        shape = picture.shape[:2]
        mask = rle_to_query(side.rle, shape) if side.rle else np.zeros(shape, np.bool_)
        padding = [(0, self._size - length if self._size else 0) for length in shape]
        return np.pad(picture, [*padding, (0, 0)]), np.pad(mask, padding), np.array(shape)


def pairs_of(workspace: Workspace, split: str, direction: str, not_visible: bool, size: int | None) -> Pairs:
    """`train` is what training reads, which includes the takes with no split."""
    if split not in get_args(Split):
        raise UserError(f"The split must be train, val or test, not {split!r}.")
    if size is not None and not (isinstance(size, int) and 0 < size <= MAX_SIDE):
        raise UserError(f"The size must be one whole number of pixels, or None, not {size!r}.")
    options = checked({"direction": direction, "scored_only": True}, Options, "Options")
    with workspace.project.read() as reader:
        takes = training_takes(reader) if split == "train" else [t for t in reader.takes() if t.split == split]
        cases = [case for take in takes for case in _cases_of(workspace, reader, take, options)]
    # Ego-Exo4D has query masks with no pixel, which ask nothing.
    wanted = [case for case in cases if case.query.rle and (case.target.rle or not_visible)]
    return Pairs(wanted, workspace.project.cache, size)


def _cases_of(workspace: Workspace, reader: Reader, take: Take, options: Options) -> Iterator[_Case]:
    views = {view.id: (view, workspace.clip(view)) for view in reader.views(take.id)}
    words = {thing.id: (thing.name, phrase_of(thing)) for thing in reader.objects(take.id)}
    labels = labels_of(reader, take.id, None)
    sides = {place: _Side(*views[place.view_id], place.frame, label.rle) for place, label in labels.items()}
    # In order of time, so that reading them in turn never seeks back in a video.
    questions = questions_about(workspace, reader, take.id, options, labels)
    for question in sorted(questions, key=lambda each: (each.query_view_id, each.query_frame, each.target_view_id)):
        query = Place(question.object_id, question.query_view_id, question.query_frame)
        yield _Case(take.name, *words[question.object_id], sides[query], sides[question.target])
