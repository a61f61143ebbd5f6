"""A run's cases as one table in memory, with their names and scores up to date."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import pandas as pd

from app.project.cases import QUESTION, Run
from app.project.runs import Runs
from app.workflows.evaluate.doubt import risk
from app.workflows.evaluate.scores import rescore
from app.workflows.runtime.workspace import Workspace
from model_zoo.runtime.cache import Cache

SIZE_CLASSES = {"tiny": 0.001, "small": 0.01, "medium": 0.1, "large": 1.0}
"""The largest share of the picture that each covers."""
_NUMBERS = [
    "visible",
    "score",
    "margin",
    "round_trip",
    "steadiness",
    "iou",
    "location_error",
    "contour_accuracy",
    "size",
]


@dataclass(frozen=True)
class Table:
    run: Run
    cases: pd.DataFrame

    @property
    def nbytes(self) -> int:
        return 300 * len(self.cases)


_tables: Cache[Table] = Cache(200 << 20)


def load(workspace: Workspace, name: str, against: str | None = None) -> Table:
    """With `against`, each case also has `other_id`, `other_iou` and the `change` from that run."""
    # Taken first, so that a mask which changes while the run is being scored is not taken as scored.
    with workspace.project.read() as reader:
        run, stamp = Runs(reader).get(name), Runs(reader).stamp()
    if against:
        own, other = load(workspace, name), load(workspace, against)
        return _cached(workspace, (name, against), stamp, lambda: Table(own.run, _beside(own.cases, other.cases)))
    if _key(workspace, (name,), stamp) not in _tables:
        rescore(workspace, run)
    return _cached(workspace, (name,), stamp, lambda: _read(workspace, name))


def size_classes(sizes: "pd.Series[float]") -> "pd.Series[str]":
    return pd.cut(sizes, [-1, *SIZE_CLASSES.values()], labels=list(SIZE_CLASSES))


def _key(workspace: Workspace, names: tuple[str, ...], stamp: object) -> tuple[object, ...]:
    with workspace.project.read() as reader:
        store = Runs(reader)
        runs = tuple((run.id, run.changes) for run in map(store.get, names))
        return (workspace.project.folder, names), workspace.changes.count, stamp, runs


def _cached(workspace: Workspace, names: tuple[str, ...], stamp: object, make: Callable[[], Table]) -> Table:
    key = _key(workspace, names, stamp)
    _tables.discard(lambda other: other[0] == key[0] and other != key)
    return _tables.get(key, make)


def _read(workspace: Workspace, name: str) -> Table:
    with workspace.project.read() as reader:
        store = Runs(reader)
        run = store.get(name)
        columns, rows = store.listing(run.id)
        takes, views, objects = store.takes(run.id), store.views(run.id), store.objects(run.id)
        scenarios, notes = store.scenarios(), store.notes()
    cases = pd.DataFrame.from_records(rows, columns=columns).astype(dict.fromkeys(_NUMBERS, float))
    live = {"take_id": takes, "object_id": objects, "query_view_id": views, "target_view_id": views}
    cases = cases[np.all([cases[column].isin([row.id for row in own]) for column, own in live.items()], axis=0)]
    cases = cases.merge(pd.DataFrame(notes, columns=[*QUESTION, "tags", "note"]), "left", on=list(QUESTION))

    def named(column: str, names: dict[int, str]) -> pd.Categorical:
        ids, positions = np.unique(cases[column], return_inverse=True)
        return pd.Categorical([names.get(key) or "none" for key in ids.tolist()])[positions]

    to_exo = named("target_view_id", {view.id: view.role for view in views}) == "exo"
    cases["exo_view_id"] = np.where(to_exo, cases["target_view_id"], cases["query_view_id"])
    described = {
        "direction": pd.Categorical.from_codes(1 - to_exo.astype(int), ["ego-exo", "exo-ego"]),
        "scenario": named("take_id", scenarios),
        "take": named("take_id", {take.id: take.name for take in takes}),
        "camera": named("exo_view_id", {view.id: view.name for view in views}),
        "object": named("object_id", {thing.id: thing.name for thing in objects}),
        "description": named("object_id", {thing.id: thing.description or " " for thing in objects}),
        "size_class": size_classes(cases["size"]),
        "risk": risk(cases),
    }
    texts = {
        column: cases[column].fillna("").astype("category") for column in ("truth", "origin", "failure", "tags", "note")
    }
    return Table(run, cases.assign(**described, **texts))


def _beside(own: pd.DataFrame, other: pd.DataFrame) -> pd.DataFrame:
    theirs = other[[*QUESTION, "id", "iou", "failure", "origin"]].rename(
        columns=lambda name: name if name in QUESTION else f"other_{name}"
    )
    both = own.merge(theirs, on=list(QUESTION))
    failed, had_failed = both["failure"] != "", both["other_failure"] != ""
    return both.assign(change=np.select([had_failed & ~failed, failed & ~had_failed], ["fixed", "broke"], "same"))
