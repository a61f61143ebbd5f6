"""Which of a video's rows the network reads."""

import numpy as np

from model_zoo.savax.settings import Settings


def grid(count: int, settings: Settings) -> np.ndarray:
    """Return the numbers of the rows that an encoder computes, out of `count`."""
    return thinned(np.arange(0, count, settings.row_stride), settings)


def thinned(rows: np.ndarray, settings: Settings) -> np.ndarray:
    """Pick at most `max_rows` evenly. Few rows are never stretched."""
    if len(rows) <= settings.max_rows:
        return rows
    return rows[(np.arange(settings.max_rows) * (len(rows) / settings.max_rows)).astype(int)]
