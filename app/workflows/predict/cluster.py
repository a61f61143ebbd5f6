"""Spreads batches over the GPUs, or else the cores, of a Ray cluster."""

import pickle
from collections.abc import Iterable, Iterator
from functools import lru_cache
from itertools import islice
from typing import TYPE_CHECKING, Any

from app.errors import UserError
from app.workflows.predict.batches import Batch, Done, predict
from model_zoo import Matcher, ModelError
from model_zoo.kinds import Spec
from model_zoo.runtime import process
from model_zoo.runtime.priority import give_way

if TYPE_CHECKING:
    from model_zoo.tracking import Tracker

_RETRIES = 3


def spread(
    address: str, batches: Iterable[Batch], matcher: Spec[Matcher], tracker: Spec["Tracker"] | None
) -> Iterator[Done]:
    """Yield results as they come. Ray runs a batch again if its worker dies."""
    process.for_ray()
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
        try:
            # In a list, Ray hands the reference on, so that a worker reads the models once and not for each batch.
            specs = [ray.put((matcher, tracker))]
        except (TypeError, pickle.PicklingError) as error:
            raise UserError(f"Ray cannot send the matcher {matcher.kinds[0].name}. Give its class instead.") from error
        resources = ray.cluster_resources()
        gpus = int(resources.get("GPU", 0))
        # Without max_calls=0, a worker with a GPU would end, and load its models again, after every batch.
        task = ray.remote(num_cpus=1, num_gpus=min(gpus, 1), max_retries=_RETRIES, max_calls=0)(_work)
        room, batches = 2 * (gpus or int(resources.get("CPU", 1))), iter(batches)
        running: list[Any] = []
        while True:
            running += [task.remote(batch, specs) for batch in islice(batches, room - len(running))]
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


def _work(batch: Batch, specs: list[Any]) -> Done:
    return predict(batch, *_models(specs[0]))


@lru_cache(1)
def _models(specs: Any) -> tuple[Matcher, "Tracker | None"]:
    import ray

    matcher, tracker = ray.get(specs)
    return matcher.load(), tracker and tracker.load()
