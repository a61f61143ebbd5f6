"""Chooses among classes by their names, and learns from examples where the names mislead.

Objects of one room look alike, so a plain vote of the nearest examples undoes more right answers than it mends. Here an
example passes on only the correction that it needs itself, and one that the names get right holds its neighbours still.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from model_zoo.encoders import Floats

_NEIGHBOURS = 48
_REACH = 0.35
"""The drop in cosine over which an example's pull falls to 1/e."""
_MARGIN = 4.0
"""The logits by which an example's own class should win."""
_RIDGE = 0.05
_SAME_THING = 0.85
"""From this cosine on, the nearest example is taken to show the same thing, if the names got that wrong."""


class Examples(NamedTuple):
    looks: Floats
    """N x D, unit vectors."""
    rows: NDArray[np.intp]
    """The class of each, as a row of the names."""


def class_logits(look: Floats, names: Floats, examples: Examples) -> Floats:
    """`names` has a row for each class, whose product with a look is a logit."""
    logits = names @ look
    if not len(examples.rows):
        return logits
    likeness = examples.looks @ look
    nearest = np.argsort(-likeness)[:_NEIGHBOURS]
    looks, own = examples.looks[nearest], (np.arange(len(nearest)), examples.rows[nearest])
    theirs = looks @ names.T
    needed, rivals = np.zeros_like(theirs), theirs.copy()
    rivals[own] = -np.inf
    needed[own] = np.maximum(rivals.max(1) + _MARGIN - theirs[own], 0)
    among = np.exp((looks @ looks.T - 1) / _REACH) + _RIDGE * np.eye(len(looks))
    logits += np.linalg.solve(among, np.exp((likeness[nearest] - 1) / _REACH)) @ needed
    is_correction = theirs[0].argmax() != own[1][0]
    if is_correction and likeness[nearest[0]] >= _SAME_THING and logits.argmax() != own[1][0]:
        logits[own[1][0]] = logits.max() + 1
    return logits
