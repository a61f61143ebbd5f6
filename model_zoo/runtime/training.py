"""What all training runs share: a folder that they can resume from, seeds, and the rate's schedule."""

import json
import math
import pickle
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import Any, TypeVar

import numpy as np
import plotly.graph_objects as go
import torch
from accelerate import Accelerator, DistributedDataParallelKwargs

from model_zoo.errors import ModelError
from model_zoo.runtime.tensor_files import saving

Item = TypeVar("Item")

RUN, RESUME, PLOT = "training.json", "resume.pt", "loss.html"

Progress = Callable[[int, int, str], None]
"""Takes the steps done, the steps in all, and a few words on the state of the run."""


class Journal:
    """`run` holds all that decides the result. A folder that is not empty must hold this very run, unfinished.

    Every process keeps a journal. Only the first one's writes files and reports progress.
    """

    def __init__(self, folder: Path, run: dict[str, Any], accelerator: Accelerator, progress: Progress) -> None:
        self.folder = folder
        self._run = json.loads(json.dumps(run | {"processes": accelerator.num_processes}))
        self._accelerator, self._progress = accelerator, progress
        self._writes = accelerator.is_main_process
        self.losses: list[list[float]] = []
        """A row for each step taken."""
        self.marks: dict[str, Any] = {}
        """Scores from along the way."""
        self.state: dict[str, Any] = {}
        """What the last save held of the network and the optimiser."""

        require_room(folder)
        if (folder / RESUME).exists():
            self._resume()

    def begin(self) -> None:
        # The others must have read the folder as it was.
        self._accelerator.wait_for_everyone()
        if self._writes:
            self.folder.mkdir(parents=True, exist_ok=True)
            (self.folder / RUN).write_text(json.dumps(self._run, indent=2), encoding="utf-8")

    def report(self, total: int, words: str) -> None:
        if self._writes:
            self._progress(len(self.losses), total, words)

    def save(self, state: dict[str, Any]) -> None:
        if self._writes:
            with saving(self.folder / RESUME) as draft:
                torch.save({"run": self._run, "losses": self.losses, "marks": self.marks, "state": state}, draft)

    def plot(self, names: Iterable[str], rows: Sequence[Sequence[float]], first_stage: int = 0) -> None:
        """Draw the named losses of each step. A line follows the `first_stage` steps, if a second stage does."""
        if not self._writes:
            return
        curves = {"total": list(map(sum, rows)), **dict(zip(names, zip(*rows, strict=True), strict=True))}
        figure = go.Figure([go.Scatter(y=values, x0=1, name=name) for name, values in curves.items() if any(values)])
        if 0 < first_stage < len(rows):
            figure.add_vline(first_stage + 0.5, line_dash="dot", annotation_text="stage 2")
        figure.update_layout(title="Training loss", xaxis_title="step", yaxis_title="loss", template="simple_white")
        figure.write_html(self.folder / PLOT)

    def finish(self, write_model: Callable[[], None], results: dict[str, Any]) -> None:
        """The last save is deleted only once the model is written."""
        self.state.clear()
        if self._writes:
            write_model()
            whole = self._run | self.marks | results | {"steps": len(self.losses)}
            (self.folder / RUN).write_text(json.dumps(whole, indent=2), encoding="utf-8")
            (self.folder / RESUME).unlink(missing_ok=True)
        self._accelerator.end_training()

    def _resume(self) -> None:
        path = self.folder / RESUME
        try:
            saved = torch.load(path, map_location="cpu", weights_only=True)
        except (pickle.UnpicklingError, RuntimeError, OSError, EOFError):
            raise ModelError(f"{path} is damaged. Delete it to start this run again.") from None
        if changed := [key for key, value in self._run.items() if saved["run"].get(key) != value]:
            raise ModelError(
                f"{self.folder} holds an unfinished run that differs in {', '.join(changed).replace('_', ' ')}. "
                f"Repeat it as {RUN} there describes, choose another folder, or delete {RESUME} to start again."
            )
        self.losses, self.marks, self.state = saved["losses"], saved["marks"], saved["state"]


def require_room(folder: Path) -> None:
    """Require a new or empty folder, or one with an unfinished run."""
    if any(folder.glob("*.safetensors")):
        raise ModelError(f"{folder} already holds a model. Choose another folder for the result.")
    if folder.exists() and any(folder.iterdir()) and not any((folder / name).exists() for name in (RUN, RESUME)):
        raise ModelError(f"{folder} is not empty. Choose a new folder for the result.")


def make_accelerator(device: torch.device, precision: str = "no") -> Accelerator:
    # Some parts sit out some batches or ablations, as MCFuse does a batch without text.
    sharing = DistributedDataParallelKwargs(find_unused_parameters=True, gradient_as_bucket_view=True)
    accelerator = Accelerator(cpu=device.type == "cpu", mixed_precision=precision, kwargs_handlers=[sharing])
    # One process trains on whichever card is the current one. Of several, each has been given its own.
    if device.type == "cuda" and accelerator.device.index is None:
        torch.cuda.set_device(device.index or 0)
    return accelerator


def step_size(examples: int, batch_size: int, processes: int) -> int:
    """Return how many examples a step reads in all. Each process gets equally many."""
    return processes * min(batch_size, math.ceil(examples / processes))


def own_share(accelerator: Accelerator, items: Sequence[Item]) -> Sequence[Item]:
    return items[accelerator.process_index :: accelerator.num_processes]


def seed_step(accelerator: Accelerator, *place: int) -> None:
    """Seed torch from the run's seed and the step, so that a resumed run needs no generator's state."""
    torch.manual_seed(int(np.random.SeedSequence([*place, accelerator.process_index]).generate_state(1)[0]))


def rate_factor(step: int, steps: int, warm_up_share: float) -> float:
    """A linear warm-up and a cosine decay. Neither reaches zero, so that a run of a few steps wastes none."""
    warm_up = math.ceil(warm_up_share * steps)
    if step < warm_up:
        return (step + 1) / warm_up
    return (1 + math.cos(math.pi * (step - warm_up) / (steps - warm_up))) / 2


def mean_losses(accelerator: Accelerator, losses: torch.Tensor) -> list[float]:
    """Average one step's losses over the processes."""
    values = accelerator.reduce(losses, "mean").tolist()
    if not math.isfinite(sum(values)):
        raise ModelError("The loss is no longer a number. Start again with a lower learning rate.")
    return values
