"""What all the takes of one import share."""

from contextlib import ExitStack
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, Self

from app.project import Reader, Take, View
from app.workflows.importing.calibration_files import CalibrationFiles
from app.workflows.importing.classing import Classing
from app.workflows.importing.report import Report
from app.workflows.importing.tree import Tree
from app.workflows.runtime.progress import Progress
from app.workflows.runtime.workspace import Workspace
from app.workflows.takes import uploads
from app.workflows.takes.identity import Identity, aligned_uid


@dataclass
class Session:
    workspace: Workspace
    tree: Tree
    report: Report
    fps: float | None
    skip_bad_labels: bool
    progress: Progress
    classes: bool = False
    done: int = 0
    expected: int = 0
    """Takes. It rises as files are opened."""

    def __post_init__(self) -> None:
        self.identity = Identity(self.workspace.project)
        with self.workspace.project.read() as reader:
            takes = reader.takes() + reader.takes(removed=True)
            self.classing = Classing(reader, self.report, self.classes)
        self._made_here = {self.identity.of_take(take): take.id for take in takes if take.origin is None}
        self._met = set(map(self.identity.of_take, takes))
        self._at_start = frozenset(self._met)
        self._stack = ExitStack()
        self.calibrations = CalibrationFiles(self.tree)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: Any) -> None:
        self._stack.__exit__(*error)

    @cached_property
    def landing(self) -> Path:
        """A folder in the project for footage that has to be copied. What no view uses goes when the session ends."""
        return self._stack.enter_context(uploads.landing(self.workspace.project))

    def tick(self) -> None:
        self.progress(self.done, max(self.expected, self.done + 1))

    def stored(self, reader: Reader, uid: str) -> Take | None:
        return reader.take(self._made_here[uid]) if uid in self._made_here else reader.take_by_origin(uid)

    def had(self, uid: str) -> bool:
        return uid in self._at_start

    def original_of(self, uid: str) -> str | None:
        """Return the uid of the project's take that Ego-Exo4D's format knows by this other one."""
        return None if self.had(uid) else self._by_aligned_uid.get(uid)

    @cached_property
    def _by_aligned_uid(self) -> dict[str, str]:
        return {aligned_uid(uid): uid for uid in self._at_start}

    def stored_views(self, uid: str) -> list[View]:
        """Asking the store is spared for a take that it did not have, and that this import has not met before."""
        if uid not in self._met:
            self._met.add(uid)
            return []
        with self.workspace.project.read() as reader:
            take = self.stored(reader, uid)
            return reader.views(take.id) + reader.views(take.id, removed=True) if take else []
