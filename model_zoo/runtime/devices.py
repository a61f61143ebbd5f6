"""Picks the device that models run on, and the precision that is quickest there."""

import logging
import os
import re
import shutil
import sys
from functools import cache
from typing import NamedTuple

import psutil
import torch

from model_zoo.errors import ModelError
from model_zoo.runtime import int8
from model_zoo.runtime.private_names import cpu_has_bfloat16

_USUAL_BUILD, _OLDEST_BUILD = "cu130", "cu126"


class Precision(NamedTuple):
    dtype: torch.dtype
    quantized: bool
    """Whether an image encoder's large products are in int8."""


def pick_device(name: str | None = None) -> torch.device:
    """Return the named device, or the best one at hand."""
    if name == "cpu":
        return torch.device(name)
    gpus = _usable_gpus()
    if not name:
        if not gpus and (cause := gpu_trouble()):
            _warn_once(f"Running on the CPU. {cause}")
        return torch.device([*gpus, "cpu"][0])
    if name not in gpus:
        choices = ", ".join(["cpu", *gpus])
        raise ModelError(f"This machine has no device called {name!r}. Choose from {choices}. {gpu_trouble()}".strip())
    return torch.device(name)


def device_names() -> list[str]:
    """Return each device that can be chosen, once."""
    gpus = _usable_gpus()
    numbered = [name for name in gpus if ":" in name]
    return ["cpu", *(numbered if len(numbered) > 1 else gpus[:1])]


def gpu_trouble() -> str:
    """Say why an NVIDIA GPU of this machine cannot be used, and what to do. It is empty if there is none such."""
    if gpu := torch.accelerator.current_accelerator(check_available=True):
        for card in (torch.device(gpu.type, index) for index in range(torch.accelerator.device_count())):
            if not _has_kernels(card):
                return _explain_kernels(card)
        return ""
    # The driver installs this program, on Linux and on Windows.
    if not shutil.which("nvidia-smi") or os.environ.get("CUDA_VISIBLE_DEVICES") in ("", "-1"):
        return ""
    if not torch.version.cuda:
        return f"This PyTorch was built without CUDA. For the NVIDIA GPU, run {_install(_USUAL_BUILD)}."
    return (
        f"The NVIDIA driver offers no GPU to this PyTorch, which needs CUDA {torch.version.cuda}. "
        f"If `nvidia-smi` shows an older CUDA, update the driver or run {_install(_OLDEST_BUILD)}."
    )


def free_memory(device: torch.device) -> int:
    """Return how many more bytes this process can put on `device` now."""
    if device.type == "cuda":
        spare = torch.cuda.memory_reserved(device) - torch.cuda.memory_allocated(device)
        return torch.cuda.mem_get_info(device)[0] + spare
    free = psutil.virtual_memory().available
    if device.type == "mps":
        return min(free, torch.mps.recommended_max_memory() - torch.mps.driver_allocated_memory())
    return free


@cache
def budget(device: torch.device) -> int:
    """Return the bytes that were free when first asked, so that loading one default model does not change the next."""
    return free_memory(device)


def fast_dtype(device: torch.device) -> torch.dtype:
    """Return bfloat16 where the hardware computes in it, else float32. `CROSSVIEW_FLOAT32=1` forces float32."""
    if _float32_is_forced():
        return torch.float32
    if device.type == "cuda":
        native = torch.cuda.get_device_capability(device)[0] >= 8
    else:
        native = device.type == "cpu" and cpu_has_bfloat16()
    return torch.bfloat16 if native else torch.float32


def fast_precision(device: torch.device) -> Precision:
    """A processor with no bfloat16 takes int8 if it can, unless float32 is forced."""
    dtype = fast_dtype(device)
    lacks_bfloat16 = device.type == "cpu" and dtype == torch.float32 and not _float32_is_forced()
    return Precision(dtype, lacks_bfloat16 and int8.is_supported())


def half_dtype(device: torch.device) -> torch.dtype:
    """Return the precision for a model that was trained in float16, which only a GPU is quick in."""
    return fast_dtype(device) if device.type == "cpu" or _float32_is_forced() else torch.float16


def _float32_is_forced() -> bool:
    return os.environ.get("CROSSVIEW_FLOAT32") == "1"


def _usable_gpus() -> list[str]:
    """Return their names, the default first. A name without a number stands for the first card."""
    gpu = torch.accelerator.current_accelerator(check_available=True)
    if not gpu:
        return []
    cards = (torch.device(gpu.type, index) for index in range(torch.accelerator.device_count()))
    names = [str(card) for card in cards if _has_kernels(card)]
    return [gpu.type, *names] if f"{gpu.type}:0" in names else names


def _has_kernels(card: torch.device) -> bool:
    """Machine code runs on later cards of its own generation, and PTX (`compute_`) on all later cards."""
    if card.type != "cuda" or not (builds := _builds()):
        return True
    own = torch.cuda.get_device_capability(card)
    return any(built <= own and (kind == "compute" or built[0] == own[0]) for kind, built in builds)


def _builds() -> list[tuple[str, tuple[int, int]]]:
    """Return the compute capabilities that PyTorch was built for. AMD's builds have none."""
    found = re.findall(r"(sm|compute)_(\d+)(\d)", " ".join(torch.cuda.get_arch_list()))
    return [(kind, (int(major), int(minor))) for kind, major, minor in found]


def _explain_kernels(card: torch.device) -> str:
    major, minor = own = torch.cuda.get_device_capability(card)
    age, build = ("old", _OLDEST_BUILD) if own < min(built for _, built in _builds()) else ("new", _USUAL_BUILD)
    return (
        f"The {torch.cuda.get_device_name(card)} ({card}, compute capability {major}.{minor}) is too {age} "
        f"for this PyTorch. Try {_install(build)}."
    )


def _install(build: str) -> str:
    """Return the command that puts another build of this same PyTorch into this same environment."""
    packages = f"torch=={torch.__version__.split('+')[0]} torchvision"
    index = f"https://download.pytorch.org/whl/{build}"
    return f"`{sys.executable} -m pip install --force-reinstall {packages} --index-url {index}`"


@cache
def _warn_once(message: str) -> None:
    logging.getLogger(__name__).warning(message)
