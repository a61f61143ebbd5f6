"""The models that a project has chosen, each loaded when it is first needed."""

import gc
from collections.abc import Iterable
from contextlib import AbstractContextManager
from functools import lru_cache
from typing import TYPE_CHECKING, Any

from pydantic import BaseModel, ConfigDict

import model_zoo
from app.errors import UserError
from app.project import Project, Reader
from app.workflows.runtime.jobs import Job, Jobs
from model_zoo import Matcher, loading
from model_zoo.catalog import format_size
from model_zoo.objectrelator import files as relator_files
from model_zoo.runtime import weights
from model_zoo.runtime.cache import Cache
from model_zoo.runtime.priority import give_way

if TYPE_CHECKING:
    from model_zoo.describer import Describer
    from model_zoo.imitation import Detector
    from model_zoo.sam import Segmenter
    from model_zoo.tracking import Tracker


class Choices(BaseModel):
    """Weights are a hub name or a folder; None leaves the choice to the device."""

    model_config = ConfigDict(frozen=True, extra="forbid")

    device: str | None = None
    matcher: str = "auto"
    segmenter: str | None = None
    features: str | None = None
    head: str | None = None
    """A light head's folder, relative to the project. It takes the place of `features`."""
    objectrelator: str | None = None
    describer: str | None = None
    detector: str | None = None
    """A SAVA-X checkpoint. Without one, `zeroshot` compares imitations."""


class Models:
    def __init__(self, project: Project, jobs: Jobs) -> None:
        self._project = project
        self._jobs = jobs
        self._loaded: Cache[Any] = Cache(max_bytes=1 << 62)
        # Kept, because a loaded ObjectRelator takes the very GPU memory that the answer depends on.
        self._auto = lru_cache(1)(lambda checkpoint, device, _downloaded: loading.choose_matcher(checkpoint, device))
        with project.read() as reader:
            self.choices = self._stored_choices(reader)

    def choose(self, **changes: str | None) -> None:
        """Store new choices, and let go of the models that they replace."""
        with self._project.write() as writer:
            self.choices = Choices.model_validate(self._stored_choices(writer).model_dump() | changes)
            chosen = self.choices.model_dump(exclude_defaults=True)
            writer.set_setting("models", {role: self._project.to_stored(source) for role, source in chosen.items()})
        self._let_go()

    def choose_if_they_load(self, roles: Iterable[str], **changes: str | None) -> None:
        """Load these roles' models as the changes would have them, and store the changes only if that works."""
        try:
            for role in roles:
                self._get(role, self.choices.model_copy(update=changes))
            give_way()
            self.choose(**changes)
        finally:
            self._let_go()

    def run_on(self, device: str) -> None:
        """Use this device from now on, and leave the project's stored choice as it is."""
        self.choices = self.choices.model_copy(update={"device": device})

    def renew_default(self, role: str) -> None:
        """Let go of the role's default model, so that the default is worked out again at its next use."""
        gc.unfreeze()
        self._loaded.discard(lambda recipe: recipe[:2] == (role, None))

    def segmenter(self) -> "Segmenter":
        return self._get("segmenter", self.choices)

    def tracker(self) -> "Tracker":
        return self._get("tracker", self.choices)

    def describer(self) -> "Describer":
        return self._get("describer", self.choices)

    def detector(self) -> "Detector":
        return self._get("detector", self.choices)

    def matcher(self, name: str | None = None) -> Matcher:
        """Return the named matcher, or the one in use."""
        return self._get(name or self.matcher_in_use()[0], self.choices)

    def matcher_in_use(self) -> tuple[str, str]:
        """Return the matcher's name and the reason for it."""
        choices = self.choices
        if choices.matcher != "auto":
            return choices.matcher, "You chose it."
        return self._auto(choices.objectrelator, choices.device, weights.is_cached(relator_files.DEFAULT))

    def require(self, matcher: str) -> None:
        """Refuse a matcher that is not at hand. One key press should not start a download of several gigabytes."""
        if (
            matcher == "objectrelator"
            and not self.choices.objectrelator
            and not weights.is_cached(relator_files.DEFAULT)
        ):
            raise UserError(
                "ObjectRelator's weights are not downloaded. Get them, or name a folder, in the Models tab."
            )

    def settle(self) -> None:
        """Put all that is loaded out of the collector's reach, as a pass over it would hold an edit up."""
        gc.freeze()

    def recipe(self, role: str) -> tuple[Any, ...]:
        """Return the role and the arguments that load its model, for another process."""
        return self._recipe(role, self.choices)

    def _stored_choices(self, reader: Reader) -> Choices:
        stored = reader.setting("models", {})
        return Choices.model_validate({role: self._project.from_stored(source) for role, source in stored.items()})

    def _let_go(self) -> None:
        gc.unfreeze()  # Undoes `settle`.
        self._loaded.discard(lambda recipe: recipe != self._recipe(recipe[0], self.choices))

    def _recipe(self, role: str, choices: Choices) -> tuple[Any, ...]:
        if role == "zeroshot":
            checkpoint = self._project.folder / choices.head if choices.head else choices.features
            return role, checkpoint, choices.device, choices.segmenter
        if role == "detector":
            return role, "auto", choices.detector, choices.device
        return role, getattr(choices, "segmenter" if role == "tracker" else role), choices.device

    def _get(self, role: str, choices: Choices) -> Any:
        recipe = self._recipe(role, choices)

        def load() -> Any:
            with self._jobs.showing(f"Loading the {role} model") as job, showing_downloads(job):
                if role in loading.MATCHERS:
                    return model_zoo.load_matcher(*recipe)
                return getattr(model_zoo, f"load_{role}")(*recipe[1:])

        return self._loaded.get(recipe, load)


def showing_downloads(job: Job) -> AbstractContextManager[None]:
    """Show this thread's downloads as `job`, whose cancelling stops them."""
    label = job.label

    # A download never gives way: it needs no processor, and holds a file lock that urgent work may want.
    def report(source: str, done: int, total: int) -> None:
        if done < total:
            job.label, job.done, job.total = f"Downloading {source} ({format_size(total)})", done, total
        else:
            job.label, job.done, job.total = label, 0, None
        job.on_change()
        if job.cancelled:
            raise UserError(f"The download of {source} was stopped.")

    return weights.reporting(report)
