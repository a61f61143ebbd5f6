"""NVIDIA cards: a real one if the machine has it, and pretended ones, on which nothing can run."""

from functools import cache

import pytest
import torch

from model_zoo.runtime import devices

CUDA_13 = "sm_75 sm_80 sm_86 sm_90 sm_100 sm_120"
needs_a_card = pytest.mark.skipif(not torch.cuda.is_available(), reason="There is no NVIDIA GPU.")
DEVICES = ["cpu", pytest.param("cuda", marks=needs_a_card)]


def install_cards(monkeypatch, *capabilities, free=24e9, builds=CUDA_13):
    """`free` is in bytes, of 80 GB."""
    monkeypatch.setattr(torch.accelerator, "current_accelerator", lambda **_: torch.device("cuda"))
    monkeypatch.setattr(torch.accelerator, "device_count", lambda: len(capabilities))
    monkeypatch.setattr(torch.cuda, "get_arch_list", builds.split)
    monkeypatch.setattr(torch.cuda, "get_device_capability", lambda card: capabilities[card.index or 0])
    monkeypatch.setattr(torch.cuda, "get_device_name", lambda card: "GeForce")
    monkeypatch.setattr(torch.cuda, "mem_get_info", lambda card: (int(free), int(80e9)))
    for name in ("memory_reserved", "memory_allocated"):
        monkeypatch.setattr(torch.cuda, name, lambda card: 0)
    monkeypatch.setattr(devices, "budget", cache(devices.free_memory))
