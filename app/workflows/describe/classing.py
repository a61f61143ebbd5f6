"""Suggests objects' classes, and learns from those that people settle."""

from collections.abc import Collection
from typing import Any

from app.formats.names import folded
from app.project import Reader, TakeObject, UndoStep, Writer
from app.project.classes import ObjectClass, class_list, has_classes
from app.project.records import PRELABELLED
from app.workflows.describe import examples
from app.workflows.describe.examples import Ranking
from app.workflows.describe.sights import showings
from app.workflows.runtime.jobs import Job
from app.workflows.runtime.workspace import Workspace
from model_zoo.describer import Classifier
from model_zoo.runtime.priority import Urgency

RANKING = "class_ranking"
"""In an object's `extra`: the likeliest classes, which the page offers first."""
WRITER = "written_by"
"""The language model that wrote its description, if one did."""


def teach(workspace: Workspace, take_id: int, object_ids: Collection[int]) -> None:
    """Learn from the classes that a person has just settled, and think again about those suggested in the take."""

    def work(_: Job) -> None:
        classifier = workspace.models.classifier()
        examples.look_at(workspace, classifier, object_ids)
        _reconsider(workspace, classifier, take_id)
        for object_id in object_ids:
            _reword(workspace, classifier, object_id)

    if object_ids:
        workspace.jobs.start("Learning the class", work, Urgency.DESCRIBE, take_id=take_id)


def prepare(workspace: Workspace) -> None:
    """Embed the list's names and look at its examples while nothing else needs the processor."""

    def work(_: Job) -> None:
        classifier = workspace.models.classifier()
        examples.chooser(workspace, classifier)
        examples.study(workspace, classifier)

    with workspace.project.read() as reader:
        if has_classes(reader):
            workspace.jobs.start("Studying the classes", work, Urgency.IDLE, "study")


def suggest_class(writer: Writer, step: UndoStep, thing: TakeObject, ranking: Ranking, model: str) -> None:
    """A name that only repeated the last guess follows the new one."""
    listed = class_list(writer, (thing.class_id, ranking[0][0]))
    writer.note_on_object(thing.id, {RANKING: ranking})
    if not is_open(thing) or (best := listed.by_id.get(ranking[0][0])) is None:
        return
    before = listed.of(thing)
    repeats_a_guess = before and thing.named_by == thing.classed_by and folded(thing.name) == folded(before.name)
    fields: dict[str, Any] = {"class_id": best.id, "classed_by": model, "class_suggested": True}
    if thing.named_by in (None, model) or repeats_a_guess:
        fields |= {"name": best.name, "named_by": model}
    writer.edit_object(step, thing.id, **fields)


def class_the_unclassed(workspace: Workspace, take_id: int) -> None:
    """Suggest a class for each object that was drawn or imported without one, as before the project had a list."""
    with workspace.project.read() as reader:
        unclassed = [thing.id for thing in reader.objects(take_id) if thing.classed_by is None and has_classes(reader)]
    if unclassed:
        classifier = workspace.models.classifier()
        examples.look_at(workspace, classifier, unclassed)
        _reconsider(workspace, classifier, take_id, unclassed)


def _reword(workspace: Workspace, classifier: Classifier, object_id: int) -> None:
    """The classifier's description names the class that it guessed, which a person may have corrected."""
    with workspace.project.read() as reader:
        thing = reader.object(object_id)
        own, shown = settled_class(reader, thing), showings(reader, thing, {})
    if (
        not own
        or thing.described_by not in (classifier.name, thing.extra.get(WRITER, ""))
        or own.name in thing.description
    ):
        return
    sights = [each.sight(workspace) for each in shown]
    sentence = classifier.describe(*sights[0], sights[1:], own.name).sentence if sights else ""
    with workspace.project.write() as writer:
        if writer.object(object_id).description == thing.description:
            step = own_step(writer, thing, classifier.name)
            writer.edit_object(
                step, object_id, description=sentence, described_by=classifier.name if sentence else None
            )


def _reconsider(workspace: Workspace, classifier: Classifier, take_id: int, also: Collection[int] = ()) -> None:
    with workspace.project.read() as reader:
        waiting = [str(thing.id) for thing in reader.objects(take_id) if thing.class_suggested or thing.id in also]
    looks = examples.looks_of(workspace, classifier.name).get(waiting)
    if not looks or not (chooser := examples.chooser(workspace, classifier)):
        return
    # Only what the examples change counts: pre-labelling knew more than a look, and its answer stands otherwise.
    rankings = {int(key): chooser.ranking(chooser.logits(look)) for key, look in looks.items()}
    untaught = {int(key): chooser.ranking(chooser.names @ look)[0][0] for key, look in looks.items()}
    with workspace.project.write() as writer:
        for thing in map(writer.object, rankings):
            best = rankings[thing.id][0][0]
            is_taught = best != untaught[thing.id] or not thing.extra.get(PRELABELLED)
            if is_open(thing) and is_taught and best != thing.class_id:
                step = own_step(writer, thing, classifier.name)
                suggest_class(writer, step, thing, rankings[thing.id], classifier.name)


def is_open(thing: TakeObject) -> bool:
    return thing.classed_by is None or thing.class_suggested


def settled_class(reader: Reader, thing: TakeObject) -> ObjectClass | None:
    return None if thing.class_suggested else class_list(reader, [thing.class_id]).of(thing)


def own_step(writer: Writer, thing: TakeObject, model: str) -> UndoStep:
    return writer.begin_unasked_step(thing.take_id, model, "description")
