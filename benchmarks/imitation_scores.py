"""Measures of how well scores tell failures from successes."""

import numpy as np
from numpy.typing import NDArray
from scipy.stats import mannwhitneyu

_BINS = np.array([0.1, 0.2, 0.3, 0.4, 0.5, 0.7])


def area_under_roc(scores: np.ndarray, failed: NDArray[np.bool_]) -> float:
    """How often a failure scores above a success. Ties count half."""
    if failed.all() or not failed.any():
        return np.nan
    return mannwhitneyu(scores[failed], scores[~failed]).statistic / failed.sum() / (~failed).sum()


def area_within(groups: np.ndarray, scores: np.ndarray, failed: NDArray[np.bool_]) -> float:
    """The same, over those pairs of a failure and a success that share a group."""
    members = [groups == group for group in np.unique(groups)]
    mixed = [member for member in members if 0 < failed[member].mean() < 1]
    weights = [failed[member].sum() * (~failed[member]).sum() for member in mixed]
    return float(np.average([area_under_roc(scores[member], failed[member]) for member in mixed], weights=weights))


def calibration_error(scores: np.ndarray, failed: NDArray[np.bool_]) -> float:
    """The mean gap between the scores in a bin and the share of failures there."""
    return float(np.abs(np.bincount(_BINS.searchsorted(scores), scores - failed)).sum() / len(scores))
