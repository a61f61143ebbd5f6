"""What a trial is given: where to run, a stopwatch, and pictures."""

import statistics
import time
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any, TypeVar

import cv2
import numpy as np
import torch
from numpy.typing import NDArray

from benchmarks.objectrelator_scenes import draw
from model_zoo.arrays import Image, Mask
from model_zoo.runtime.device_guard import using

Result = TypeVar("Result")
Outputs = dict[str, NDArray[np.float32]]
"""Values to compare with the CPU's. They are taken before any threshold, which would magnify rounding."""
LABEL_WIDTH = 48
ROUNDS = 9
_SIZE = 640, 480


@dataclass(frozen=True)
class Bench:
    device: torch.device
    folder: Path
    """For checkpoints. The run on the CPU finds those that the first run wrote."""
    small: bool
    reference: bool = False
    """This is the run on the CPU, which needs to do only what is compared."""

    def time(self, label: str, work: Callable[[], Result]) -> Result:
        result, seconds = self.timed(work)
        self.say(label, f"{seconds:.3f} s")
        return result

    def median(self, label: str, work: Callable[[Image, Mask], object]) -> None:
        """Time `work` on several shots. They are the same at each call, so a second call finds them encoded."""
        if self.reference:
            return
        shots = [shot(100 + number) for number in range(ROUNDS if self.is_timed else 1)]
        seconds = statistics.median(self.timed(partial(work, *each))[1] for each in shots)
        self.say(label, f"{1000 * seconds:.1f} ms")

    def timed(self, work: Callable[[], Result]) -> tuple[Result, float]:
        began = time.perf_counter()
        result = work()
        if self.device.type != "cpu":
            torch.accelerator.synchronize(self.device)
        return result, time.perf_counter() - began

    @property
    def is_timed(self) -> bool:
        """Whether the times mean anything, and so are worth repeating."""
        return self.device.type != "cpu" and not self.small

    def say(self, label: str, value: str) -> None:
        print(f"  {'CPU, float32: ' * self.reference + label:<{LABEL_WIDTH}}{value:>10}")

    def checkpoint(self, name: str, write: Callable[[Path], object]) -> Path:
        if not (path := self.folder / name).exists():
            write(path)
        return path

    def values(self, tensor: torch.Tensor) -> NDArray[np.float32]:
        with using(self.device, "The check"):
            return tensor.detach().float().cpu().numpy().copy()

    def overhear(self, layer: Any, name: str, outputs: Outputs) -> None:
        """Keep what a layer gives the first time that it runs."""

        def keep(_layer: Any, _inputs: Any, output: torch.Tensor) -> None:
            outputs[name] = self.values(output)
            hook.remove()

        hook = layer.register_forward_hook(keep)


def shot(number: int) -> tuple[Image, Mask]:
    """Return a picture of coloured shapes, and the mask of one. Each number gives another."""
    picture, masks = draw(number, (0, 1, 2), close=False)
    return cv2.resize(picture, _SIZE), cv2.resize(masks[0].view(np.uint8), _SIZE) > 0
