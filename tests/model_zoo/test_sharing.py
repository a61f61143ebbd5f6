"""The cache and the order of work, which let several threads share the models."""

import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from model_zoo.cache import Cache, content_key, pinning
from model_zoo.priority import Cancelled, Urgency, current_urgency, give_way, urgency, waiting_for


def test_matches_take_turns():
    events = []

    def second():
        with urgency(Urgency.MATCH):
            give_way()
            events.append("second")

    with urgency(Urgency.MATCH):
        (thread := threading.Thread(target=second)).start()
        thread.join(0.1)
        give_way()
        events.append("first")
    thread.join()
    assert events == ["first", "second"]


def test_a_pinned_value_outlives_the_bound():
    cache = Cache(max_bytes=4)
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
        with urgency(Urgency.AHEAD):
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
        with urgency(Urgency.AHEAD):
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

    with ThreadPoolExecutor() as pool, urgency(Urgency.AHEAD, lambda: True):
        try:
            with urgency(Urgency.SHOWN):
                pool.submit(wait)
                waiting.wait()
            give_way()
            with urgency(Urgency.SHOWN):
                give_way()
        finally:
            done.set()
        pool.shutdown()
        with pytest.raises(Cancelled):
            give_way()


def test_a_value_is_pinned_without_a_moment_in_which_it_is_missing():
    cache, seen = Cache(100), []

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
