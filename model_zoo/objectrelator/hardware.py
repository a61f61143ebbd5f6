"""What ObjectRelator needs of a device."""

import os

import torch

from model_zoo.catalog import GPUS
from model_zoo.runtime.devices import free_memory, gpu_trouble, half_dtype, pick_device

NEEDED_GIB = 5.0


def shortfall(device: str | None) -> str | None:
    """Say why ObjectRelator would be a poor default on `device`, or return None if it suits."""
    chosen = pick_device(device)
    if chosen.type not in GPUS:
        return gpu_trouble() or "No GPU is in use, and ObjectRelator is slow without one."
    if (free := free_memory(chosen)) < NEEDED_GIB * 2**30:
        return f"The GPU has {free / 2**30:.1f} GiB free, and ObjectRelator needs {NEEDED_GIB:.0f}."
    return None


def precision(device: torch.device) -> torch.dtype:
    """GPUs get float16, as in training. bfloat16 changes masks, so a CPU uses it only if asked."""
    if device.type == "cpu" and os.environ.get("CROSSVIEW_BFLOAT16") != "1":
        return torch.float32
    return half_dtype(device)
