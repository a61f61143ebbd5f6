"""Has suggestions follow what people have said since they were made. It never encodes a video, and so is quick."""

from contextlib import suppress

from app.errors import UserError
from app.project.comparisons import Comparisons
from app.workflows.compare import analysis, guidance, memory, naming
from app.workflows.compare.answers import Judge
from app.workflows.compare.library import footage_of
from app.workflows.runtime.jobs import Job
from app.workflows.runtime.workspace import Workspace
from model_zoo import ModelError
from model_zoo.runtime.priority import Urgency, give_way, urgency

_UNREAD = "The detector has to read the videos before the suggestions can follow. Press Analyse."


def start(workspace: Workspace, comparison_id: int, held: int | None = None, expected: bool = False) -> Job:
    """It takes the place of one that is running. `held` is a suggestion that a person is about to judge.

    A person who `expected` it is told if it cannot be done.
    """

    def work(_: Job) -> str | None:
        done = _realign(workspace, comparison_id, held, expected)
        return _UNREAD if expected and not done and not analysis.is_running(workspace, comparison_id) else None

    return workspace.jobs.start("Aligning", work, Urgency.CLICK, key=("realignment", comparison_id))


def catch_up(workspace: Workspace, comparison_id: int) -> None:
    """For a comparison that is opened: follow the examples made meanwhile, and get ready for the first pin."""

    def prepare(_: Job) -> None:
        with suppress(UserError, ModelError):  # The first pin says what is wrong.
            detector = workspace.models.detector()
            for clip in clips:
                memory.at_hand(workspace, detector, clip)

    with workspace.project.read() as reader:
        store = Comparisons(reader)
        if not store.basis(comparison_id) or all(each.accepted for each in store.segments(comparison_id)):
            return
        clips = [each.clip for each in footage_of(workspace, reader, store.get(comparison_id))]
    start(workspace, comparison_id)
    workspace.jobs.start("Getting ready for pins", prepare, Urgency.PREFETCH, key=("pins", workspace.author))


def start_on_all(workspace: Workspace, comparison_id: int) -> None:
    """After a change of the procedure: this comparison at once, and the demonstration's others when there is time."""

    def work(_: Job) -> None:
        for other in others:
            give_way()
            with suppress(UserError, ModelError):  # It says what is wrong when it is opened.
                _realign(workspace, other, None, expected=False)

    with workspace.project.read() as reader:
        store = Comparisons(reader)
        shown, is_new = store.get(comparison_id).demonstration_id, analysis.is_new(store, comparison_id)
        others = [each.id for each in store.of_demonstration(shown) if not each.removed and each.id != comparison_id]
    start(workspace, comparison_id, expected=not is_new)
    naming.start(workspace, comparison_id)
    if others:
        workspace.jobs.start("Aligning the other imitations", work, Urgency.PREFETCH, key=("realignments", shown))


def _realign(workspace: Workspace, comparison_id: int, held: int | None, expected: bool) -> bool:
    """Return False if it needs features that are not kept."""
    with workspace.project.read() as reader:
        store = Comparisons(reader)
        comparison, basis = store.get(comparison_id), store.basis(comparison_id)
        # A finished timeline is truth, and only a person's asking adds to it.
        if all(each.accepted for each in store.segments(comparison_id)) or not (basis or expected):
            return True
        if basis and not expected and basis.digest == guidance.said_of(reader, comparison).digest:
            return True
        clips = [each.clip for each in footage_of(workspace, reader, comparison)]
    with urgency(Urgency.DESCRIBE):  # Loading takes seconds, which nobody's clicks should wait for.
        detector = workspace.models.detector()
    demo, imitation = (memory.at_hand(workspace, detector, clip) for clip in clips)
    if demo is None or imitation is None:
        return False
    Judge(workspace, comparison, detector, demo, imitation).realign(held)
    return True
