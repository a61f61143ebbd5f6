"""Pre-labels takes on a Ray cluster. A worker gets one take as a parcel, and works on it in a scratch project.

So only this process writes to the project, and the workers need to see nothing but the footage.
"""

import tempfile
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from functools import lru_cache
from pathlib import Path
from typing import Any

from sqlalchemy import insert, select

from app.errors import UserError
from app.project import Annotation, Place, TakeObject, UndoStep, Writer
from app.project.prompts import mark_outlined, waiting_prompts
from app.project.schema import classes, masks, metadata, objects, prelabellings, prompts, settings, takes, views
from app.workflows import propagate
from app.workflows.describe import examples
from app.workflows.describe.examples import Chooser
from app.workflows.prelabel.labelling import Request, label_take
from app.workflows.runtime import cluster
from app.workflows.runtime.models import Choices
from app.workflows.runtime.progress import unwatched
from app.workflows.runtime.workspace import Workspace
from model_zoo import ModelError
from model_zoo.encoders import Floats

Labels = list[tuple[Place, Annotation]]


@dataclass(frozen=True)
class Order:
    """What is the same for every take."""

    request: Request
    choices: Choices
    chooser: Chooser | None


@dataclass(frozen=True)
class Parcel:
    take_id: int
    rows: dict[str, list[dict[str, Any]]]
    """By table, under the project's own ids."""
    labels: Labels


@dataclass(frozen=True)
class Delivery:
    take_id: int
    failure: str = ""
    objects: list[TakeObject] = field(default_factory=list)
    """The new ones, under the scratch project's ids."""
    labels: Labels = field(default_factory=list)
    outlined: list[Place] = field(default_factory=list)
    looks: dict[str, Floats] = field(default_factory=dict)


def spread(workspace: Workspace, address: str, take_ids: Iterable[int], order: Order) -> Iterator[Delivery]:
    return cluster.spread(address, _work, (_pack(workspace, take_id) for take_id in take_ids), order)


def unpack(workspace: Workspace, step: UndoStep, delivery: Delivery, classifier: str | None) -> None:
    """What a person has labelled meanwhile stays."""
    with workspace.project.write(after_others=True) as writer:
        ids = {thing.id: _add_object(writer, step, thing) for thing in delivery.objects}
        labels = [
            (place._replace(object_id=ids.get(place.object_id, place.object_id)), own) for place, own in delivery.labels
        ]
        writer.put(step, [(place, own) for place, own in labels if "origin" not in own.extra])
        last = writer.last_revision()
        writer.put(step, [(place, propagate.renumbered(own, last)) for place, own in labels if "origin" in own.extra])
        mark_outlined(writer, delivery.outlined)
    if classifier:
        examples.looks_of(workspace, classifier).put({str(ids[int(key)]): look for key, look in delivery.looks.items()})


def _add_object(writer: Writer, step: UndoStep, thing: TakeObject) -> int:
    object_id = writer.add_object(step, thing.name, thing.named_by, thing.extra)
    fields = "description", "described_by", "class_id", "classed_by", "class_suggested"
    writer.edit_object(step, object_id, **{name: getattr(thing, name) for name in fields})
    return object_id


def _pack(workspace: Workspace, take_id: int) -> Parcel:
    own = select(objects.c.id).where(objects.c.take_id == take_id)
    queries = {
        classes: select(classes),
        takes: select(takes).where(takes.c.id == take_id),
        views: select(views).where(views.c.take_id == take_id),
        objects: select(objects).where(objects.c.take_id == take_id),
        prompts: select(prompts).where(prompts.c.object_id.in_(own)),
        prelabellings: select(prelabellings).where(prelabellings.c.take_id == take_id),
        settings: select(settings).where(settings.c.key.startswith(f"geometry/{take_id}/")),
    }
    with workspace.project.read() as reader:
        rows = {
            table.name: [row._asdict() for row in reader.connection.execute(query)] for table, query in queries.items()
        }
        for view in rows[views.name]:
            view["path"] = str(reader.folder / view["path"])
        places = reader.connection.execute(select(*masks.c[Place._fields]).where(masks.c.object_id.in_(own)))
        labels = [(place, label) for place in (Place(*row) for row in places) if (label := reader.annotation(place))]
    return Parcel(take_id, rows, sorted(labels, key=lambda each: each[1].revision or 0))


def _work(parcel: Parcel, shared: list[Any]) -> Delivery:
    order, host, _ = _host(shared[0])
    with tempfile.TemporaryDirectory() as folder, Workspace(Path(folder), lambda *_: host.models) as scratch:
        # The names' vectors are the same for every take.
        scratch.project.cache = host.project.cache
        with scratch.project.write() as writer:
            for table, rows in parcel.rows.items():
                if rows:
                    writer.connection.execute(insert(metadata.tables[table]), rows)
            step = writer.begin_step(parcel.take_id, scratch.author, "pre-labelling")
            writer.put(step, [(place, propagate.renumbered(own, len(parcel.labels))) for place, own in parcel.labels])
            last, waiting = writer.last_revision(), list(waiting_prompts(writer, parcel.take_id))
        try:
            label_take(scratch, step, order.request, order.chooser, unwatched)
        except (UserError, ModelError, OSError) as error:
            return Delivery(parcel.take_id, str(error))
        known = {row["id"] for row in parcel.rows[objects.name]}
        with scratch.project.read() as reader:
            new = [thing for thing in reader.objects(parcel.take_id) if thing.id not in known]
            labels = [(place, own) for place, own in reader.annotations(parcel.take_id) if (own.revision or 0) > last]
        looks = (
            examples.looks_of(scratch, host.models.classifier().name).get(str(each.id) for each in new) if new else {}
        )
        return Delivery(parcel.take_id, "", new, labels, waiting, looks)


@lru_cache(1)
def _host(reference: Any) -> tuple[Order, Workspace, object]:
    """Return the workspace that holds this worker's models, and its folder, which lasts as long as it is kept."""
    import ray

    order: Order = ray.get(reference)
    folder = tempfile.TemporaryDirectory()
    host = Workspace(Path(folder.name))
    host.models.choose_for_now(**order.choices.model_dump(exclude_none=True))
    return order, host, folder
