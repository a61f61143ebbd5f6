"""What needs no project: matching two pictures, comparing two videos, and scoring a file of predictions."""

from collections.abc import Sequence
from os import PathLike, fspath
from typing import TYPE_CHECKING, Any

from app.errors import UserError
from app.workflows.runtime.console import bar
from app.workflows.runtime.progress import Progress
from crossview.paths import AnyPath, AnySteps, to_path, to_path_if_given, to_steps
from crossview.results import MatchResult, Timeline
from model_zoo import MatcherSource, arrays
from model_zoo.imitation import Pin

if TYPE_CHECKING:
    from app.workflows.evaluate.egome_files import Report
    from app.workflows.evaluate.run_report import Evaluation


def match(
    query: arrays.Image | AnyPath,
    target: arrays.Image | AnyPath,
    *,
    mask: arrays.Mask | AnyPath | None = None,
    point: Sequence[float] | None = None,
    box: Sequence[float] | None = None,
    matcher: MatcherSource = "auto",
    checkpoint: AnyPath | None = None,
    text: str | None = None,
    describe: bool = False,
    device: str | None = None,
) -> MatchResult:
    """Find in `target` the object that a `mask`, a `point` (x, y) or a `box` (x0, y0, x1, y1) marks in `query`.

    `matcher` is a name, "package.module:Class", your own class or object, or what `load_matcher` returned, which is
    not loaded again. `text` says what the object is; with `describe`, the describer does.
    """
    from app.workflows.predict import single_pair

    match mask, point if point is None else tuple(point), box if box is None else tuple(box):
        case (None, (_, _) as numbers, None) | (None, None, (_, _, _, _) as numbers):
            prompt: Any = numbers
        case (_, None, None) if mask is not None:
            prompt = _array_or_path(mask)
        case _:
            raise UserError("Mark the object with one of mask=, point=(x, y) and box=(x0, y0, x1, y1).")
    models = single_pair.Named(matcher, fspath(checkpoint) if checkpoint else None, device)
    pictures = _array_or_path(query), _array_or_path(target)
    return MatchResult(single_pair.match_pair(*pictures, prompt, models, text, describe))


def compare(
    demonstration: AnyPath,
    imitation: AnyPath,
    *,
    steps: AnySteps = (),
    pins: Sequence[Pin] = (),
    examples: Sequence[tuple[AnyPath, AnyPath]] = (),
    rate: float | None = None,
    describe: bool = False,
    detector: str = "auto",
    checkpoint: AnyPath | None = None,
    device: str | None = None,
    out: AnyPath | None = None,
    progress: Progress | None = None,
) -> Timeline:
    """Find the steps that an imitation got right, got wrong, left out or added.

    Each is a video, a folder of frames, or stored features (.npz or .npy) with `rate` rows a second, 1 by default.
    `steps` are the demonstration's: a file, `DemoStep`s, or a line of text for each. Each of `examples` is another
    performance, and its step list or corrected timeline. With `describe`, a language model names the steps that
    have no text. `out` is a folder for the timeline as JSON, CSV, WebVTT and HTML.
    """
    from app.workflows.compare.files import Request, compare_files

    shown, tried, weights = to_path(demonstration), to_path(imitation), fspath(checkpoint) if checkpoint else None
    others = [(to_path(recording), to_path(listed)) for recording, listed in examples]
    request = Request(shown, tried, to_steps(steps), pins, others, rate, describe)
    with bar("Watching", progress) as show:
        found = compare_files(request, detector, weights, device, to_path_if_given(out), show)
    return Timeline(**vars(found), demonstration=shown, imitation=tried, rate=rate)


def evaluate(truth: AnyPath, predictions: AnyPath) -> "Evaluation":
    """Score a submission to the Ego-Exo4D correspondence challenge against its ground truth."""
    from app.workflows.evaluate import challenge_files, run_report

    return run_report.Evaluation(*challenge_files.score_files(to_path(truth), to_path(predictions)))


def evaluate_timelines(truth: AnyPath, predictions: AnyPath, *, allow_overlaps: bool = False) -> "Report":
    """Score SAVA-X's results against EgoMe's labels. Print the report, or take its `summary()`."""
    from app.workflows.evaluate import egome_files

    return egome_files.score_files(to_path(truth), to_path(predictions), allow_overlaps)


def _array_or_path(given: Any) -> Any:
    return to_path(given) if isinstance(given, str | PathLike) else given
