"""Puts the network's scores on the steps that the alignment found, or makes a timeline of its own steps."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from itertools import groupby, pairwise

import numpy as np

from model_zoo.imitation import THRESHOLD, Features, Step, Timeline
from model_zoo.imitation.attempts import span_in_demonstration, span_in_imitation
from model_zoo.imitation.telling_moments import telling_moments
from model_zoo.imitation.wrong_steps import raised_errors, with_check
from model_zoo.savax.card import Card
from model_zoo.savax.records import Guess

_SLIVER = 0.01
"""What is left of a step under others is dropped below this share of the imitation."""


@dataclass(frozen=True)
class Marker:
    card: Card
    demonstration: Features
    imitation: Features

    def marked(self, timeline: Timeline, guess_at: Callable[[Step], Guess | None], settled: Sequence[Step]) -> Timeline:
        """Score each `ok` step but the `settled` ones. One that the network has no guess at is `uncertain`."""
        steps = [
            self._judged(step, guess_at(step)) if step.kind == "ok" and step not in settled else step
            for step in timeline.steps
        ]
        worst = max([timeline.error_score, *(step.error_score for step in steps)])
        return replace(timeline, error_score=worst, steps=steps, errors=raised_errors(timeline, steps))

    def _judged(self, step: Step, guess: Guess | None) -> Step:
        if guess is None:
            return replace(step, kind="uncertain")
        score = centred(guess.error_score, self.card.step_threshold)
        evidence = telling_moments(self._reason(step, score), step, self.demonstration, self.imitation)
        return with_check(replace(step, text=step.text or guess.text), score, evidence)

    def _reason(self, step: Step, score: float) -> str:
        if not self.card.settings.aligned:
            return f"SAVA-X gives this stretch an error score of {score:.2f}, and does not say what differs."
        taken, shown = (end - start for start, end in (span_in_imitation(step), span_in_demonstration(step)))
        return (
            f"SAVA-X gives it an error score of {score:.2f}, from how closely it and the steps around it resemble "
            f"the demonstration's, and how long they take (this one {taken:.1f} s, against {shown:.1f} s)."
        )


def centred(score: float, threshold: float) -> float:
    """Rescale so that the checkpoint's tuned threshold lies where every detector's does."""
    return float(np.interp(score, [0, np.clip(threshold, 1e-9, 1 - 1e-9), 1], [0, THRESHOLD, 1]))


def best_guess(guesses: Sequence[Guess], step: Step) -> Guess | None:
    """Return the guess that fits the step best and is surest to be one, if any overlaps it."""
    start, end = span_in_imitation(step)

    def fit(guess: Guess) -> float:
        shared = min(end, guess.end) - max(start, guess.start)
        return guess.confidence * shared / (max(end, guess.end) - min(start, guess.start))

    best = max(guesses, key=fit, default=None)
    return best if best and fit(best) > 0 else None


def stretched(found: Timeline, guesses: Sequence[Guess], demo_duration: float, duration: float) -> Timeline:
    """Return the network's own steps in place of the `found` ones, not yet scored, at an even pace."""
    pace = demo_duration / duration
    steps = [
        Step("ok", start, end, start * pace, min(end * pace, demo_duration), 0, guess.text)
        for start, end, guess in _uncovered(guesses, _SLIVER * duration)
    ]
    demo_times = [time * pace for time in found.times]
    return replace(found, error_score=0, steps=steps, errors=[0] * len(found.times), demo_times=demo_times)


def _uncovered(guesses: Sequence[Guess], shortest: float) -> list[tuple[float, float, Guess]]:
    """Where guesses overlap, the surer one gets the time. Each keeps only its longest stretch."""

    def owner(piece: tuple[float, float]) -> Guess | None:
        covering = [guess for guess in guesses if guess.start <= piece[0] and piece[1] <= guess.end]
        return max(covering, key=lambda guess: guess.confidence, default=None)

    stretches = []
    for guess, group in groupby(pairwise(sorted({time for g in guesses for time in (g.start, g.end)})), owner):
        pieces = list(group)
        if guess and pieces[-1][1] - pieces[0][0] >= shortest:
            stretches.append((pieces[0][0], pieces[-1][1], guess))
    longest = {each[2]: each for each in sorted(stretches, key=lambda each: each[1] - each[0])}
    return sorted(longest.values(), key=lambda each: each[0])
