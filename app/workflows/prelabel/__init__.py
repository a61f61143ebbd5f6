"""Labels takes with no click, as suggestions. It goes on past a bad take, and from where it was stopped."""

import logging
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import xxhash

from app.errors import UserError
from app.formats.words import counted
from app.project import Reader, StorageError, Take, UndoStep
from app.project.classes import class_list
from app.project.prelabellings import all_prelabellings, prelabelling_of, record
from app.project.prompts import count_waiting
from app.project.records import PRELABELLED
from app.project.team import Assignments
from app.project.undo import places_of
from app.workflows import classes, describe
from app.workflows.describe import examples
from app.workflows.describe.examples import Chooser
from app.workflows.prelabel import parcels
from app.workflows.prelabel.labelling import Request, label_take
from app.workflows.propagate import Schedule
from app.workflows.runtime.jobs import Job
from app.workflows.runtime.workspace import Workspace
from model_zoo import ModelError

MOST_OBJECTS = 50
_KEY, _STEP = "prelabel", "pre-labelling"


class Options(NamedTuple):
    classes: Sequence[str] = ()
    """By default, the whole list."""
    every: float | None = 1.0
    most: int = Request().most
    find: bool | None = None
    again: bool = False
    """Also the takes that were pre-labelled in the same way, or that people have marked as done."""
    ray: str | None = None


@dataclass
class Report:
    """What has been done so far."""

    takes: int = 0
    objects: int = 0
    suggestions: int = 0
    passed_over: int = 0
    failures: list[str] = field(default_factory=list)

    def so_far(self) -> str:
        skipped = f", {len(self.failures):,} skipped" * bool(self.failures)
        return f"{counted(self.takes, 'take')} and {counted(self.objects, 'object')} so far{skipped}"

    def lines(self) -> list[str]:
        made = f"{counted(self.objects, 'new object')} and {counted(self.suggestions, 'suggestion')}"
        passed = f" Passed over {counted(self.passed_over, 'finished take')}." * bool(self.passed_over)
        return [f"Pre-labelled {counted(self.takes, 'take')}: {made}.{passed}", *self.failures]


def start(workspace: Workspace, take_ids: Sequence[int] | None, options: Options, report: Report) -> Job:
    """Pre-label these takes, or all. What it writes is not to be undone, as it may be another day's work."""
    return _Run(workspace, take_ids, options, report).start(None)


def start_on_show(workspace: Workspace, take_id: int, every: float | None) -> Job:
    """Pre-label the take that a person has before them, as one step that they can undo."""
    run = _Run(workspace, [take_id], Options(every=every, again=True), Report())
    with workspace.project.write() as writer:
        step = writer.begin_step(take_id, workspace.author, _STEP)
    return run.start(step)


class _Run:
    def __init__(self, workspace: Workspace, take_ids: Sequence[int] | None, options: Options, report: Report) -> None:
        self._workspace, self._ray, self._report = workspace, options.ray, report
        if any(job.key == _KEY and not job.cancelled for job in workspace.jobs.running()):
            raise UserError("Pre-labelling is already running. Wait for it, or cancel it.")
        with workspace.project.read() as reader:
            self._request = _request(reader, options)
            chosen = reader.takes() if take_ids is None else [reader.live_take(key) for key in dict.fromkeys(take_ids)]
            self._takes = chosen if options.again else _unfinished(reader, chosen, self._request)
            self._searches = any(self._request.looks_for_objects(reader, take.id) for take in self._takes)
        if not chosen:
            raise UserError("There are no takes to pre-label.")
        report.passed_over = len(chosen) - len(self._takes)

    def start(self, step: UndoStep | None) -> Job:
        def work(job: Job) -> str:
            self._prepare(job)
            for done, _ in enumerate(self._on_cluster(self._ray) if self._ray else self._here(job, step), 1):
                job.progress(done, len(self._takes))
            return "\n".join(self._report.lines())

        return self._workspace.jobs.start(
            "Pre-labelling", work, key=_KEY, take_id=step.take_id if step else None, step=step
        )

    def _prepare(self, job: Job) -> None:
        """A model that cannot be had stops the run here, and is not blamed on every take."""
        models = self._workspace.models
        if self._takes and not self._ray:
            models.segmenter()
            if self._searches:
                models.finder()
        if self._searches:
            examples.study(self._workspace, models.classifier(), job.progress)
        job.progress(0, len(self._takes))

    def _chooser(self) -> Chooser | None:
        return examples.chooser(self._workspace, self._workspace.models.classifier()) if self._searches else None

    def _here(self, job: Job, given: UndoStep | None) -> Iterator[None]:
        for number, take in enumerate(self._takes):

            def progress(done: float, _: float | None, before: int = number) -> None:
                job.progress(before + done, len(self._takes))

            step, known = self._begin(take, given)
            try:
                label_take(self._workspace, step, self._request, self._chooser(), progress)
            except StorageError:
                raise
            except (UserError, ModelError, OSError) as error:
                self._fail(take, str(error))
            except (ValueError, ArithmeticError, LookupError) as error:
                logging.getLogger(__name__).exception("Pre-labelling %s failed", take.name)
                self._fail(take, f"Crossview failed on it: {error!r}.")
            else:
                self._finish(step, known)
            yield

    def _on_cluster(self, address: str) -> Iterator[None]:
        workspace, takes = self._workspace, {take.id: take for take in self._takes}
        choices = workspace.models.choices
        # The workers' looks must be in the space of the examples, whatever devices they have.
        classifier = workspace.models.classifier().name if self._searches else None
        head = choices.head and str(workspace.project.folder / choices.head)
        order = parcels.Order(
            self._request, choices.model_copy(update={"describer": classifier, "head": head}), self._chooser()
        )
        for delivery in parcels.spread(workspace, address, takes, order) if takes else ():
            step, known = self._begin(takes[delivery.take_id], None)
            if delivery.failure:
                self._fail(takes[delivery.take_id], delivery.failure)
            else:
                parcels.unpack(workspace, step, delivery, classifier)
                self._finish(step, known)
            yield

    def _begin(self, take: Take, given: UndoStep | None) -> tuple[UndoStep, set[int]]:
        """Return its step, and the objects that it has."""
        with self._workspace.project.write(after_others=True) as writer:
            before, asked = prelabelling_of(writer, take.id), self._request.stored
            has_searched = before is not None and (before.status, before.request) == ("tracking", asked)
            record(writer, take.id, "tracking" if has_searched else "searching", asked)
            step = given or writer.begin_step(take.id, self._workspace.author, _STEP, undoable=False)
            return step, {thing.id for thing in writer.objects(take.id)}

    def _fail(self, take: Take, cause: str) -> None:
        self._report.failures.append(f"Skipped {take.name}: {cause}")
        with self._workspace.project.write() as writer:
            before = prelabelling_of(writer, take.id)
            record(writer, take.id, before.status if before else "searching", self._request.stored, cause)

    def _finish(self, step: UndoStep, known: set[int]) -> None:
        describe.class_the_unclassed(self._workspace, step.take_id)
        with self._workspace.project.write() as writer:
            objects = sum(
                thing.id not in known and PRELABELLED in thing.extra for thing in writer.objects(step.take_id)
            )
            made = places_of(writer, step)
            remark = f"{counted(objects, 'new object')} and {counted(made, 'suggestion')}"
            record(writer, step.take_id, "done", self._request.stored, remark)
        self._report.takes += 1
        self._report.objects += objects
        self._report.suggestions += made


def _request(reader: Reader, options: Options) -> Request:
    Schedule(options.every)
    if not 1 <= options.most <= MOST_OBJECTS:
        raise UserError(f"The most objects to find must be from 1 to {MOST_OBJECTS}, not {options.most}.")
    ids = tuple(sorted({each.id for each in classes.find_all(reader, options.classes)})) or None
    listed = "" if ids else xxhash.xxh3_64_hexdigest(repr(list(class_list(reader).by_id)).encode())
    return Request(class_ids=ids, every=options.every, most=options.most, find=options.find, listed=listed)


def _unfinished(reader: Reader, takes: list[Take], request: Request) -> list[Take]:
    done = {
        key
        for key, each in all_prelabellings(reader).items()
        if (each.status, each.request) == ("done", request.stored)
    }
    done -= count_waiting(reader).keys()
    done |= {each.take_id for each in Assignments(reader).all() if each.status in ("done", "sent back", "reviewed")}
    return [take for take in takes if take.id not in done]
