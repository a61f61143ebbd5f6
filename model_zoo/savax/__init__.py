"""SAVA-X: finds the steps of an imitation and judges them against a demonstration.

Importing this package, its `records`, `metrics` or `files` does not import torch.
"""

from pathlib import Path
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from model_zoo.savax.detector import Savax


def load(
    checkpoint: str | Path, device: str | None = None, encoder: str | Path | None = None, encodes: bool = True
) -> "Savax":
    """Return the detector. `encoder` says where the checkpoint's clip encoder is, if not where it was in training.

    Unless it `encodes`, it only compares stored features, and no encoder is loaded.
    """
    from model_zoo.savax.detector import Savax

    return Savax(checkpoint, device, encoder, encodes)
