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
from crossview.take import ObjectClass, Take, View
from model_zoo import MatcherSource
from model_zoo.imitation import Pin

if TYPE_CHECKING:
    from app.workflows.evaluate.run_report import Evaluation
    from app.workflows.exporting import Summary
    from app.workflows.importing import Report
    from app.workflows.predict.dataset import Direction, Pairs
    from app.workflows.prelabel import Report as PrelabelReport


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
        egos: int = 1,
    ) -> Take:
        """Add a take of videos, photos or folders of frames. Its views are named after them, as it is after `ego`.

        With `copy`, the project keeps its own copy of the footage. `fps` is for folders, and 30 by default.
        The first `egos` of all the files are ego views.
        """
        paths = [to_path(exo) for exo in exos]
        return self.take(takes.create_take(self._workspace, name, to_path(ego), paths, copy, fps, split, egos=egos))

    def classes(self) -> list[ObjectClass]:
        """Return the list of classes, in the order of their ids. It is empty if the project has none."""
        from app.workflows.classes import listing

        return [ObjectClass(**row) for row in listing.in_use(self._workspace)["classes"]]

    def add_classes(self, *names: str, supercategory: str = "") -> list[ObjectClass]:
        """Add classes, all or none, and return the whole list."""
        from app.workflows import classes

        classes.add(self._workspace, names, supercategory)
        return self.classes()

    def import_classes(self, path: AnyPath) -> list[ObjectClass]:
        """Add the classes of a text list, a COCO file or a `data.yaml`, and return the whole list."""
        from app.workflows import classes

        classes.import_list(self._workspace, to_path(path))
        return self.classes()

    def prelabel(
        self,
        takes: Iterable[Take | str] | None = None,
        *,
        classes: Sequence[str] = (),
        every: float | None = 1,
        most: int = 8,
        find: bool | None = None,
        again: bool = False,
        ray: str | None = None,
        progress: Progress | None = None,
    ) -> "PrelabelReport":
        """Find objects and suggest their masks, as `crossview prelabel` does. If some takes are skipped, it warns."""
        from app.workflows import prelabel

        ids, report = None if takes is None else [self._id_of(take) for take in takes], prelabel.Report()
        options = prelabel.Options(_many(classes), every, most, find, again, ray)
        follow(prelabel.start(self._workspace, ids, options, report), progress)
        for skipped in report.failures:
            warnings.warn(skipped, stacklevel=2)
        return report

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
        classes: bool = False,
        progress: Progress | None = None,
    ) -> "Report":
        """Add takes and masks, as `crossview import` does. If some are skipped, it warns, and the report says why."""
        from app.workflows.importing import Importer

        take_id = None if take is None else self._id_of(take)
        importer = Importer(self._workspace, to_path_if_given(media), fps, skip_bad_labels, take_id, classes)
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
        polygons: bool = False,
        classes: Sequence[str] = (),
        splits: Sequence[str] = (),
        statuses: Sequence[str] = (),
        run: str | None = None,
        progress: Progress | None = None,
    ) -> "Summary":
        """Write accepted masks to a folder, a .zip or one file. The options are those of `crossview export`."""
        from app.workflows.exporting import Filter, export

        ids = None if takes is None else [self._id_of(take) for take in takes]
        given = self._workspace, to_path(out), format, ids, suggestions, pictures
        only = Filter(_many(classes), _many(splits), _many(statuses))
        job = self._workspace.jobs.start(
            "Exporting",
            lambda job: export(
                *given, job.progress, run, partial=partial, replace=replace, polygons=polygons, only=only
            ),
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


def _many(given: Sequence[str]) -> Sequence[str]:
    """One text is one name, not a name for each letter."""
    return [given] if isinstance(given, str) else given
