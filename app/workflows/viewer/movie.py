"""A take's views side by side in one MP4, with masks and names."""

import math
from collections.abc import Callable, Iterator
from contextlib import closing
from dataclasses import dataclass, field
from pathlib import Path

import cv2
import numpy as np

from app.masks.rle import rle_to_query
from app.media import Clip, FrameReader
from app.media.encoder import write_mp4
from app.project import Mark, View
from app.workflows.runtime.workspace import Workspace
from app.workflows.viewer.colours import colour_of
from app.workflows.viewer.overlay import draw_mask, shortened
from app.workflows.viewer.tags import Tag, Tagger
from model_zoo.arrays import Image

_MAX_WIDTH, _MIN_TILE, _MAX_TILE = 1920, 360, 720
_MAX_FPS = 60
_STILL_FPS, _STILL_SECONDS = 5, 2
_LONGEST_HOLD = 1.05


@dataclass(frozen=True)
class _Tile:
    view: View
    clip: Clip
    left: int
    top: int
    width: int
    height: int
    labelled: np.ndarray
    tagger: Tagger = field(default_factory=Tagger)

    def frame_at(self, time: float) -> int | None:
        """Between labels up to a second apart the picture waits too: masks neither flash nor sit on a wrong frame."""
        frame = self.clip.frame_at(time - self.view.offset)
        after = 0 if frame is None else int(self.labelled.searchsorted(frame, "right"))
        if 0 < after < len(self.labelled):
            last, following = self.labelled[after - 1 : after + 1].tolist()
            if self.clip.time_of(following) - self.clip.time_of(last) <= _LONGEST_HOLD:
                return last
        return frame


def export_movie(
    workspace: Workspace, take_id: int, out: Path, suggestions: bool, progress: Callable[[float, float], None]
) -> None:
    """Write the take in real time, at its fastest view's frame rate. Photos last two seconds.

    `out` is written in place: give a path that `app.workflows.output` has staged.
    """
    shown = [Mark.ACCEPTED, *((Mark.SUGGESTED, Mark.DOUBTFUL) if suggestions else ())]
    with workspace.project.read() as reader:
        views = reader.views(reader.take(take_id).id)
        names = {thing.id: shortened(thing.name) for thing in reader.objects(take_id)}
        marks = reader.marks(take_id)
    tiles = []
    for view, box in zip(views, _lay_out(views), strict=True):
        labelled = [frames[np.isin(kinds, shown)] for (_, own), (frames, kinds) in marks.items() if own == view.id]
        tiles.append(_Tile(view, workspace.clip(view), *box, np.unique(np.concatenate([[], *labelled])).astype(int)))
    size = max(tile.left + tile.width for tile in tiles), max(tile.top + tile.height for tile in tiles)
    times, fps = _moments(tiles)

    def draw(frames: FrameReader, tile: _Tile, frame: int | None) -> Image:
        if frame is None:
            picture, tags, moment = np.zeros((tile.height, tile.width, 3), np.uint8), [], "not recording"
        else:
            reduced = frames.read(tile.clip, frame, max(tile.width, tile.height))
            picture = cv2.resize(reduced, (tile.width, tile.height), interpolation=cv2.INTER_CUBIC)
            tags, moment = _draw_masks(workspace, picture, tile.view, frame, names, shown), f"frame {frame}"
        caption = shortened(tile.view.name) + ("" if tile.clip.kind == "picture" else f" · {moment}")
        tile.tagger.draw(picture, tags, caption + " · dashed: suggested" * suggestions)
        return picture

    def pictures(frames: FrameReader) -> Iterator[Image]:
        canvas = np.zeros((size[1], size[0], 3), np.uint8)
        drawn: dict[int, int | None] = {}
        for done, time in enumerate(times):
            progress(done, len(times))
            for tile in tiles:
                if (frame := tile.frame_at(time)) != drawn.get(tile.view.id, -1):
                    drawn[tile.view.id] = frame
                    area = canvas[tile.top : tile.top + tile.height, tile.left : tile.left + tile.width]
                    area[:] = draw(frames, tile, frame)
            yield canvas

    # A reader of its own leaves the page's cached frames alone.
    with closing(FrameReader(workspace.project.cache)) as frames:
        write_mp4(out, pictures(frames), size, fps, {"preset": "veryfast", "crf": "20"})


def _draw_masks(
    workspace: Workspace, picture: Image, view: View, frame: int, names: dict[int, str], shown: list[Mark]
) -> list[Tag]:
    with workspace.project.read() as reader:
        found = list(reader.annotations(view.take_id, view_id=view.id, frames=(frame, frame), marks=shown))
    tags = []
    for place, annotation in found:
        if annotation.rle and place.object_id in names:
            colour, suggested = colour_of(place.object_id), annotation.mark != Mark.ACCEPTED
            outline = draw_mask(picture, rle_to_query(annotation.rle, picture.shape), colour, suggested)
            if outline is not None:
                tags.append(Tag(place.object_id, names[place.object_id], colour, outline))
    return tags


def _lay_out(views: list[View]) -> list[tuple[int, int, int, int]]:
    """Return each view's left, top, width and height: rows of one height, centred, with even sizes for H.264."""
    columns = len(views) if len(views) <= 3 else math.ceil(math.sqrt(len(views)))
    rows = [[view.width / view.height for view in views[i : i + columns]] for i in range(0, len(views), columns)]
    tallest = min(max(_MIN_TILE, *(view.height for view in views)), _MAX_TILE)
    height = _even(min(tallest, _MAX_WIDTH / max(map(sum, rows))))
    widths = [[_even(aspect * height) for aspect in row] for row in rows]
    widest = max(map(sum, widths))
    return [
        ((widest - sum(row)) // 4 * 2 + sum(row[:column]), number * height, width, height)
        for number, row in enumerate(widths)
        for column, width in enumerate(row)
    ]


def _even(length: float) -> int:
    return max(int(length + 1e-6) // 2 * 2, 2)


def _moments(tiles: list[_Tile]) -> tuple[np.ndarray, float]:
    """Return the take's time at each frame of the movie, and its frame rate."""
    moving = [tile for tile in tiles if len(tile.clip.frames) > 1]
    if not moving:
        return np.full(_STILL_FPS * _STILL_SECONDS, tiles[0].clip.times[0] + tiles[0].view.offset), _STILL_FPS
    fastest = min(moving, key=lambda tile: tile.clip.interval)
    fps = min(1 / fastest.clip.interval, _MAX_FPS)
    zero = fastest.clip.times[0] + fastest.view.offset
    first, last = (pick(t.clip.times[end] + t.view.offset for t in moving) for pick, end in ((min, 0), (max, -1)))
    return zero + np.arange(round((first - zero) * fps), round((last - zero) * fps) + 1) / fps, fps
