"""Scores the imitation's stretches by how they look, which works between cameras of one kind."""

import numpy as np

from model_zoo.imitation.cues import WEIGHTS, Cues, weighed
from model_zoo.imitation.likeness import blurred, likeness_of
from model_zoo.imitation.moments import Floats, Moments, standard
from model_zoo.imitation.procedure import Procedure
from model_zoo.imitation.stretches import Stretches

REPEAT_PRICE = 9
FOREIGN_PRICE = 6
FOREIGN_LEVEL = 0.8
FOREIGN_WEIGHT = 4


def by_appearance(procedure: Procedure, imitation: Moments, edges: Floats) -> Stretches:
    cues, count = Cues(procedure, imitation, edges, likeness_of(procedure, imitation, edges)), len(procedure.steps)
    cosines = blurred(imitation, count) @ blurred(procedure.performances[0].moments, count).T
    return Stretches(
        weighed(cues.of_looks(), WEIGHTS) + weighed(cues.of_shape(), WEIGHTS) - np.float32(cues.crowding),
        weighed(cues.of_gaps(), WEIGHTS) - cues.crowding,
        FOREIGN_WEIGHT * cues._totals(FOREIGN_LEVEL - cues.likeness.steps.max(1)) - FOREIGN_PRICE - cues.crowding,
        -REPEAT_PRICE - cues.crowding,
        lambda undone: weighed(cues.of_order(undone), WEIGHTS),
        standard(cosines),
    )
