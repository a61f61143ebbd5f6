"""Asks the matcher about a few frames of a gap, and writes the masks that they agree on."""

from collections.abc import Callable, Iterator

from app.project import How, Place
from app.workflows.propagate.consensus import Anchor, Probe, find_anchors
from app.workflows.propagate.hints import gather
from app.workflows.propagate.lanes import Frames, Lane
from app.workflows.propagate.track_gaps import PROBE_SECONDS, Gap, is_known
from model_zoo.arrays import Image, Mask
from model_zoo.describer.phrases import to_phrase
from model_zoo.matcher import Candidate, Match

PERSON_VOTES = 3
"""A person's mask of the same moment counts for several tracked ones, which may all have drifted the same way."""

Query = tuple[Place, Image, Mask, int]
"""A frame, its picture, the object's mask in it, and how many votes its match has."""
Ask = Callable[[Gap, float], Iterator[Query]]
"""Gives pictures of the object to match from, for one moment of the take."""


def search(gap: Gap, window: Frames, last: bool) -> int | None:
    """Return how many masks were written or, unless it is the `last` try, None to wait for the other views."""
    lane = gap.lane
    old = dict(lane.read(window))
    if any(map(gap.is_searched, old.values())):
        return 0
    may_wait = not last and not all(source.has_masks for source in gap.sources)
    matches: dict[int, list[Match]] = {frame: [] for frame in old}
    _match(gap, matches, _tracked_beside)
    if last:
        _match(gap, matches, _matched_beside)
    anchors = _agree(gap, matches)
    if may_wait and all(anchor.doubtful for anchor in anchors.values()):
        return None
    if not anchors and (unasked := {frame: found for frame, found in matches.items() if not found}):
        _match(gap, unasked, _given_nearest)
        anchors = _agree(gap, matches)
    # Finding nothing is recorded too, so that the window is not searched again.
    findings: dict[int, Anchor | None] = {**anchors} or {int(window[0]): None}
    name = lane.workspace.models.matcher().name
    lane.write([(frame, old[frame], gap.finding(frame, name, found)) for frame, found in findings.items()], gap.span)
    return len(anchors)


def _match(gap: Gap, matches: dict[int, list[Match]], ask: Ask) -> None:
    """Add to each frame's matches."""
    lane, workspace = gap.lane, gap.lane.workspace
    matcher = workspace.models.matcher()
    with workspace.project.read() as reader:
        text = to_phrase(reader.object(lane.object_id).description) if matcher.uses_text else ""
    for frame, found in matches.items():
        for source, picture, mask, votes in ask(gap, workspace.time_of(lane.view, frame)):
            target, place = lane.picture(frame), lane.place(frame)
            hints = gather(workspace, place, source, target.shape) if matcher.uses_hints else None
            found += [matcher.match(picture, mask, target, text or None, hints)] * votes


def _agree(gap: Gap, matches: dict[int, list[Match]]) -> dict[int, Anchor]:
    """Weigh the matches together with what is known on either side of them."""
    lane = gap.lane
    probes = {frame: Probe(lane.picture(frame), found) for frame, found in matches.items()}
    for bound in (gap.before, gap.after):
        if bound is not None and (example := lane.example(bound)):
            probes[bound] = Probe(example[0], known=example[1])
    for frame, score in _sure_matches(gap, lane, lane.workspace.time_of(lane.view, min(matches)), 1.5 * PROBE_SECONDS):
        if example := lane.example(frame):
            probes[frame] = Probe(example[0], [Match(True, [Candidate(example[1], score)])])
    frames = sorted(probes)
    anchors = find_anchors(lane.workspace.models.tracker(), [probes[frame] for frame in frames])
    return {frames[index]: anchor for index, anchor in anchors.items() if frames[index] in matches}


def _tracked_beside(gap: Gap, time: float) -> Iterator[Query]:
    """The object at that moment, in each view where it was tracked from a person's mask."""
    for source in gap.sources:
        frame = source.workspace.frame_at(source.view, time)
        if frame is None or (now := source.at(frame)) is None:
            continue
        if is_known(now) and not now.doubtful and (example := source.example(frame)):
            yield source.place(frame), *example, 1 if now.how.by_model else PERSON_VOTES


def _matched_beside(gap: Gap, time: float) -> Iterator[Query]:
    """The object at about that moment, in each view where the matcher is sure of it."""
    for source in gap.sources:
        for frame, _ in _sure_matches(gap, source, time, PROBE_SECONDS / 2):
            if example := source.example(frame):
                yield source.place(frame), *example, 1


def _given_nearest(gap: Gap, time: float) -> Iterator[Query]:
    """The object as a person marked it, in any view, at the nearest moment."""
    given = [(lane, seed.frame) for lane in (gap.lane, *gap.sources) for seed in lane.seeds.values() if seed.visible]
    source, frame = min(given, key=lambda entry: abs(entry[0].workspace.time_of(entry[0].view, entry[1]) - time))
    if example := source.example(frame):
        yield source.place(frame), *example, 1


def _sure_matches(gap: Gap, lane: Lane, time: float, within: float) -> list[tuple[int, float]]:
    """Return the frame and score of the lane's sure match nearest to `time`, if it has one `within` so many seconds."""
    clip = lane.workspace.clip(lane.view)
    first, last = clip.times.searchsorted([time - lane.view.offset - within, time - lane.view.offset + within])
    sure = [
        (frame, found.score or 0.0)
        for frame, found in lane.read(clip.frames[first:last])
        if found and found.how == How.MATCHED and found.rle and not found.doubtful and gap.is_searched(found)
    ]
    return sorted(sure, key=lambda entry: abs(lane.workspace.time_of(lane.view, entry[0]) - time))[:1]
