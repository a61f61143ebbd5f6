"""Stored features of generated procedures. A step's number decides its look."""

import csv
from itertools import pairwise

import numpy as np

from model_zoo.imitation import DemoStep, Features

WIDTH = 32


def perform(order, seed, wrong=(), seconds=12):
    """Return the features, a row a second, and the steps. A wrong step keeps only a part of its look."""
    rng, order = np.random.default_rng(seed), list(order)
    lengths = (seconds * rng.uniform(0.6, 1.4, len(order))).round().astype(int)
    looks = np.array([np.random.default_rng([1, step]).standard_normal(WIDTH) for step in order])
    for position in np.flatnonzero(np.isin(order, wrong)):
        looks[position] = 0.7 * looks[position] + 0.7 * rng.standard_normal(WIDTH)
    rows = np.repeat(looks, lengths, 0) + rng.standard_normal(WIDTH) + 0.3 * rng.standard_normal((lengths.sum(), WIDTH))
    spans = pairwise(np.cumsum([0, *lengths]).tolist())
    steps = [DemoStep(*span, f"step {step}") for span, step in zip(spans, order, strict=True)]
    return Features(float(len(rows)), {"rows": rows.astype(np.float32)}), steps


def write(path, order, seed, wrong=()):
    """Write NAME.npz and NAME.csv."""
    features, steps = perform(order, seed, wrong)
    path.parent.mkdir(parents=True, exist_ok=True)
    np.savez(path.with_suffix(".npz"), features=features.rows)
    with path.with_suffix(".csv").open("w", newline="") as file:
        table = csv.writer(file)
        table.writerow(["start", "end", "text", "kind"])
        for number, step in zip(order, steps, strict=True):
            table.writerow([step.start, step.end, step.text, "wrong" if number in wrong else ""])
    return path.with_suffix(".npz")
