"""The cases that a filter selects, in order, and their scores."""

from dataclasses import asdict
from typing import Any, Literal, Self

import numpy as np
import pandas as pd
from pydantic import BaseModel, ConfigDict, ValidationError, field_validator

from app.project.comparisons import Comparisons
from app.project.runs import Runs
from app.workflows.evaluate import doubt, run_report, statistics, table
from app.workflows.evaluate.measures import FAILURES
from app.workflows.evaluate.scores import NO_PREDICTION
from app.workflows.review import charts
from app.workflows.runtime.workspace import Workspace

_SHOWN = ["id", "take_id", "object_id", "target_view_id", "target_frame", "direction", "take", "camera", "object"]
_SHOWN += ["visible", "score", "margin", "round_trip", "steadiness", "risk", "model", "truth", "origin", "failure"]
_SHOWN += ["iou", "location_error", "contour_accuracy", "size", "tags", "note", "scored_revision"]
_TARGET = ["object_id", "target_view_id", "target_frame"]
_BREAKDOWN_ROWS = 40
_NEED_A_TRUTH = ("failure", "change", "size_class", "iou_min", "iou_max", "size_min", "size_max")
NOT_ANALYSED = "not analysed"


class Filter(BaseModel):
    """Its fields are the ones in the page's address."""

    model_config = ConfigDict(frozen=True, allow_inf_nan=False, str_max_length=2000)

    run: str
    against: str | None = None
    view: Literal["scored", "queue", "labels"] = "scored"
    """Cases with a truth; those with none; or likely errors in imported labels."""
    direction: Literal["ego-exo", "exo-ego"] | None = None
    scenario: str | None = None
    take: str | None = None
    camera: str | None = None
    object: str | None = None
    size_class: Literal["tiny", "small", "medium", "large"] | None = None
    failure: str | None = None
    change: Literal["fixed", "broke", "same"] | None = None
    text: str = ""
    iou_min: float | None = None
    iou_max: float | None = None
    score_min: float | None = None
    score_max: float | None = None
    size_min: float | None = None
    size_max: float | None = None
    sort: Literal[
        "worst",
        "iou",
        "score",
        "risk",
        "size",
        "failure",
        "direction",
        "scenario",
        "take",
        "camera",
        "object",
        "change",
    ] = "worst"
    reverse: bool = False

    @field_validator("failure")
    @classmethod
    def _is_a_failure(cls, name: str | None) -> str | None:
        if name not in (None, "any", NO_PREDICTION, *FAILURES):
            raise ValueError("there is no such failure")
        return name

    @property
    def ignored(self) -> tuple[str, ...]:
        """The fields that mean nothing in this view. They are kept for a return to another."""
        return _NEED_A_TRUTH if self.view == "queue" else ()

    def in_effect(self) -> Self:
        return self.model_copy(update=dict.fromkeys(self.ignored))


def runs(workspace: Workspace) -> dict[str, Any]:
    with workspace.project.read() as reader:
        listed = [{"name": run.name, "model": run.model, "imported": run.imported} for run in Runs(reader).all()]
        store = Comparisons(reader)
        return {"runs": listed, "detectors": (store.detectors() or [NOT_ANALYSED]) if store.all(limit=1) else []}


def usable(listing: dict[str, Any], address: dict[str, str]) -> tuple[dict[str, str], str]:
    """Return what can be shown of an address, which may be cut off or out of date, and what to say of the rest."""
    names, detectors = [run["name"] for run in listing["runs"]], listing["detectors"]
    if "detector" in address and detectors:
        asked = address["detector"]
        if asked in detectors:
            return {"detector": asked}, ""
        return {"detector": detectors[0]}, f"This project has no timelines by {asked}." * (asked != NOT_ANALYSED)
    if (run := address.get("run")) not in names:
        return {"run": names[0]} if names else {}, f"This project has no run called {run}." * bool(run)
    kept = {name: value for name, value in address.items() if name in Filter.model_fields and value}
    if kept.get("against") not in names:
        kept.pop("against", None)
    try:
        Filter.model_validate(kept)
    except ValidationError as error:
        for fault in error.errors():
            del kept[str(fault["loc"][0])]
    lost = ", ".join(f"{name}={value}" for name, value in address.items() if name not in kept)
    changed = Filter.model_validate(kept).model_dump(exclude_defaults=True)
    said = f"Left out of the filter, since it is cut off or no longer there: {lost}." * bool(lost)
    return {name: value for name, value in kept.items() if name in changed}, said


def selected(workspace: Workspace, wanted: Filter) -> pd.DataFrame:
    cases, wanted = table.load(workspace, wanted.run, wanted.against).cases, wanted.in_effect()
    keep = _in_view(cases, wanted.view)
    for column in (*statistics.BREAKDOWNS, "failure", "change"):
        if (value := getattr(wanted, column)) is not None and column in cases:
            keep &= cases[column] != "" if (column, value) == ("failure", "any") else cases[column] == value
    for column in ("iou", "score", "size"):
        low, high = getattr(wanted, f"{column}_min"), getattr(wanted, f"{column}_max")
        if (low, high) != (None, None):
            keep &= cases[column].between(-np.inf if low is None else low, np.inf if high is None else high)
    for word in wanted.text.casefold().split():
        keep &= np.logical_or.reduce(
            [_mention(cases[name], word) for name in ("object", "description", "take", "tags", "note")]
        )
    return cases[keep]


def in_order(cases: pd.DataFrame, wanted: Filter) -> pd.DataFrame:
    order = np.lexsort((_badness(cases, wanted), _sort_key(cases, wanted)))
    return cases.iloc[order]


def page(workspace: Workspace, wanted: Filter, start: int, count: int) -> dict[str, Any]:
    cases = selected(workspace, wanted)
    shown = in_order(cases, wanted).iloc[start : start + count]
    extra = [name for name in ("other_id", "other_iou", "change") if name in cases]
    rows = shown[_SHOWN + extra].assign(settles=_settled_by(shown, cases)).astype(object)
    return {
        "count": len(cases),
        "unfiltered": int(_in_view(table.load(workspace, wanted.run, wanted.against).cases, wanted.view).sum()),
        "ignored": wanted.ignored,
        "cases": rows.where(rows.notna(), None).to_dict("records"),
    }


def overview(workspace: Workspace, wanted: Filter, by: str) -> dict[str, Any]:
    """Return the scores, charts and breakdown of the selected cases, and what there is to filter by."""
    whole = table.load(workspace, wanted.run, wanted.against)
    found = run_report.of_cases(selected(workspace, wanted), whole.run)
    scored = not found.cases.empty
    groups = {
        name: statistics.breakdown(found.cases, name, _BREAKDOWN_ROWS) if scored else {} for name in ("direction", by)
    }
    return {
        "model": whole.run.model,
        "unanswered": int(whole.cases["visible"].isna().sum()),
        "counts": {
            view: len(selected(workspace, wanted.model_copy(update={"view": view})))
            for view in ("scored", "queue", "labels")
        },
        "remarks": found.all_remarks(),
        "scores": {key: asdict(scores) for key, scores in sorted(groups["direction"].items())},
        "breakdown": [{"name": key, **asdict(scores)} for key, scores in groups[by].items()],
        "charts": charts.of_cases(found.cases) if scored else [],
    }


def _settled_by(shown: pd.DataFrame, cases: pd.DataFrame) -> list[list[int]]:
    """A decision labels one object in one frame, so it settles every case that asks for that, from whichever view."""
    # Most of a long run is about other objects, and leaving those out is much cheaper than joining them.
    near = cases.loc[cases["object_id"].isin(shown["object_id"]), ["id", *_TARGET]]
    same = shown[["id", *_TARGET]].merge(near, on=_TARGET, suffixes=("", "_settled"))
    settled: dict[int, list[int]] = {case_id: [] for case_id in shown["id"]}
    for case_id, other in zip(same["id"], same["id_settled"], strict=True):
        settled[case_id].append(other)
    return list(settled.values())


def _in_view(cases: pd.DataFrame, view: str) -> "pd.Series[bool]":
    if view == "labels":
        return doubt.likely_label_errors(cases)
    return cases["truth"] != "" if view == "scored" else (cases["truth"] == "") & cases["visible"].notna()


def _mention(column: "pd.Series[Any]", word: str) -> np.ndarray:
    has = np.array([word in name.casefold() for name in column.cat.categories], bool)
    return has[column.cat.codes.to_numpy()]


def _badness(cases: pd.DataFrame, wanted: Filter) -> np.ndarray:
    """Lower is worse. Among equally bad cases, those that the model was surest of come first."""
    score = cases["score"].fillna(0).to_numpy()
    if wanted.view != "scored":
        return -cases["risk"].to_numpy() if wanted.view == "queue" else -score
    failed = (cases["failure"] != "").to_numpy()
    iou = cases["iou"].fillna(0).where(cases["visible"].notna(), 1.5).to_numpy()
    return np.where(failed, iou, 2 + cases["iou"].fillna(1)) - score * 1e-6


def _sort_key(cases: pd.DataFrame, wanted: Filter) -> np.ndarray:
    if wanted.sort == "change" and "other_iou" in cases:
        key = (cases["iou"] - cases["other_iou"]).to_numpy()
    elif wanted.sort in ("worst", "change"):
        key = _badness(cases, wanted)
    else:
        column = cases[wanted.sort]
        key = (column.cat.codes if column.dtype == "category" else column).to_numpy(float)
    return -key if wanted.reverse else key
