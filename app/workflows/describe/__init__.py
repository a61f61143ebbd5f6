"""Says what an object is: its class, its name and its description. What a person has given stays."""

from collections.abc import Mapping

from app.project import Reader, TakeObject, UndoStep
from app.project.classes import has_classes
from app.workflows.describe import examples
from app.workflows.describe.classing import (
    WRITER,
    class_the_unclassed,
    is_open,
    own_step,
    prepare,
    settled_class,
    suggest_class,
    teach,
)
from app.workflows.describe.sights import MOST_VIEWS, Showing, showings
from app.workflows.runtime.jobs import Job
from app.workflows.runtime.workspace import Workspace
from model_zoo.runtime.priority import Urgency, give_way

__all__ = ["class_the_unclassed", "describe", "may_add_to", "prepare", "suggest_class", "teach"]

_VIEWS = "described_from"
"""In an object's `extra`: in how many views it had accepted masks when it was described."""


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
        shown, known = showings(reader, thing, frames), settled_class(reader, thing)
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
            known = known or (chooser.class_of(ranking[0][0]) if is_open(thing) else None)
    describer = workspace.models.describer()
    said = describer.describe(*sights[0], sights[1:], known.name if known else None)
    give_way()
    with workspace.project.write() as writer:
        thing = writer.object(object_id)
        # A first description is not part of whichever stroke happened to come last.
        step = anew if anew and thing.described_by else own_step(writer, thing, describer.name)
        models = None, describer.name, thing.extra.get(WRITER)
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


def _write_sentence_later(workspace: Workspace, thing: TakeObject, shown: Showing, name: str, plain: str) -> None:
    """Where a language model is downloaded and is not the describer, it betters the plain description."""
    models = workspace.models

    def work(_: Job) -> None:
        author = models.step_writer()
        if sentence := author.write_sentence(*shown.sight(workspace), name):
            give_way()
            with workspace.project.write() as writer:
                if (now := writer.object(thing.id)).description == plain:
                    step = own_step(writer, now, author.name)
                    writer.edit_object(step, now.id, description=sentence, described_by=author.name)
                    writer.note_on_object(now.id, {WRITER: author.name})

    if models.may_download and models.has_step_writer() and models.step_writer_source() != models.describer().name:
        workspace.jobs.start("Writing a description", work, Urgency.IDLE, ("sentence", thing.id), thing.take_id)
