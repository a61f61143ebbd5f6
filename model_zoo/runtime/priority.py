"""Lets a click take the processor from slower work.

Long computations call `give_way` between layers, and wait there while a thread has more urgent work.
Never hold a lock across `give_way`: the urgent thread may need it. `alone` is the lock that may be held.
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
    VISIBLE = 2
    """Encoding the frames that are on the screen."""
    DESCRIBE = 3
    BATCH = 4
    PREFETCH = 5
    IDLE = 6


_IN_TURN = (Urgency.MATCH, Urgency.VISIBLE, Urgency.PREFETCH)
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
_alone: int | None = None
"""The thread that is running an `alone` block."""
_queue: list[_Claim] = []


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
    return _own_claim().own


@contextmanager
def alone() -> Iterator[None]:
    """Run while no other thread runs such a block. Others get a turn where this one gives way, rests or waits."""
    if _alone == threading.get_ident():
        yield
        return
    _take_turn()
    try:
        yield
    finally:
        _end_turn()


@contextmanager
def resting() -> Iterator[None]:
    """Hold nobody up while this thread waits for something other than the processor, such as the network."""
    with _standing_aside():
        with _changed:
            mine = _own_claim()
            before, mine.resting = mine.resting, True
            _changed.notify_all()
        try:
            yield
        finally:
            mine.resting = before


@contextmanager
def waiting_for(thread: int) -> Iterator[None]:
    """Lend this thread's urgency to `thread`, which would otherwise wait for the one that waits for it."""
    with _standing_aside():
        with _changed:
            mine, owner = _own_claim(), _claims.get(thread)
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
                _changed.notify_all()


def give_way() -> None:
    """Wait while more urgent work runs. Raise `Cancelled` if this work was cancelled and nobody waits for it."""
    mine = _claims.get(threading.get_ident())
    if mine is None:
        return
    with _changed:
        if _must_wait(mine):
            with _standing_aside():
                while _must_wait(mine):
                    _changed.wait(0.2)


def make_pausable(layers: Iterable[Any]) -> None:
    """Call `give_way` before each of these torch modules runs."""
    for layer in layers:
        layer.register_forward_pre_hook(lambda *_: give_way())


def _own_claim() -> _Claim:
    """A thread with no urgency of its own must not be left behind paused work either."""
    return _claims.get(threading.get_ident()) or _Claim(Urgency.BATCH, lambda: False)


def _must_wait(mine: _Claim) -> bool:
    if not mine.lenders and mine.cancelled():
        raise Cancelled
    return any(claim.goes_before(mine) for claim in _claims.values())


def _take_turn() -> None:
    global _alone
    with _changed:
        _queue.append(mine := _own_claim())
        try:
            _changed.wait_for(lambda: _alone is None and min(_queue, key=lambda claim: claim.level) is mine)
            _alone = threading.get_ident()
        finally:
            _queue.remove(mine)
            _changed.notify_all()


def _end_turn() -> bool:
    """Return whether it was this thread's turn."""
    global _alone
    with _changed:
        if ended := _alone == threading.get_ident():
            _alone = None
            _changed.notify_all()
        return ended


@contextmanager
def _standing_aside() -> Iterator[None]:
    had_turn = _end_turn()
    try:
        yield
    finally:
        if had_turn:
            _take_turn()


def _forget_other_threads() -> None:
    global _changed, _alone
    _changed, _alone = threading.Condition(), None
    _queue.clear()
    for thread in _claims.keys() - {threading.get_ident()}:
        del _claims[thread]


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_forget_other_threads)
