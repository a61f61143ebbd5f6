"""What each form of SAVA-X learns from a batch of examples, and how it is tried on unseen ones."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import torch
from torch import Tensor, nn

from model_zoo.imitation import Step
from model_zoo.imitation.alignment.aligner import align
from model_zoo.imitation.detector import checked_steps
from model_zoo.imitation.spans import is_paired, span_in_imitation
from model_zoo.savax.captions import Vocabulary
from model_zoo.savax.grid import thinned
from model_zoo.savax.network import Network
from model_zoo.savax.predictions import judge_steps, predict
from model_zoo.savax.records import Prediction, TrueStep, Truth
from model_zoo.savax.relations import Relations, relate
from model_zoo.savax.step_network import StepNetwork
from model_zoo.savax.training.objective import WEIGHTS, Objective, Targets
from model_zoo.savax.training.recipe import Example

_VARIANTS = 8
"""Each pair is kept with its steps' ends moved in so many ways."""
_SLIP = 0.25
"""The share of a step by which each of its ends is moved at most, since the alignment will not find them exactly."""


class WholeVideos(nn.Module):
    weights = WEIGHTS
    picks_best_epoch = True

    def __init__(self, network: Network, vocabulary: Vocabulary, examples: Sequence[Example]) -> None:
        super().__init__()
        self.network, self._vocabulary = network, vocabulary
        self.objective = Objective(network, [len(example.truth.steps) for example in examples])

    def forward(self, batch: Sequence[Example]) -> dict[str, Tensor]:
        truths, device = [example.truth for example in batch], self.network.query_embed.weight.device
        targets = Targets.of(truths, self._vocabulary, self.network.settings.queries, device)
        return self.objective(*self._rows(batch), targets)

    def predictions(self, batch: Sequence[Example]) -> list[tuple[Truth, Prediction]]:
        durations = [example.truth.duration for example in batch]
        readings = predict(self.network, self._vocabulary, *self._rows(batch), durations)
        return [(example.truth, reading.for_scoring()) for example, reading in zip(batch, readings, strict=True)]

    def _rows(self, batch: Sequence[Example]) -> tuple[list[np.ndarray], list[np.ndarray]]:
        settings = self.network.settings
        imitations = [thinned(example.imitation().rows, settings) for example in batch]
        return imitations, [thinned(example.demonstration().rows, settings) for example in batch]


class AlignedSteps(nn.Module):
    """Learns from the steps as people placed them, and is tried on those that the alignment finds."""

    weights = {"step_error": 1.0}  # noqa: RUF012
    picks_best_epoch = False
    """It hardly overfits, and on a few recordings the best epoch is only the luckiest."""

    def __init__(self, network: StepNetwork, validation: Sequence[Example]) -> None:
        super().__init__()
        self.network = network
        self._found = {example.key: _aligned(example) for example in validation}
        self._variants: dict[str, list[Relations]] = {}

    def forward(self, batch: Sequence[Example]) -> dict[str, Tensor]:
        windows, wrong = [], []
        for example in batch:
            steps = judged_steps(example.timeline)
            # Steps are dropped and shuffled, so that neither their number nor their order tells of an error.
            size = int(torch.randint(1, self.network.settings.queries + 1, ()))
            chosen = torch.randperm(len(steps))[:size].numpy()
            windows.append(self._variant(example, steps)[chosen])
            wrong += [float(steps[number].kind == "wrong") for number in chosen]
        logits = self.network(windows)
        return {"step_error": nn.functional.binary_cross_entropy_with_logits(logits, logits.new_tensor(wrong))}

    def predictions(self, batch: Sequence[Example]) -> list[tuple[Truth, Prediction]]:
        pairs = []
        for example in batch:
            videos = example.demonstration(), example.imitation()
            pairs.append((_how_done(example), judge_steps(self.network, *videos, self._found[example.key])))
        return pairs

    def _variant(self, example: Example, steps: list[Step]) -> Relations:
        if example.key not in self._variants:
            demonstration, imitation = example.demonstration(), example.imitation()
            rng = np.random.default_rng(list(example.key.encode(errors="replace")))
            slipped = ([_slipped(step, imitation.duration, rng) for step in steps] for _ in range(_VARIANTS))
            self._variants[example.key] = [relate(demonstration, imitation, each) for each in slipped]
        return self._variants[example.key][int(torch.randint(_VARIANTS, ()))]


Task = WholeVideos | AlignedSteps


def judged_steps(timeline: Sequence[Step]) -> list[Step]:
    """Return the steps that the aligned form can learn from."""
    return [step for step in timeline if is_paired(step) and step.kind != "uncertain"]


def _aligned(example: Example) -> list[Step]:
    demonstration = example.demonstration()
    shown = checked_steps(example.demo_steps, demonstration.duration)
    return align("", demonstration, example.imitation(), shown).steps


def _slipped(step: Step, duration: float, rng: np.random.Generator) -> Step:
    start, end = span_in_imitation(step)
    moved = (start, end) + (end - start) * rng.uniform(-_SLIP, _SLIP, 2)
    start, end = moved.clip(0, duration).tolist()
    return replace(step, start=start, end=end)


def _how_done(example: Example) -> Truth:
    """Steps that are extra or out of order are the alignment's to find, and no credit to the network."""
    steps = judged_steps(example.timeline)
    true_steps = (TrueStep(*span_in_imitation(step), step.text, step.kind == "wrong") for step in steps)
    return replace(example.truth, steps=tuple(true_steps))
