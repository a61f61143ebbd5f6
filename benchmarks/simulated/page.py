"""The Correspond tab without a browser: it sends the page's own edits, and counts every action and every wait."""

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
        times = [-1.0]
        while (found := timeline.jump(self.workspace, self.views, None, times[-1], "doubtful", True, None)) is not None:
            times.append(found)
        return times[1:]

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

    def propagate(self, object_ids: list[int], every: float, end: float) -> None:
        self.select(None)
        self.actions["propagate"] += 1
        propagate.start(self.workspace, self.take_id, object_ids, every, end=end)
        self.wait()

    def wait(self) -> None:
        """Wait for matching and tracking. Nobody waits for a name."""
        with self._waiting():
            while jobs := [job for job in self.workspace.jobs.running() if job.label != "Describing"]:
                jobs[0].wait()

    def _frame(self, view: int, at: float) -> int:
        return timeline.frames_at(self.workspace, self.views, at)[self.views[view].id]

    @contextmanager
    def _waiting(self) -> Iterator[None]:
        start = time.perf_counter()
        yield
        self.waited += time.perf_counter() - start
