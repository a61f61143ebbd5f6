"""An open project, with what every workflow needs around it."""

import copy
import getpass
import os
import uuid
from collections.abc import Callable
from functools import cached_property
from pathlib import Path
from typing import Self

from app.errors import UserError
from app.media import Clip, FrameReader
from app.project import Project, View, default_folder
from app.project.team import AccountRole
from app.workflows.runtime.changes import Changes
from app.workflows.runtime.jobs import Jobs
from app.workflows.runtime.models import Models
from app.workflows.runtime.tasks import Tasks
from model_zoo.arrays import Image
from model_zoo.runtime.cache import Cache


class Workspace:
    def __init__(
        self,
        folder: Path | None = None,
        models: Callable[[Project, Jobs], Models] = Models,
        frames: FrameReader | None = None,
    ) -> None:
        self.changes = Changes()
        self.author = getpass.getuser()
        self.role: AccountRole = "admin"
        """Only a login has less: whoever runs a command can change the database anyway."""
        self.project = Project(folder or default_folder(), self.changes.record)
        self.jobs = Jobs(self.changes.notify)
        self.tasks = Tasks()
        self.models = models(self.project, self.jobs)
        self._owns_models = models is Models
        self.frames = frames or FrameReader(self.project.cache)
        self.allowed_folders = [self.project.folder]
        """Where an account may read and write. They are resolved."""
        self._clips: Cache[Clip] = Cache(64 << 20)

    def acting_as(self, author: str, role: AccountRole | None = None) -> Self:
        """Return the same workspace, but that the edits and jobs made through the result are `author`'s."""
        theirs = copy.copy(self)
        theirs.author, theirs.jobs = author, self.jobs.owned_by(author)
        theirs.role = role or self.role
        return theirs

    def require_admin(self, to: str) -> None:
        if self.role != "admin":
            raise UserError(f"Only an admin can {to}.")

    def require_allowed(self, path: Path) -> Path:
        """Return a path that was typed on the page, unless an account may not use it. It need not exist."""
        real = Path(os.path.realpath(path))
        if self.jobs.owner is not None and not any(map(real.is_relative_to, self.allowed_folders)):
            raise UserError(
                f"This server reads and writes only in {', '.join(map(str, self.allowed_folders))}. "
                "Whoever runs it can add a folder with `crossview serve --allow DIR`."
            )
        return path

    @cached_property
    def key(self) -> str:
        """Tells this project from any other, wherever its folder is."""
        with self.project.read() as reader:
            if key := reader.setting("key"):
                return key
        with self.project.write() as writer:
            writer.set_setting("key", key := writer.setting("key") or uuid.uuid4().hex)
        return key

    def notice_other_writers(self) -> None:
        """Have open pages fetch again if a command has written to the project since the last call."""
        if self.project.written_elsewhere():
            self.changes.record()

    def clip(self, view: View) -> Clip:
        """Return the view's frame numbers and times. Its files are not touched."""

        def load() -> Clip:
            with self.project.read() as reader:
                return Clip.from_bytes(view.path, reader.frame_index(view.id))

        return self._clips.get((view.id, view.path, view.frame_count, view.width, view.height), load)

    def picture(self, view: View, frame: int) -> Image:
        return self.frames.read(self.clip(view), frame)

    def time_of(self, view: View, frame: int) -> float:
        """Return the take's time, in seconds, of one of the view's frames."""
        return self.clip(view).time_of(frame) + view.offset

    def frame_at(self, view: View, time: float) -> int | None:
        """Return the view's frame nearest to the take's `time`, or None if the view was not recording."""
        return self.clip(view).frame_at(time - view.offset)

    def close(self) -> None:
        self.jobs.close()
        if self._owns_models:
            self.models.release()
        self.frames.close()
        self.project.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()
