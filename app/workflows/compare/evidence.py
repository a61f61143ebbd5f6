"""The two pictures that show why a step is flagged, zoomed to the work, and what differs between them."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import TYPE_CHECKING

from app.media import Clip, FrameReader
from app.project.comparisons import Comparisons
from app.workflows.compare import stamps_of
from app.workflows.compare.library import footage_of, frame_at
from app.workflows.runtime.workspace import Workspace
from model_zoo.arrays import Image
from model_zoo.imitation import Evidence
from model_zoo.imitation.timeline import Box
from model_zoo.registry import PATCH_ENCODERS
from model_zoo.runtime.cache import Cache
from model_zoo.runtime.priority import Urgency, urgency

if TYPE_CHECKING:
    from model_zoo.encoders import PatchEncoder
    from model_zoo.imitation.verdicts import differences

EncoderLoader = Callable[[], "PatchEncoder"]
Polygon = Sequence[tuple[float, float]]
WHOLE: Box = (0, 0, 1, 1)
_LONGEST_SIDE = 1920
_OUTLINES_BYTES = 4 << 20


@dataclass(frozen=True)
class Outlines:
    """In shares of each whole picture."""

    span: list[Polygon]
    demo_span: list[Polygon]

    @property
    def nbytes(self) -> int:
        return 1000 + 120 * sum(map(len, self.span + self.demo_span))


_outlines: Cache[Outlines] = Cache(_OUTLINES_BYTES)


def zoomed(frames: FrameReader, clip: Clip, time: float, box: Box | None) -> Image:
    picture = frames.read(clip, frame_at(clip, time), _LONGEST_SIDE)
    (height, width), (left, top, right, bottom) = picture.shape[:2], box or WHOLE
    x, y = min(int(left * width), width - 1), min(int(top * height), height - 1)
    return picture[y : max(round(bottom * height), y + 1), x : max(round(right * width), x + 1)]


def differences_between(load: EncoderLoader, picture: Image, demo_picture: Image) -> "differences.Outlines":
    from model_zoo.imitation.verdicts.differences import outline_differences

    return outline_differences(picture, demo_picture, load())


def outlines_of(
    frames: FrameReader, load: EncoderLoader, demonstration: Clip, imitation: Clip, evidence: Evidence
) -> Outlines:
    """Both are empty where it is not known."""
    time, demo_time = evidence.time, evidence.demo_time
    if time is None or demo_time is None:
        return Outlines([], [])

    def outline() -> Outlines:
        tried = zoomed(frames, imitation, time, evidence.box)
        shown = zoomed(frames, demonstration, demo_time, evidence.demo_box)
        found = differences_between(load, tried, shown)
        return Outlines(_in_picture(found.polygons, evidence.box), _in_picture(found.demo_polygons, evidence.demo_box))

    videos = tuple(stamps_of(demonstration) + stamps_of(imitation))
    return _outlines.get((videos, replace(evidence, reason="")), outline)


def outliner(workspace: Workspace, demonstration: Clip, imitation: Clip) -> Callable[[Evidence], Outlines]:
    load = partial(workspace.models.load, PATCH_ENCODERS.spec())
    return partial(outlines_of, workspace.frames, load, demonstration, imitation)


def outlines_of_step(workspace: Workspace, comparison_id: int, step_id: int) -> tuple[Evidence | None, Outlines]:
    """The evidence says which moments they are of, since the step may have changed after the page was drawn."""
    with workspace.project.read() as reader:
        store = Comparisons(reader)
        demo, imitation = footage_of(workspace, reader, store.get(comparison_id))
        step = next((each for each in store.segments(comparison_id) if each.id == step_id), None)
    if not (step and step.evidence and has_differences(step.kind)):
        return None, Outlines([], [])
    with urgency(Urgency.DESCRIBE):
        return step.evidence, outliner(workspace, demo.clip, imitation.clip)(step.evidence)


def has_differences(kind: str) -> bool:
    """Only a step that both videos have, and that was judged by its looks, has something to outline."""
    return kind in ("ok", "wrong")


def _in_picture(polygons: Sequence[Polygon], box: Box | None) -> list[Polygon]:
    left, top, right, bottom = box or WHOLE
    return [[(left + x * (right - left), top + y * (bottom - top)) for x, y in polygon] for polygon in polygons]
