"""Lets many tracks step together, although each decides for itself how often to look."""

from collections.abc import Generator, Sequence
from typing import TypeVar

from model_zoo.tracking.looks import Look, Looker
from model_zoo.tracking.readings import Readings

Result = TypeVar("Result")
Looking = Generator[Look, Readings, Result]
"""Asks for looks, and is sent their readings."""


def together(looker: Looker, steps: Sequence[Looking[Result]]) -> list[Result]:
    """Take several tracks' steps, in rounds of one look each."""
    results: dict[int, Result] = {}
    answers: dict[int, Readings | None] = dict.fromkeys(range(len(steps)))
    while answers:
        looks = {}
        for index, answer in answers.items():
            try:
                looks[index] = next(steps[index]) if answer is None else steps[index].send(answer)
            except StopIteration as end:
                results[index] = end.value
        answers = dict(zip(looks, looker(list(looks.values())), strict=True))
    return [results[index] for index in range(len(steps))]
