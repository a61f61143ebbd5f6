"""Counts the times that the host waits for a CUDA card."""

import warnings
from collections import Counter
from collections.abc import Callable
from pathlib import Path

import torch


def count_syncs(work: Callable[[], object]) -> Counter[str]:
    """Return how often each line of source waited."""
    with warnings.catch_warnings(record=True, action="always") as heard:
        torch.cuda.set_sync_debug_mode("warn")
        try:
            work()
        finally:
            torch.cuda.set_sync_debug_mode("default")
    syncs = (each for each in heard or [] if "called a synchronizing" in str(each.message))
    return Counter(f"{Path(each.filename).name}:{each.lineno}" for each in syncs)
