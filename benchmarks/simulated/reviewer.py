"""Labels a whole take of people at one label a second, knowing its truth only at some moments.

The person draws each object in the ego view and propagates. Then they go through the labelled moments, put right what
is wrong there, and propagate again where that can help. What is still doubtful they accept on the contact sheet. The
frames between those moments are never corrected, with either help. In a pre-labelled take, they draw only the objects
that were not found.
"""

from itertools import takewhile

from app.project import State
from app.workflows.runtime.workspace import Workspace
from benchmarks.simulated.goal import NEARLY_IOU, Goal, mask_of
from benchmarks.simulated.page import Page
from benchmarks.simulated.person import MOST_PASSES, Effort, Help, Person, only
from benchmarks.simulated.tasks import Key, Task
from benchmarks.takes.scores import WRONG_IOU
from benchmarks.takes.truth import Label, Take

_EGO = 0


def review(workspace: Workspace, take_id: int, take: Take, help: Help, forgiving: bool) -> Effort:
    with only(help):
        page = Page(workspace, take_id)
        return _Reviewer(page, take, help == "Crossview", forgiving).work()


class _Reviewer(Person):
    def __init__(self, page: Page, take: Take, matches: bool, forgiving: bool) -> None:
        views = [view.path.stem for view in page.views]
        first = {
            Key(take.start, name, _EGO): Label.of(mask, name in take.open_objects) for name, mask in take.given.items()
        }
        later = {Key(second, name, views.index(view)): label for (second, name, view), label in take.labels.items()}
        labels = first | later
        task = Task(take.name, [view.path for view in page.views], {key: label.mask for key, label in labels.items()})
        super().__init__(page, task, tracks=True)
        self.goals = {key: Goal(label, forgiving) for key, label in labels.items()}
        self.first, self.matches = list(first), matches
        page.time = take.start

    def label(self) -> None:
        with self.page.spending_on("sorting the finds"):
            self._sort_finds()
        is_all_found = all(key.name in self.ids for key in self.first)
        with self.page.spending_on("first masks"):
            for key in [key for key in self.first if key.name not in self.ids]:
                self.correct(key)
        # With no matcher, propagating can wait until the other views have masks too.
        if self.matches and not is_all_found:
            self._propagate([])
        for time in self.task.times * MOST_PASSES:
            here = [key for key in self.goals if key.time == time]
            corrected = set()
            for key in filter(self.is_wrong, here * 2):
                with self.page.spending_on(self._fault(key)):
                    self._put_right(key)
                corrected.add(key.name)
            if any(map(self.is_untracked, here)) or (self.matches and any(map(self._may_spread, corrected))):
                self._propagate(here)
        with self.page.spending_on("accepting"):
            self.page.accept_doubts_on_sheet(list(self.ids.values()))
            self.page.finish(video=True)

    def _sort_finds(self) -> None:
        """Go through the queue of a pre-labelled take. One key passes an object of the task, or deletes any other."""
        page = self.page
        with page.workspace.project.read() as reader:
            left = [thing.id for thing in reader.objects(page.take_id)]
        for name in dict.fromkeys(key.name for key in self.first):
            seen = [key for key in self.goals if key[1:] == (name, _EGO) and self.task.truth[key] is not None]
            fits = {
                found: max(self.goals[key].quality(mask_of(page.shown(found, _EGO, key.time))) for key in seen)
                for found in left
            }
            if fits and fits[best := max(fits, key=fits.__getitem__)] >= NEARLY_IOU:
                self.ids[name] = left.pop(left.index(best))
                page.actions["queue"] += 1
        for object_id in left:
            page.selected = object_id
            page.edit("delete")

    def _put_right(self, key: Key) -> None:
        lane = (other for other in self.goals if other[1:] == key[1:] and other.time >= key.time)
        hidden = list(takewhile(lambda other: self.task.truth[other] is None, sorted(lane)))
        if len(stray := [other for other in hidden if self.is_wrong(other)]) > 1:
            self.page.hide_on_sheet(self.ids[key.name], key.view, key.time, stray[-1].time)
        else:
            self.page.move(key.time)
            self.correct(key)

    def _propagate(self, checked: list[Key]) -> None:
        with self.page.spending_on("propagating"):
            if checked:
                self.page.move(checked[0].time)
                self.accept(checked)
            self.page.propagate(list(self.ids.values()), self.task.every, None)

    def _may_spread(self, name: str) -> bool:
        """Whether the object is lost or mistaken in a view where the person has not yet shown it."""
        keys = [key for key in self.goals if key.name == name]
        shown = {key.view for key in keys if (now := self.shown(key)) and now.state == State.ACCEPTED}
        return any(self.quality(key) < WRONG_IOU for key in keys if key.view not in shown)

    def _fault(self, key: Key) -> str:
        if mask_of(self.shown(key)) is None:
            return "no mask"
        if self.quality(key) < WRONG_IOU:
            return "wrong object"
        return "bad mask" if self.quality(key) < NEARLY_IOU else "outline"
