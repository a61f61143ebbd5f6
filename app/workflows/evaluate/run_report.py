"""A run's official scores, as a report."""

from dataclasses import asdict, dataclass
from typing import Any

import pandas as pd

from app.errors import UserError
from app.formats.words import counted
from app.project.cases import Run
from app.project.runs import Runs
from app.workflows.evaluate import statistics, table
from app.workflows.evaluate.scores import NO_PREDICTION
from app.workflows.runtime.workspace import Workspace

_HEADINGS = ("IoU", "Location error", "Contour accuracy", "Visibility accuracy")


@dataclass(frozen=True)
class Evaluation:
    cases: pd.DataFrame
    """Those that count."""
    remarks: list[str]
    """For predictions from a file, these say why each case that has none has none."""
    own: pd.DataFrame | None = None
    """Those whose truth is the very answer that is being scored, accepted unedited."""

    def official(self) -> dict[str, dict[str, float | None]]:
        return {name: scores.values for name, scores in self._directions().items()}

    def details(self, by: list[str]) -> dict[str, Any]:
        groups = self._breakdowns(by)
        found: dict[str, Any] = {name: {key: asdict(s) for key, s in group.items()} for name, group in groups.items()}
        return {
            "by": found,
            "failures": self.failures(),
            "remarks": self.all_remarks(),
            "difference": self.difference(),
        }

    def failures(self) -> dict[str, int]:
        return {str(kind): int(count) for kind, count in self.cases["failure"].value_counts().items() if kind and count}

    def difference(self) -> dict[str, Any] | None:
        if "other_iou" not in self.cases:
            return None
        return statistics.difference(self.cases[self.cases["other_origin"] != "own"])

    def all_remarks(self) -> list[str]:
        remarks = list(self.remarks)
        if self.own is not None and len(self.own):
            iou = statistics.scores(self.own).values["iou"]
            figure = "" if iou is None else f" (IoU {100 * iou:.1f})"
            own = counted(len(self.own), "prediction")
            remarks.append(f"Left out {own} accepted unedited, since a model cannot be scored against itself{figure}.")
        if "other_origin" in self.cases and (theirs := int((self.cases["other_origin"] == "own").sum())):
            remarks.append(f"Not compared: {counted(theirs, 'prediction')} of the other run, accepted unedited.")
        if (change := self.difference()) and change["iou"] is not None:
            remarks.append(_in_words(change))
        return remarks

    def lines(self, by: list[str]) -> list[str]:
        lines = []
        for name, group in self._breakdowns(by).items():
            width = max(map(len, [name, *group])) + 2
            lines.append(f"{name.removesuffix('_class'):<{width}}{'Count':>8}" + "".join(f"{h:>21}" for h in _HEADINGS))
            for key, scores in group.items():
                cells = "".join(f"{cell(scores, measure):>21}" for measure in statistics.MEASURES)
                lines.append(f"{key:<{width}}{scores.cases:>8,}{cells}")
            lines.append("")
        failures = ", ".join(f"{kind} {count:,}" for kind, count in self.failures().items())
        return [*lines, "In percent, with 95% intervals over whole takes.", f"Failures: {failures or 'none'}."]

    def _breakdowns(self, by: list[str]) -> dict[str, dict[str, statistics.Scores]]:
        columns = breakdown_columns(by)
        return {"direction": self._directions()} | {name: statistics.breakdown(self.cases, name) for name in columns}

    def _directions(self) -> dict[str, statistics.Scores]:
        return dict(sorted(statistics.breakdown(self.cases, "direction").items()))


def breakdown_columns(by: list[str]) -> list[str]:
    columns = ["size_class" if name == "size" else name for name in by]
    if unknown := set(columns) - set(statistics.BREAKDOWNS):
        raise UserError(f"Cannot break scores down by {min(unknown)}. Choose scenario, take, camera, object or size.")
    return columns


def cell(scores: statistics.Scores, measure: str) -> str:
    value, interval = scores.values[measure], scores.intervals[measure]
    if value is None:
        return "-"
    return f"{100 * value:.1f}" + (f" ({100 * interval[0]:.1f}-{100 * interval[1]:.1f})" if interval else "")


def _in_words(change: dict[str, Any]) -> str:
    verdict = "on one take, which cannot tell noise"
    if change["interval"]:
        low, high = change["interval"]
        noise = "more than noise" if change["more_than_noise"] else "within noise"
        verdict = f"from {100 * low:+.1f} to {100 * high:+.1f}: {noise}"
    return (
        f"Against the other run, {change['fixed']:,} fixed and {change['broke']:,} broke. "
        f"IoU is {100 * change['iou']:+.1f} over {counted(change['cases'], 'shared prediction')}, {verdict}."
    )


def of_cases(cases: pd.DataFrame, run: Run) -> Evaluation:
    own, remarks = cases["origin"] == "own", list(run.remarks)
    missing = cases[cases["failure"] == NO_PREDICTION]
    if len(missing) and not run.imported:
        example = f"{missing['object'].iloc[0]} in {missing['take'].iloc[0]}"
        remarks.append(f"{counted(len(missing), 'missing prediction')} counted as wrong, such as {example}.")
    return Evaluation(cases[(cases["truth"] != "") & ~own], remarks, cases[own])


def of_run(workspace: Workspace, name: str | None, against: str | None = None) -> Evaluation:
    """With no name, it is the newest run."""
    with workspace.project.read() as reader:
        name = name or next((run.name for run in Runs(reader).all()), None)
    if name is None:
        raise UserError(
            "This project has no run. Make one with `crossview predict`, or give --truth and --predictions."
        )
    found = table.load(workspace, name, against)
    evaluation = of_cases(found.cases, found.run)
    if found.cases["visible"].isna().all():
        raise UserError(f"The run {name} has no predictions{' that the other run has' * bool(against)}.")
    if evaluation.cases.empty:
        reason = f"No prediction of {name} has an accepted mask to be scored against."
        raise UserError(" ".join([reason, *evaluation.all_remarks()]))
    return evaluation
