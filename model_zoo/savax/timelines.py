"""Puts the network's scores on the steps that the alignment found, or makes a timeline of its own steps."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from statistics import fmean

import numpy as np

from model_zoo.imitation import THRESHOLD, Evidence, Features, Step, Timeline
from model_zoo.imitation.spans import length, overlap, span_in_demonstration, span_in_imitation, uncovered
from model_zoo.imitation.verdicts.key_moments import key_moments
from model_zoo.imitation.verdicts.wrong_steps import raised_errors, with_check
from model_zoo.savax.card import Card
from model_zoo.savax.records import Guess

_NO_GUESS = "SAVA-X sees no step here, and so has not judged it."
_SLIVER = 0.01
"""What is left of a step under others is dropped below this share of the imitation."""


@dataclass(frozen=True)
class Scorer:
    card: Card
    demonstration: Features
    imitation: Features
    accepted: Sequence[Step]
    with_text: Collection[float]
    """The starts of the demonstration's steps that a person has named. The others take the network's captions."""

    def scored(self, timeline: Timeline, guesses: Sequence[Guess], method: str) -> Timeline:
        """Score each `ok` step that is not accepted. `method` tells the user which model said what."""
        steps = [step if step in self.accepted else self._judged(step, guesses) for step in timeline.steps]
        worst = max([timeline.error_score, *(step.error_score for step in steps if step.kind != "uncertain")])
        note = " ".join(filter(None, (self.card.caution, method, timeline.note)))
        return replace(timeline, error_score=worst, steps=steps, errors=raised_errors(timeline, steps), note=note)

    def _judged(self, step: Step, guesses: Sequence[Guess]) -> Step:
        if step.kind != "ok":
            return step
        if (guess := best_guess(guesses, step)) is None:
            middles = fmean(span_in_imitation(step)), fmean(span_in_demonstration(step))
            return replace(step, kind="uncertain", evidence=Evidence(_NO_GUESS, *middles))
        if guess.text and step.demo_start not in self.with_text:
            step = replace(step, text=guess.text)
        score = centred(guess.error_score, self.card.step_threshold)
        evidence = key_moments(self._reason(step, score), step, self.demonstration, self.imitation)
        return with_check(step, score, evidence)

    def _reason(self, step: Step, score: float) -> str:
        if not self.card.settings.aligned:
            return f"SAVA-X gives this stretch an error score of {score:.2f}, and does not say what differs."
        taken, shown = length(span_in_imitation(step)), length(span_in_demonstration(step))
        return (
            f"SAVA-X gives it an error score of {score:.2f}, from how closely it and the steps around it resemble "
            f"the demonstration's, and how long they take (this one {taken:.1f} s, against {shown:.1f} s)."
        )


def centred(score: float, threshold: float) -> float:
    """Rescale so that the checkpoint's tuned threshold lies where every detector's does."""
    return float(np.interp(score, [0, np.clip(threshold, 1e-9, 1 - 1e-9), 1], [0, THRESHOLD, 1]))


def best_guess(guesses: Sequence[Guess], step: Step) -> Guess | None:
    """Return the guess that fits the step best and is surest to be one, if any overlaps it."""

    def fit(guess: Guess) -> float:
        return guess.confidence * overlap((guess.start, guess.end), span_in_imitation(step))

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
    by_confidence = sorted(range(len(guesses)), key=lambda position: (guesses[position].confidence, -position))
    stretches = uncovered([(guess.start, guess.end) for guess in guesses], by_confidence)
    kept = [(*span, guesses[position]) for position, span in stretches.items() if length(span) >= shortest]
    return sorted(kept, key=lambda each: each[0])
