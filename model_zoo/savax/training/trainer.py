"""Takes the optimiser's steps, scores each epoch on unseen pairs, and keeps the best weights."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
import torch
from accelerate.utils import gather_object

from model_zoo.runtime.training import Steps, Training, rate_factor, step_size
from model_zoo.savax import metrics
from model_zoo.savax.records import Prediction, Truth
from model_zoo.savax.training.recipe import Example, Recipe
from model_zoo.savax.training.tasks import Task
from model_zoo.savax.views import LOWEST_TAU

WARM_UP_SHARE = 0.05
VIEW_WARM_UP_EPOCHS = 5
_GRADIENT_LIMITS = {"sampler_": 0.5, "fuser.": 1.0, "view_embed.": 1.0, "": 100.0}
"""On the norm of each part's gradient. A parameter belongs to the first prefix that its name has."""


class Trainer:
    """With `anneal`, the view strength and the temperatures follow their schedules; without, they stay as they are."""

    def __init__(
        self, training: Training, task: Task, examples: Sequence[Example], recipe: Recipe, anneal: bool
    ) -> None:
        accelerator, network = training.accelerator, task.network
        self._training, self._network, self._task = training, network, task
        self._examples, self._recipe, self._anneal = examples, recipe, anneal
        self._weights = {
            name: recipe.error_weight if name.endswith("_error") else weight for name, weight in task.weights.items()
        }
        self._size = step_size(len(examples), recipe.batch_size, accelerator.num_processes)
        self.epoch_steps = math.ceil(len(examples) / self._size)
        self.total = recipe.epochs * self.epoch_steps
        self.merits: list[float] = training.scores.setdefault("merits", [])
        """One for each finished epoch."""

        training.restore(network=network)
        parameters = list(network.to(accelerator.device).parameters())
        groups = [
            {"params": [each for each in parameters if each.ndim > 1], "weight_decay": 5e-4},
            {"params": [each for each in parameters if each.ndim <= 1], "weight_decay": 0},
        ]
        self._objective, self._optimizer = accelerator.prepare(
            task,
            torch.optim.AdamW(groups, recipe.learning_rate, fused=True),
        )
        training.restore(optimizer=self._optimizer)
        self._best: dict[str, Any] = training.saved.pop("best", {})
        self._clipped: dict[str, list[torch.Tensor]] = {}
        for name, value in network.named_parameters():
            self._clipped.setdefault(next(filter(name.startswith, _GRADIENT_LIMITS)), []).append(value)

    @property
    def best_epoch(self) -> int:
        """Counted from 1. Of equals, the latest."""
        if not self._task.picks_best_epoch:
            return len(self.merits)
        return len(self.merits) - int(np.argmax(self.merits[::-1]))

    def steps(self, validation: Sequence[Example]) -> Steps:
        """Take the remaining steps."""
        for epoch in range(len(self.merits), self._recipe.epochs):
            if self.merits and epoch - self.best_epoch >= self._recipe.patience:
                return
            order = np.random.default_rng([self._recipe.seed, epoch]).permutation(len(self._examples))
            batches = np.resize(order, (self.epoch_steps, self._size))
            for place in range(len(self._training.losses) - epoch * self.epoch_steps, self.epoch_steps):
                mine = self._training.own_share(batches[place].tolist())
                self._step([self._examples[index] for index in mine], epoch)
                if place == self.epoch_steps - 1:
                    self._judge(validation)
                best = f", best score {max(self.merits):.3f}" if self.merits else ""
                parts = {"network": self._network, "optimizer": self._optimizer, "best": self._best}
                yield f"epoch {epoch + 1}, loss {sum(self._training.losses[-1]):.2f}{best}", parts

    def restore_best(self) -> None:
        self._network.load_state_dict(self._best["network"])
        self._set_strength(self._best["view_strength"])

    def validate(self, examples: Sequence[Example]) -> metrics.Pairs:
        mine, size = self._training.own_share(examples), self._recipe.batch_size
        pairs: list[tuple[str, tuple[Truth, Prediction]]] = []
        for batch in (mine[start : start + size] for start in range(0, len(mine), size)):
            pairs += zip((example.key for example in batch), self._task.predictions(batch), strict=True)
        return dict(sorted(gather_object(pairs), key=lambda pair: pair[0]))

    def _step(self, batch: Sequence[Example], epoch: int) -> None:
        training, network, step = self._training, self._network, len(self._training.losses)
        training.seed(self._recipe.seed, step)
        self._schedule(step, epoch)
        if not network.training:
            network.train()
        losses, nothing = self._objective(batch), torch.zeros((), device=training.accelerator.device)
        weighted = torch.stack([weight * losses.get(name, nothing).sum() for name, weight in self._weights.items()])
        training.accelerator.backward(weighted.sum())
        for prefix, parameters in self._clipped.items():
            torch.nn.utils.clip_grad_norm_(parameters, _GRADIENT_LIMITS[prefix])
        rate = self._recipe.learning_rate * rate_factor(step, self.total, WARM_UP_SHARE)
        training.step(self._optimizer, rate, weighted.detach())

    @torch.no_grad()
    def _schedule(self, step: int, epoch: int) -> None:
        network, warmth = self._network, min(epoch / VIEW_WARM_UP_EPOCHS, 1)
        if self._anneal:
            self._set_strength(0.2 + 0.8 * warmth)
        if self._anneal and network.settings.sampler:
            for sampler in (network.sampler_exo, network.sampler_ego):
                sampler.tau.fill_(max(0.1, math.exp(-0.001 * step)))
        if network.settings.view_embedding:
            if self._anneal and epoch <= VIEW_WARM_UP_EPOCHS:
                network.view_embed.tau.fill_(1 - 0.9 * warmth)
            # Below its floor the temperature would get no gradient, and never come back.
            network.view_embed.tau.clamp_(min=LOWEST_TAU)

    def _judge(self, validation: Sequence[Example]) -> None:
        scores = metrics.score(self.validate(validation))
        if scores.mean_auprc_error_with_0_9 is None:
            self.merits.append(scores.tiou)
        else:
            self.merits.append(scores.mean_auprc_error_with_0_9 + 0.2 * (scores.video_auprc_error or 0))
        if self.best_epoch == len(self.merits):
            weights = {name: tensor.to("cpu", copy=True) for name, tensor in self._network.state_dict().items()}
            self._best = {"network": weights, "view_strength": self._network.settings.view_strength}

    def _set_strength(self, strength: float) -> None:
        self._network.settings = self._network.settings.model_copy(update={"view_strength": strength})
