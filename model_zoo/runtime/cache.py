"""Costly per-image values, keyed by content and bounded in bytes."""

import dataclasses
import threading
from collections import OrderedDict
from collections.abc import Callable, Hashable
from typing import Any, Generic, TypeVar

import numpy as np
import xxhash

from model_zoo.runtime.priority import waiting_for

Value = TypeVar("Value")


def content_key(array: np.ndarray) -> Hashable:
    return array.shape, xxhash.xxh3_128_digest(np.ascontiguousarray(array).data)


def size_in_bytes(value: Any) -> int:
    """Count the arrays, tensors and bytes in `value`, through dataclasses, sequences and dicts."""
    if hasattr(value, "nbytes"):
        return int(value.nbytes)
    if isinstance(value, bytes):
        return len(value)
    if dataclasses.is_dataclass(value):
        value = [getattr(value, field.name) for field in dataclasses.fields(value)]
    elif isinstance(value, dict):
        value = list(value.values())
    return sum(map(size_in_bytes, value)) if isinstance(value, list | tuple) else 0


class Cache(Generic[Value]):
    """Drops the least recently used values past `max_bytes`, but never the newest.

    Threads that ask for one key at the same time share one computation.
    """

    def __init__(self, max_bytes: int) -> None:
        self.max_bytes = max_bytes
        self.nbytes = 0
        self._values: OrderedDict[Hashable, tuple[Value, int]] = OrderedDict()
        self._running: dict[Hashable, tuple[int, threading.Event]] = {}
        self._lock = threading.Lock()

    def __contains__(self, key: Hashable) -> bool:
        with self._lock:
            return key in self._values

    def peek(self, key: Hashable) -> Value | None:
        with self._lock:
            return self._values[key][0] if key in self._values else None

    def get(self, key: Hashable, compute: Callable[[], Value]) -> Value:
        mine = threading.get_ident(), threading.Event()
        while True:
            with self._lock:
                if key in self._values:
                    self._values.move_to_end(key)
                    return self._values[key][0]
                owner, done = self._running.setdefault(key, mine)
            if done is mine[1]:
                break
            with waiting_for(owner):
                done.wait()
        try:
            value = compute()
            self.put(key, value)
            return value
        finally:
            with self._lock:
                del self._running[key]
            done.set()

    def discard(self, unwanted: Callable[[Any], bool] = lambda key: True) -> None:
        """Drop the values whose key is unwanted: by default, all."""
        with self._lock:
            for key in [key for key in self._values if unwanted(key)]:
                self._drop(key)

    def put(self, key: Hashable, value: Value) -> None:
        size = size_in_bytes(value)
        with self._lock:
            self._drop(key)
            self._values[key] = value, size
            self.nbytes += size
            while self.nbytes > self.max_bytes and len(self._values) > 1:
                self._drop(next(iter(self._values)))

    def _drop(self, key: Hashable) -> None:
        self.nbytes -= self._values.pop(key, (None, 0))[1]
