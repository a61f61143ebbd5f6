"""The log-odds that a moment of a head camera's video and a moment of a fixed camera's show the same thing.

The two pictures share little, but the movement is one. Some of how it shows is the same for any cameras. The rest
depends on where the fixed one stands, and is learnt from the pair itself, given a guess at how its moments answer.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from model_zoo.imitation.across_views.tracks import Track
from model_zoo.imitation.vectors import Floats, standard

_AMOUNT, _BURSTS, _BENDING = 0.65, 0.4, 0.4
"""How the two cameras' measures correlate at the same moment."""
_INDEPENDENT = 0.4
"""The share of a moment's evidence that its neighbours do not repeat."""
_MEANING = 0.7
_KINSHIP = 0.15
"""The weights of a cosine across the views, and of a standard deviation of the agreement within them."""
_RIDGE = 30
_LEAST_UNEXPLAINED = 0.3
_HEAD_WEIGHTS = 0.7, 0.4
"""Of the head's flow across and down. Bending has told some of the second."""
_NEIGHBOURS = 10
"""So many moments are left out together, as each would vouch for the next."""


@dataclass(frozen=True, eq=False)
class ViewMap:
    """Its arrays are the head camera's moments x the fixed camera's."""

    ego: Track
    exo: Track

    @cached_property
    def general(self) -> Floats:
        ego, exo = self.ego, self.exo
        measures = (
            (ego.amount, exo.amount, _AMOUNT),
            (ego.bursts, exo.bursts, _BURSTS),
            (ego.bending, exo.bending, _BENDING),
        )
        movement = sum(_log_odds(theirs, match * ours, 1 - match**2) for ours, theirs, match in measures)
        return (_INDEPENDENT * movement + _MEANING * ego.meanings @ exo.meanings.T).astype(np.float32)

    def learnt(self, pairing: Floats) -> Floats:
        """Take each pair of moments' chance of answering each other. A moment is judged only by what far ones teach."""
        odds = self.general + _KINSHIP * self._agreement(pairing)
        for weight, seen, foreseen in zip(_HEAD_WEIGHTS, self.exo.directions.T, self._foreseen(pairing).T, strict=True):
            odds += weight * _log_odds(seen, foreseen, max(1 - foreseen.var(), _LEAST_UNEXPLAINED))
        return odds

    def _agreement(self, pairing: Floats) -> Floats:
        """Moments that look alike in one video should answer moments that look alike in the other."""
        votes = self._far_kinship @ pairing @ self.exo.kinship
        return standard(votes - votes.mean(0) - votes.mean(1, keepdims=True))

    def _foreseen(self, pairing: Floats) -> Floats:
        """Predict the head's flow in the fixed picture from its own camera's, by a Gaussian process."""
        weights = pairing.sum(1) + 1e-3
        targets = pairing @ self.exo.directions / weights[:, None]
        precision = np.linalg.inv(self._covariance + np.diag(_RIDGE / weights))
        pull = precision @ targets
        for first in range(0, len(targets), _NEIGHBOURS):
            near = slice(first, first + _NEIGHBOURS)
            targets[near] -= np.linalg.solve(precision[near, near], pull[near])
        return targets

    @cached_property
    def _covariance(self) -> Floats:
        """Which way a step forward goes depends on which way the person faces, and so on what they see."""
        return (self.ego.directions @ self.ego.directions.T * (1 + self.ego.kinship)).astype(np.float32)

    @cached_property
    def _far_kinship(self) -> Floats:
        return np.triu(self.ego.kinship, _NEIGHBOURS) + np.tril(self.ego.kinship, -_NEIGHBOURS)


def _log_odds(seen: Floats, foreseen: Floats, variance: float) -> Floats:
    """Return foreseen x seen: a normal density about the prediction, against the standard one."""
    return (seen**2 - (seen - foreseen[:, None]) ** 2 / variance - np.log(variance)) / 2
