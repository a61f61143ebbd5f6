"""How long work tells whoever started it how far it is."""

from collections.abc import Callable

Progress = Callable[[float, float | None], None]
"""Takes how much is done, and the total if that is known. It may raise to cancel the work."""


def unwatched(done: float, total: float | None) -> None:
    """The `Progress` of work that nobody follows."""
