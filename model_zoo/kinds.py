"""What the registry is made of: a kind of model, a family of kinds that do one job, and what to load."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Generic, Literal, TypeVar

from model_zoo import catalog
from model_zoo.errors import ModelError
from model_zoo.finding import Finding
from model_zoo.runtime import weights
from model_zoo.runtime.priority import give_way

if TYPE_CHECKING:
    from model_zoo.sam import Segmenter

Model = TypeVar("Model")
Source = str | Path
"""Weights: a hub name or a folder."""
AUTO = "auto"
LONGEST_NAME = 300


@dataclass(frozen=True, eq=False)
class Kind(Generic[Model]):
    """All that other code may know of a model before it is loaded."""

    name: str
    """As commands take it and projects store it."""
    label: str
    load: Callable[["Spec[Model]"], Model]
    role: catalog.Role | None = None
    """Of its weights, in the catalog and among a project's choices."""
    recognises: Callable[[Source], bool] = lambda source: False
    """Whether these weights are of this kind."""
    shortfall: Callable[[str | None], str | None] | None = None
    """For one that wants a GPU and a large download: why a device is a poor place for it, or None if it suits."""
    check: Callable[[Source, str | None], Iterator[Finding]] | None = None
    """Tries weights out more thoroughly than `checks` does."""
    training: Literal["head", "weights"] | None = None
    """What `crossview train` fits."""
    uses_segmenter: bool = False
    ranks_clicks: bool = False
    """A matcher that has `match_at`."""
    is_plugin: bool = False

    @property
    def lacks_weights(self) -> bool:
        """Whether its default weights are a large download that nobody has made."""
        return bool(self.shortfall and self.role and not weights.is_cached(catalog.default_source(self.role, "cpu")))


@dataclass(frozen=True)
class Spec(Generic[Model]):
    """What to load. It is a cache's key, and can be sent to another process."""

    family: str
    kinds: tuple[Kind[Model], ...]
    """Of several, the last that recognises the weights is loaded, or else the first."""
    checkpoint: Source | None = None
    device: str | None = None
    segmenter: "Segmenter | str | None" = None
    encodes: bool = True
    """False for a detector that will be given stored features, and so needs no encoder."""

    def load(self) -> Model:
        role, source = self.kinds[0].role, self.checkpoint
        if role and len(self.kinds) > 1:
            # Its files say which model it is; its name may not.
            weights.fetch(source := source or catalog.default_for(role, self.device))
        kind = self.kind_of(source)
        give_way()
        return kind.load(self)

    def kind_of(self, source: Source | None) -> Kind[Model]:
        usual, *others = self.kinds
        return next((kind for kind in reversed(others) if source and kind.recognises(source)), usual)


class Family(Generic[Model]):
    """The first kind is the default, and runs anywhere. Looking a name up never imports what it names."""

    def __init__(
        self, name: str, *kinds: Kind[Model], installed: Callable[[], Iterable[Kind[Model]]] | None = None
    ) -> None:
        """`installed` finds the plug-ins of a family that takes any."""
        self.name = name
        self.default = kinds[0]
        self.added = {kind.name: kind for kind in kinds}
        self._find_installed = installed

    def __iter__(self) -> Iterator[Kind[Model]]:
        yield from list(self.added.values())
        yield from (kind for kind in self._installed.values() if kind.name not in self.added)

    def add(self, kind: Kind[Model]) -> None:
        self.added[kind.name] = kind

    def find(self, name: str) -> Kind[Model] | None:
        return self.added.get(name) or self._installed.get(name)

    def get(self, name: str) -> Kind[Model]:
        if kind := self.find(name):
            return kind
        raise ModelError(self.explain_missing(name))

    def explain_missing(self, name: str) -> str:
        choose = f"Choose from {', '.join([AUTO, *(kind.name for kind in self)])}"
        if self._find_installed:
            choose += f", or start `serve` or `predict` with --{self.name} package.module:Class"
            if ":" in name:
                return f"The {self.name} {name!r} is a plug-in that this process was not given. {choose}."
        return f"There is no {self.name} called {name!r}. {choose}."

    def spec(self, name: str = AUTO, checkpoint: Source | None = None, device: str | None = None) -> Spec[Model]:
        """`auto` leaves the kind to the weights, and never stands for a plug-in."""
        kinds = [kind for kind in self.added.values() if not kind.is_plugin] if name == AUTO else [self.get(name)]
        return Spec(self.name, tuple(kinds), checkpoint, device)

    @cached_property
    def _installed(self) -> dict[str, Kind[Model]]:
        return {kind.name: kind for kind in self._find_installed()} if self._find_installed else {}
