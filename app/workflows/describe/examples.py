"""The objects whose class a person or a file has settled, which the classifier learns from."""

import json
from collections.abc import Collection, Mapping
from contextlib import suppress
from dataclasses import dataclass

import numpy as np
from scipy.special import softmax
from sqlalchemy import exists, func, select

from app.errors import UserError
from app.project import Mark, Reader
from app.project.classes import ObjectClass, class_list
from app.project.schema import classes, objects, takes, tallies
from app.workflows.describe.sights import showings
from app.workflows.describe.vectors import Shelf
from app.workflows.runtime.progress import Progress, unwatched
from app.workflows.runtime.workspace import Workspace
from model_zoo.describer import Classifier
from model_zoo.describer.teaching import Examples, class_logits
from model_zoo.encoders import Floats

_MOST_USED = 5000
_STUDIED_OF_A_CLASS, _MOST_STUDIED = 5, 400
"""Objects that were imported have to be looked at first, at about a second each."""
_RANKED = 5
_HAS_MASKS = exists().where(tallies.c.object_id == objects.c.id, tallies.c.mark == Mark.ACCEPTED, tallies.c.masks > 0)
_SETTLED = (
    select(objects.c.id, objects.c.class_id)
    .select_from(objects.join(takes).join(classes))
    .where(~objects.c.deleted, ~takes.c.removed, ~classes.c.removed, ~objects.c.class_suggested)
)
Ranking = list[tuple[int, float]]
"""Class ids with their chances, the likeliest first."""


@dataclass(frozen=True)
class Chooser:
    """The project's classes and examples as they are at one moment."""

    classes: list[ObjectClass]
    names: Floats
    examples: Examples

    def logits(self, look: Floats) -> Floats:
        return class_logits(look, self.names, self.examples)

    def class_of(self, class_id: int) -> ObjectClass:
        return next(each for each in self.classes if each.id == class_id)

    def ranking(self, logits: Floats) -> Ranking:
        chances = softmax(logits)
        return [(self.classes[row].id, round(float(chances[row]), 3)) for row in np.argsort(-chances)[:_RANKED]]


def looks_of(workspace: Workspace, classifier: str) -> Shelf:
    """By object id."""
    return Shelf(workspace.project.cache, classifier, "looks")


def chooser(workspace: Workspace, classifier: Classifier) -> Chooser | None:
    """None if the project has no list. Only examples that have been looked at count."""
    with workspace.project.read() as reader:
        if not (listed := list(class_list(reader))):
            return None
        looks, settled = settled_looks(reader, looks_of(workspace, classifier.name))
    names = Shelf(workspace.project.cache, classifier.name, "names").rows(
        [c.name for c in listed], classifier.name_rows
    )
    rows = {each.id: row for row, each in enumerate(listed)}
    stacked = np.array(list(looks.values()), np.float32).reshape(-1, names.shape[1])
    return Chooser(listed, names, Examples(stacked, np.array([rows[settled[key]] for key in looks], np.intp)))


def settled_looks(reader: Reader, shelf: Shelf) -> tuple[dict[str, Floats], dict[str, int]]:
    """Return the examples' looks, and their class ids."""
    seen = func.json_each(json.dumps(list(map(int, shelf.held())))).table_valued("value")
    query = _SETTLED.where(objects.c.id.in_(select(seen))).order_by(objects.c.id.desc()).limit(_MOST_USED)
    settled = {str(object_id): class_id for object_id, class_id in reader.connection.execute(query)}
    return shelf.get(settled), settled


def study(workspace: Workspace, classifier: Classifier, progress: Progress = unwatched) -> None:
    """Look at the newest few examples of each class, unless that has been done."""
    place = func.row_number().over(partition_by=objects.c.class_id, order_by=objects.c.id.desc()).label("place")
    newest = _SETTLED.where(_HAS_MASKS).add_columns(place).subquery()
    query = (
        select(newest.c.id).where(newest.c.place <= _STUDIED_OF_A_CLASS).order_by(newest.c.place, newest.c.id.desc())
    )
    with workspace.project.read() as reader:
        wanted = list(reader.connection.scalars(query.limit(_MOST_STUDIED)))
    look_at(workspace, classifier, wanted, progress)


def look_at(
    workspace: Workspace, classifier: Classifier, object_ids: Collection[int], progress: Progress = unwatched
) -> None:
    """Keep the look of each that has none. One whose footage has gone is passed over."""
    shelf = looks_of(workspace, classifier.name)
    known: Mapping[str, Floats] = shelf.get(map(str, object_ids))
    missing = [object_id for object_id in object_ids if str(object_id) not in known]
    for done, object_id in enumerate(missing):
        progress(done, len(missing))
        with workspace.project.read() as reader:
            shown = showings(reader, reader.object(object_id), {})
        with suppress(UserError):
            if shown:
                shelf.put({str(object_id): classifier.look([each.sight(workspace) for each in shown])})
