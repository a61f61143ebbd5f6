"""A cache for models' embeddings, in which those of chosen pictures can be kept for good."""

from collections.abc import Callable, Hashable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any

from model_zoo.runtime.cache import Cache, Value

_pinning = ContextVar("pinning", default=False)


@contextmanager
def pinning() -> Iterator[None]:
    """Have every `PinnedCache` keep, beside its bound, whatever this thread gets from it."""
    token = _pinning.set(True)
    try:
        yield
    finally:
        _pinning.reset(token)


class PinnedCache(Cache[Value]):
    def __init__(self, max_bytes: int) -> None:
        super().__init__(max_bytes)
        self._pinned: dict[Hashable, Value] = {}

    def __contains__(self, key: Hashable) -> bool:
        return super().__contains__(key) or key in self._pinned

    def peek(self, key: Hashable) -> Value | None:
        return self._pinned.get(key, super().peek(key))

    def get(self, key: Hashable, compute: Callable[[], Value]) -> Value:
        if (value := self._pinned.get(key)) is None:
            value = super().get(key, compute)
        if _pinning.get():
            with self._lock:
                self._pinned[key] = value
                self._drop(key)
        return value

    def discard(self, unwanted: Callable[[Any], bool] = lambda key: True) -> None:
        super().discard(unwanted)
        with self._lock:
            self._pinned = {key: value for key, value in self._pinned.items() if not unwanted(key)}
