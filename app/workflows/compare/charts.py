"""A detector's error score over time, as a Plotly figure. Plotly reads text as markup, so it gets none of a user's."""

from collections.abc import Sequence
from typing import Any

from model_zoo.imitation import Pin, Timeline

_LINE, GREY, GRID = "#d55e00", "#85858f", "rgba(128,128,128,0.25)"
_PIN = {"color": GREY, "width": 1, "dash": "dot"}
PLAIN_LAYOUT = {
    "font": {"size": 10, "color": GREY},
    "showlegend": False,
    "paper_bgcolor": "rgba(0,0,0,0)",
    "plot_bgcolor": "rgba(0,0,0,0)",
}
"""It suits both the light and the dark theme."""


def errors_over_time(timeline: Timeline, length: float, demo_length: float, pins: Sequence[Pin] = ()) -> dict[str, Any]:
    """The sampler's frames are ticks: the demonstration's on top, on its own time axis, the imitation's below."""
    score: dict[str, Any] = {"x": timeline.times, "y": timeline.errors, "mode": "lines", "fill": "tozeroy"}
    score |= {"line": {"color": _LINE, "width": 1.5}, "hovertemplate": "%{y:.0%} at %{x:.1f} s<extra></extra>"}
    data: list[dict[str, Any]] = [score]
    kept = ("imitation", timeline.kept, -0.12, "x"), ("demonstration", timeline.demo_kept, 1.12, "x2")
    for name, times, height, axis in kept:
        if times:
            tick = {"symbol": "line-ns-open", "size": 7, "color": "#56b4e9"}
            ticks = {"x": times, "y": [height] * len(times), "xaxis": axis, "mode": "markers", "marker": tick}
            data.append(ticks | {"hovertemplate": f"Frame of the {name} that was kept, %{{x:.1f}} s<extra></extra>"})
    fixed = {"fixedrange": True, "zeroline": False, "gridcolor": GRID}
    inside = {"ticklabelposition": "inside bottom", "tickformat": ".0%"}
    layout = {
        "xaxis": fixed | {"range": [0, length], "ticksuffix": " s"},
        "xaxis2": fixed | {"range": [0, demo_length], "overlaying": "x", "visible": False},
        "yaxis": fixed | inside | {"range": [-0.22, 1.22] if timeline.kept else [0, 1.05], "tickvals": [0.5, 1]},
        "margin": {"l": 0, "r": 0, "t": 0, "b": 18},
        "shapes": [
            {"type": "line", "yref": "paper", "y0": 0, "y1": 1, "x0": pin.time, "x1": pin.time, "line": _PIN}
            for pin in pins
        ],
        **PLAIN_LAYOUT,
    }
    return {"data": data, "layout": layout}
