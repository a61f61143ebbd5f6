"""Turns the heads' outputs into steps."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import torch

from model_zoo.imitation import Features, Step
from model_zoo.imitation.spans import is_paired, span_in_imitation
from model_zoo.savax.captions import Vocabulary
from model_zoo.savax.network import Network
from model_zoo.savax.records import Guess, Prediction
from model_zoo.savax.relations import relate
from model_zoo.savax.step_network import StepNetwork


@dataclass(frozen=True)
class Candidate:
    guess: Guess
    sentence_score: float
    """The log-probability of its caption, which has so many `words`."""
    words: int

    @property
    def joint_score(self) -> float:
        return self.guess.confidence + self.sentence_score / (self.words**2 + 1e-5)


@dataclass(frozen=True)
class Reading:
    """All that the network says of one pair."""

    error_score: float
    count: int
    candidates: list[Candidate]
    kept: list[int]
    demo_kept: list[int]
    """The rows that the samplers kept."""

    def for_scoring(self) -> Prediction:
        """The paper's choice of steps, which also weighs how sure each caption is."""
        return self._best(sorted(self.candidates, key=lambda each: -each.joint_score))

    def for_showing(self) -> Prediction:
        return self._best(sorted(self.candidates, key=lambda each: -each.guess.confidence))

    def _best(self, ranked: list[Candidate]) -> Prediction:
        chosen = sorted((each.guess for each in ranked[: self.count]), key=lambda guess: guess.start)
        return Prediction(self.error_score, tuple(chosen))


@torch.inference_mode()
def predict(
    network: Network,
    vocabulary: Vocabulary,
    ego: Sequence[np.ndarray],
    exo: Sequence[np.ndarray],
    durations: Sequence[float],
) -> list[Reading]:
    """Take rows x `feature_width` float32 for each video, and the imitations' seconds."""
    if network.settings.padding_counts and len(ego) > 1:
        alone = zip(ego, exo, durations, strict=True)
        return [predict(network, vocabulary, [ego], [exo], [seconds])[0] for ego, exo, seconds in alone]
    output = network.eval()(ego, exo)
    ids, sentence_scores = network.captioner.write(output.queries[-1].flatten(0, 1))
    centres, lengths = output.boxes[-1].unbind(2)
    starts, ends = (centres - lengths / 2).clamp(0, 1), (centres + lengths / 2).clamp(0, 1)
    errors, confidences = (-output.step_correct[-1]).sigmoid(), output.is_step[-1].sigmoid()
    numbers = torch.stack([starts, ends, errors, confidences, sentence_scores.view_as(starts)], 2).tolist()
    captions, readings = ids.unflatten(0, starts.shape).tolist(), []
    streams = output.encoded.ego, output.encoded.exo
    for pair, seconds in enumerate(durations):
        candidates = []
        for (start, end, error, confidence, sentence_score), words in zip(numbers[pair], captions[pair], strict=True):
            guess = Guess(start * seconds, end * seconds, error, vocabulary.decode(words), confidence)
            candidates.append(Candidate(guess, sentence_score, len(words) - words.count(0)))
        kept, demo_kept = (each.index[pair, : each.lengths[pair]].tolist() for each in streams)
        overall, count = (-output.video_correct[-1, pair]).sigmoid(), output.counts[-1, pair].argmax()
        readings.append(Reading(float(overall), max(int(count), 1), candidates, kept, demo_kept))
    return readings


def judge_steps(
    network: StepNetwork, demonstration: Features, imitation: Features, steps: Sequence[Step]
) -> Prediction:
    """Return a guess for each step that both videos have. The imitation scores as its worst step does."""
    paired = list(filter(is_paired, steps))
    if not paired:
        return Prediction(0, ())
    scores = network.error_scores(relate(demonstration, imitation, paired))
    guesses = (Guess(*span_in_imitation(step), score, step.text) for step, score in zip(paired, scores, strict=True))
    return Prediction(max(scores), tuple(guesses))
