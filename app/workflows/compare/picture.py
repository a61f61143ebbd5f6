"""A timeline as one picture: each video's frames and steps, a line between the steps that pair, and the error score."""

from collections.abc import Sequence
from contextlib import closing
from pathlib import Path

import cv2
import numpy as np

from app.media import Clip, FrameReader
from app.workflows.compare import length_of
from app.workflows.compare.files import Recording, duration_of, opened
from app.workflows.compare.library import frame_at
from app.workflows.compare.report import COLOURS
from app.workflows.viewer.overlay import DARK, Colour, draw_label, label_of, shortened
from app.workflows.viewer.stills import WIDTH
from model_zoo.arrays import Image
from model_zoo.imitation import THRESHOLD, Kind, Timeline

_TITLE, _FILM, _STEPS, _LINKS, _CURVE = 26, 100, 24, 50, 90
"""The height of each kind of band."""
_TEXT_SIZE = 12
_GREY = (153, 153, 153)
Bar = tuple[Kind, float | None, float | None]


def timeline_picture(timeline: Timeline, demonstration: Path, imitation: Path, rate: float | None = None) -> Image:
    """Each video fills the width, whatever its length. Stored features have no frames."""
    shown, tried = opened([demonstration, imitation], rate)
    above = [(step.kind, step.demo_start, step.demo_end) for step in timeline.steps]
    below = [(step.kind, step.start, step.end) for step in timeline.steps]
    links = _band(_LINKS)
    for upper, lower in zip(above, below, strict=True):
        if (top := _columns(upper, shown)) and (bottom := _columns(lower, tried)):
            cv2.line(links, (sum(top) // 2, 0), (sum(bottom) // 2, _LINKS), _colour(upper[0]), 2, cv2.LINE_AA)
    titles = [f"Error score {timeline.error_score:.0%}, by {timeline.detector}", timeline.note]
    return np.vstack(
        [
            *map(_title, filter(None, titles)),
            _film(shown, "Demonstration", demonstration),
            _steps(above, shown),
            links,
            _steps(below, tried),
            _film(tried, "Imitation", imitation),
            _curve(timeline, tried),
        ]
    )


def _band(height: int) -> Image:
    return np.full((height, WIDTH, 3), DARK, np.uint8)


def _colour(kind: Kind) -> Colour:
    red, green, blue = bytes.fromhex(COLOURS[kind][1:]) if kind in COLOURS else _GREY
    return red, green, blue


def _columns(bar: Bar, recording: Recording) -> tuple[int, int] | None:
    _, start, end = bar
    scale = WIDTH / duration_of(recording)
    return None if start is None or end is None else (round(start * scale), round(end * scale))


def _title(text: str) -> Image:
    draw_label(band := _band(_TITLE), text, (0, _TITLE - 2), DARK)
    return band


def _film(recording: Recording, role: str, path: Path) -> Image:
    film = _frames(recording) if isinstance(recording, Clip) else _band(_TITLE)
    draw_label(film, f"{role} · {shortened(path.name)} · {duration_of(recording):.1f} s", (0, 0), DARK, _TEXT_SIZE)
    return film


def _frames(clip: Clip) -> Image:
    count = max(round(WIDTH * clip.height / (_FILM * clip.width)), 1)
    times = (np.arange(count) + 0.5) * length_of(clip) / count
    with closing(FrameReader()) as frames:
        strip = np.hstack([frames.read(clip, frame_at(clip, time), 2 * max(_FILM, WIDTH // count)) for time in times])
    return cv2.resize(strip, (WIDTH, _FILM), interpolation=cv2.INTER_AREA)


def _steps(bars: Sequence[Bar], recording: Recording) -> Image:
    band = _band(_STEPS)
    for bar in bars:
        if columns := _columns(bar, recording):
            left, right = columns[0], max(columns[1] - 2, columns[0] + 1)
            colour, words = _colour(bar[0]), bar[0].replace("_", " ")
            band[2:-2, left:right] = colour
            if label_of(words, colour, _TEXT_SIZE).shape[1] <= right - left:
                draw_label(band, words, (left, _STEPS - 3), colour, _TEXT_SIZE)
    return band


def _curve(timeline: Timeline, recording: Recording) -> Image:
    band, foot = _band(_CURVE), _CURVE - 4
    band[round(foot - THRESHOLD * (foot - 4)), ::4] = _GREY
    across = np.array(timeline.times) * WIDTH / duration_of(recording)
    points = np.column_stack([across, foot - np.array(timeline.errors) * (foot - 4)]).round().astype(np.int32)
    draw_label(band, f"Error score, up to 100%; dots at {THRESHOLD:.0%}", (0, 0), DARK, _TEXT_SIZE)
    cv2.polylines(band, [points], False, _colour("wrong"), 2, cv2.LINE_AA)
    return band
