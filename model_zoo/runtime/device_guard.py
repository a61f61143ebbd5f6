"""The one way in which a model works on its device: safely beside other threads, and surviving a full GPU."""

import re
import traceback
from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext
from functools import wraps
from typing import Any, TypeVar, cast
from weakref import WeakSet

import torch

from model_zoo.errors import ModelError
from model_zoo.runtime import process
from model_zoo.runtime.cache import Cache, Value
from model_zoo.runtime.pinned_cache import PinnedCache
from model_zoo.runtime.priority import alone

Method = TypeVar("Method", bound=Callable[..., Any])

_ADVICE = "Try again. If it recurs, close other programs that use the GPU, or choose smaller models or the CPU."
# Only torch's own CUDA allocator raises `OutOfMemoryError`. The driver, cuBLAS, cuDNN and Metal just say so.
_FULL = re.compile(r"out of memory|_ALLOC(ATION)?_FAILED|Invalid buffer size")
_caches: WeakSet[Cache[Any]] = WeakSet()

process.for_models()


def device_cache(max_bytes: int) -> Cache[Value]:
    """Return a cache for tensors on a device. It is emptied when any model runs out of memory."""
    _caches.add(cache := PinnedCache[Value](max_bytes))
    return cache


@contextmanager
def using(device: torch.device, model: str, advice: str = _ADVICE) -> Iterator[None]:
    """Put all work on a device's tensors in this block. If the GPU's memory runs out, it raises `ModelError`."""
    # Two threads in Apple's backend at once kill the process.
    with alone() if device.type == "mps" else nullcontext():
        try:
            yield
        except RuntimeError as error:
            if not isinstance(error, torch.OutOfMemoryError) and not _FULL.search(str(error)):
                raise
            # Whoever keeps the error would otherwise keep the failed layers' tensors too.
            traceback.clear_frames(error.__traceback__)
            for cache in list(_caches):
                cache.discard()
            if device.type != "cpu":
                torch.get_device_module(device).empty_cache()
            raise ModelError(f"{model} ran out of GPU memory. {advice}") from None


def on_device(model: str) -> Callable[[Method], Method]:
    """Have a method run `using` its object's `device`, without gradients."""

    def decorate(method: Method) -> Method:
        @wraps(method)
        def guarded(self: Any, *arguments: Any, **options: Any) -> Any:
            with using(self.device, model), torch.no_grad():
                return method(self, *arguments, **options)

        return cast(Method, guarded)

    return decorate
