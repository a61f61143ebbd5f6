"""The filtered cases as CSV, as an HTML page that needs no other file, or as a figure for a paper."""

import base64
from html import escape
from typing import Any, Literal

import numpy as np
import pandas as pd

from app.errors import UserError
from app.formats.timelines import as_text
from app.formats.words import counted
from app.media.picture import to_jpeg
from app.workflows.evaluate import run_report, table
from app.workflows.review import charts, gallery, pictures
from app.workflows.runtime.workspace import Workspace
from app.workflows.viewer.overlay import draw_label, shortened
from app.workflows.viewer.stills import to_png

Format = Literal["csv", "html", "png"]
REPORTED, IN_A_FIGURE = 200, 12
_TEXTS = ["take", "scenario", "camera", "object", "model", "tags", "note"]
_COLUMNS = ["direction", "query_frame", "target_frame", "visible", "score", "risk", "truth", "origin", "failure", "iou"]
_COLUMNS += ["location_error", "contour_accuracy", "size", "other_iou", "change"]
_STYLE = """body { font: 14px system-ui, sans-serif; max-width: 1200px; margin: 2em auto; padding: 0 1em; }
section { display: grid; grid-template-columns: repeat(auto-fill, minmax(360px, 1fr)); gap: 14px; margin: 1em 0; }
figure { margin: 0; overflow-wrap: anywhere; } img { width: 100%; } pre { overflow-x: auto; }"""


def write(workspace: Workspace, wanted: gallery.Filter, format: Format) -> bytes:
    cases = gallery.in_order(gallery.selected(workspace, wanted), wanted)
    if cases.empty:
        raise UserError("No prediction passes this filter.")
    if format == "csv":
        texts = cases[_TEXTS].astype(object).fillna("").map(as_text)
        return texts.join(cases.filter(_COLUMNS)).to_csv(index=False).encode("utf-8-sig")
    return _page(workspace, wanted, cases) if format == "html" else _figure(workspace, cases.head(IN_A_FIGURE))


def lines(workspace: Workspace, wanted: gallery.Filter, format: Format) -> list[str]:
    """Say which of the run's cases `write` gives, and which it does not."""
    whole, passing = len(table.load(workspace, wanted.run).cases), len(gallery.selected(workspace, wanted))
    written = min(passing, {"csv": passing, "html": REPORTED, "png": IN_A_FIGURE}[format])
    said = [f"Exported {counted(written, 'prediction')} of {wanted.run}."]
    if passing > written:
        said.append(f"Left out {passing - written:,} more that pass the filter. The CSV holds them all.")
    if whole > passing:
        said.append(f"Left out {counted(whole - passing, 'prediction')} outside this view or filter.")
    return said


def _page(workspace: Workspace, wanted: gallery.Filter, cases: pd.DataFrame) -> bytes:
    from plotly.io import to_html

    run = table.load(workspace, wanted.run).run
    found, parts = run_report.of_cases(cases, run), []
    asked = ", ".join(
        f"{name} = {value}" for name, value in wanted.in_effect().model_dump(exclude_defaults=True).items()
    )
    said = [f"Made by {run.model}. Filter: {asked}.", *found.all_remarks()]
    said.append(f"{min(len(cases), REPORTED):,} of {counted(len(cases), 'prediction')}.")
    said.append("An accepted mask is solid blue, and a prediction dashed orange.")
    parts += [f"<p>{escape(line)}</p>" for line in said]
    if not found.cases.empty:
        options: dict[str, Any] = {"full_html": False, "default_height": 200, "validate": False}
        plots = (
            to_html(figure, {"displayModeBar": False}, include_plotlyjs=not n, **options)
            for n, figure in enumerate(charts.of_cases(found.cases))
        )
        parts += ["<pre>", escape("\n".join(found.lines([]))), "</pre><section>", *plots, "</section>"]
    parts.append("<section>")
    for _, case in cases.head(REPORTED).iterrows():
        jpeg = base64.b64encode(to_jpeg(pictures.draw(workspace, _ids(case), 180))).decode()
        lines = (
            _caption(case),
            f"{case['take']}, {case['direction']}, frame {case['target_frame']}",
            case["tags"],
            case["note"],
        )
        caption = "<br>".join(escape(line) for line in lines if line)
        parts.append(
            f'<figure><img alt="" src="data:image/jpeg;base64,{jpeg}"><figcaption>{caption}</figcaption></figure>'
        )
    head = (
        f'<!doctype html><html lang="en"><meta charset="utf-8"><title>{escape(run.name)}</title><style>{_STYLE}</style>'
    )
    return f"{head}<h1>{escape(run.name)}</h1>{''.join(parts)}</section></html>".encode()


def _figure(workspace: Workspace, cases: pd.DataFrame) -> bytes:
    tiles = []
    for _, case in cases.iterrows():
        tile = np.pad(pictures.draw(workspace, _ids(case), 300), ((8, 26), (6, 6), (0, 0)), constant_values=255)
        draw_label(tile, _caption(case), (2, len(tile)), (255, 255, 255))
        tiles.append(tile)
    columns = min(len(tiles), 2 if "other_id" in cases else 3)
    tiles += [np.full_like(tiles[0], 255)] * (-len(tiles) % columns)
    sheet = np.vstack([np.hstack(tiles[first : first + columns]) for first in range(0, len(tiles), columns)])
    sheet = np.pad(sheet, ((0, 34), (0, 0), (0, 0)), constant_values=255)
    draw_label(sheet, "accepted (solid)", (6, len(sheet) - 4), pictures.TRUTH)
    draw_label(sheet, "prediction (dashed)", (210, len(sheet) - 4), pictures.PREDICTION)
    return to_png(sheet)


def _ids(case: "pd.Series[Any]") -> list[int]:
    return [int(case[name]) for name in ("id", "other_id") if name in case]


def _caption(case: "pd.Series[Any]") -> str:
    figures = [
        f"{label} {case[name]:.0%}" for name, label in (("iou", "IoU"), ("score", "score")) if pd.notna(case[name])
    ]
    return ", ".join(filter(None, [shortened(case["object"]), case["failure"], *figures]))
