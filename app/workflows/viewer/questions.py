"""The doubtful stretches of a take, and the moments to ask a person about: first the one whose answer settles most."""

import heapq
from collections import defaultdict
from collections.abc import Collection, Iterator
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from app.formats.words import counted
from app.project import Annotation, Mark, Reader, TakeObject, View, flags
from app.workflows.runtime.jobs import Job
from app.workflows.runtime.workspace import Workspace
from app.workflows.takes.timeline import frames_at, moving
from app.workflows.viewer.bars import LONGEST_JOIN
from model_zoo.runtime.priority import resting

WEIGHING = "doubts"
"""With a take's id, the key of the job that works out its flags."""
_PATIENCE_SECONDS = 3
"""How long the next question waits for the last answer to be weighed."""
_UNWEIGHED = 0.5
"""The bad masks that an answer is taken to settle, where a flag came with no such figure."""
_NO_REASON = "the model was unsure"
_NAMED = 3
"""The most stretches that a question's words describe."""


@dataclass(frozen=True, eq=False)
class Stretch:
    """Doubtful labels in a row, of one object in one view."""

    thing: TakeObject
    view: View
    frames: NDArray[np.int64]
    times: NDArray[np.float64]
    settles: NDArray[np.float64]
    """For each frame, how many bad masks an answer there is expected to settle."""
    reason: str

    @property
    def worth(self) -> float:
        return float(self.settles.max())


@dataclass(frozen=True)
class Question:
    time: float
    settles: float
    stretches: list[Stretch]


def weighing(workspace: Workspace, take_id: int) -> Job | None:
    """Return the newest running job that works out the take's flags."""
    return next((job for job in reversed(workspace.jobs.running()) if job.key == (WEIGHING, take_id)), None)


def reason_of(doubtful: Annotation) -> str:
    return doubtful.extra.get("doubt", {}).get("reason", _NO_REASON)


def stretches(workspace: Workspace, reader: Reader, take_id: int, object_ids: Collection[int] | None) -> list[Stretch]:
    """Return those of these objects, or of all."""
    things = [thing for thing in reader.objects(take_id) if object_ids is None or thing.id in object_ids]
    views = moving(reader.views(take_id))
    return [found for thing in things for view in views for found in _in_lane(workspace, reader, thing, view)]


def ranked(workspace: Workspace, views: list[View], found: list[Stretch]) -> list[Question]:
    """Give each stretch to one question. A person sees all views at once, so one moment may serve several."""
    # Views of different rates share no exact times, so a moment goes by the frames of the slowest.
    interval = max((workspace.clip(view).interval for view in moving(views)), default=1.0)
    crossing: dict[int, dict[Stretch, int]] = defaultdict(dict)
    for stretch in found:
        for index, moment in enumerate(np.round(stretch.times / interval).astype(int).tolist()):
            crossing[moment][stretch] = index

    def question_at(moment: int) -> Question:
        here = sorted(crossing[moment].items(), key=lambda entry: -entry[0].settles[entry[1]])
        time = float(here[0][0].times[here[0][1]])
        return Question(time, sum(float(each.settles[index]) for each, index in here), [each for each, _ in here])

    questions: list[Question] = []
    asked: set[Stretch] = set()
    waiting = [(-question_at(moment).settles, moment) for moment in crossing]
    heapq.heapify(waiting)
    while waiting:
        _, moment = heapq.heappop(waiting)
        if asked.isdisjoint(crossing[moment]):
            questions.append(question_at(moment))
            asked.update(crossing[moment])
        elif left := {each: index for each, index in crossing[moment].items() if each not in asked}:
            crossing[moment] = left
            heapq.heappush(waiting, (-question_at(moment).settles, moment))
    return questions


def following(
    workspace: Workspace, take_id: int, object_id: int | None, time: float, forwards: bool
) -> tuple[float, str]:
    """Return the time of the first question or, if one is on show, of the next or the one before; and words for it."""
    if job := weighing(workspace, take_id):
        with resting():
            job.wait(_PATIENCE_SECONDS)
    with workspace.project.read() as reader:
        views = reader.views(take_id)
        found = stretches(workspace, reader, take_id, None if object_id is None else [object_id])
    # What is being tracked again will soon have other flags.
    busy = {job.key for job in workspace.jobs.running()}
    ready = [each for each in found if ("retrack", each.thing.id, each.view.id) not in busy]
    if not (questions := ranked(workspace, views, ready)):
        return time, "What is still doubtful is being tracked again." if found else "There is no doubtful frame."
    shown = frames_at(workspace, views, time)
    here = next((place for place, each in enumerate(questions) if _is_shown(workspace, each, shown)), None)
    place = 0 if here is None else (here + (1 if forwards else -1)) % len(questions)
    return questions[place].time, f"Doubt {place + 1} of {len(questions)}. {_in_words(questions[place], object_id)}"


def _in_lane(workspace: Workspace, reader: Reader, thing: TakeObject, view: View) -> Iterator[Stretch]:
    if not (flagged := flags.flagged(reader, thing.id, view.id)):
        return
    frames, marks = reader.marks(view.take_id, thing.id, view.id)[thing.id, view.id]
    places, clip = np.flatnonzero(marks == Mark.DOUBTFUL), workspace.clip(view)
    frames = frames[places]
    times = clip.times[clip.frames.searchsorted(frames)] + view.offset
    settles = np.array([_UNWEIGHED if worth is None else worth for worth, _ in flagged], np.float64)
    breaks = (np.diff(places) > 1) | (np.diff(times) >= LONGEST_JOIN)
    for part in np.split(np.arange(len(places)), np.flatnonzero(breaks) + 1):
        reason = flagged[part[settles[part].argmax()]][1] or _NO_REASON
        yield Stretch(thing, view, frames[part], times[part], settles[part], reason)


def _is_shown(workspace: Workspace, question: Question, shown: dict[int, int]) -> bool:
    view = question.stretches[0].view
    return shown.get(view.id) == workspace.frame_at(view, question.time)


def _in_words(question: Question, selected: int | None) -> str:
    told = []
    for stretch in question.stretches[:_NAMED]:
        whose = f"“{stretch.thing.name}” in " if selected is None else ""
        told.append(f"{whose}{stretch.view.name}, {counted(len(stretch.frames), 'label')}: {stretch.reason}.")
    if more := len(question.stretches[_NAMED:]):
        told.append(f"And {more} more.")
    return " ".join(told)
