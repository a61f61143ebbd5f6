"""Chooses where the matcher looks: first where the object should be, and in whole pictures only if that fails."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import NamedTuple

import cv2
import numpy as np

from app.project import View
from app.workflows.geometry import Expectation
from app.workflows.propagate.finds import Finds
from app.workflows.propagate.inquiry import BELIEVED, Inquiry
from app.workflows.propagate.query import CLOSE_SIDE
from app.workflows.runtime.streams import side_by_side
from model_zoo.arrays import Image, Mask
from model_zoo.groups import grouped
from model_zoo.tracking.crops import Crop, share
from model_zoo.windows import Window

RADII_ACROSS = 12
"""A window's side, in radii of the object. The matcher needs its neighbours too."""
LEAST_PIXELS = 160
LARGEST_SHARE = 0.5
"""Of the picture's area. A larger window would show little that the whole does not."""
LEADS = 2
LEAST_LEAD = 0.15
"""How many rival finds are followed up in the other views, and from what chance."""
_AT_ONCE = 2
"""Whole pictures are searched so many at a time, as they may settle a place and spare the rest."""
_LEAST_SPOT_PIXELS = 8


class _Look(NamedTuple):
    inquiry: Inquiry
    finds: Finds
    window: Window | None
    along: Expectation | None = None


_Plan = Callable[[Inquiry], Iterator[_Look]]


def look_everywhere(inquiries: Sequence[Inquiry]) -> None:
    """Take the inquiries of one moment. Once enough views agree on a place, the others need only look there."""
    for inquiry in inquiries:
        inquiry.weigh()
    _take(inquiries, _near_the_wearer)
    views = sorted({lane.view.id for inquiry in inquiries for lane in inquiry.finds})
    for first in range(0, len(views), _AT_ONCE):
        _take(inquiries, partial(_at_whole_pictures, views[first : first + _AT_ONCE]))
    _take(inquiries, _along_leads)
    _look_where_expected(inquiries)
    _take(inquiries, _around_cut_finds)


def look_again(inquiries: Sequence[Inquiry], findable: Sequence[Inquiry]) -> None:
    """Look where the other cameras say, and at the wearer's hands for what a fixed camera has found before."""
    _take([inquiry for inquiry in findable if inquiry.is_lost], _near_the_wearer)
    _take([inquiry for inquiry in inquiries if not inquiry.is_settled], partial(_along_leads, only_near=True))
    _look_where_expected(inquiries)


def _look_where_expected(inquiries: Sequence[Inquiry]) -> None:
    """Look only at the spots that the other views give."""
    for _, finds, _, spot in _take(inquiries, _at_spots):
        if spot and not finds.best(BELIEVED / 2):
            finds.lane.scenery.add(*_pixels_at(finds, spot))


def _take(inquiries: Sequence[Inquiry], plan: _Plan) -> list[_Look]:
    looks = [look for inquiry in inquiries for look in plan(inquiry)]
    if looks:
        workspace, by_view = inquiries[0].moment.workspace, grouped(looks, lambda look: look.finds.lane.view.id)
        list(side_by_side(workspace, _take_in_one_view, by_view.values(), workspace.models.matcher().parallel))
    for inquiry in dict.fromkeys(look.inquiry for look in looks):
        inquiry.weigh()
    return looks


def _take_in_one_view(looks: list[_Look]) -> None:
    """Objects that are close together share a window, and so its encoding."""
    shared = iter(share([Crop(look.window, CLOSE_SIDE) for look in looks if look.window]))
    for inquiry, finds, window, along in looks:
        inquiry.look(finds, window and next(shared).window, along)


def _near_the_wearer(inquiry: Inquiry) -> Iterator[_Look]:
    for finds in inquiry.finds.values():
        if not inquiry.is_placed(finds) and (window := _reach_window(inquiry, finds.lane.view)):
            yield _Look(inquiry, finds, window)


def _at_whole_pictures(views: list[int], inquiry: Inquiry) -> Iterator[_Look]:
    for finds in inquiry.finds.values():
        if finds.lane.view.id in views and not inquiry.is_placed(finds):
            yield _Look(inquiry, finds, None)


def _along_leads(inquiry: Inquiry, only_near: bool = False) -> Iterator[_Look]:
    """A look-alike may have outshone the object in one view, and not in another."""
    for lead in inquiry.leads(LEAST_LEAD)[:LEADS]:
        for finds in inquiry.finds.values():
            line = inquiry.expectation(finds, [lead])
            if line and len(line.points) and not (inquiry.is_placed(finds) or inquiry.answers(finds, lead)):
                near = _reach_window(inquiry, finds.lane.view) if inquiry.moment.is_in_reach(lead) else None
                if near or not only_near:
                    yield _Look(inquiry, finds, near, line)


def _at_spots(inquiry: Inquiry) -> Iterator[_Look]:
    for finds in inquiry.finds.values():
        spot = inquiry.expectation(finds, inquiry.sightings(BELIEVED))
        if not spot or spot.kind != "spot" or finds.best(BELIEVED):
            continue
        if not finds.lane.scenery.has(*_pixels_at(finds, spot)):
            side = max(RADII_ACROSS * spot.radii[0], 3 * spot.tolerances[0])
            yield _Look(inquiry, finds, _square(finds.lane.view, spot.points[0], side), spot)


def _around_cut_finds(inquiry: Inquiry) -> Iterator[_Look]:
    """The tracker keeps to the outline that it starts from."""
    for finds in inquiry.finds.values():
        if (best := finds.best(BELIEVED)) and best.is_cut:
            found = best.sighting
            yield _Look(inquiry, finds, _square(finds.lane.view, (found.x, found.y), RADII_ACROSS * found.radius))


def _reach_window(inquiry: Inquiry, view: View) -> Window | None:
    if not (inquiry.in_sight and (reach := inquiry.moment.reach(view))):
        return None
    left, top, width, height = cv2.boundingRect((reach.grid == 1).view(np.uint8))
    rows, columns = reach.grid.shape
    return _square(view, ((left + width / 2) / columns, (top + height / 2) / rows), max(width, height) / columns)


def _pixels_at(finds: Finds, spot: Expectation) -> tuple[Image, Mask]:
    """Return the picture, and the pixels that the object must be among."""
    view, picture = finds.lane.view, finds.picture
    side = max(2 * (spot.radii[0] + spot.tolerances[0]) * view.width, _LEAST_SPOT_PIXELS)
    mask = np.zeros(picture.shape[:2], bool)
    mask[Window.around(spot.points[0] * (view.width, view.height), side, mask.shape).slices] = True
    return picture, mask


def _square(view: View, centre: Sequence[float] | np.ndarray, side: float) -> Window:
    """`centre` is in shares of the picture, and `side` of its width."""
    size = np.array([view.width, view.height])
    pixels = np.clip(side * view.width, LEAST_PIXELS, np.sqrt(LARGEST_SHARE * size.prod()))
    return Window.around(centre * size, pixels, (view.height, view.width))
