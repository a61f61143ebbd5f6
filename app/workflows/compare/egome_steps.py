"""A timeline as EgoMe's two lists of steps, and back. What those cannot hold travels in a field of its own."""

from collections.abc import Sequence
from dataclasses import replace
from difflib import SequenceMatcher
from itertools import chain, pairwise
from typing import Annotated, Any

from pydantic import BaseModel, ConfigDict, Field

from app.formats import egome
from app.project import Reader
from app.project.comparisons import Comparison
from app.project.procedures import ProcedureStep
from app.project.segments import TOUCHING, Segment
from app.workflows.compare.pins import MOST_PINS
from app.workflows.compare.segments import SIDES, along
from app.workflows.compare.truth import true_steps
from app.workflows.takes.identity import Identity, derived_uid
from model_zoo.imitation import Evidence, Pin
from model_zoo.imitation.spans import Span
from model_zoo.savax.records import TrueStep

OWN_FIELD, MAKERS = "Crossview", "Made by"
_SUGGESTED_BY = "suggested by "


class Carried(BaseModel):
    """What the imitation's entry holds under `OWN_FIELD`."""

    model_config = ConfigDict(allow_inf_nan=False)

    uid: str
    name: str
    timeline: list[Segment]
    fps: dict[egome.View, Annotated[float, Field(gt=0)]] = {}
    """Of each side that is a folder of frames."""
    procedure: Annotated[tuple[ProcedureStep, ...], Field(max_length=10_000)] = ()
    pins: Annotated[tuple[Pin, ...], Field(max_length=MOST_PINS)] = ()
    demonstrates: bool = False


def uid_of(reader: Reader, identity: Identity, comparison: Comparison) -> str:
    """An import makes a take with this uid and the views ego and exo, so the name holds from project to project."""
    shown, tried = reader.view(comparison.demonstration_id), reader.view(comparison.imitation_id)
    takes = [identity.of_take(reader.take(view.take_id)) for view in (shown, tried)]
    if shown.take_id == tried.take_id and (shown.name, tried.name) == ("exo", "ego"):
        return takes[0]
    return derived_uid("comparison", *takes, shown.id, tried.id)


def to_steps(segments: Sequence[Segment]) -> dict[egome.View, tuple[TrueStep, ...]]:
    shown = (TrueStep(*span, each.demo_words) for span, each in along(segments, "demo_span"))
    steps: dict[egome.View, Any] = {"ego": true_steps(segments), "exo": shown}
    return {view: tuple(replace(step, text=step.text.strip()) for step in own) for view, own in steps.items()}


def makers_of(segments: Sequence[Segment]) -> list[str]:
    return sorted({("accepted by " if each.accepted else _SUGGESTED_BY) + each.author for each in segments})


def is_current(carried: Carried, shown: egome.Video, tried: egome.Video) -> bool:
    """Another tool may have changed the steps since, and knew nothing of the timeline."""
    same_steps = to_steps(carried.timeline) == {"ego": tried.steps, "exo": shown.steps}
    return same_steps and _is_sound(carried.timeline) and _is_listed(carried.procedure)


def from_steps(shown: egome.Video, tried: egome.Video, author: str) -> list[Segment]:
    """The format does not say which step answers which. Equal texts are joined, and equally long runs between them."""
    shown_steps, tried_steps = (egome.without_overlaps(video.steps) for video in (shown, tried))
    shown_texts, tried_texts = ([step.text.casefold() for step in steps] for steps in (shown_steps, tried_steps))
    joined: list[tuple[Any, Any]] = []
    if len(shown_steps) == len(tried_steps):
        joined += zip(shown_steps, tried_steps, strict=True)
    else:
        for _, a, a_end, b, b_end in SequenceMatcher(None, shown_texts, tried_texts, autojunk=False).get_opcodes():
            theirs, own = shown_steps[a:a_end], tried_steps[b:b_end]
            unjoined = [(step, None) for step in theirs] + [(None, step) for step in own]
            joined += zip(theirs, own, strict=True) if len(theirs) == len(own) else unjoined
    # Nor does it say which steps were only suggested, so if any was, none is taken as accepted.
    model = _suggester(tried)
    return [
        Segment(
            number,
            "uncertain" if own is None else "wrong" if own.wrong else "ok",
            own and (own.start, own.end),
            theirs and (theirs.start, theirs.end),
            (own or theirs).text,
            model or author,
            accepted=model is None,
            model=model,
            error_score=None if model is None else 0.5 if own is None else float(own.wrong),
            demo_text=theirs and theirs.text,
        )
        for number, (theirs, own) in enumerate(joined, 1)
    ]


def _suggester(video: egome.Video) -> str | None:
    makers = video.extra.get(MAKERS)
    said = map(str, makers) if isinstance(makers, list) else ()
    return next((each.removeprefix(_SUGGESTED_BY) for each in said if each.startswith(_SUGGESTED_BY)), None)


def _is_listed(steps: Sequence[ProcedureStep]) -> bool:
    distinct = len({step.id for step in steps}) == len(steps)
    return distinct and _ascend([step.span for step in steps]) and all(step.span[0] < step.span[1] for step in steps)


def _ascend(spans: Sequence[Span]) -> bool:
    return all(later >= earlier - TOUCHING for earlier, later in pairwise([0.0, *chain(*spans)]))


def _can_be_shown(found: Evidence) -> bool:
    boxes = filter(None, (found.box, found.demo_box))
    return all(0 <= left < right <= 1 and 0 <= top < bottom <= 1 for left, top, right, bottom in boxes)


def _is_sound(segments: Sequence[Segment]) -> bool:
    if not all(_ascend([span for span, _ in along(segments, side)]) for side in SIDES):
        return False
    if not all(_can_be_shown(each.evidence) for each in segments if each.evidence):
        return False
    scored = (each.accepted or (each.error_score is not None and 0 <= each.error_score <= 1) for each in segments)
    return all(scored) and all(each.span or each.demo_span for each in segments)
