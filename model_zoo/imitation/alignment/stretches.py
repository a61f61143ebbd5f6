"""The log-odds of each stretch of an imitation being each step, or none, and the timelines that follow from them."""

from dataclasses import dataclass

import numpy as np

from model_zoo.imitation.alignment import lattice
from model_zoo.imitation.alignment.anchors import Anchors, holding
from model_zoo.imitation.alignment.chances import REPEAT
from model_zoo.imitation.alignment.procedure import Procedure
from model_zoo.imitation.vectors import Floats, Indices


@dataclass(frozen=True, eq=False)
class Stretches:
    """Each runs from one edge to a later one. Leaving a step out, or an interlude, has log-odds of 0."""

    steps: Floats
    """Steps x edges x edges."""
    idle: Floats
    foreign: Floats
    """Edges x edges: of time between steps, and of work that the procedure does not have."""
    repeat: float | Floats
    """Added to a step's log-odds for doing it once more: one number, or an array that broadcasts to `steps`."""
    order: lattice.OrderScore
    answers: Floats
    """The imitation's moments x the demonstration's: how well they answer each other, in standard deviations."""
    doubt: str = ""
    """If the videos are too unlike for any step to be sure, a sentence that says so."""
    flawless: float = 0
    """Added for a timeline with no step missed or out of order: most people make no mistake, and the rest several."""

    @property
    def repeated(self) -> Indices:
        """Edges x edges: which step a repeat would be of."""
        return (self.steps + self.repeat).argmax(0)

    def draw(self, anchors: Anchors, procedure: Procedure) -> lattice.Draws:
        scores = self.steps.copy()
        interludes = np.array([self.idle, (self.steps + self.repeat).max(0), self.foreign])
        interludes[:, anchors.barred(-1)] = -np.inf
        # A repeat can become its step, which work that a person has called extra must not.
        interludes[REPEAT, holding(anchors.taken)] = -np.inf
        edges = np.arange(len(anchors.edges))
        scores[:, edges, edges] = interludes[:, edges, edges] = 0
        anchors.limit(scores, procedure.steps)
        draws = lattice.draw(lattice.odds_of(scores), lattice.odds_of(interludes), self.order)
        return draws.resampled(np.exp(self.flawless * draws.flawless(procedure.needs)))
