"""Makes torch answer as on a machine with NVIDIA cards. Nothing can run on them."""

from functools import cache

import torch

from model_zoo.runtime import devices

CUDA_13 = "sm_75 sm_80 sm_86 sm_90 sm_100 sm_120"


def install_cards(monkeypatch, *capabilities, free=24e9, builds=CUDA_13):
    """`free` is in bytes, of 80 GB."""
    monkeypatch.setattr(torch.accelerator, "current_accelerator", lambda **_: torch.device("cuda"))
    monkeypatch.setattr(torch.accelerator, "device_count", lambda: len(capabilities))
    monkeypatch.setattr(torch.cuda, "get_arch_list", builds.split)
    monkeypatch.setattr(torch.cuda, "get_device_capability", lambda card: capabilities[card.index or 0])
    monkeypatch.setattr(torch.cuda, "get_device_name", lambda card: "GeForce")
    monkeypatch.setattr(torch.cuda, "mem_get_info", lambda card: (int(free), int(80e9)))
    monkeypatch.setattr(devices, "budget", cache(devices.free_memory))
