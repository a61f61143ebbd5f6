"""Says what an object is: its class, its name and its description. What a person has given stays."""

from collections.abc import Collection, Mapping
from typing import Any

from app.formats.names import folded
from app.project import Reader, TakeObject, UndoStep, Writer
from app.project.classes import ObjectClass, class_list, has_classes
from app.project.records import PRELABELLED
from app.workflows.describe import examples
from app.workflows.describe.examples import Ranking
from app.workflows.describe.sights import MOST_VIEWS, Showing, showings
from app.workflows.runtime.jobs import Job
from app.workflows.runtime.workspace import Workspace
from model_zoo.describer import Classifier
from model_zoo.runtime.priority import Urgency, give_way

RANKING = "class_ranking"
_VIEWS = "described_from"
"""In an object's `extra`: in how many views it had accepted masks when it was described."""
_WRITER = "written_by"
"""The language model that wrote its description, if one did."""


def may_add_to(reader: Reader, thing: TakeObject) -> bool:
    """Say, without reading a mask, whether describing it could change anything."""
    views = min(len(reader.views(thing.take_id)), MOST_VIEWS)
    is_unclassed = thing.classed_by is None and has_classes(reader)
    return thing.described_by is None or thing.extra.get(_VIEWS, views) < views or is_unclassed


def describe(workspace: Workspace, object_id: int, frames: Mapping[int, int], anew: UndoStep | None = None) -> bool:
    """Describe it if it is new, or has been accepted in more views, and say whether its description has changed.

    `anew` is the step that made it another thing. The new words are undone with that.
    """
    with workspace.project.read() as reader:
        thing, is_classed = reader.object(object_id), has_classes(reader)
        shown, known = showings(reader, thing, frames), _settled_class(reader, thing)
    accepted = sum(each.is_accepted for each in shown)
    is_due = anew or thing.described_by is None or accepted > thing.extra.get(_VIEWS, accepted)
    if not accepted or not (is_due or (is_classed and thing.classed_by is None)):
        return False
    sights, ranking, classed_by = [each.sight(workspace) for each in shown], [], ""
    if is_classed:
        classifier = workspace.models.classifier()
        look = classifier.look(sights)
        examples.looks_of(workspace, classifier.name).put({str(object_id): look})
        if chooser := examples.chooser(workspace, classifier):
            ranking, classed_by = chooser.ranking(chooser.logits(look)), classifier.name
            known = known or (chooser.class_of(ranking[0][0]) if _is_open(thing) else None)
    describer = workspace.models.describer()
    said = describer.describe(*sights[0], sights[1:], known.name if known else None)
    give_way()
    with workspace.project.write() as writer:
        thing = writer.object(object_id)
        # A first description is not part of whichever stroke happened to come last.
        step = anew if anew and thing.described_by else _own_step(writer, thing, describer.name)
        models = None, describer.name, thing.extra.get(_WRITER)
        if ranking:
            suggest_class(writer, step, thing, ranking, classed_by)
        elif said.name and thing.named_by in models:
            writer.edit_object(step, object_id, name=said.name, named_by=describer.name)
        writer.note_on_object(object_id, {_VIEWS: accepted})
        if not said.name or thing.described_by not in models:
            return False
        writer.edit_object(step, object_id, description=said.sentence, described_by=describer.name)
    _write_sentence_later(workspace, thing, shown[0], said.name, said.sentence)
    return said.sentence != thing.description


def teach(workspace: Workspace, take_id: int, object_ids: Collection[int]) -> None:
    """Learn from the classes that a person has just settled, and think again about those suggested in the take."""

    def work(_: Job) -> None:
        classifier = workspace.models.classifier()
        examples.look_at(workspace, classifier, object_ids)
        _reconsider(workspace, classifier, take_id)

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
    if not _is_open(thing) or (best := listed.by_id.get(ranking[0][0])) is None:
        return
    before = listed.of(thing)
    fields: dict[str, Any] = {"class_id": best.id, "classed_by": model, "class_suggested": True}
    if thing.named_by in (None, model) or (before and folded(thing.name) == folded(before.name)):
        fields |= {"name": best.name, "named_by": model}
    writer.edit_object(step, thing.id, **fields)


def _reconsider(workspace: Workspace, classifier: Classifier, take_id: int) -> None:
    with workspace.project.read() as reader:
        waiting = [str(thing.id) for thing in reader.objects(take_id) if thing.class_suggested]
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
            if thing.class_suggested and is_taught and best != thing.class_id:
                step = _own_step(writer, thing, classifier.name)
                suggest_class(writer, step, thing, rankings[thing.id], classifier.name)


def _write_sentence_later(workspace: Workspace, thing: TakeObject, shown: Showing, name: str, plain: str) -> None:
    """Where a language model is downloaded and is not the describer, it betters the plain description."""
    models = workspace.models

    def work(_: Job) -> None:
        author = models.step_writer()
        if sentence := author.write_sentence(*shown.sight(workspace), name):
            give_way()
            with workspace.project.write() as writer:
                if (now := writer.object(thing.id)).description == plain:
                    step = _own_step(writer, now, author.name)
                    writer.edit_object(step, now.id, description=sentence, described_by=author.name)
                    writer.note_on_object(now.id, {_WRITER: author.name})

    if models.may_download and models.has_step_writer() and models.step_writer_source() != models.describer().name:
        workspace.jobs.start("Writing a description", work, Urgency.IDLE, ("sentence", thing.id), thing.take_id)


def _is_open(thing: TakeObject) -> bool:
    return thing.classed_by is None or thing.class_suggested


def _settled_class(reader: Reader, thing: TakeObject) -> ObjectClass | None:
    return None if thing.class_suggested else class_list(reader, [thing.class_id]).of(thing)


def _own_step(writer: Writer, thing: TakeObject, model: str) -> UndoStep:
    return writer.begin_step(thing.take_id, model, "description", undoable=False)
