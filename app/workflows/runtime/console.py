"""Shows a job's progress on standard error."""

import sys
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from app.workflows.runtime.jobs import Job


def follow(job: "Job") -> Any:
    """Wait for the job and return its result."""
    with bar(job.label) as show:
        while not job.wait(0.2):
            show(job.done, job.total)
    return job.result


@contextmanager
def bar(label: str) -> Iterator[Callable[[float, float | None], None]]:
    """Only a terminal shows it, so that a scheduled command prints nothing but its result."""
    from tqdm import tqdm

    with tqdm(desc=label, leave=False, disable=None) as shown:

        def show(done: float, total: float | None) -> None:
            shown.total = total
            shown.update(done - shown.n)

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
            shown.set_postfix_str(words, refresh=done in (0, total))
            shown.update(done - shown.n)

        yield show
