"""Lines two videos up by the similarity of their embeddings, which works when the cameras see much the same."""

from dataclasses import dataclass

import numpy as np

from model_zoo.imitation.dtw import WarpingPath, dtw
from model_zoo.imitation.moments import Floats, Indices, Moments

_FLOOR = 0.5
"""Added before the logarithm, so that nearly equal frames do not outweigh all the rest."""
_BEND = 0.07
_JUMP = 0.6
_FOREIGN = 0.8
"""As a share of the median cost. This and the two above are the prices that `dtw` describes."""
_WHOLE = 0.2
"""How much the whole demonstration counts in its mean, beside the part that was imitated."""


@dataclass(frozen=True)
class Similarity:
    cosines: Floats
    """Imitation x demonstration, once what differs throughout has been taken away."""
    costs: Floats
    """Near zero for a match as good as this pair's usual one, so a close copy is held to a stricter standard."""
    path: WarpingPath

    @property
    def fit(self) -> Floats:
        """The cosine at each moment of the imitation."""
        return self.cosines[np.arange(len(self.cosines)), self.path.nearest]


def align(demonstration: Moments, imitation: Moments) -> Similarity:
    """The light, the layout and the camera shift every embedding alike, so each video is measured from its own mean.

    The demonstration's mean should be over the part that was imitated, so that and the warping path are found by turns.
    """
    mean, demo_mean = imitation.embeddings.mean(0), demonstration.embeddings.mean(0)
    centred, demo_centred = imitation.embeddings - mean, demonstration.embeddings - demo_mean
    products, squares = centred @ demo_centred.T, demo_centred @ demo_centred.T
    lengths = np.linalg.norm(centred, axis=1)

    def given(imitated: Indices) -> Similarity:
        shares = np.bincount(imitated, minlength=len(demonstration)) + _WHOLE * len(imitated) / len(demonstration)
        shares /= shares.sum()
        demo_lengths = np.sqrt(np.maximum(np.diag(squares) - 2 * squares @ shares + shares @ squares @ shares, 0))
        cosines = ((products - (products @ shares)[:, None]) / (np.outer(lengths, demo_lengths) + 1e-9)).clip(-1, 1)
        costs = np.log(1 - cosines + _FLOOR)
        costs -= np.median(costs.min(1))
        foreign = _FOREIGN * float(np.median(costs))
        return Similarity(cosines, costs, dtw(costs, imitation.weights, demonstration.weights, _BEND, _JUMP, foreign))

    shift = demo_centred @ (mean - demo_mean)
    nearest = (2 * (products + shift) - np.diag(squares)).argmax(1)
    found = max(given(np.arange(len(demonstration))), given(nearest), key=lambda found: found.fit.mean())
    return given(found.path.nearest)
