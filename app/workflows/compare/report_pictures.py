"""A step's two pictures in the HTML report: stills, or its evidence, zoomed and outlined."""

import base64
from collections.abc import Sequence
from contextlib import suppress

from app.errors import UserError
from app.media import Clip, FrameReader
from app.media.picture import fitted, shrink, to_jpeg
from app.project.segments import Segment
from app.workflows.compare import evidence
from app.workflows.compare.evidence import Outlines, Polygon
from app.workflows.compare.library import frame_at
from model_zoo.imitation import Evidence
from model_zoo.imitation.spans import Span
from model_zoo.imitation.timeline import Box

_STILL, _ZOOMED = 320, 600
"""The longer side of each kind of picture."""


def picture_cells(
    frames: FrameReader,
    demonstration: Clip | float,
    imitation: Clip | float,
    segment: Segment,
    shown: Evidence | None,
    outlines: Outlines,
) -> str:
    """Stored features have only a length, and so get only the step's times."""
    found = shown or Evidence("", None, None)
    sides = (
        (demonstration, segment.demo_span, found.demo_time, found.demo_box, outlines.demo_span),
        (imitation, segment.span, found.time, found.box, outlines.span),
    )
    return "".join(
        _still(video, span, frames) if time is None else _cell(_zoomed(video, time, box, drawn, frames), span, time)
        for video, span, time, box, drawn in sides
    )


def _cell(picture: str, span: Span | None, moment: float | None = None) -> str:
    times = [f"{span[0]:.1f} to {span[1]:.1f} s"] if span else []
    times += [] if moment is None else [f"shown at {moment:.1f} s"]
    return f"<td>{picture}<small>{', '.join(times)}</small></td>"


def _still(video: Clip | float, span: Span | None, frames: FrameReader) -> str:
    if span and isinstance(video, Clip):
        # A report is still worth having when its videos have moved.
        with suppress(UserError):
            return _cell(_image(frames.preview(video, frame_at(video, sum(span) / 2), _STILL)), span)
    return _cell("", span)


def _zoomed(video: Clip | float, time: float, box: Box | None, polygons: Sequence[Polygon], frames: FrameReader) -> str:
    if not isinstance(video, Clip):
        return ""
    left, top, right, bottom = box or evidence.WHOLE
    shapes = "".join(f'<polygon points="{" ".join(f"{x:.4f},{y:.4f}" for x, y in each)}"/>' for each in polygons)
    drawing = f'<svg viewBox="{left} {top} {right - left} {bottom - top}" preserveAspectRatio="none">{shapes}</svg>'
    with suppress(UserError):
        crop = evidence.zoomed(frames, video, time, box)
        picture = to_jpeg(shrink(crop, fitted((crop.shape[1], crop.shape[0]), _ZOOMED)))
        return f"<figure>{_image(picture)}{drawing}</figure>"
    return ""


def _image(jpeg: bytes) -> str:
    return f'<img alt="" src="data:image/jpeg;base64,{base64.b64encode(jpeg).decode()}">'
