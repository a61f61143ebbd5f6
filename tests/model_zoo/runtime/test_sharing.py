"""The cache and the order of work, which let several threads share the models."""

import random
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import nullcontext, suppress

import numpy as np
import pytest

from model_zoo.runtime.cache import Cache, content_key
from model_zoo.runtime.pinned_cache import PinnedCache, pinning
from model_zoo.runtime.priority import (
    Cancelled,
    Urgency,
    alone,
    current_urgency,
    give_way,
    resting,
    urgency,
    waiting_for,
)


def test_matches_take_turns():
    events, asked = [], threading.Semaphore(0)

    def second():
        with urgency(Urgency.MATCH, cancelled=asked.release):
            give_way()
            events.append("second")

    with urgency(Urgency.MATCH):
        (thread := threading.Thread(target=second)).start()
        # Only work that waits is asked again whether it was cancelled.
        assert asked.acquire(timeout=60) and asked.acquire(timeout=60)
        give_way()
        events.append("first")
    thread.join()
    assert events == ["first", "second"]


def test_a_pinned_value_outlives_the_bound():
    cache = PinnedCache(max_bytes=4)
    with pinning():
        cache.get("sample", lambda: b"kept")
    for key in "abc":
        cache.get(key, lambda: b"more")
    assert (cache.peek("sample"), cache.peek("a"), cache.nbytes) == (b"kept", None, 4)


def test_the_cache_keeps_what_was_used_last_within_its_bytes():
    cache = Cache(250)
    for key in "abac":
        cache.get(key, lambda: np.zeros(100, np.uint8))
    assert [key in cache for key in "abc"] == [True, False, True]
    assert cache.nbytes == 200


def test_keys_follow_content():
    picture = np.zeros((4, 6, 3), np.uint8)
    key = content_key(picture)
    assert content_key(picture.copy()) == key != content_key(picture.reshape(6, 4, 3))
    picture[3, 5, 2] = 1
    assert content_key(picture) != key


def test_a_failure_is_not_cached():
    cache = Cache(100)
    with pytest.raises(ZeroDivisionError):
        cache.get("a", lambda: 1 / 0)
    assert cache.get("a", lambda: 1) == 1


def test_background_work_waits_for_a_click():
    order, started = [], threading.Event()

    def background():
        with urgency(Urgency.PREFETCH):
            started.set()
            give_way()
            order.append("background")

    with ThreadPoolExecutor() as pool, urgency(Urgency.CLICK):
        waiting = pool.submit(background)
        started.wait()
        with pytest.raises(TimeoutError):
            waiting.result(0.1)
        order.append("click")
    assert order == ["click", "background"]


def test_a_click_that_needs_paused_work_shares_its_result():
    cache, begun = Cache(100), threading.Event()

    def encode():
        begun.set()
        give_way()
        return "encoded ahead"

    def background():
        with urgency(Urgency.PREFETCH):
            cache.get("picture", encode)

    with ThreadPoolExecutor() as pool, urgency(Urgency.CLICK):
        pool.submit(background)
        begun.wait()
        assert cache.get("picture", lambda: "encoded again") == "encoded ahead"


def test_cancelled_work_stops():
    with pytest.raises(Cancelled), urgency(Urgency.BATCH, lambda: True):
        give_way()


def test_more_urgent_work_inside_cancelled_work_stops_too():
    with pytest.raises(Cancelled), urgency(Urgency.BATCH, lambda: True), urgency(Urgency.CLICK):
        give_way()


def test_cancelling_a_part_leaves_the_work_around_it_running():
    with urgency(Urgency.BATCH):
        with pytest.raises(Cancelled), urgency(Urgency.CLICK, lambda: True):
            give_way()
        give_way()
        assert current_urgency() == Urgency.BATCH


def test_cancelled_work_that_is_waited_for_goes_on_at_any_depth():
    worker, waiting, done = threading.get_ident(), threading.Event(), threading.Event()

    def wait():
        with urgency(Urgency.CLICK), waiting_for(worker):
            waiting.set()
            done.wait()

    with ThreadPoolExecutor() as pool, urgency(Urgency.PREFETCH, lambda: True):
        try:
            with urgency(Urgency.VISIBLE):
                pool.submit(wait)
                waiting.wait()
            give_way()
            with urgency(Urgency.VISIBLE):
                give_way()
        finally:
            done.set()
        pool.shutdown()
        with pytest.raises(Cancelled):
            give_way()


def test_a_value_is_pinned_without_a_moment_in_which_it_is_missing():
    cache, seen = PinnedCache(100), []

    class Watching:
        """Looks at the cache whenever another thread could."""

        def __enter__(self):
            pass

        def __exit__(self, *_):
            seen.append("sample" in cache._values or "sample" in cache._pinned)

    cache.put("sample", b"kept")
    cache._lock = Watching()
    with pinning():
        cache.get("sample", bytes)
    assert seen and all(seen)


def test_a_click_gets_in_where_work_that_runs_alone_gives_way():
    order, begun, asked = [], threading.Event(), threading.Event()

    def encode():
        with urgency(Urgency.PREFETCH), alone(), alone():
            begun.set()
            asked.wait()
            order.append("a layer")
            give_way()
            order.append("the next layer")

    with ThreadPoolExecutor() as pool:
        pool.submit(encode)
        begun.wait()
        with urgency(Urgency.CLICK):
            asked.set()
            with alone():
                order.append("click")
    assert order == ["a layer", "click", "the next layer"]


def test_threads_that_run_alone_never_overlap_or_deadlock_whatever_they_wait_for():
    cache, inside, overlaps = Cache(3), [], []

    def layer():
        inside.append(None)
        time.sleep(0)
        overlaps.append(len(inside) > 1)
        inside.pop()

    def encode():
        with alone():
            for _ in range(3):
                give_way()
                layer()
        return b"x"

    def work(seed):
        chance = random.Random(seed)
        level = chance.choice([None, *Urgency])
        claim = nullcontext() if level is None else urgency(level, lambda: chance.random() < 0.02)
        with suppress(Cancelled), claim, chance.choice([alone, nullcontext])():
            cache.get(chance.randrange(6), encode)
            with alone():
                with resting():
                    time.sleep(0)
                layer()

    workers = [threading.Thread(target=lambda n=n: list(map(work, range(n, 800, 8))), daemon=True) for n in range(8)]
    for worker in workers:
        worker.start()
    for worker in workers:
        worker.join(120)
        assert not worker.is_alive()
    assert len(overlaps) > 800 and not any(overlaps)
