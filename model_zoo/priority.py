"""Lets a click take the processor from slower work.

Long computations call `give_way` between layers, and wait there while a thread has more urgent work.
Never hold a lock across `give_way`: the urgent thread may need it.
"""

import itertools
import os
import threading
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass, field
from enum import IntEnum
from typing import Any


class Urgency(IntEnum):
    CLICK = 0
    MATCH = 1
    SHOWN = 2
    DESCRIBE = 3
    BATCH = 4
    AHEAD = 5
    IDLE = 6


_IN_TURN = (Urgency.MATCH, Urgency.SHOWN, Urgency.AHEAD)
"""One after another, twenty people's matches and encodings end sooner than all at once, and take less memory."""


class Cancelled(BaseException):
    """Raised by `give_way` in work that nobody wants any more."""


@dataclass(eq=False)
class _Claim:
    own: Urgency
    cancelled: Callable[[], bool]
    lenders: list["_Claim"] = field(default_factory=list)
    resting: bool = False
    order: int = field(default_factory=itertools.count().__next__)

    @property
    def level(self) -> Urgency:
        return min([self.own, *(lender.level for lender in self.lenders)])

    def goes_before(self, other: "_Claim") -> bool:
        if self.resting:
            return False
        level, theirs = self.level, other.level
        return level < theirs or (level == theirs in _IN_TURN and self.order < other.order and not self.cancelled())


_claims: dict[int, _Claim] = {}
_changed = threading.Condition()


@contextmanager
def urgency(level: Urgency, cancelled: Callable[[], bool] = lambda: False) -> Iterator[None]:
    """Run this thread's work at `level`. Threads that never say so neither wait nor hold others up.

    Inside another `urgency`, it is still that work: cancelled with it, and waited for by the same threads.
    """
    thread = threading.get_ident()
    with _changed:
        if outer := _claims.get(thread):
            _claims[thread] = _Claim(level, lambda: cancelled() or outer.cancelled(), outer.lenders)
        else:
            _claims[thread] = _Claim(level, cancelled)
    try:
        yield
    finally:
        with _changed:
            if outer:
                _claims[thread] = outer
            else:
                del _claims[thread]
            _changed.notify_all()


def current_urgency() -> Urgency:
    """Return this thread's own level. One that has none is taken to be doing a long job."""
    mine = _claims.get(threading.get_ident())
    return mine.own if mine else Urgency.BATCH


@contextmanager
def resting() -> Iterator[None]:
    """Hold nobody up while this thread waits for something other than the processor, such as the network."""
    with _changed:
        mine = _claims.get(threading.get_ident()) or _Claim(Urgency.IDLE, lambda: False)
        before, mine.resting = mine.resting, True
        _changed.notify_all()
    try:
        yield
    finally:
        mine.resting = before


@contextmanager
def waiting_for(thread: int) -> Iterator[None]:
    """Lend this thread's urgency to `thread`, which would otherwise wait for the one that waits for it."""
    with _changed:
        # A waiter with no urgency of its own must not be left behind paused work either.
        mine = _claims.get(threading.get_ident()) or _Claim(Urgency.BATCH, lambda: False)
        owner = _claims.get(thread)
        lenders = owner.lenders if owner else []
        lenders.append(mine)
        _changed.notify_all()
    try:
        # The owner now holds others up in this thread's place, unless it rests.
        with resting() if owner else nullcontext():
            yield
    finally:
        with _changed:
            lenders.remove(mine)


def give_way() -> None:
    """Wait while more urgent work runs. Raise `Cancelled` if this work was cancelled and nobody waits for it."""
    mine = _claims.get(threading.get_ident())
    if mine is None:
        return
    with _changed:
        while True:
            if not mine.lenders and mine.cancelled():
                raise Cancelled
            if not any(claim.goes_before(mine) for claim in _claims.values()):
                return
            _changed.wait(0.2)


def make_pausable(layers: Iterable[Any]) -> None:
    """Call `give_way` before each of these torch modules runs."""
    for layer in layers:
        layer.register_forward_pre_hook(lambda *_: give_way())


def _forget_other_threads() -> None:
    global _changed
    _changed = threading.Condition()
    for thread in _claims.keys() - {threading.get_ident()}:
        del _claims[thread]


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_forget_other_threads)
