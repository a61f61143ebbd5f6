"""Reads files of tensors strictly, and writes them whole or not at all."""

import pickle
from argparse import Namespace
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import torch
from safetensors import SafetensorError

from model_zoo.errors import ModelError
from model_zoo.runtime.atomic_files import replacing

Shapes = Mapping[str, tuple[int, ...]]


@contextmanager
def intact(path: Path) -> Iterator[None]:
    try:
        yield
    except pickle.UnpicklingError:
        raise ModelError(f"{path} is a pickle that needs code to load, which is unsafe. Use safetensors.") from None
    except (SafetensorError, RuntimeError, OSError, EOFError, AttributeError) as error:
        raise ModelError(f"{path} is cut off or damaged. Download it again.") from error


def read_pickled(path: Path) -> Any:
    """Read what `torch.save` wrote, if it is only tensors, plain values and a training script's arguments."""
    with intact(path), torch.serialization.safe_globals([Namespace]):
        try:
            return torch.load(path, map_location="cpu", weights_only=True)
        except (LookupError, ValueError) as error:
            raise ModelError(f"{path} is not a file of PyTorch weights.") from error


def require_fit(source: object, model: str, found: Shapes, known: Shapes, needed: Iterable[str]) -> None:
    """Require every `needed` tensor, and that each one `found` is `known` with that shape."""
    faults = [f"{name} is missing" for name in needed if name not in found and "num_batches" not in name]
    for name, shape in found.items():
        if name not in known:
            faults.append(f"{name} is not one of {model}'s tensors")
        elif shape != known[name]:
            faults.append(f"{name} has the shape {list(shape)} instead of {list(known[name])}")
    if faults:
        more = f"; and {len(faults) - 3} more" if len(faults) > 3 else ""
        raise ModelError(f"{source} does not fit {model}: {'; '.join(faults[:3])}{more}.")


@contextmanager
def saving(path: Path) -> Iterator[Path]:
    """Like `replacing`, for torch and safetensors, which raise errors of their own when a write fails."""
    try:
        with replacing(path) as draft:
            yield draft
    except (RuntimeError, SafetensorError) as error:
        raise ModelError(f"Cannot write {path}. Is the disk full? ({error})") from error
