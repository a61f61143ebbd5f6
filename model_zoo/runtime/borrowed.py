"""Models on a GPU that is lent for one call at a time, to a forked process, as on ZeroGPU.

Tasks and their results cross as pickles. No result holds a GPU tensor, and nothing that a task caches comes back.
"""

import logging
import pickle
from dataclasses import dataclass

import model_zoo
from model_zoo import Match, Matcher, ModelError, catalog
from model_zoo.arrays import Image, Mask
from model_zoo.describer import Describer, Description
from model_zoo.describer.phrases import to_phrase
from model_zoo.registry import GPU_MATCHER


@dataclass(frozen=True)
class Relate:
    """With no `text`, the object is described first. With no `target`, it is only described."""

    query: Image
    mask: Mask
    target: Image | None = None
    text: str | None = None


@dataclass(frozen=True)
class Related:
    description: Description | None
    match: Match | None


class Lent:
    """Load it on the main thread, before the server starts: that is when ZeroGPU takes the weights over."""

    def __init__(self, device: str, objectrelator: str | None = None, describer: str | None = None) -> None:
        self.pair: tuple[Matcher, Describer] | None = None
        """ObjectRelator and its describer, if both load."""
        try:
            matcher = model_zoo.load_matcher(GPU_MATCHER.name, objectrelator, device)
            describer = describer or catalog.best_for("describer", device).source
            self.pair = matcher, model_zoo.load_describer(describer, device)
        except ModelError as error:
            logging.getLogger(__name__).warning("Going on without %s: %s", GPU_MATCHER.label, error)

    def run(self, task: Relate) -> bytes:
        """Return the result or the `ModelError`, for `unpack`. `spaces` would reword the error."""
        try:
            return pickle.dumps(self._relate(task))
        except ModelError as error:
            return pickle.dumps(error)

    def _relate(self, task: Relate) -> Related:
        assert self.pair
        matcher, describer = self.pair
        said = None if task.text else describer.describe(task.query, task.mask)
        text = (to_phrase(said.sentence) if said else task.text) or None
        return Related(said, None if task.target is None else matcher.match(task.query, task.mask, task.target, text))


def unpack(result: bytes) -> Related:
    """Take only what `Lent.run` gave."""
    value = pickle.loads(result)
    if isinstance(value, ModelError):
        raise value
    return value
