"""A project. Each method imports its own workflow, so that opening one is quick."""

import warnings
from collections.abc import Iterable, Sequence
from os import fspath
from pathlib import Path
from typing import TYPE_CHECKING, Literal, Self

from app.project import Split
from app.workflows import takes
from app.workflows.runtime.console import follow
from app.workflows.runtime.progress import Progress
from app.workflows.runtime.workspace import Workspace
from crossview.paths import AnyPath, AnySteps, to_path, to_path_if_given, to_steps
from crossview.results import Timeline
from crossview.take import Take, View
from model_zoo import MatcherSource
from model_zoo.imitation import Pin

if TYPE_CHECKING:
    from app.workflows.evaluate.run_report import Evaluation
    from app.workflows.exporting import Summary
    from app.workflows.importing import Report
    from app.workflows.predict.dataset import Direction, Pairs


def open(folder: AnyPath | None = None) -> "Project":
    """Open the project in a folder, and create it if need be. By default, it is the one that the commands use."""
    return Project(folder)


class Project:
    """An open project. A server or other programs may have it open too. Every change is on disk when its call returns.

    A long call shows a bar, or calls `progress(done, total)`. Ctrl+C stops it, and keeps what was finished.
    """

    def __init__(self, folder: AnyPath | None = None) -> None:
        self._workspace = Workspace(to_path_if_given(folder))
        self.folder: Path = self._workspace.project.folder

    def takes(self, split: Split | Literal["none"] | None = None, text: str = "") -> list[Take]:
        """Return the takes of one split, or of all, whose name contains `text` in either case. Oldest first."""
        found = takes.takes_in(self._workspace, split, text)
        return [Take(take.name, take.split, take.id, self._workspace) for take in found]

    def take(self, name: str | int) -> Take:
        """Return the take with this name, or this id."""
        if isinstance(name, str):
            take = takes.find_take(self._workspace, name).take
        else:
            take = takes.describe_take(self._workspace, int(name)).take
        return Take(take.name, take.split, take.id, self._workspace)

    def add_take(
        self,
        ego: AnyPath,
        *exos: AnyPath,
        name: str = "",
        split: Split | None = None,
        copy: bool = False,
        fps: float | None = None,
    ) -> Take:
        """Add a take of videos, photos or folders of frames. Its views are named after them, as it is after `ego`.

        With `copy`, the project keeps its own copy of the footage. `fps` is for folders, and 30 by default.
        """
        paths = [to_path(exo) for exo in exos]
        return self.take(takes.create_take(self._workspace, name, to_path(ego), paths, copy, fps, split))

    def pairs(
        self,
        split: Split = "train",
        *,
        direction: "Direction" = "both",
        not_visible: bool = True,
        size: int | None = 512,
    ) -> "Pairs":
        """Return a data set for PyTorch's `DataLoader`: each accepted mask, with the object's label in another view.

        `train` includes takes with no split, and never val or test. With `not_visible`, it has the pairs whose target
        is marked not visible. Pictures are scaled to a longer side of `size`, and padded to a square at the bottom or
        right; with None, each keeps its own size.
        """
        from app.workflows.predict import dataset

        return dataset.pairs_of(self._workspace, split, direction, not_visible, size)

    def import_(
        self,
        path: AnyPath,
        *,
        media: AnyPath | None = None,
        fps: float | None = None,
        skip_bad_labels: bool = False,
        take: Take | str | None = None,
        progress: Progress | None = None,
    ) -> "Report":
        """Add takes and masks, as `crossview import` does. If some are skipped, it warns, and the report says why."""
        from app.workflows.importing import Importer

        take_id = None if take is None else self._id_of(take)
        importer = Importer(self._workspace, to_path_if_given(media), fps, skip_bad_labels, take_id)
        job = self._workspace.jobs.start("Importing", lambda job: importer.from_path(to_path(path), job.progress))
        report = follow(job, progress)
        if report.failed:
            warnings.warn(f"{report.headline()} {report.failures[0]}", stacklevel=2)
        return report

    def import_run(
        self, path: AnyPath, run: str, *, ids: AnyPath | None = None, progress: Progress | None = None
    ) -> str:
        """Add predictions as a run: a challenge submission, or COCO results with `ids`, the export that they answer."""
        from app.workflows.importing.imported_runs import import_run

        given = self._workspace, to_path(path), run, to_path_if_given(ids)
        return follow(self._workspace.jobs.start("Importing", lambda job: import_run(*given, job.progress)), progress)

    def export(
        self,
        out: AnyPath,
        format: str = "coco",
        *,
        takes: Iterable[Take | str] | None = None,
        suggestions: bool = False,
        pictures: bool | None = None,
        partial: bool = False,
        replace: bool = False,
        run: str | None = None,
        progress: Progress | None = None,
    ) -> "Summary":
        """Write accepted masks to a folder, a .zip or one file. The options are those of `crossview export`."""
        from app.workflows.exporting import export

        ids = None if takes is None else [self._id_of(take) for take in takes]
        given = self._workspace, to_path(out), format, ids, suggestions, pictures
        job = self._workspace.jobs.start(
            "Exporting", lambda job: export(*given, job.progress, run, partial=partial, replace=replace)
        )
        return follow(job, progress)

    def predict(
        self,
        run: str = "run",
        *,
        matcher: MatcherSource | None = None,
        checkpoint: AnyPath | None = None,
        split: Split | None = None,
        takes: str | None = None,
        objects: str | None = None,
        direction: "Direction | None" = None,
        scored_only: bool | None = None,
        propagate: bool | None = None,
        round_trip: bool | None = None,
        ray: str | None = None,
        progress: Progress | None = None,
    ) -> str:
        """Run a matcher on every accepted mask, into a named run. One that exists goes on from where it stopped.

        `matcher` is a name, "package.module:Class", or your own class or object. The other options are those of
        `crossview predict`. If some takes are skipped, it warns.
        """
        from app.workflows.predict import questions, run_jobs

        options = questions.options_from(
            matcher=matcher,
            checkpoint=fspath(checkpoint) if checkpoint else None,
            split=split,
            takes=takes,
            objects=objects,
            direction=direction,
            scored_only=scored_only,
            propagate=propagate,
            round_trip=round_trip,
        )
        said = follow(run_jobs.start(self._workspace, run, options, ray), progress)
        for skipped in said.splitlines()[1:]:
            warnings.warn(skipped, stacklevel=2)
        return said

    def evaluate(self, run: str | None = None, *, against: str | None = None) -> "Evaluation":
        """Score a run, by default the newest, against the accepted masks. `against` is a run to compare it with."""
        from app.workflows.evaluate import run_report

        return run_report.of_run(self._workspace, run, against)

    def compare(
        self,
        demonstration: View,
        imitation: View,
        *,
        steps: AnySteps = (),
        pins: Sequence[Pin] = (),
        examples: Sequence[tuple[View, AnyPath]] = (),
        progress: Progress | None = None,
    ) -> Timeline:
        """Like `crossview.compare`, with the project's detector. The Imitation tab then shows the steps to review.

        `steps`, `pins` and `examples` are kept for later calls. Timelines that were corrected are examples too.
        """
        from app.project.comparisons import Comparisons
        from app.workflows.compare import analysis, instructions, library
        from app.workflows.compare.files import with_notes

        (comparison_id,) = library.create(self._workspace, demonstration.id, [imitation.id])
        others = [(view.id, to_path(listed)) for view, listed in examples]
        notes = instructions.give(self._workspace, comparison_id, to_steps(steps), pins, others)
        follow(analysis.start(self._workspace, [comparison_id], then_name=False), progress)
        with self._workspace.project.read() as reader:
            found = Comparisons(reader).detection(comparison_id)
        assert found
        return Timeline(**vars(with_notes(found, notes)), demonstration=demonstration.path, imitation=imitation.path)

    def close(self) -> None:
        self._workspace.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def __repr__(self) -> str:
        return f"Project({str(self.folder)!r})"

    def _id_of(self, take: Take | str) -> int:
        return take.id if isinstance(take, Take) else self.take(take).id
