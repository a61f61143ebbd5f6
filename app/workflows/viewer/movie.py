"""A take's views side by side in one MP4, with masks and names."""

from collections.abc import Callable, Iterator
from contextlib import closing
from pathlib import Path

import numpy as np

from app.media import FrameReader
from app.media.encoder import write_mp4
from app.workflows.runtime.workspace import Workspace
from app.workflows.viewer.mosaic import Mosaic, Tile
from model_zoo.arrays import Image

_MAX_WIDTH = 1920
_MAX_FPS = 60
_STILL_FPS, _STILL_SECONDS = 5, 2


def export_movie(
    workspace: Workspace, take_id: int, out: Path, suggestions: bool, progress: Callable[[float, float], None]
) -> None:
    """Write the take in real time, at its fastest view's frame rate. Photos last two seconds.

    `out` is written in place: give a path that `app.workflows.runtime.output` has staged.
    """
    mosaic = Mosaic(workspace, take_id, suggestions, _MAX_WIDTH)
    times, fps = _moments(mosaic.tiles)

    def pictures(frames: FrameReader) -> Iterator[Image]:
        drawn: dict[int, int | None] = {}
        for done, time in enumerate(times):
            progress(done, len(times))
            for tile in mosaic.tiles:
                if (frame := tile.frame_at(time)) != drawn.get(tile.view.id, -1):
                    drawn[tile.view.id] = frame
                    mosaic.draw(frames, tile, frame, " · dashed: suggested" * suggestions)
            yield mosaic.canvas

    height, width = mosaic.canvas.shape[:2]
    # A reader of its own leaves the page's cached frames alone.
    with closing(FrameReader(workspace.project.cache)) as frames:
        write_mp4(out, pictures(frames), (width, height), fps, {"preset": "veryfast", "crf": "20"})


def _moments(tiles: list[Tile]) -> tuple[np.ndarray, float]:
    """Return the take's time at each frame of the movie, and its frame rate."""
    moving = [tile for tile in tiles if len(tile.clip.frames) > 1]
    if not moving:
        return np.full(_STILL_FPS * _STILL_SECONDS, tiles[0].clip.times[0] + tiles[0].view.offset), _STILL_FPS
    fastest = min(moving, key=lambda tile: tile.clip.interval)
    fps = min(1 / fastest.clip.interval, _MAX_FPS)
    zero = fastest.clip.times[0] + fastest.view.offset
    first, last = (pick(t.clip.times[end] + t.view.offset for t in moving) for pick, end in ((min, 0), (max, -1)))
    return zero + np.arange(round((first - zero) * fps), round((last - zero) * fps) + 1) / fps, fps
