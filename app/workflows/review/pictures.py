"""Draws a case: its query and its target, zoomed to the object. Truth is solid blue, a prediction dashed orange."""

from dataclasses import dataclass

import cv2
import numpy as np

from app.errors import UserError
from app.masks.rle import Rle, resize_mask, rle_to_mask, rle_to_query
from app.masks.run_lengths import area_and_box, resample
from app.media.picture import shrink
from app.project import State, View
from app.project.cases import Answer, Question
from app.project.runs import Runs
from app.workflows.predict.questions import SUGGESTIONS, Options
from app.workflows.predict.run_jobs import matcher_for
from app.workflows.review.decisions import chosen_candidate
from app.workflows.runtime.workspace import Workspace
from app.workflows.takes.pairs import phrase_of
from app.workflows.viewer.overlay import Colour, draw_label, draw_mask
from model_zoo.arrays import Image

TRUTH, PREDICTION = (86, 180, 233), (230, 159, 0)
_PANEL_ASPECT = 4 / 3
_CONTEXT = 1.6
"""A crop is this many times the masks' box, to show what is around them."""
_SIDES = (480, 960, 1920, 4096)
_BACKGROUND_GREY = 40


@dataclass(frozen=True)
class Case:
    question: Question
    query_view: View
    target_view: View
    query: Rle | None
    truth: Rle | None
    answer: Answer | None


def read_case(workspace: Workspace, case_id: int) -> Case:
    with workspace.project.read() as reader:
        question, answer = Runs(reader).question(case_id), Runs(reader).answers([case_id]).get(case_id)
        query, label = reader.revision(question.query_revision), reader.annotation(question.target)
        views = reader.view(question.query_view_id), reader.view(question.target_view_id)
    truth = label.rle if label and label.state == State.ACCEPTED else None
    return Case(question, *views, query.rle if query else None, truth, answer)


def draw(workspace: Workspace, case_ids: list[int], height: int, choice: int | None = None) -> Image:
    """Return the query, and beside it the target once for each of these cases of one question."""
    first, *_ = cases = [read_case(workspace, case_id) for case_id in case_ids]
    panels = [_panel(workspace, first.query_view, first.question.query_frame, [(first.query, TRUTH, False)], height)]
    panels += [draw_target(workspace, case, height, choice) for case in cases]
    gap = np.full((height, 2, 3), _BACKGROUND_GREY, np.uint8)
    return np.hstack([part for panel in panels for part in (gap, panel)][1:])


def draw_target(workspace: Workspace, case: Case, height: int, choice: int | None = None) -> Image:
    """`choice` is a candidate to show in place of the model's answer."""
    shown = None
    if case.answer and (index := chosen_candidate(case.answer, choice)) is not None:
        shown, _ = case.answer.masks[index]
    layers = [(case.truth, TRUTH, False), (shown, PREDICTION, True)]
    panel = _panel(workspace, case.target_view, case.question.target_frame, layers, height)
    if shown is None:
        draw_label(panel, "said not visible" if case.answer else "no prediction", (0, height), PREDICTION)
    return panel


def draw_heat(workspace: Workspace, run_name: str, case_id: int, height: int) -> Image:
    """Ask the run's matcher again, and show the whole target: the brighter, the more it was drawn there."""
    case = read_case(workspace, case_id)
    with workspace.project.read() as reader:
        run, thing = Runs(reader).get(run_name), reader.object(case.question.object_id)
    if run.imported or run.options["matcher"] == SUGGESTIONS or case.query is None:
        raise UserError("Only a run that a matcher made here has a heat map.")
    matcher = matcher_for(workspace, Options(**run.options))
    if matcher.name != run.model:
        raise UserError(f"The run was made by {run.model}, but the matcher is now {matcher.name}.")
    query = workspace.picture(case.query_view, case.question.query_frame)
    target = workspace.picture(case.target_view, case.question.target_frame)
    text = phrase_of(thing) if matcher.uses_text else ""
    heat = matcher.heat_map(query, rle_to_query(case.query, query.shape), target, text or None)
    size = round(height * target.shape[1] / target.shape[0]), height
    colours = cv2.applyColorMap((cv2.resize(heat, size).clip(0, 1) * 255).astype(np.uint8), cv2.COLORMAP_INFERNO)
    return cv2.addWeighted(_resized(target, size), 0.4, cv2.cvtColor(colours, cv2.COLOR_BGR2RGB), 0.6, 0)


def _panel(
    workspace: Workspace, view: View, frame: int, layers: list[tuple[Rle | None, Colour, bool]], height: int
) -> Image:
    panel = np.full((height, round(height * _PANEL_ASPECT), 3), _BACKGROUND_GREY, np.uint8)
    window = _window(view, [rle for rle, _, _ in layers if rle])
    scale = min(panel.shape[1] / (window[2] - window[0]), height / (window[3] - window[1]))
    side = next((side for side in _SIDES if side >= scale * max(view.width, view.height)), _SIDES[-1])
    try:
        picture = workspace.frames.read(workspace.clip(view), frame, side)
    except UserError:
        draw_label(panel, "picture missing", (0, height // 2), (200, 200, 200))
        return panel
    x0, y0, x1, y1 = (round(edge * picture.shape[1] / view.width) for edge in window)
    crop = np.s_[y0 : max(y1, y0 + 1), x0 : max(x1, x0 + 1)]
    size = max(int(scale * (window[2] - window[0])), 1), max(int(scale * (window[3] - window[1])), 1)
    zoomed = _resized(picture[crop], size)
    for rle, colour, dashed in layers:
        if rle:
            mask = np.ascontiguousarray(rle_to_mask(resample(rle, *picture.shape[:2]))[crop])
            draw_mask(zoomed, resize_mask(mask, zoomed.shape), colour, dashed, opacity=0.15)
    top, left = (height - size[1]) // 2, (panel.shape[1] - size[0]) // 2
    panel[top : top + size[1], left : left + size[0]] = zoomed
    return panel


def _window(view: View, masks: list[Rle]) -> tuple[float, float, float, float]:
    """Return the part of the picture to show: the masks with their surroundings, or all of it if there are none."""
    whole = np.array([view.width, view.height], float)
    boxes = [
        (np.reshape(box, (2, 2)).cumsum(0) * whole / (rle.width, rle.height))
        for rle in masks
        if (box := area_and_box(rle)[1])[2]
    ]
    if not boxes:
        return 0, 0, view.width, view.height
    low, high = np.min(boxes, axis=(0, 1)), np.max(boxes, axis=(0, 1))
    tall = max(*(_CONTEXT * (high - low) / (_PANEL_ASPECT, 1)), view.height / 10, 24)
    size = np.minimum((tall * _PANEL_ASPECT, tall), whole)
    left, top = ((low + high - size) / 2).clip(0, whole - size)
    return left, top, left + size[0], top + size[1]


def _resized(picture: Image, size: tuple[int, int]) -> Image:
    return (
        shrink(picture, size).copy()
        if picture.shape[1] > size[0]
        else cv2.resize(picture, size, interpolation=cv2.INTER_CUBIC)
    )
