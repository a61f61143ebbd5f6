"""One trial: a model on the device, then the same on the CPU in float32, and how far apart they are."""

import gc
import os
import sys
from pathlib import Path
from unittest.mock import patch

import numpy as np
import torch

from benchmarks.gpu_check.bench import LABEL_WIDTH, Bench, Outputs
from benchmarks.gpu_check.table import TRIALS, Trial
from model_zoo.catalog import format_size
from model_zoo.runtime.devices import free_memory

FAILED, SKIPPED, UNCOMPARED = 1, 3, 4
"""Exit statuses. Python's own after an exception is `FAILED` too."""
_CPU = torch.device("cpu")


def run(trial: Trial, device: torch.device, folder: Path, small: bool) -> int:
    """Print what happens, and return the exit status."""
    if not small and _lacks_memory(device, trial):
        return SKIPPED
    found = trial.work(Bench(device, folder, small))
    if device.type == "cuda":
        print(f"  {'most GPU memory':<{LABEL_WIDTH}}{format_size(torch.cuda.max_memory_allocated(device)):>10}")
    if not found:
        return 0
    gc.collect()
    if device.type == "mps":
        torch.mps.empty_cache()  # The CPU's memory is the same.
    if not small and _lacks_memory(_CPU, trial):
        return UNCOMPARED
    with patch.dict(os.environ, CROSSVIEW_FLOAT32="1"):
        expected = trial.work(Bench(_CPU, folder, small, reference=True))
    return 0 if agree(found, expected, trial.tolerance) else FAILED


def agree(found: Outputs, expected: Outputs, tolerance: float) -> bool:
    """Print each output's distance from the CPU's, as a share of how much the CPU's values vary."""
    verdicts = []
    for name, right in expected.items():
        same_shape = found[name].shape == right.shape
        error = np.sqrt(np.mean((found[name] - right) ** 2)) / right.std() if same_shape else np.inf
        verdicts.append(bool(error <= tolerance))
        verdict = "ok" if verdicts[-1] else f"FAILED: over {tolerance:.0%}"
        print(f"  {f'{name}, off the CPU by':<{LABEL_WIDTH}}{error:>10.2%}  {verdict}")
    return all(verdicts)


def _lacks_memory(device: torch.device, trial: Trial) -> bool:
    gigabytes = trial.cpu_gigabytes if device.type == "cpu" else trial.gpu_gigabytes
    if lacking := (free := free_memory(device)) < gigabytes * 1e9:
        print(f"  It needs {gigabytes} GB of memory on {device}, and {format_size(free)} is free.")
    return lacking


if __name__ == "__main__":
    name, device, folder, small = sys.argv[1:]
    sys.exit(run(TRIALS[name], torch.device(device), Path(folder), small == "True"))
