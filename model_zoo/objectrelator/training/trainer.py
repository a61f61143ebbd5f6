"""Takes the optimiser's steps, and scores the network on pairs that it has not seen."""

from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import nullcontext
from dataclasses import dataclass
from functools import partial

import torch

from model_zoo.arrays import iou
from model_zoo.objectrelator.matcher import ObjectRelator
from model_zoo.objectrelator.network import Network
from model_zoo.objectrelator.prompt import Prompt
from model_zoo.objectrelator.training.objective import Example, Objective
from model_zoo.objectrelator.training.recipe import Recipe, Stage
from model_zoo.pairs import Pair
from model_zoo.runtime.training import Steps, Training

_GRADIENT_LIMIT = 1.0
_PIXELS_AT_ONCE = 1024**2
"""A batch is read in parts of this many pixels, so its size does not decide the memory needed."""


@dataclass
class Trainer:
    training: Training
    """Each row of its losses has the step's stage, then `LOSSES`."""
    network: Network
    prompt: Prompt
    recipe: Recipe

    def steps(self, stages: list[Stage]) -> Steps:
        """Take the remaining steps."""
        self.training.restore(network=self.network)
        for stage in stages:
            done = sum(number == stage.number for number, *_ in self.training.losses)
            if done < len(stage.batches):
                yield from self._stage(stage, done)
                self.training.accelerator.free_memory()

    def validate(self, pairs: list[Pair]) -> float:
        matcher = ObjectRelator(self.network, self.prompt, "The model in training")
        ious = []
        for pair in self.training.own_share(pairs):
            matches = matcher.match_many(pair.query.image(), pair.query.masks(), pair.target.image(), pair.texts)
            ious += [iou(m.candidates[0].mask, truth) for m, truth in zip(matches, pair.target.masks(), strict=True)]
        accelerator = self.training.accelerator
        total = accelerator.reduce(torch.tensor(float(sum(ious)), device=accelerator.device), "sum")
        return float(total) / sum(len(pair.texts) for pair in pairs)

    def _stage(self, stage: Stage, first: int) -> Steps:
        training, recipe, network = self.training, self.recipe, self.network
        accelerator = training.accelerator
        # The network stays in evaluation mode: batches are read a pair at a time, too few for batch statistics.
        trained = [value.requires_grad_(stage.trains(name)) for name, value in network.named_parameters()]
        trained = [value for value in trained if value.requires_grad]
        objective, optimizer = accelerator.prepare(
            Objective(network, self.prompt, recipe.xobjalign and stage.number == 2, recipe.points),
            torch.optim.AdamW(trained, recipe.learning_rate, weight_decay=0, fused=True),
        )
        if not first:
            training.saved.clear()  # The last stage's optimiser.
        training.restore(optimizer=optimizer, scaler=accelerator.scaler)
        parts = {"optimizer": optimizer, "scaler": accelerator.scaler, "network": network}

        at_once = max(1, _PIXELS_AT_ONCE // network.settings.image_size**2)
        for step, examples in enumerate(self._examples(stage, first), first):
            training.seed(recipe.seed, stage.number, step)
            objects = sum(len(pair.texts) for pair in stage.batch(step)) / accelerator.num_processes
            losses = torch.zeros((), device=accelerator.device)
            for start in range(0, len(examples), at_once):
                with accelerator.no_sync(objective) if start + at_once < len(examples) else nullcontext():
                    share = objective(examples[start : start + at_once], objects, len(examples))
                    accelerator.backward(share.sum())
                losses = losses + share.detach()
            accelerator.clip_grad_norm_(trained, _GRADIENT_LIMIT)
            training.step(optimizer, recipe.learning_rate * stage.rate_factor(step), losses, stage.number)
            yield f"stage {stage.number}, loss {sum(training.losses[-1][1:]):.2f}", parts

    def _examples(self, stage: Stage, first: int) -> Iterator[list[Example]]:
        """Yield this process's examples for each step, decoding the next step's frames meanwhile."""
        read = partial(Example.read, prompt=self.prompt, side=self.network.settings.image_size)
        with ThreadPoolExecutor(4) as threads:

            def begin(step: int) -> Iterator[Example]:
                pairs = self.training.own_share(stage.batch(step)) if step < len(stage.batches) else []
                return threads.map(read, pairs)

            coming = begin(first)
            for step in range(first, len(stage.batches)):
                examples, coming = list(coming), begin(step + 1)
                yield examples
