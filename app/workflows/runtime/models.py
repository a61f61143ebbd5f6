"""The models that a project has chosen, each loaded when it is first needed."""

from collections.abc import Iterable
from contextlib import AbstractContextManager
from dataclasses import replace
from functools import lru_cache
from typing import TYPE_CHECKING, Any, cast

from pydantic import BaseModel, ConfigDict

from app.errors import UserError
from app.project import Project, Reader
from app.workflows.runtime.jobs import Job, Jobs
from model_zoo import Matcher, ModelError, catalog, loaders
from model_zoo.catalog import format_size
from model_zoo.kinds import AUTO, Kind, Model, Spec
from model_zoo.registry import (
    CLASSIFIERS,
    DESCRIBERS,
    DETECTORS,
    FINDERS,
    GPU_MATCHER,
    MATCHERS,
    SEGMENTERS,
    STEP_WRITERS,
    TRACKERS,
)
from model_zoo.runtime import process, weights
from model_zoo.runtime.cache import Cache
from model_zoo.runtime.priority import give_way

if TYPE_CHECKING:
    from model_zoo.describer import Classifier, Describer
    from model_zoo.finder import Finder
    from model_zoo.imitation import Detector
    from model_zoo.sam import Segmenter
    from model_zoo.tracking import Tracker


class Choices(BaseModel):
    """Weights are a hub name or a folder; None leaves the choice to the device."""

    model_config = ConfigDict(frozen=True, extra="forbid")

    device: str | None = None
    matcher: str = AUTO
    segmenter: str | None = None
    features: str | None = None
    head: str | None = None
    """An adapter's folder, relative to the project. It takes the place of `features`."""
    objectrelator: str | None = None
    describer: str | None = None
    finder: str | None = None
    detector: str | None = None
    """A SAVA-X checkpoint. Without one, `zeroshot` compares imitations."""

    def weights(self, role: str | None) -> str | None:
        return self.model_dump().get(role or "")


class Models:
    may_download = True
    """Whether the person may ask for a model that is not here."""

    def __init__(self, project: Project, jobs: Jobs) -> None:
        self._project = project
        self._jobs = jobs
        self._loaded: Cache[Any] = Cache(max_bytes=1 << 62)
        self._unstored: dict[str, str] = {}
        self._broken: set[Kind[Any]] = set()
        # Kept, because a loaded matcher takes the very GPU memory that the answer depends on.
        self._auto = lru_cache(1)(lambda checkpoint, device, _downloaded: loaders.choose_matcher(checkpoint, device))
        with project.read() as reader:
            self.choices = self._stored_choices(reader)

    def choose(self, **changes: str | None) -> None:
        """Store new choices, and let go of the models that they replace."""
        with self._project.write() as writer:
            stored = Choices.model_validate(self._stored_choices(writer).model_dump() | changes)
            chosen = stored.model_dump(exclude_defaults=True)
            writer.set_setting("models", {role: self._project.to_stored(source) for role, source in chosen.items()})
        self._unstored = {key: value for key, value in self._unstored.items() if key not in changes}
        self.choices = stored.model_copy(update=self._unstored)
        self._let_go()

    def choose_if_they_load(self, specs: Iterable[Spec[Any]], **changes: str | None) -> None:
        """Load these models as the changes would have them, and store the changes only if that works."""
        try:
            for spec in specs:
                self._load(self.as_chosen(spec, self.choices.model_copy(update=changes)))
            give_way()
            self.choose(**changes)
        finally:
            self._let_go()

    def choose_for_now(self, **changes: str) -> None:
        """Go by these choices in this process, and leave the project's stored ones as they are."""
        self._unstored |= changes
        self.choices = self.choices.model_copy(update=changes)

    def renew_default(self, role: str) -> None:
        """Let go of the role's default model, so that the default is worked out again at its next use."""
        process.unfreeze_heap()
        self._loaded.discard(lambda spec: spec.kinds[0].role == role and not spec.checkpoint)

    def release(self) -> None:
        """Let go of every model, as a program may go on to open other projects."""
        self._loaded.discard()

    def segmenter(self) -> "Segmenter":
        return self.load(SEGMENTERS.spec())

    def tracker(self) -> "Tracker":
        return self.load(TRACKERS.spec())

    def describer(self) -> "Describer":
        return self.load(DESCRIBERS.spec())

    def classifier(self) -> "Classifier":
        """Return what chooses among classes. If the describer can, it is not loaded twice."""
        if catalog.can_classify(self.choices.describer, self.choices.device):
            return cast("Classifier", self.load(DESCRIBERS.spec()))
        return self.load(CLASSIFIERS.spec())

    def finder(self) -> "Finder":
        return self.load(FINDERS.spec())

    def step_writer_source(self) -> str:
        try:
            return catalog.step_writer(self.choices.describer, self.choices.device)
        except ModelError:
            return catalog.STEP_WRITER.source  # Loading it says what is wrong with the device.

    def has_step_writer(self) -> bool:
        """Say whether it is downloaded."""
        # Asking which one suits the device imports torch, which an edit should not wait for in vain.
        downloaded = [entry.source for entry in catalog.MODELS if entry.names_steps and weights.is_cached(entry.source)]
        return bool(downloaded) and self.step_writer_source() in downloaded

    def step_writer(self) -> "Describer":
        """Return the language model that names steps. If the describer can, it is not loaded twice."""
        is_describer = self.choices.describer == (source := self.step_writer_source())
        family = DESCRIBERS if is_describer or source != catalog.STEP_WRITER.source else STEP_WRITERS
        return self.load(family.spec())

    def detector(self) -> "Detector":
        return self.load(DETECTORS.spec())

    def matcher(self, name: str | None = None) -> Matcher:
        """Return the named matcher, or the one in use."""
        return self.load(MATCHERS.spec(name or self.matcher_in_use()[0]))

    def load(self, spec: Spec[Model]) -> Model:
        """Return a model of that kind, with the weights and on the device that the project has chosen."""
        return self._load(self.as_chosen(spec))

    def as_chosen(self, spec: Spec[Model], choices: Choices | None = None) -> Spec[Model]:
        choices, kind = choices or self.choices, spec.kinds[0]
        checkpoint = choices.detector if spec.family == DETECTORS.name else choices.weights(kind.role)
        head = self._project.folder / choices.head if choices.head and kind.training == "head" else None
        segmenter = choices.segmenter if kind.uses_segmenter else None
        return replace(spec, checkpoint=head or checkpoint, device=choices.device, segmenter=segmenter)

    def matcher_in_use(self) -> tuple[str, str]:
        """Return the matcher's name and the reason for it, or why it cannot be had."""
        choices = self.choices
        if choices.matcher == AUTO:
            return self._auto(choices.weights(GPU_MATCHER.role), choices.device, GPU_MATCHER.lacks_weights)
        name = choices.matcher
        return name, "You chose it." if MATCHERS.find(name) else MATCHERS.explain_missing(name)

    def next_matcher(self) -> str:
        """Return the next in the menu that is at hand or, if there is none, one whose `refusal` says what to do."""
        in_use, kinds = self.matcher_in_use()[0], list(MATCHERS)
        at = next((index for index, kind in enumerate(kinds) if kind.name == in_use), len(kinds))
        others = kinds[at + 1 :] + kinds[:at]
        return next((kind for kind in others if kind not in self._broken and not self.refusal(kind)), others[0]).name

    def refusal(self, kind: Kind[Matcher]) -> str | None:
        """Say why a matcher is not at hand. One key press should not start a download of several gigabytes."""
        if not self.choices.weights(kind.role) and kind.lacks_weights:
            return f"{kind.label}'s weights are not downloaded. Get them, or name a folder, in the Models tab."
        return None

    def require(self, matcher: str) -> None:
        if matcher != AUTO and (refusal := self.refusal(MATCHERS.get(matcher))):
            raise UserError(refusal)

    def _stored_choices(self, reader: Reader) -> Choices:
        stored = reader.setting("models", {})
        return Choices.model_validate({role: self._project.from_stored(source) for role, source in stored.items()})

    def _let_go(self) -> None:
        process.unfreeze_heap()
        self._loaded.discard(lambda spec: spec != self.as_chosen(spec))

    def _load(self, spec: Spec[Model]) -> Model:
        def load() -> Model:
            # In a notebook, a class that was defined anew replaces its former self.
            self._loaded.discard(lambda old: old.kinds[0].is_plugin and old.kinds[0] not in MATCHERS)
            with self._jobs.showing(f"Loading the {spec.family} model") as job, showing_downloads(job):
                try:
                    return spec.load()
                except ModelError:
                    self._broken.update(kind for kind in spec.kinds if kind.is_plugin)
                    raise

        return self._loaded.get(spec, load)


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
