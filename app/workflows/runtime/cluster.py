"""Spreads parts of a job over the GPUs, or else the cores, of a Ray cluster."""

import pickle
from collections.abc import Callable, Iterable, Iterator
from itertools import islice
from typing import Any, TypeVar

from app.errors import UserError
from model_zoo import ModelError
from model_zoo.runtime import process
from model_zoo.runtime.priority import give_way

Part = TypeVar("Part")
Result = TypeVar("Result")
_RETRIES = 3


def spread(
    address: str, work: Callable[[Part, list[Any]], Result], parts: Iterable[Part], shared: object
) -> Iterator[Result]:
    """Yield results as they come. Ray runs a part again if its worker dies.

    `work` also gets a list that holds Ray's reference to `shared`, by which a worker can keep what it makes of that.
    """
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
            reference = [ray.put(shared)]
        except (TypeError, pickle.PicklingError) as error:
            raise UserError("Ray cannot send the matcher. Give its class instead.") from error
        resources = ray.cluster_resources()
        gpus = int(resources.get("GPU", 0))
        # Without max_calls=0, a worker with a GPU would end, and load its models again, after every part.
        task = ray.remote(num_cpus=1, num_gpus=min(gpus, 1), max_retries=_RETRIES, max_calls=0)(work)
        room, parts = 2 * (gpus or int(resources.get("CPU", 1))), iter(parts)
        running: list[Any] = []
        while True:
            running += [task.remote(part, reference) for part in islice(parts, room - len(running))]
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
