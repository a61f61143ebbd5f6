"""ObjectRelator (Fu et al., ICCV 2025), compatible with its authors' checkpoints.

Importing this package is quick: transformers is imported by `load` and `check`.
"""

from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING

from model_zoo.finding import Finding
from model_zoo.objectrelator.files import DEFAULT

if TYPE_CHECKING:
    from model_zoo.objectrelator.matcher import ObjectRelator


def load(checkpoint: str | Path | None = None, device: str | None = None) -> "ObjectRelator":
    """Return the matcher for a hub name or a folder in the authors' layout."""
    from model_zoo.objectrelator.matcher import load_for_matching

    return load_for_matching(checkpoint or DEFAULT, device)


def shortfall(device: str | None) -> str | None:
    from model_zoo.objectrelator import hardware

    return hardware.shortfall(device)


def check(checkpoint: str | Path | None = None, device: str | None = None) -> Iterator[Finding]:
    """Try a checkpoint out, yielding each result as it comes. One that cannot be loaded raises `ModelError`."""
    from model_zoo.objectrelator.findings import examine

    return examine(load(checkpoint, device))
