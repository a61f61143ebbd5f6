"""Propagates one take after another, and goes on past those that fail."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from app.errors import UserError
from app.formats.words import counted
from app.project import StorageError
from app.workflows.propagate import whole_take
from app.workflows.propagate.whole_take import Schedule
from app.workflows.runtime.jobs import Job
from app.workflows.runtime.workspace import Workspace
from model_zoo import ModelError


@dataclass
class Report:
    takes: int = 0
    suggestions: int = 0
    unlabelled: int = 0
    failures: list[str] = field(default_factory=list)

    def lines(self) -> list[str]:
        bare = f" Passed over {counted(self.unlabelled, 'take')} with no mask to start from." * bool(self.unlabelled)
        return [
            f"Made {counted(self.suggestions, 'suggestion')} in {counted(self.takes, 'take')}.{bare}",
            *self.failures,
        ]


def start(workspace: Workspace, take_ids: Sequence[int], names: Sequence[str], schedule: Schedule) -> Job:
    """Propagate the objects with these names, or all. The job's result is a `Report`."""

    def work(job: Job) -> Report:
        report = Report()
        for number, take_id in enumerate(take_ids):

            def progress(done: float, total: float | None, before: int = number) -> None:
                job.progress(before + done / (total or 1), len(take_ids))

            with workspace.project.read() as reader:
                name, things = reader.take(take_id).name, reader.objects(take_id)
            wanted = [thing.id for thing in things if not names or thing.name in names or str(thing.id) in names]
            if not (seeded := whole_take.with_seeds(workspace, take_id, wanted)):
                report.unlabelled += 1
                continue
            workspace.models.tracker()
            try:
                with workspace.project.write() as writer:
                    step = writer.begin_step(writer.live_take(take_id).id, workspace.author, "propagation")
                report.suggestions += whole_take.run(workspace, step, seeded, schedule, progress)
                report.takes += 1
            except StorageError:
                raise
            except (UserError, ModelError, OSError) as error:
                report.failures.append(f"Skipped {name}: {error}")
        return report

    return workspace.jobs.start("Propagating", work)
