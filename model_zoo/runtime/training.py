"""What every training shares: its processes, a folder that it can resume from, seeds, and the rate's schedule."""

import json
import math
import pickle
from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeVar

import numpy as np
import plotly.graph_objects as go
import torch
from accelerate import Accelerator, DistributedDataParallelKwargs

from model_zoo.errors import ModelError
from model_zoo.runtime.devices import pick_device
from model_zoo.runtime.private_names import forget_accelerator
from model_zoo.runtime.tensor_files import saving

Item = TypeVar("Item")

RECORD, RESUME, PLOT = "training.json", "resume.pt", "loss.html"

Progress = Callable[[int, int, str], None]
"""Takes the steps done, the steps in all, and a few words on the state of the training."""

Steps = Iterator[tuple[str, dict[str, Any]]]
"""After each step: a few words on it, and what a save must hold, as plain values or things with a `state_dict`."""


@dataclass(frozen=True)
class Setup:
    """Where a training works and writes. The folder must be new, empty, or that of a stopped training."""

    folder: Path
    progress: Progress
    save_every: int
    device: str | None

    def __post_init__(self) -> None:
        if holds_a_model(self.folder):
            raise ModelError(f"{self.folder} already holds a model. Choose another folder for the result.")
        names = {path.name for path in self.folder.iterdir()} if self.folder.exists() else set()
        if names and names.isdisjoint((RECORD, RESUME)):
            raise ModelError(f"{self.folder} is not empty. Choose a new folder for the result.")


class Training:
    """`inputs` holds all that decides the result. A stopped training in the folder goes on, if it had the same.

    Every process has one. Only the first one's writes files and reports progress.
    """

    def __init__(self, setup: Setup, inputs: dict[str, Any], precision: str = "no") -> None:
        self.accelerator = make_accelerator(pick_device(setup.device), precision)
        self.is_first = self.accelerator.is_main_process
        self._setup, self._folder = setup, setup.folder
        self._inputs = json.loads(json.dumps(inputs | {"processes": self.accelerator.num_processes}))
        self.losses: list[list[float]] = []
        """A row for each step taken."""
        self.scores: dict[str, Any] = {}
        """From along the way."""
        self.saved: dict[str, Any] = {}
        """What the last save held, and has not been restored."""
        if (self._folder / RESUME).exists():
            self._resume()

    def begin(self) -> None:
        # The others must have read the folder as it was.
        self.accelerator.wait_for_everyone()
        self._record({})

    def restore(self, **parts: Any) -> None:
        for name, part in parts.items():
            if state := self.saved.pop(name, None):
                part.load_state_dict(state)

    def own_share(self, items: Sequence[Item]) -> Sequence[Item]:
        return items[self.accelerator.process_index :: self.accelerator.num_processes]

    def seed(self, *place: int) -> None:
        """Seed torch from the recipe's seed and the step, so that resuming needs no generator's state."""
        torch.manual_seed(int(np.random.SeedSequence([*place, self.accelerator.process_index]).generate_state(1)[0]))

    def step(self, optimizer: torch.optim.Optimizer, rate: float, losses: torch.Tensor, *labels: int) -> None:
        """Apply the gradients. The step's row is its `labels`, then `losses` averaged over the processes."""
        values = self.accelerator.reduce(losses, "mean").tolist()
        if not math.isfinite(sum(values)):
            raise ModelError("The loss is no longer a number. Start again with a lower learning rate.")
        for group in optimizer.param_groups:
            group["lr"] = rate
        optimizer.step()
        optimizer.zero_grad()
        self.losses.append([*labels, *values])

    def follow(self, steps: Steps, total: int, plot: Callable[[], None], plot_every: int | None = None) -> None:
        """Take the steps, and save, plot and report on the way."""
        for words, parts in steps:
            done = len(self.losses)
            if due := done % self._setup.save_every == 0 and done < total:
                self._save(parts)
            if due or (plot_every and done % plot_every == 0):
                plot()
            self.report(total, words)
            del parts  # A finished stage's optimiser must go before the next one is made.
        plot()

    def report(self, total: int, words: str) -> None:
        if self.is_first:
            self._setup.progress(len(self.losses), total, words)

    def plot(self, names: Collection[str], first_stage: int = 0) -> None:
        """Draw the named losses, which end each row. A line follows the `first_stage` steps, if a second stage does."""
        if not self.is_first:
            return
        rows = [row[-len(names) :] for row in self.losses]
        curves = {"total": list(map(sum, rows)), **dict(zip(names, zip(*rows, strict=True), strict=True))}
        figure = go.Figure([go.Scatter(y=values, x0=1, name=name) for name, values in curves.items() if any(values)])
        if 0 < first_stage < len(rows):
            figure.add_vline(first_stage + 0.5, line_dash="dot", annotation_text="stage 2")
        figure.update_layout(title="Training loss", xaxis_title="step", yaxis_title="loss", template="simple_white")
        figure.write_html(self._folder / PLOT)

    def finish(self, write_model: Callable[[Path], None], results: dict[str, Any]) -> None:
        """The last save is deleted only once the model is written."""
        self.saved.clear()
        if self.is_first:
            write_model(self._folder)
            self._record(self.scores | results | {"steps": len(self.losses)})
            (self._folder / RESUME).unlink(missing_ok=True)
        self.accelerator.end_training()

    def _record(self, results: dict[str, Any]) -> None:
        if self.is_first:
            self._folder.mkdir(parents=True, exist_ok=True)
            (self._folder / RECORD).write_text(json.dumps(self._inputs | results, indent=2), encoding="utf-8")

    def _save(self, parts: dict[str, Any]) -> None:
        if self.is_first:
            state = {name: part.state_dict() if hasattr(part, "state_dict") else part for name, part in parts.items()}
            with saving(self._folder / RESUME) as draft:
                torch.save({"run": self._inputs, "losses": self.losses, "marks": self.scores, "state": state}, draft)

    def _resume(self) -> None:
        path = self._folder / RESUME
        try:
            saved = torch.load(path, map_location="cpu", weights_only=True)
        except (pickle.UnpicklingError, RuntimeError, OSError, EOFError):
            raise ModelError(f"{path} is damaged. Delete it to start this training again.") from None
        if changed := [key for key, value in self._inputs.items() if saved["run"].get(key) != value]:
            raise ModelError(
                f"{self._folder} holds an unfinished training that differs in {', '.join(changed).replace('_', ' ')}. "
                f"Repeat it as {RECORD} there describes, choose another folder, or delete {RESUME} to start again."
            )
        self.losses, self.scores, self.saved = saved["losses"], saved["marks"], saved["state"]


def holds_a_model(folder: Path) -> bool:
    return any(folder.glob("*.safetensors"))


def make_accelerator(device: torch.device, precision: str = "no") -> Accelerator:
    forget_accelerator()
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


def rate_factor(step: int, steps: int, warm_up_share: float) -> float:
    """A linear warm-up and a cosine decay. Neither reaches zero, so that a training of a few steps wastes none."""
    warm_up = math.ceil(warm_up_share * steps)
    if step < warm_up:
        return (step + 1) / warm_up
    return (1 + math.cos(math.pi * (step - warm_up) / (steps - warm_up))) / 2
