"""Labels a whole take. The person is the same whatever help the models give."""

from collections import Counter
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from typing import Literal
from unittest.mock import Mock, patch

from app.project import Annotation, State
from app.workflows.annotate import suggestions
from app.workflows.propagate import track_gaps
from app.workflows.runtime.workspace import Workspace
from benchmarks.simulated.goal import WANTED_IOU, Goal, mask_of
from benchmarks.simulated.hand import Hand
from benchmarks.simulated.page import Page
from benchmarks.simulated.tasks import Key, Task
from benchmarks.takes.truth import Label
from model_zoo import Candidate
from model_zoo.arrays import Image

Help = Literal["SAM alone", "SAM and tracking", "Crossview"]
MOST_PASSES = 5


@dataclass(frozen=True)
class Effort:
    actions: Counter[str]
    causes: Counter[str]
    """The same actions by what called for them, where the person keeps count."""
    in_second_view: int
    """The actions spent on masks of the second view."""
    seconds: float
    masks: int
    unfinished: int
    """Masks that ended under the wanted IoU, or unaccepted."""


def label(workspace: Workspace, task: Task, help: Help) -> Effort:
    with only(help):
        return Person(Page(workspace, task.add_to(workspace)), task, tracks=help != "SAM alone").work()


@contextmanager
def only(help: Help) -> Iterator[None]:
    """The baselines are the same page, with nothing that looks across views."""

    def plain_click(workspace: Workspace, _: object, target: Image, point: tuple[int, int]) -> list[Candidate]:
        return workspace.models.segmenter().click(target, point)

    with ExitStack() as stack:
        if help != "Crossview":
            stack.enter_context(patch.multiple(suggestions, match=Mock(), describe=Mock(), match_at=plain_click))
            stack.enter_context(patch.object(track_gaps, "gaps", return_value=[]))
        yield


class Person:
    def __init__(self, page: Page, task: Task, tracks: bool) -> None:
        self.page, self.task, self.tracks = page, task, tracks and len(task.times) > 1
        self.ids: dict[str, int] = {}
        self.goals = {key: Goal(Label(mask)) for key, mask in task.truth.items()}
        self.in_second_view = 0

    def work(self) -> Effort:
        self.label()
        page = self.page
        page.workspace.jobs.wait()
        unfinished = sum(self.is_wrong(key) or self.is_suggested(key) for key in self.goals)
        return Effort(page.actions, page.causes, self.in_second_view, page.waited, len(self.goals), unfinished)

    def shown(self, key: Key) -> Annotation | None:
        return self.page.shown(self.ids.get(key.name), key.view, key.time)

    def quality(self, key: Key) -> float:
        return self.goals[key].quality(mask_of(self.shown(key)))

    def is_wrong(self, key: Key) -> bool:
        return self.quality(key) < WANTED_IOU

    def is_suggested(self, key: Key) -> bool:
        shown = self.shown(key)
        return shown is not None and shown.state == State.SUGGESTED

    def label(self) -> None:
        """Stop at each moment that has a wrong mask. A correction can change earlier frames, so look again."""
        for time in self.task.times * MOST_PASSES:
            here = [key for key in self.task.truth if key.time == time]
            # Twice, since a mask in the second view brings a suggestion into the first.
            for key in filter(self.is_wrong, here * 2):
                self.page.move(time)
                self.correct(key)
            if self.tracks and any(self.is_untracked(key) for key in here):
                self.accept(here)
                self.page.propagate(list(self.ids.values()), self.task.every, self.task.times[-1])
        while self.tracks and (doubtful := self.page.doubtful_moments()):
            self.page.select(None)
            self.page.move(doubtful[0])
            self.page.edit("accept")
        self.page.finish(video=len(self.task.times) > 1)

    def correct(self, key: Key) -> None:
        page, truth, before = self.page, self.task.truth[key], self.page.actions.total()
        if truth is None:
            page.select(self.ids[key.name])
            page.edit("not_visible", key.view, only_here=True)
        else:
            hand = Hand(page, self.ids.get(key.name), key.view, self.goals[key], set(self.ids.values()))
            hand.draw()
            assert hand.object_id
            self.ids[key.name] = hand.object_id
        page.wait()
        self.in_second_view += (page.actions.total() - before) * (key.view == 1)

    def is_untracked(self, key: Key) -> bool:
        """Whether the object has a mask here, and its lane of the timeline has a hole."""
        lane = {time: self.page.shown(self.ids.get(key.name), key.view, time) for time in self.task.times}
        return bool((here := lane[key.time]) and here.rle) and None in lane.values()

    def accept(self, here: list[Key]) -> None:
        """Enter takes the selected object's suggestions or, with none selected, all."""
        if waiting := {self.ids[key.name] for key in here if self.is_suggested(key)}:
            if waiting != {self.page.selected}:
                self.page.select(None)
            self.page.edit("accept")
