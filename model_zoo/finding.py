"""One result of checking a model."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Finding:
    label: str
    passed: bool | None
    """None where there is no right answer."""
    detail: str
