import threading
import time
from concurrent.futures import ThreadPoolExecutor

import pytest
import torch

from model_zoo.runtime.core_split import map_on_split_cores
from model_zoo.runtime.priority import Cancelled, Urgency, give_way, urgency


@pytest.fixture(autouse=True)
def four_cores():
    before = torch.get_num_threads()
    torch.set_num_threads(4)
    yield
    torch.set_num_threads(before)


def test_two_items_run_at_once_on_half_the_cores_and_other_threads_keep_all():
    both = threading.Barrier(2, timeout=30)

    def work(item):
        both.wait()
        return item, torch.get_num_threads()

    assert list(map_on_split_cores(work, range(6))) == [(item, 2) for item in range(6)]
    with ThreadPoolExecutor(1) as later:
        assert later.submit(torch.get_num_threads).result() == 4


def test_one_item_gets_every_core():
    assert list(map_on_split_cores(lambda _: torch.get_num_threads(), [0])) == [4]


def test_cancelling_the_caller_stops_the_work():
    begun = threading.Event()

    def endless(_):
        begun.set()
        while True:
            give_way()
            time.sleep(0.01)

    with urgency(Urgency.BATCH, begun.is_set), pytest.raises(Cancelled):
        list(map_on_split_cores(endless, range(100)))
    assert not [thread for thread in threading.enumerate() if thread.name.startswith("stream")]
