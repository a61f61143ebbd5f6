"""Spreads batches over the GPUs, or else the cores, of a Ray cluster."""

import os
from collections.abc import Iterable, Iterator
from functools import lru_cache
from itertools import islice
from typing import Any

import model_zoo
from app.errors import UserError
from app.workflows.predict.batches import Batch, Done, predict
from model_zoo import ModelError
from model_zoo.runtime.priority import give_way

Recipe = tuple[Any, ...]
"""The arguments that load a model."""
_RETRIES = 3


def spread(address: str, batches: Iterable[Batch], matcher: Recipe, tracker: Recipe | None) -> Iterator[Done]:
    """Yield results as they come. Ray runs a batch again if its worker dies."""
    os.environ["RAY_USAGE_STATS_ENABLED"] = "0"
    try:
        import ray
    except ImportError as error:
        raise UserError("--ray needs Ray. Install it with: pip install 'ray>=2.40'") from error
    # A cluster runs whatever it is sent, so one that is started here listens to this machine only.
    local = {"include_dashboard": False, "_node_ip_address": "127.0.0.1"} if address == "local" else {}
    try:
        ray.init(address, log_to_driver=False, logging_level="error", **local)
    except (ConnectionError, ValueError) as error:
        raise UserError(f"Cannot reach a Ray cluster at {address}: {error}") from error
    try:
        resources = ray.cluster_resources()
        gpus = int(resources.get("GPU", 0))
        # Without max_calls=0, a worker with a GPU would end, and load its models again, after every batch.
        task = ray.remote(num_cpus=1, num_gpus=min(gpus, 1), max_retries=_RETRIES, max_calls=0)(_work)
        room, batches = 2 * (gpus or int(resources.get("CPU", 1))), iter(batches)
        running: list[Any] = []
        while True:
            running += [task.remote(batch, matcher, tracker) for batch in islice(batches, room - len(running))]
            if not running:
                return
            ready, running = ray.wait(running, timeout=1)
            give_way()
            yield from ray.get(ready)
    except ray.exceptions.RayTaskError as error:
        raise error.cause if isinstance(error.cause, ModelError) else error from None
    except ray.exceptions.RayError as error:
        raise UserError(f"Ray gave up: {error} What was finished is kept.") from error
    finally:
        ray.shutdown()


def _work(batch: Batch, matcher: Recipe, tracker: Recipe | None) -> Done:
    return predict(batch, *_models(matcher, tracker))


@lru_cache(1)
def _models(matcher: Recipe, tracker: Recipe | None) -> tuple[Any, Any]:
    return model_zoo.load_matcher(*matcher), tracker and model_zoo.load_tracker(*tracker)
