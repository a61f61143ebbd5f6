"""Chooses where the matcher looks: first where the object should be, and in whole pictures only if that fails."""

from collections.abc import Sequence

import cv2
import numpy as np

from app.project import View
from app.workflows.propagate.inquiry import BELIEVED, Inquiry
from app.workflows.propagate.lanes import Lane
from model_zoo.arrays import Image, Mask
from model_zoo.windows import Window

RADII_ACROSS = 12
"""A window's side, in radii of the object. The matcher needs its neighbours too."""
LEAST_PIXELS = 160
LARGEST_SHARE = 0.5
"""A window with more of the picture's area than this shows little that the whole did not."""
_LEAST_SPOT_PIXELS = 8
SHARED_GROWTH = 1.5
"""Objects share a window, and so its encoding, if that makes the side of neither's longer by more than this."""


def look_everywhere(inquiries: Sequence[Inquiry]) -> None:
    """Take the inquiries of one moment. Once two views agree on an object's place, the others need only look there."""
    look_closely(inquiries)
    asked = [(inquiry, lane) for inquiry in inquiries for lane in inquiry.frames]
    for inquiry, lane in sorted(asked, key=lambda one: one[1].view.id):
        if not inquiry.is_placed(lane):
            inquiry.look(lane)
            inquiry.weigh()
    look_closely(inquiries)


def look_closely(inquiries: Sequence[Inquiry]) -> None:
    """Look wherever there is a place to look that has not been seen from so near."""
    wanted: dict[int, list[tuple[Inquiry, Lane, Window]]] = {}
    for inquiry in inquiries:
        for lane in inquiry.frames:
            if (window := _window(inquiry, lane)) and not inquiry.has_seen(lane, window):
                wanted.setdefault(lane.view.id, []).append((inquiry, lane, window))
    for looks in wanted.values():
        for (inquiry, lane, _), window in zip(looks, _shared([window for *_, window in looks]), strict=True):
            inquiry.look(lane, window)
    for inquiry in inquiries:
        inquiry.weigh()
        inquiry.note_look_alikes()
    for inquiry, lane, _ in (look for looks in wanted.values() for look in looks):
        if all(find.chance < BELIEVED / 2 for find in inquiry.finds[lane]) and (spot := _spot(inquiry, lane)):
            lane.scenery.add(*spot)


def _window(inquiry: Inquiry, lane: Lane) -> Window | None:
    """Go by the other cameras, or else by the view's own likely find, or else by the wearer's hands."""
    view, expected, finds = lane.view, inquiry.expectation(lane), inquiry.finds[lane]
    if expected and expected.kind == "out_of_view":
        return None
    if expected and (spot := _spot(inquiry, lane)):
        if lane.scenery.has(*spot):
            return None
        side = max(RADII_ACROSS * expected.radii[0], 3 * expected.tolerances[0])
        return _square(view, expected.points[0], side)
    if finds and finds[0].chance > BELIEVED / 2:
        found = finds[0].sighting
        return _square(view, (found.x, found.y), RADII_ACROSS * found.radius)
    if inquiry.in_sight and (reach := inquiry.moment.reach(view)):
        left, top, width, height = cv2.boundingRect((reach.grid == 1).view(np.uint8))
        rows, columns = reach.grid.shape
        return _square(view, ((left + width / 2) / columns, (top + height / 2) / rows), max(width, height) / columns)
    return None


def _spot(inquiry: Inquiry, lane: Lane) -> tuple[Image, Mask] | None:
    """Return the picture, and the pixels that the object must be among, if the other views tell."""
    expected, view = inquiry.expectation(lane), lane.view
    if not (expected and expected.kind == "spot"):
        return None
    picture = lane.picture(inquiry.frames[lane])
    side = max(2 * (expected.radii[0] + expected.tolerances[0]) * view.width, _LEAST_SPOT_PIXELS)
    mask = np.zeros(picture.shape[:2], bool)
    mask[Window.around(expected.points[0] * (view.width, view.height), side, mask.shape).slices] = True
    return picture, mask


def _square(view: View, centre: Sequence[float] | np.ndarray, side: float) -> Window | None:
    """`centre` is in shares of the picture, and `side` of its width."""
    size = np.array([view.width, view.height])
    pixels = np.clip(side * view.width, LEAST_PIXELS, np.sqrt(LARGEST_SHARE * size.prod()))
    return Window.around(centre * size, pixels, (view.height, view.width)) if pixels < size.max() / 1.3 else None


def _shared(windows: list[Window]) -> list[Window]:
    """Return a window for each of these, the same one for those that are close together."""
    groups: list[tuple[Window, list[int]]] = []
    for index, window in enumerate(windows):
        for number, (joint, members) in enumerate(groups):
            both = joint.joined(window)
            if both.span <= SHARED_GROWTH * min(windows[member].span for member in [*members, index]):
                groups[number] = both, [*members, index]
                break
        else:
            groups.append((window, [index]))
    chosen = {member: joint for joint, members in groups for member in members}
    return [chosen[index] for index in range(len(windows))]
