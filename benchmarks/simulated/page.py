"""The Annotate tab without a browser: it sends the page's own edits, and counts every action and every wait."""

import time
import uuid
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from pydantic import TypeAdapter

from app.project import Annotation, Place
from app.workflows import annotate, propagate
from app.workflows.annotate.edits import Edit
from app.workflows.runtime.workspace import Workspace
from app.workflows.takes import timeline
from app.workflows.viewer import questions
from model_zoo.arrays import Image

DRAWING = "click", "box", "add", "remove", "brush", "erase"
_TOOLS = {"add": "click", "remove": "click", "erase": "brush"}
"""With Shift or the right button, one tool makes several kinds of edit."""
_EDITS: TypeAdapter[Edit] = TypeAdapter(Edit)


class Page:
    def __init__(self, workspace: Workspace, take_id: int) -> None:
        self.workspace, self.take_id = workspace, take_id
        with workspace.project.read() as reader:
            self.views = reader.views(take_id)
        self.time, self.tool = 0.0, "click"
        self.selected: int | None = None
        self.actions: Counter[str] = Counter()
        self.causes: Counter[str] = Counter()
        self.waited = 0.0

    def shown(self, object_id: int | None, view: int, at: float | None = None) -> Annotation | None:
        """Looking costs nothing, at this moment or `at` another."""
        place = Place(object_id or 0, self.views[view].id, self._frame(view, self.time if at is None else at))
        with self.workspace.project.read() as reader:
            return reader.annotation(place)

    def picture(self, view: int, at: float) -> Image:
        return self.workspace.picture(self.views[view], self._frame(view, at))

    def select(self, object_id: int | None) -> None:
        if object_id != self.selected:
            self.actions["select"] += 1
            self.selected = object_id

    def move(self, to: float) -> None:
        if to != self.time:
            self.actions["move"] += 1
            self.time = to

    def doubtful_moments(self) -> list[float]:
        """Return the times that Q leads through, with nothing selected."""
        self.wait()
        return [question.time for question in questions.ranked(self.workspace, self.views, self._doubts(None))]

    def hide_on_sheet(self, object_id: int, view: int, start: float, end: float) -> None:
        """Open the object's contact sheet, drag over a stretch, mark it as not visible, and close the sheet."""
        self.select(object_id)
        self.actions["sheet"] += 3
        self.edit("not_visible_range", view, start=start, end=end, views=[self.views[view].id])
        self.wait()

    def accept_doubts_on_sheet(self, object_ids: list[int]) -> None:
        """For each object with doubts: turn to its sheet, select all, and accept. Then close the sheet."""
        self.wait()
        doubted = [object_id for object_id in object_ids if self._doubts([object_id])]
        for object_id in doubted:
            self.selected = object_id
            self.actions["sheet"] += 2
            with self.workspace.project.read() as reader:
                seen = [found.revision for _, found in reader.annotations(self.take_id, object_id) if found.doubtful]
            self.edit("accept_range", looked_at=seen)
        self.actions["sheet"] += bool(doubted)

    @contextmanager
    def spending_on(self, cause: str) -> Iterator[None]:
        before = self.actions.total()
        yield
        self.causes[cause] += self.actions.total() - before

    def finish(self, video: bool) -> None:
        """Ctrl+Enter accepts every object's suggestions, but for a video's doubtful ones, and opens the next take."""
        self.selected = None
        self.edit("accept_range" if video else "accept")

    def edit(self, kind: str, view: int = 0, **fields: Any) -> bool:
        """Return whether there is now something to undo."""
        if kind in DRAWING and (tool := _TOOLS.get(kind, kind)) != self.tool:
            self.actions["tool"] += 1
            self.tool = tool
        self.actions[kind] += 1
        token, frames = uuid.uuid4().hex, timeline.frames_at(self.workspace, self.views, self.time)
        fields |= {"kind": kind, "token": token, "take_id": self.take_id, "frames": frames}
        fields |= {"view_id": self.views[view].id, "object_id": self.selected}
        with self._waiting():
            self.selected = annotate.apply(self.workspace, _EDITS.validate_python(fields)).selected
        with self.workspace.project.read() as reader:
            return reader.step_by_token(token) is not None

    def propagate(self, object_ids: list[int], every: float, end: float | None) -> None:
        self.select(None)
        self.actions["propagate"] += 1
        propagate.start(self.workspace, self.take_id, object_ids, every, end=end)
        self.wait()

    def wait(self) -> None:
        """Wait for matching and tracking. Nobody waits for a name."""
        with self._waiting():
            while jobs := [job for job in self.workspace.jobs.running() if job.label != "Describing"]:
                jobs[0].wait()

    def _doubts(self, object_ids: list[int] | None) -> list[questions.Stretch]:
        with self.workspace.project.read() as reader:
            return questions.stretches(self.workspace, reader, self.take_id, object_ids)

    def _frame(self, view: int, at: float) -> int:
        return timeline.frames_at(self.workspace, self.views, at)[self.views[view].id]

    @contextmanager
    def _waiting(self) -> Iterator[None]:
        start = time.perf_counter()
        yield
        self.waited += time.perf_counter() - start
