"""Lines two videos up by how they look, which works when the cameras see much the same."""

from dataclasses import dataclass

import numpy as np

from model_zoo.imitation.dtw import Route, warp
from model_zoo.imitation.moments import Floats, Indices, Moments

_FLOOR = 0.5
_BEND = 0.07
_JUMP = 0.6
_FOREIGN = 0.8
_WHOLE = 0.2


@dataclass(frozen=True)
class Likeness:
    cosines: Floats
    """Imitation x demonstration, once what differs throughout has been taken away."""
    costs: Floats
    """Near zero for a match as good as this pair's usual one, so a close copy is held to a stricter standard."""
    route: Route

    @property
    def fit(self) -> Floats:
        """The cosine at each moment of the imitation."""
        return self.cosines[np.arange(len(self.cosines)), self.route.middle.round().astype(int)]


def liken(shown: Moments, tried: Moments) -> Likeness:
    """The light, the layout and the camera shift every look alike, so each video is measured from its own mean.

    The demonstration's mean should be over the part that was imitated, so that and the route are found by turns.
    """
    theirs, ours = shown.looks - shown.looks.mean(0), tried.looks - tried.looks.mean(0)
    products, squares, lengths = ours @ theirs.T, theirs @ theirs.T, np.linalg.norm(ours, axis=1)

    def given(imitated: Indices) -> Likeness:
        shares = np.bincount(imitated, minlength=len(shown)) + _WHOLE * len(imitated) / len(shown)
        shares /= shares.sum()
        their_lengths = np.sqrt(np.maximum(np.diag(squares) - 2 * squares @ shares + shares @ squares @ shares, 0))
        cosines = ((products - (products @ shares)[:, None]) / (np.outer(lengths, their_lengths) + 1e-9)).clip(-1, 1)
        costs = np.log(1 - cosines + _FLOOR)
        costs -= np.median(costs.min(1))
        foreign = _FOREIGN * float(np.median(costs))
        return Likeness(cosines, costs, warp(costs, tried.weights, shown.weights, _BEND, _JUMP, foreign))

    shift = theirs @ (tried.looks.mean(0) - shown.looks.mean(0))
    nearest = (2 * (products + shift) - np.diag(squares)).argmax(1)
    found = max(given(np.arange(len(shown))), given(nearest), key=lambda found: found.fit.mean())
    return given(found.route.middle.round().astype(int))
