"""Fits the zeroshot matcher's adapter to a project's accepted pairs."""

import itertools
import uuid
from datetime import date
from functools import partial
from statistics import fmean

from app.errors import UserError
from app.formats.words import counted
from app.workflows.runtime.jobs import Job
from app.workflows.runtime.models import showing_downloads
from app.workflows.runtime.workspace import Workspace
from app.workflows.takes.pairs import project_pairs
from model_zoo.pairs import split_by_take

MOST_TRAINING_PAIRS = 120
MOST_VALIDATION_PAIRS = 24
VALIDATION_SHARE = 0.3
LEAST_GAIN = 0.005
"""A smaller rise in mean IoU is no reason to change the matcher."""
EARLIER = "earlier_heads"


def start(workspace: Workspace) -> Job:
    """Fit a head, and use it if it does better on takes that were kept back. The result is a sentence."""
    workspace.require_admin("train")
    return workspace.jobs.start("Learning from your corrections", partial(_train, workspace), key="train_head")


def undo(workspace: Workspace) -> str:
    """Go back to the head that was in use before this one, or to none."""
    workspace.require_admin("train")
    if not workspace.models.choices.head:
        raise UserError("No adapter is in use, so there is nothing to undo.")
    *older, previous = _earlier(workspace) or [None]
    _switch(workspace, previous, older)
    return "The matcher is back to its previous adapter." if previous else "The matcher no longer uses an adapter."


def _train(workspace: Workspace, job: Job) -> str:
    from model_zoo import zeroshot
    from model_zoo.zeroshot import head, training

    seen, unseen = split_by_take(project_pairs(workspace), VALIDATION_SHARE)
    seen = training.spread_over_takes(seen, MOST_TRAINING_PAIRS)
    unseen = training.spread_over_takes(unseen, MOST_VALIDATION_PAIRS)
    choices, done, takes = workspace.models.choices, itertools.count(1), {pair.take for pair in unseen}

    def advance() -> None:
        job.progress(next(done), len(seen) + len(unseen))

    with showing_downloads(job):
        plain = zeroshot.load(choices.features, choices.device, workspace.models.segmenter())
    in_use = head.read(workspace.project.folder / choices.head) if choices.head else None
    # A head that has seen the takes kept back would have an unfair start.
    rival = workspace.models.matcher(plain.kind) if in_use and takes.isdisjoint(in_use.takes) else plain
    fitted = training.fit(plain.backbone, seen, advance)
    label = f"{date.today()}-{uuid.uuid4().hex[:6]}"
    challenger = plain.with_head(fitted, label)
    before: list[float] = []
    after: list[float] = []
    for pair in unseen:
        before += training.ious(rival, pair)
        after += training.ious(challenger, pair)
        advance()

    verdict = (
        f"IoU {100 * fmean(after):.1f} against {100 * fmean(before):.1f} "
        f"{'without an adapter' if rival is plain else 'with the adapter in use'}, in {len(after)} matches on "
        f"{counted(len(takes), 'take')} that it had not seen"
    )
    if fmean(after) < fmean(before) + LEAST_GAIN:
        return f"Nothing was changed: the new adapter is no better ({verdict})."
    fitted.save(workspace.project.folder / "heads" / label)
    _switch(workspace, f"heads/{label}", [*_earlier(workspace), choices.head] if choices.head else [])
    return f"The zeroshot matcher now uses a new adapter: {verdict}."


def _earlier(workspace: Workspace) -> list[str | None]:
    with workspace.project.read() as reader:
        return reader.setting(EARLIER, [])


def _switch(workspace: Workspace, head: str | None, earlier: list[str | None]) -> None:
    workspace.models.choose(head=head)
    with workspace.project.write() as writer:
        writer.set_setting(EARLIER, earlier)
