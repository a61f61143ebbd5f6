"""`/match` and `/compare`, for `gradio_client`. They answer as the commands' `--json` does."""

from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager, nullcontext
from pathlib import Path
from typing import Any

import gradio as gr
from gradio import FileData
from pydantic import FiniteFloat, TypeAdapter, ValidationError

from app.errors import UserError
from app.media import probe
from app.workflows import compare as comparing
from app.workflows.demo.limits import Limits
from app.workflows.predict.single_pair import match_pair
from app.workflows.runtime.models import Models
from app.workflows.runtime.scratch import scratch
from app.workflows.runtime.workspace import Workspace
from app.workflows.takes.uploads import known_by_name
from model_zoo import ModelError
from model_zoo.runtime.priority import Urgency, urgency

Opener = Callable[[Any], AbstractContextManager[Path]]
_PROMPTS: dict[str, TypeAdapter[Any]] = {
    "point": TypeAdapter(tuple[FiniteFloat, FiniteFloat]),
    "box": TypeAdapter(tuple[FiniteFloat, FiniteFloat, FiniteFloat, FiniteFloat]),
}
_LONGEST_TEXT = 2000


def in_gradios_cache(file: Any) -> AbstractContextManager[Path]:
    """Gradio has checked the path of whatever has a file's marking, and of nothing else."""
    if not (isinstance(file, dict) and file.get("meta") == {"_type": "gradio.FileData"} and "path" in file):
        raise UserError("Pass each file as handle_file(PATH).")
    return nullcontext(Path(file["path"]))


def add(
    workspace: Workspace,
    models: Callable[[], Models],
    open_file: Opener = in_gradios_cache,
    limits: Limits | None = None,
) -> None:
    @contextmanager
    def answering(level: Urgency, *files: Any) -> Iterator[list[Path]]:
        try:
            with ExitStack() as stack, urgency(level):
                paths = [stack.enter_context(open_file(file)) for file in files]
                with known_by_name(paths):
                    yield paths
        except (UserError, ModelError) as error:
            raise gr.Error(str(error), print_exception=False) from None

    def match(
        query: FileData,
        target: FileData,
        point: list[float] | None = None,
        box: list[float] | None = None,
        mask: FileData | None = None,
        text: str | None = None,
    ) -> dict:
        """Find, in the target picture, the object that a point, a box or a mask marks in the query picture."""
        with answering(Urgency.DESCRIBE, query, target, *([mask] if mask else [])) as paths:
            if sum(given is not None for given in (point, box, mask)) != 1:
                raise UserError("Mark the object with one of point, box and mask.")
            if text is not None and not (isinstance(text, str) and len(text) <= _LONGEST_TEXT):
                raise UserError(f"The text must be a string of at most {_LONGEST_TEXT:,} characters.")
            if limits:
                for path in paths:
                    limits.require_small(probe(path))
            prompt = paths[2] if mask else _numbers("point", point) if box is None else _numbers("box", box)
            return match_pair(paths[0], paths[1], prompt, models(), text).summary()

    def compare(demonstration: FileData, imitation: FileData) -> dict:
        """Find the steps that an imitation got right, got wrong, left out or added."""
        with answering(Urgency.BATCH, demonstration, imitation) as paths, scratch(workspace.project.cache) as cache:
            shown, tried = clips = [probe(path) for path in paths]
            for clip in clips:
                if limits:
                    limits.require_small(clip)
                comparing.require_procedure(clip)
            return comparing.compare(models().detector(), shown, tried, cache).summary()

    for endpoint in (match, compare):
        gr.api(endpoint, api_name=endpoint.__name__, concurrency_limit=1)


def _numbers(kind: str, given: Any) -> tuple[float, ...]:
    try:
        return _PROMPTS[kind].validate_python(given)
    except ValidationError:
        raise UserError("A point is [x, y] and a box is [x0, y0, x1, y1], in pixels.") from None
