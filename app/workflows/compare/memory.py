"""The features of the videos that are being worked on, kept in memory so that a pin reads no file."""

from collections.abc import Hashable, Sequence

from app.media import Clip
from app.workflows import compare
from app.workflows.runtime.progress import Progress, unwatched
from app.workflows.runtime.workspace import Workspace
from model_zoo.imitation import Detector, Features
from model_zoo.runtime.cache import Cache, content_key

_features: Cache[Features] = Cache(256 << 20)


def at_hand(workspace: Workspace, detector: Detector, clip: Clip) -> Features | None:
    """Return the clip's features if that needs no encoding."""
    key = _key(detector, clip)
    if key not in _features:
        if (kept := compare.cached_features(detector, clip, workspace.project.cache)) is None:
            return None
        _features.put(key, kept)
    return _features.get(key, lambda: compare.features_of(detector, clip, workspace.project.cache))


def encoded(
    workspace: Workspace, detector: Detector, clips: Sequence[Clip], progress: Progress = unwatched
) -> list[Features]:
    """`progress` counts the seconds of the clips that have to be encoded. Threads share the work on a clip."""
    if not detector.encoding:
        # Its features may have changed while the videos have not.
        stale = {_key(detector, clip) for clip in clips}
        _features.discard(stale.__contains__)
    found = [at_hand(workspace, detector, clip) for clip in clips]
    unread = {n: compare.length_of(clip) for n, clip in enumerate(clips) if found[n] is None}

    def encode(n: int) -> Features:
        def report(done: float, _: float | None) -> None:
            progress(sum(length for other, length in unread.items() if other < n) + done, sum(unread.values()))

        cache = workspace.project.cache
        return _features.get(
            _key(detector, clips[n]), lambda: compare.features_of_all(detector, [clips[n]], cache, report)[0]
        )

    return [features or encode(n) for n, features in enumerate(found)]


def _key(detector: Detector, clip: Clip) -> Hashable:
    return (
        detector.encoding or detector.name,
        tuple(compare.stamps_of(clip)),
        clip.tick_seconds,
        content_key(clip.ticks),
    )
