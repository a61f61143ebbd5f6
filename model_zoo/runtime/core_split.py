"""Runs two streams of model work on a CPU, each on half of its cores.

Twice the cores make an encoding about 1.5 times as quick, and a match hardly quicker, so this gets more done.
"""

import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sized
from concurrent.futures import Future, ThreadPoolExecutor, wait
from itertools import chain, islice
from typing import TypeVar

import torch

from model_zoo.runtime import process
from model_zoo.runtime.priority import current_urgency, give_way, urgency

Item = TypeVar("Item")
Result = TypeVar("Result")
_STREAMS = 2


def map_on_split_cores(work: Callable[[Item], Result], items: Iterable[Item]) -> Iterator[Result]:
    """Like `map`. The work has the caller's urgency, and stops when the caller does.

    An iterator is read only just ahead. A collection is begun whole, so that one long item holds up no other.
    """
    cores, rest = torch.get_num_threads(), iter(items)
    first = list(rest if isinstance(items, Sized) else islice(rest, _STREAMS))
    if min(cores, len(first)) < _STREAMS:
        yield from map(work, chain(first, rest))
        return
    level, stopped = current_urgency(), threading.Event()

    def at_urgency(item: Item) -> Result:
        with urgency(level, stopped.is_set):
            return work(item)

    with ThreadPoolExecutor(_STREAMS, "stream", process.use_cores, (cores // _STREAMS, cores)) as streams:
        try:
            started = deque(streams.submit(at_urgency, item) for item in first)
            while started:
                started.extend(streams.submit(at_urgency, item) for item in islice(rest, 1))
                yield _result(started.popleft())
        finally:
            stopped.set()
            streams.shutdown(wait=False, cancel_futures=True)


def _result(future: Future[Result]) -> Result:
    while not wait([future], 0.2).done:
        give_way()
    return future.result()
