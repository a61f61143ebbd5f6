"""How often "Odd objects first" starts with a mask that is in the wrong class, going by colour and shape alone.

A class is eight masks of one object of the takes of people, from any views and moments, and one of another object of
that take. A real class has several things in it, and so varies more.
"""

from pathlib import Path

import numpy as np

from app.workflows.browse.oddness import appearance, oddness_of
from benchmarks.takes.truth import NAMES, Take

OWN, TRIALS = 8, 200


def main(data: Path) -> None:
    random, ranks = np.random.default_rng(0), []
    for take in (Take(data, name) for name in NAMES):
        vectors: dict[str, list[np.ndarray]] = {}
        for (second, name, view), label in take.labels.items():
            if label.mask is not None:
                vectors.setdefault(name, []).append(appearance(take.pictures[second, view], label.mask))
        for name in (name for name in vectors if len(vectors[name]) >= OWN):
            others = [each for other in vectors if other != name for each in vectors[other]]
            for _ in range(TRIALS):
                rows = [random.choice(np.array(others)), *random.choice(np.array(vectors[name]), OWN, replace=False)]
                odd = oddness_of(range(OWN + 1), dict(enumerate(rows)))
                ranks.append(sum(value > odd[0] for value in odd.values()))
    for places in (1, 3):
        share = np.mean(np.array(ranks) < places)
        print(f"Among the first {places} of {OWN + 1}: {share:.0%}, against {places / (OWN + 1):.0%} by chance")
