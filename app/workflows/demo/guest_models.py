"""A visitor's models, which are the host's."""

from collections.abc import Callable

from app.project import Project
from app.workflows.runtime.jobs import Jobs
from app.workflows.runtime.models import Models
from model_zoo import Matcher
from model_zoo.kinds import AUTO, Kind, Model, Spec
from model_zoo.registry import MATCHERS

ModelsFor = Callable[[Project, Jobs, Models], Models]


class GuestModels(Models):
    """Never has the host load a model that it would not load for itself."""

    may_download = False

    def __init__(self, project: Project, jobs: Jobs, host: Models) -> None:
        super().__init__(project, jobs)
        self._host = host

    def refusal(self, kind: Kind[Matcher]) -> str | None:
        if kind is MATCHERS.default or kind.name == self._host.matcher_in_use()[0]:
            return None
        return f"This demo does not run {kind.label}{', which needs a GPU' if kind.shortfall else ''}."

    def matcher_in_use(self) -> tuple[str, str]:
        unchanged = self.choices.matcher in (AUTO, self._host.choices.matcher)
        return self._host.matcher_in_use() if unchanged else super().matcher_in_use()

    def matcher(self, name: str | None = None) -> Matcher:
        self.require(name := name or self.matcher_in_use()[0])
        return super().matcher(name)

    def load(self, spec: Spec[Model]) -> Model:
        return self._host.load(spec)
