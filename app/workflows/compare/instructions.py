"""Gives a stored comparison what the command's options give: steps, pins and examples."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from uuid import uuid4

from app.errors import UserError
from app.formats.step_lists import blaming, load_step_list
from app.project.comparisons import Comparisons
from app.project.timelines import IMPORT
from app.workflows.compare import edits, library, memory, procedures
from app.workflows.compare.example_files import example_steps
from app.workflows.compare.files import Steps, require_pins, to_step_list
from app.workflows.compare.segments import from_step
from app.workflows.runtime.workspace import Workspace
from model_zoo.imitation import Pin


def give(
    workspace: Workspace, comparison_id: int, steps: Steps, pins: Sequence[Pin], examples: Sequence[tuple[int, Path]]
) -> list[str]:
    """Each example is a view's id, and its step list or corrected timeline. Return what to tell the person."""
    with workspace.project.read() as reader:
        demo, imitation = library.footage_of(workspace, reader, Comparisons(reader).get(comparison_id))
    require_pins(pins, demo.length, imitation.length)
    listed = to_step_list(steps)
    notes = procedures.give(workspace, comparison_id, listed) if listed else []
    for view_id, path in examples:
        _add_example(workspace, demo.view.id, view_id, path)
    for pin in pins:
        edit = edits.Edit(token=uuid4().hex, comparison_id=comparison_id, kind="pin", times=(pin.time, pin.demo_time))
        edits.apply(workspace, edit)
    return notes


def _add_example(workspace: Workspace, demonstration_id: int, view_id: int, path: Path) -> None:
    """It becomes a comparison of its own, whose timeline is accepted and has the file as its author."""
    listed, detector = load_step_list(path), workspace.models.detector()
    (comparison_id,) = library.create(workspace, demonstration_id, [view_id])
    with workspace.project.read() as reader:
        clip, procedure = workspace.clip(reader.view(view_id)), Comparisons(reader).procedure(comparison_id)
    if not procedure.steps:
        raise UserError("An example needs the demonstration's steps too.")
    (features,) = memory.encoded(workspace, detector, [clip])
    with blaming(path):
        steps = example_steps(listed, features.duration, partial(detector.find_steps, features), procedure.demo_steps())
    step_ids = {step.span: step.id for step in procedure.steps}
    with workspace.project.write() as writer:
        store, timeline = Comparisons(writer), []
        for segment_id, step in enumerate(steps, store.new_id(comparison_id)):
            segment = from_step(step, segment_id, path.name)
            step_id = step_ids.pop(segment.demo_span, None) if segment.demo_span else None
            timeline.append(replace(segment, accepted=True, model=None, error_score=None, step_id=step_id))
        store.revise(comparison_id, procedure.applied_to(timeline), path.name, IMPORT)
