import os
from dataclasses import replace

import pytest

from app.media.disk_cache import DiskCache


@pytest.fixture
def cache(tmp_path):
    """Four entries of 100 bytes, oldest first. `b` is a folder."""
    for age, name in enumerate(["a", "b/0.mp4", "c", "d"]):
        (path := tmp_path / name).parent.mkdir(exist_ok=True)
        path.write_bytes(bytes(100))
        os.utime(tmp_path / name[0], (age, age))
    return DiskCache(tmp_path, 250)


def left(cache):
    return "".join(sorted(entry.name for entry in cache.folder.iterdir()))


def test_the_least_recently_used_go_first(cache):
    assert cache.use(cache.folder / "a") and not cache.use(cache.folder / "missing")
    assert cache.make_room(())
    assert left(cache) == "ad"


def test_what_is_in_use_stays_even_past_the_bound(cache):
    assert not cache.make_room({cache.folder / name for name in "abc"})
    assert left(cache) == "abc"


def test_a_disk_that_is_nearly_full_is_given_all_that_can_be_spared(cache):
    assert not replace(cache, max_bytes=1000, left_free=1 << 62).make_room({cache.folder / "c"})
    assert left(cache) == "c"
