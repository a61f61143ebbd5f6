"""Scores of many cases, with intervals that resample whole takes: frames of one take are far from independent."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from app.workflows.evaluate.measures import GOOD_IOU

MEASURES = ("iou", "location_error", "contour_accuracy", "visibility_balanced_accuracy")
BREAKDOWNS = ("direction", "scenario", "take", "camera", "object", "size_class")
_BOOTSTRAP_SAMPLES = 1000
Numbers = NDArray[np.float64]


@dataclass(frozen=True)
class Scores:
    cases: int
    takes: int
    values: dict[str, float | None]
    intervals: dict[str, tuple[float, float] | None]
    """95%. One take gives none."""


def scores(cases: pd.DataFrame) -> Scores:
    """`cases` all have a truth."""
    return _scores(_sums(cases).groupby(cases["take_id"].to_numpy()).sum().to_numpy())


def breakdown(cases: pd.DataFrame, by: str, limit: int | None = None) -> dict[str, Scores]:
    """Return the scores of the largest groups, worst first."""
    sums = _sums(cases).groupby([cases[by].array, cases["take_id"].to_numpy()], observed=True).sum()
    largest = sums[["seen", "hidden"]].sum(axis=1).groupby(level=0, observed=True).sum().nlargest(limit or len(sums))
    found = {str(name): _scores(sums.loc[name].to_numpy()) for name in largest.index}
    return dict(sorted(found.items(), key=lambda item: 2 if item[1].values["iou"] is None else item[1].values["iou"]))


def difference(cases: pd.DataFrame) -> dict[str, Any]:
    """Compare `iou` with `other_iou` where there are both, resampling the same takes for the two runs."""
    both = cases[cases["iou"].notna() & cases["other_iou"].notna()]
    sums = (both["iou"] - both["other_iou"]).groupby(both["take_id"]).agg(["sum", "count"]).to_numpy()
    drawn = _resampled(sums)
    interval = None if drawn is None else _interval(drawn[:, 0] / drawn[:, 1])
    return {
        "cases": len(both),
        "iou": float(sums[:, 0].sum() / len(both)) if len(both) else None,
        "interval": interval,
        "more_than_noise": bool(interval and interval[0] * interval[1] > 0),
        **{change: int((cases["change"] == change).sum()) for change in ("fixed", "broke")},
    }


def is_right(cases: pd.DataFrame) -> "pd.Series[bool]":
    """Whether the best mask is the object's, whatever was said of its being visible."""
    return cases["iou"] >= GOOD_IOU


def _sums(cases: pd.DataFrame) -> pd.DataFrame:
    seen, said = (cases["truth"] == "visible").to_numpy(), cases["visible"].to_numpy(float)
    columns = {name: np.nan_to_num(cases[name].to_numpy(float)) for name in MEASURES[:3]}
    # With no prediction, `said` is neither.
    counts = {"seen": seen, "found": seen & (said == 1), "hidden": ~seen, "rejected": ~seen & (said == 0)}
    return pd.DataFrame(columns | counts, dtype=float)


def _measures(sums: Numbers) -> Numbers:
    """Take rows of `_sums`' columns, and give rows of `MEASURES`."""
    totals, seen, found, hidden, rejected = sums[:, :3], *sums[:, 3:].T
    with np.errstate(invalid="ignore", divide="ignore"):
        recalls = np.array([found / seen, rejected / hidden])
        balanced = np.nansum(recalls, axis=0) / np.isfinite(recalls).sum(axis=0)
        return np.column_stack([totals / seen[:, None], balanced])


def _scores(by_take: Numbers) -> Scores:
    total, drawn = by_take.sum(axis=0, keepdims=True), _resampled(by_take)
    values = [None if np.isnan(value) else float(value) for value in _measures(total)[0]]
    intervals = [None] * len(MEASURES) if drawn is None else map(_interval, _measures(drawn).T)
    named = dict(zip(MEASURES, values, strict=True)), dict(zip(MEASURES, intervals, strict=True))
    seen, _, hidden, _ = total[0, 3:]
    return Scores(int(seen + hidden), len(by_take), *named)


def _resampled(by_take: Numbers) -> Numbers | None:
    count = len(by_take)
    if count < 2:
        return None
    picks = (
        np.random.default_rng(0).integers(count, size=(_BOOTSTRAP_SAMPLES, count))
        + count * np.arange(_BOOTSTRAP_SAMPLES)[:, None]
    )
    return np.bincount(picks.ravel(), minlength=_BOOTSTRAP_SAMPLES * count).reshape(_BOOTSTRAP_SAMPLES, count) @ by_take


def _interval(draws: Numbers) -> tuple[float, float] | None:
    defined = draws[np.isfinite(draws)]
    return (float(np.quantile(defined, 0.025)), float(np.quantile(defined, 0.975))) if len(defined) else None
