from collections import Counter
from itertools import combinations_with_replacement, permutations

import numpy as np
import pytest

from model_zoo.imitation.alignment import lattice


@pytest.mark.parametrize("seed", range(3))
def test_timelines_are_drawn_as_often_as_their_odds_say(seed, monkeypatch):
    monkeypatch.setattr(lattice, "DRAWS", 20_000)
    random, count, last = np.random.default_rng(seed), 3, 4
    steps = lattice.odds_of(random.normal(size=(count, last + 1, last + 1)))
    gaps = lattice.odds_of(random.normal(-1, 1, size=(1, last + 1, last + 1)))
    prices = random.uniform(0, 1, (count, count))

    exact = Counter()
    for order in permutations(range(count)):
        turns = np.exp(-sum(prices[list(order[turn:]), step].sum() for turn, step in enumerate(order)))
        for edges in combinations_with_replacement(range(last + 1), 2 * count):
            odds = turns * gaps[0, [0, *edges[1::2]], [*edges[::2], last]].prod()
            odds *= steps[order, edges[::2], edges[1::2]].prod()
            for span in zip(order, edges[::2], edges[1::2], strict=True):
                exact[span] += odds

    draws = lattice.draw(steps, gaps, lambda undone: -(undone @ prices))
    for (step, start, end), odds in exact.items():
        share = np.mean((draws.starts[:, step] == start) & (draws.ends[:, step] == end))
        assert share == pytest.approx(count * odds / exact.total(), abs=0.015)
