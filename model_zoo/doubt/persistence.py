"""Carries values along a track, as far as an error would last.

`links` holds, for each step but the last, the chance that the next shares its fate. Two steps are linked by the product
of all the links between them.
"""

import numpy as np
from scipy.linalg import solve_banded

from model_zoo.doubt.trail import Floats

_NEXT_TO_NOTHING = 1e-12


def sums(values: Floats, links: Floats) -> Floats:
    """Return, for each step, the sum of all steps' values, each times its link to that step."""
    return _sums_so_far(values, links) + _sums_so_far(values[::-1], links[::-1])[::-1] - values


def peaks(values: Floats, links: Floats) -> Floats:
    """The same with the largest in place of the sum, for values that are not negative."""
    return np.maximum(_peaks_so_far(values, links), _peaks_so_far(values[::-1], links[::-1])[::-1])


def _peaks_so_far(values: Floats, links: Floats) -> Floats:
    fading = np.concatenate([[0], np.log(links.clip(_NEXT_TO_NOTHING)).cumsum()])
    return np.exp(np.maximum.accumulate(np.log(values.clip(_NEXT_TO_NOTHING)) - fading) + fading)


def _sums_so_far(values: Floats, links: Floats) -> Floats:
    bands = np.stack([np.ones(len(values)), np.append(-links, 0)])
    return solve_banded((1, 0), bands, values)
