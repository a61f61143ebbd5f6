"""Plotly figures of scored cases. They hold no text of a user's, which Plotly would read as markup.

Each bar or point has, as `customdata`, the filter that selects its cases; `layout.meta` names the axes' fields.
"""

from typing import Any

import numpy as np
import pandas as pd

from app.workflows.compare.charts import GREY, GRID, PLAIN_LAYOUT
from app.workflows.evaluate.measures import FAILURES, GOOD_IOU
from app.workflows.evaluate.statistics import is_right

Figure = dict[str, Any]
_BLUE = "#3b82c4"
_POINTS = 1500
"""A scatter plot draws a sample of this many, so that it stays quick."""
_SHARES = {"range": [0, 1], "tickformat": ".0%"}
_ROOMY_SHARES = _SHARES | {"range": [-0.05, 1.05]}
_TENTHS = np.linspace(0, 1, 11)


def of_cases(cases: pd.DataFrame) -> list[Figure]:
    masks = cases[cases["iou"].notna()]
    return [_histogram(masks), _failures(cases), _against_size(masks), _calibration(cases)]


def precision_recall(recalls: list[float], precisions: dict[float, list[float]]) -> Figure:
    colours, dashes = ("#56b4e9", "#e69f00", "#009e73", "#cc79a7"), ("solid", "dash", "dot", "dashdot")
    lines = [
        {"x": recalls, "y": values, "mode": "lines", "name": f"tIoU {tiou}", "line": {"color": colour, "dash": dash}}
        for (tiou, values), colour, dash in zip(precisions.items(), colours, dashes, strict=False)
    ]
    figure = _figure("Wrong steps: precision against recall", lines, _SHARES, _SHARES | {"range": [0, 1.03]})
    figure["layout"] |= {"showlegend": True, "dragmode": False}
    return figure


def _histogram(masks: pd.DataFrame) -> Figure:
    counts = np.histogram(masks["iou"], _TENTHS)[0]
    bars = {
        "type": "bar",
        "x": (_TENTHS[:-1] + 0.05).round(2).tolist(),
        "y": counts.tolist(),
        "marker": {"color": _BLUE},
    }
    return _figure("IoU", [bars | {"customdata": _tenths("iou")}], _SHARES, {}, x="iou")


def _failures(cases: pd.DataFrame) -> Figure:
    counts = cases["failure"].value_counts()
    bars: dict[str, Any] = {
        "type": "bar",
        "orientation": "h",
        "y": FAILURES,
        "x": [int(counts.get(kind, 0)) for kind in FAILURES],
    }
    bars |= {"marker": {"color": "#d55e00"}, "customdata": [{"failure": kind} for kind in FAILURES]}
    figure = _figure("Failures", [bars], {"rangemode": "nonnegative"}, {"autorange": "reversed", "automargin": True})
    figure["layout"]["dragmode"] = False
    return figure


def _against_size(masks: pd.DataFrame) -> Figure:
    sized = masks[masks["size"] > 0]
    some = sized.sample(min(len(sized), _POINTS), random_state=0)
    near = [
        {
            "size_min": round(size / 1.5, 7),
            "size_max": round(size * 1.5, 7),
            "iou_min": round(iou - 0.05, 2),
            "iou_max": round(iou + 0.05, 2),
        }
        for size, iou in zip(some["size"].tolist(), some["iou"].tolist(), strict=True)
    ]
    points = {"x": some["size"].tolist(), "y": some["iou"].tolist(), "mode": "markers", "customdata": near}
    title = "IoU against share of the picture" + f" ({_POINTS:,} of them)" * (len(sized) > _POINTS)
    axis = {"type": "log", "tickformat": ".2~%", "dtick": 1}
    marker = {"marker": {"color": _BLUE, "size": 5, "opacity": 0.55}}
    return _figure(title, [points | marker], axis, _ROOMY_SHARES, x="size", y="iou")


def _calibration(cases: pd.DataFrame) -> Figure:
    answered = cases[cases["score"].between(0, 1)]
    counts = np.histogram(answered["score"], _TENTHS)[0]
    right = np.histogram(answered["score"][is_right(answered)], _TENTHS)[0]
    used = np.flatnonzero(counts)
    line: dict[str, Any] = {
        "x": (_TENTHS[used] + 0.05).round(2).tolist(),
        "y": (right[used] / counts[used]).tolist(),
        "mode": "lines+markers",
    }
    line |= {"marker": {"color": _BLUE, "size": 8}, "customdata": [_tenths("score")[n] for n in used]}
    line |= {"hovertext": [f"{count:,} predictions" for count in counts[used]]}
    ideal = {
        "x": [0, 1],
        "y": [0, 1],
        "mode": "lines",
        "line": {"color": GREY, "dash": "dot", "width": 1},
        "hoverinfo": "skip",
    }
    title = f"Share with IoU of {GOOD_IOU:.0%} or more, against score"
    return _figure(title, [ideal, line], _SHARES, _ROOMY_SHARES, x="score")


def _tenths(field: str) -> list[dict[str, float]]:
    return [{f"{field}_min": n / 10, f"{field}_max": (n + 1) / 10} for n in range(10)]


def _figure(title: str, data: list[Any], xaxis: dict[str, Any], yaxis: dict[str, Any], **fields: str) -> Figure:
    plain = {"gridcolor": GRID, "zeroline": False}
    layout = {
        "title": {"text": title, "x": 0.01, "font": {"size": 11}},
        "xaxis": plain | xaxis,
        "yaxis": plain | yaxis,
        "margin": {"l": 40, "r": 10, "t": 22, "b": 20},
        **PLAIN_LAYOUT,
        "dragmode": "select",
        "selectdirection": "any" if "y" in fields else "h",
        "bargap": 0.1,
        "meta": fields,
    }
    return {"data": [{"name": ""} | trace for trace in data], "layout": layout}
