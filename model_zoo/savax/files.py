"""Finds a checkpoint's weights, without importing any model code."""

from pathlib import Path

from model_zoo.errors import ModelError
from model_zoo.runtime.weights import to_path

CARD, WEIGHTS = "savax.json", "savax.safetensors"
_NAMES = (WEIGHTS, "model-best.pth", "model-last.pth")


def weights_file(checkpoint: str | Path) -> Path:
    """Take a checkpoint's folder, or its weights."""
    path = to_path(checkpoint)
    for found in (path, *(path / name for name in _NAMES)):
        if found.is_file() and (found.name == WEIGHTS or found.suffix in (".pth", ".pt")):
            return found
    if (path / "resume.pt").is_file():
        raise ModelError(f"Training in {path} has not finished. Repeat the training command to resume it.")
    raise ModelError(
        f"{path} is not a SAVA-X checkpoint: a folder that holds {', '.join(_NAMES[:-1])} or {_NAMES[-1]}."
    )
