"""The demo's own project, which holds the models and what each visitor starts from."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TypeVar

from platformdirs import user_cache_path
from pydantic import TypeAdapter, ValidationError

from app.errors import UserError
from app.workflows.runtime.models import Choices
from app.workflows.runtime.scratch import scratch
from app.workflows.runtime.workspace import Workspace

Settings = TypeVar("Settings")


def from_environment(variable: str, kind: type[Settings]) -> Settings:
    """A demo has no tab for settings, so whoever runs it gives them as JSON in the environment."""
    try:
        return TypeAdapter(kind).validate_json(os.environ.get(variable) or "{}", extra="forbid")
    except ValidationError as error:
        first = error.errors()[0]
        raise UserError(f"Cannot use {' '.join([variable, *map(str, first['loc'])])}: {first['msg']}.") from None


@contextmanager
def hosting(choices: Choices, cpu_only: bool) -> Iterator[Workspace]:
    """All that the demo stores is deleted afterwards or, after a kill, when the next one starts."""
    if cpu_only:
        choices = Choices(device="cpu", **choices.model_dump(include={"segmenter", "features", "detector"}))
    with scratch(user_cache_path("crossview", appauthor=False) / "demo", "", mode=0o700) as folder:
        workspace = Workspace(folder / "host")
        workspace.frames.proxies = None  # They would be visitors' footage, kept past their projects.
        workspace.models.choose(**choices.model_dump())
        yield workspace
