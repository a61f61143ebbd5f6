"""Shows a job's progress on standard error."""

import sys
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from typing import TYPE_CHECKING, Any

from app.workflows.runtime.progress import Progress

if TYPE_CHECKING:
    from app.workflows.runtime.jobs import Job

_REDRAW_SECONDS = 0.2


def follow(job: "Job", progress: Progress | None = None) -> Any:
    """Wait for the job and return its result. `progress` takes the bar's place, and is called on this thread.

    Ctrl+C, or an error in `progress`, cancels the job, and is raised once that has stopped.
    """
    try:
        with bar(job.label, progress) as show:
            while not job.wait(_REDRAW_SECONDS):
                show(job.done, job.total)
            show(job.done, job.total)
    except BaseException:
        job.cancel()
        with suppress(Exception):
            job.wait()
        raise
    return job.result


@contextmanager
def bar(label: str, instead: Progress | None = None) -> Iterator[Progress]:
    """Only a terminal or a notebook shows it, so that a scheduled command prints nothing but its result."""
    if instead:
        yield instead
        return
    from tqdm import tqdm

    with tqdm(desc=label, leave=False, disable=False if "ipykernel" in sys.modules else None) as shown:

        def show(done: float, total: float | None) -> None:
            shown.total = total and round(total)
            shown.update(round(done) - shown.n)

        yield show


@contextmanager
def counter(label: str, unit: str) -> Iterator[Callable[[int, int, str], None]]:
    """Yield a function that takes the count done, the total, and a few words. The bar appears at its first call."""
    from tqdm import tqdm

    shown = None
    with ExitStack() as stack:

        def show(done: int, total: int, words: str) -> None:
            nonlocal shown
            if shown is None:
                # A cluster's log is a file, and gets a line now and then.
                pause = 0.2 if sys.stderr.isatty() else 30
                shown = stack.enter_context(tqdm(None, label, total, initial=done, unit=unit, mininterval=pause))
            shown.total = total
            shown.set_postfix_str(words, refresh=done in (0, total) and words != shown.postfix)
            shown.update(done - shown.n)

        yield show
