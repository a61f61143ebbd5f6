"""Answers batches on a Ray cluster."""

from collections.abc import Iterable, Iterator
from functools import lru_cache
from typing import TYPE_CHECKING, Any

from app.workflows.predict.batches import Batch, Done, predict
from app.workflows.runtime import cluster
from model_zoo import Matcher
from model_zoo.kinds import Spec

if TYPE_CHECKING:
    from model_zoo.tracking import Tracker


def spread(
    address: str, batches: Iterable[Batch], matcher: Spec[Matcher], tracker: Spec["Tracker"] | None
) -> Iterator[Done]:
    return cluster.spread(address, _work, batches, (matcher, tracker))


def _work(batch: Batch, specs: list[Any]) -> Done:
    return predict(batch, *_models(specs[0]))


@lru_cache(1)
def _models(specs: Any) -> tuple[Matcher, "Tracker | None"]:
    import ray

    matcher, tracker = ray.get(specs)
    return matcher.load(), tracker and tracker.load()
