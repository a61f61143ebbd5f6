"""Pictures for a notebook: whole frames and, since most objects are tiny in them, close-ups below."""

from collections.abc import Iterator, Sequence
from itertools import islice

import cv2
import numpy as np

from app.masks.rle import resize_mask, rle_to_query
from app.workflows.runtime.workspace import Workspace
from app.workflows.viewer.close_ups import Box, window_around
from app.workflows.viewer.colours import colour_of
from app.workflows.viewer.mosaic import Mosaic, Tile
from app.workflows.viewer.overlay import DARK, Colour, draw_label, draw_mask
from model_zoo import Match
from model_zoo.arrays import Image, Mask

WIDTH = 1200
"""About a notebook cell's, so that names are not shrunk."""
_CLOSE_UP, _GAP = 146, 4
"""Eight fill a row."""
_MOST_CLOSE_UPS = 2 * WIDTH // (_CLOSE_UP + _GAP)
"""Two rows."""
_TEXT_SIZE = 11


def take_picture(workspace: Workspace, take_id: int, time: float | None = None) -> Image:
    """Draw the views at a time of the take. By default, it is the first at which the most views have a mask."""
    mosaic = Mosaic(workspace, take_id, suggestions=True, max_width=WIDTH)
    time = _fullest_time(mosaic.tiles) if time is None else time
    frames = [(tile, workspace.frame_at(tile.view, time)) for tile in mosaic.tiles]
    for tile, frame in frames:
        mosaic.draw(workspace.frames, tile, frame)

    def close_ups() -> Iterator[Image]:
        shown = [(each, tile, at) for tile, at in frames if at is not None for each in mosaic.masks(tile.view, at)]
        for (object_id, rle, suggested), tile, frame in sorted(shown, key=lambda entry: entry[0][0]):
            picture = workspace.picture(tile.view, frame)
            captions = mosaic.names[object_id], tile.view.name + " · suggested" * suggested
            yield _close_up(picture, rle_to_query(rle, picture.shape), mosaic.colours[object_id], suggested, captions)

    return _above(mosaic.canvas, list(islice(close_ups(), _MOST_CLOSE_UPS)))


def match_picture(both: Image, query: Image, mask: Mask, target: Image, match: Match, matcher: str) -> Image:
    """`both` shows the query and the target whole. Below it come the query's object and each candidate."""
    scale = WIDTH / both.shape[1]
    both = cv2.resize(both, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA if scale < 1 else cv2.INTER_CUBIC)
    draw_label(both, f"{'Visible' if match.visible else 'Not visible'}, by {matcher}", (0, len(both)), DARK)
    candidates = [
        _close_up(target, each.mask, colour_of(1), True, (f"candidate {rank}", f"score {each.score:.2f}"))
        for rank, each in enumerate(match.candidates[: _MOST_CLOSE_UPS - 1], 1)
    ]
    return _above(both, [_close_up(query, mask, colour_of(1), False, ("query", "")), *candidates])


def to_png(picture: Image) -> bytes:
    return cv2.imencode(".png", cv2.cvtColor(picture, cv2.COLOR_RGB2BGR))[1].tobytes()


def _fullest_time(tiles: list[Tile]) -> float:
    moving = [tile for tile in tiles if tile.clip.kind != "picture"] or tiles
    labelled = [tile.clip.times[np.isin(tile.clip.frames, tile.labelled)] + tile.view.offset for tile in moving]
    times = np.sort(np.concatenate(labelled))
    if not len(times):
        return max(float(tile.clip.times[0]) + tile.view.offset for tile in moving)
    views = sum(
        own.searchsorted(times + tile.clip.interval / 2) > own.searchsorted(times - tile.clip.interval / 2)
        for tile, own in zip(moving, labelled, strict=True)
    )
    return float(times[np.argmax(views)])


def _close_up(picture: Image, mask: Mask, colour: Colour, suggested: bool, captions: tuple[str, str]) -> Image:
    box = Box(*cv2.boundingRect(np.ascontiguousarray(mask).view(np.uint8)))
    left, top, width, height = window_around(box, mask.shape[1], mask.shape[0])
    size = np.array([height, width])
    window = np.s_[top : top + size[0], left : left + size[1]]
    rows, columns = np.maximum(size * _CLOSE_UP // size.max(), 1)
    smoothing = cv2.INTER_AREA if size.max() > _CLOSE_UP else cv2.INTER_CUBIC
    zoomed = cv2.resize(picture[window], (columns, rows), interpolation=smoothing)
    draw_mask(zoomed, resize_mask(np.ascontiguousarray(mask[window]), zoomed.shape), colour, suggested, opacity=0.1)
    panel = np.pad(zoomed, ((0, _CLOSE_UP - rows), (0, _CLOSE_UP - columns), (0, 0)))
    draw_label(panel, captions[0], (0, 0), colour, _TEXT_SIZE)
    if captions[1]:
        draw_label(panel, captions[1], (0, _CLOSE_UP), DARK, _TEXT_SIZE)
    return panel


def _above(picture: Image, close_ups: Sequence[Image]) -> Image:
    pitch = _CLOSE_UP + _GAP
    width = max(picture.shape[1], min(len(close_ups) * pitch, WIDTH))
    in_a_row = max(width // pitch, 1)
    rows = -(-len(close_ups) // in_a_row)
    canvas = np.pad(picture, ((0, rows * pitch), (0, width - picture.shape[1]), (0, 0)))
    for number, panel in enumerate(close_ups):
        top, left = len(picture) + number // in_a_row * pitch + _GAP, number % in_a_row * pitch
        canvas[top : top + _CLOSE_UP, left : left + _CLOSE_UP] = panel
    return canvas
