"""Which questions a run asks."""

from collections.abc import Collection, Iterator
from typing import Literal

import numpy as np
from pydantic import BaseModel, ConfigDict, Field

from app.errors import UserError
from app.formats.json_stream import checked
from app.formats.names import tidy
from app.formats.words import counted, some_of
from app.project import Annotation, Mark, Place, Reader, Split, Take, View, records
from app.project.cases import Question
from app.project.records import kept_setting
from app.workflows.runtime.model_choices import menu
from app.workflows.runtime.workspace import Workspace
from app.workflows.takes import MAX_NAME
from model_zoo import MatcherSource, register_matcher
from model_zoo.kinds import AUTO, LONGEST_NAME
from model_zoo.registry import MATCHERS

SUGGESTIONS = "suggestions"
_LABELLED = (Mark.ACCEPTED, Mark.NOT_VISIBLE)


class Options(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")

    matcher: str = Field(default=AUTO, max_length=LONGEST_NAME)
    """Looked up, never imported. `suggestions` runs no model: it takes the suggestions that the project holds."""
    checkpoint: str | None = None
    split: Split | None = None
    takes: str = ""
    objects: str = ""
    """Only those whose name contains this."""
    direction: Literal["ego-exo", "exo-ego", "both"] = "both"
    scored_only: bool = False
    propagate: bool = False
    round_trip: bool | None = None
    """Whether to match each answer back, for the queue. None does so where there is no truth."""


def options_from(matcher: MatcherSource | None = None, **given: object) -> Options | None:
    """Check a command's or a program's own arguments, of which None is not given. A plug-in is imported."""
    given["matcher"] = None if matcher is None else register_matcher(matcher)
    chosen = {name: value for name, value in given.items() if value is not None}
    return checked(chosen, Options, "Options") if chosen else None


def matcher_menu() -> list[dict[str, str]]:
    labels = {kind.name: kind.label for kind in MATCHERS}
    return menu({AUTO: "The one in use", **labels, SUGGESTIONS: "None: the project's suggestions"})


def run_name(text: str) -> str:
    if not 0 < len(name := tidy(text)) <= MAX_NAME:
        raise UserError(f"A run needs a name of 1 to {MAX_NAME} characters.")
    return name


def chosen_takes(reader: Reader, options: Options) -> list[Take]:
    return [take for take in reader.takes(options.takes) if options.split in (None, take.split)]


def view_pairs(views: list[View], directions: Collection[str]) -> list[tuple[View, View]]:
    """Return each query view and target view."""
    return [(query, target) for query in views for target in views if f"{query.role}-{target.role}" in directions]


def remarks_on_unpaired(reader: Reader, options: Options) -> list[str]:
    """Name the chosen takes that have masks, but no view of the other kind to look for them in."""
    names = [
        take.name
        for take in ([] if options.matcher == SUGGESTIONS else chosen_takes(reader, options))
        if len({view.role for view in reader.views(take.id)}) < 2 and reader.marks(take.id)
    ]
    said = f"Nothing was asked of {counted(len(names), 'take')} with no ego view or no exo view: {some_of(names)}."
    return [said] if names else []


def questions_of(workspace: Workspace, reader: Reader, take_id: int, options: Options) -> list[Question]:
    """Ask about every accepted mask, in each view of the other kind that was recording."""
    wanted = [thing.id for thing in reader.objects(take_id) if options.objects.casefold() in thing.name.casefold()]
    if options.matcher != SUGGESTIONS:
        return questions_about(workspace, reader, take_id, options, labels_of(reader, take_id, wanted))
    views = reader.views(take_id)
    # A tracked suggestion needs no view of the other kind.
    targets = {view.id for view in views if any(each.endswith(view.role) for each in _directions(options))}
    found = (question for key in wanted for question in _about_suggestions(workspace, reader, take_id, views, key))
    return [question for question in found if question.target_view_id in targets]


def labels_of(reader: Reader, take_id: int, object_ids: list[int] | None) -> dict[Place, Annotation]:
    return dict(reader.annotations(take_id, object_ids, marks=_LABELLED))


def questions_about(
    workspace: Workspace, reader: Reader, take_id: int, options: Options, labels: dict[Place, Annotation]
) -> list[Question]:
    # The data set's labels pair by frame number, whatever offset was set to look at them.
    by_number = reader.setting(kept_setting(take_id)) is not None
    questions = []
    for query, target in view_pairs(reader.views(take_id), _directions(options)):
        asking = [
            (place, label)
            for place, label in labels.items()
            if place.view_id == query.id and (label.rle or "empty" in label.extra)
        ]
        frames = set(workspace.clip(target).frames.tolist())
        partners = {
            frame: frame if by_number else workspace.frame_at(target, workspace.time_of(query, frame))
            for frame in {place.frame for place, _ in asking}
        }
        for (object_id, _, frame), label in asking:
            if (beside := partners[frame]) is not None and beside in frames:
                question = Question(take_id, object_id, query.id, frame, label.revision or 0, target.id, beside)
                if not options.scored_only or question.target in labels:
                    questions.append(question)
    return questions


def _directions(options: Options) -> tuple[str, ...]:
    return ("ego-exo", "exo-ego") if options.direction == "both" else (options.direction,)


def _about_suggestions(
    workspace: Workspace, reader: Reader, take_id: int, views: list[View], object_id: int
) -> Iterator[Question]:
    """Each suggestion is shown beside the object's accepted mask that is nearest in time."""
    suggested = reader.annotations(take_id, object_id, marks=records.SUGGESTIONS)
    if not (places := [place for place, found in suggested if found.how.by_model]):
        return
    by_id, labels = {view.id: view for view in views}, labels_of(reader, take_id, [object_id])
    given = [place for place, label in labels.items() if label.rle]
    times = np.array([workspace.time_of(by_id[place.view_id], place.frame) for place in given])
    for _, view_id, frame in places if given else ():
        query = given[abs(times - workspace.time_of(by_id[view_id], frame)).argmin()]
        yield Question(take_id, object_id, query.view_id, query.frame, labels[query].revision or 0, view_id, frame)
