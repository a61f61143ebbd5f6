"""Runs each trial in a process of its own, so that a crash or a hang hides no other, and sums up."""

import argparse
import os
import platform
import subprocess
import sys
import tempfile
import time
from importlib.metadata import version
from pathlib import Path

import psutil
import torch

from benchmarks.gpu_check import trial
from benchmarks.gpu_check.table import TRIALS
from model_zoo import ModelError
from model_zoo.catalog import format_size
from model_zoo.runtime.devices import free_memory, gpu_trouble, pick_device

MINUTES = 9.5
"""For all the trials. Starting takes some of the rest."""
_VERDICTS = {
    0: "ok",
    trial.FAILED: "FAILED",
    trial.SKIPPED: "not run: too little free memory",
    trial.UNCOMPARED: "ran, but the CPU has too little free memory to compare",
}


def main(arguments: list[str]) -> int:
    options = _parse(arguments)
    try:
        device = pick_device(options.device)
    except ModelError as error:
        print(error, file=sys.stderr)
        return 2
    if device.type == "cpu" and not options.device:
        print(f"There is no GPU that PyTorch can use, so nothing was checked. {gpu_trouble()}".strip(), file=sys.stderr)
        return 2
    print(*_machine(device), sep="\n")
    print("The weights are noise" + ", and the networks miniature" * options.small + ".", flush=True)

    names = options.trials or list(TRIALS)
    began, all_shares, shares = time.monotonic(), sum(TRIALS[name].share for name in names), 0
    verdicts = {}
    for name in names:
        print(f"\n{name}: {TRIALS[name].title}", flush=True)
        # Time that one trial leaves goes to the next, and none can take a later one's.
        shares += TRIALS[name].share
        seconds = began + 60 * options.minutes * shares / all_shares - time.monotonic()
        with tempfile.TemporaryDirectory(prefix="gpu-check-") as folder:
            verdicts[name] = _run(command(name, device, Path(folder), options.small), seconds)

    print(f"\nSummary for {device}, after {(time.monotonic() - began) / 60:.1f} minutes")
    for name, verdict in verdicts.items():
        print(f"  {name:<24}{verdict}")
    failed = any(verdict.startswith("FAILED") for verdict in verdicts.values())
    return int(failed or set(verdicts.values()) == {_VERDICTS[trial.SKIPPED]})


def command(name: str, device: torch.device, folder: Path, small: bool) -> list[str]:
    return [
        sys.executable,
        "-u",
        "-X",
        "faulthandler",
        "-m",
        trial.__name__,
        name,
        str(device),
        str(folder),
        str(small),
    ]


def _parse(arguments: list[str]) -> argparse.Namespace:
    parser = argparse.ArgumentParser("python -m benchmarks.gpu_check")
    parser.add_argument("trials", nargs="*", help=f"By default all: {', '.join(TRIALS)}.")
    parser.add_argument("--device", help="Such as cuda:1. With cpu, the CPU stands in for a GPU.")
    parser.add_argument("--minutes", type=float, default=MINUTES, help="The time for all the trials.")
    parser.add_argument("--small", action="store_true", help="Use miniature networks.")
    options = parser.parse_args(arguments)
    if unknown := set(options.trials) - set(TRIALS):
        parser.error(f"There is no trial called {min(unknown)}. Choose from {', '.join(TRIALS)}.")
    return options


def _machine(device: torch.device) -> list[str]:
    packages = ", ".join(f"{name} {version(name)}" for name in ("transformers", "accelerate"))
    memory = format_size(psutil.virtual_memory().available)
    if device.type == "cuda":
        major, minor = torch.cuda.get_device_capability(device)
        name = f"{torch.cuda.get_device_name(device)}, compute capability {major}.{minor}"
    else:
        name = "standing in: no GPU is checked" if device.type == "cpu" else platform.machine()
    return [
        f"{platform.platform()}, {torch.get_num_threads()} cores, {memory} free",
        f"Python {platform.python_version()}, torch {torch.__version__}, {packages}",
        f"{device}: {name}, {format_size(free_memory(device))} free",
    ]


def _run(command: list[str], seconds: float) -> str:
    offline = os.environ | {"HF_HUB_OFFLINE": "1"}
    try:
        status = subprocess.run(command, stderr=subprocess.STDOUT, env=offline, timeout=seconds).returncode
    except subprocess.TimeoutExpired:
        return f"FAILED: stopped after {seconds:.0f} s. On a slow CPU, allow more with --minutes."
    return _VERDICTS.get(status, f"FAILED: the process died with status {status}")
