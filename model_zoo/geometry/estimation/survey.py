"""What the videos alone say about each pair of cameras. It is the costly part that no new mask changes."""

from collections.abc import Mapping
from itertools import combinations

from model_zoo.geometry.estimation.gravity import lens_and_gravity
from model_zoo.geometry.estimation.matches import Pair
from model_zoo.geometry.estimation.movement import Grey, Movement
from model_zoo.geometry.estimation.pair_search import Guess, Outlook, guesses
from model_zoo.runtime.priority import give_way

_LEAST_BUSY = 40
"""Moments with movement. Among fewer, chance lines up as well as the truth."""
_DELAY = 0.4
"""In shares of all the moments."""
_ABOVE_CHANCE = 2.0
"""How many times more alike than when out of step two views must be, to show one scene at one time."""


class Survey:
    def __init__(self, movements: Mapping[int, Movement], scenes: Mapping[int, Grey]) -> None:
        """Both are by view. A scene is any one picture, about 640 pixels wide."""
        self.movements = {view: each for view, each in movements.items() if (each.activity > 0).sum() >= _LEAST_BUSY}
        self.lens, self.gravities = lens_and_gravity({view: scenes[view] for view in self.movements})
        self.guesses: dict[Pair, list[Guess]] = {}
        self.chance: dict[Pair, float] = {}
        """The likeness that the best pose has when the views are out of step."""
        outlooks = {view: Outlook(each, self.lens, self.gravities[view]) for view, each in self.movements.items()}
        for pair in combinations(sorted(outlooks), 2):
            give_way()
            first, second = (outlooks[view] for view in pair)
            delay = round(_DELAY * len(movements[pair[0]].usable))
            self.guesses[pair] = guesses(first, second)
            self.chance[pair] = abs(guesses(first, second, delay)[0].likeness)

    @property
    def nbytes(self) -> int:
        return sum(3 * each.amounts.nbytes + each.points.nbytes for each in self.movements.values())

    def is_linked(self, pair: Pair, likeness: float) -> bool:
        return likeness > _ABOVE_CHANCE * self.chance[pair]
