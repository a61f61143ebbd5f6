"""Names a step at once, by the captions that are most like SigLIP's embeddings of it. It needs no model."""

from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

SHIPPED = Path(__file__).with_name("actions.npz")
_LEAST_LOGIT = 2
"""Below it, no caption fits, and the best of them is a guess."""
_SURE_THING = 0.5
"""The share of the probability that the captions about one thing must have."""


class Action(NamedTuple):
    name: str
    thing: str
    caption: str


@cache
def vocabulary() -> list[Action]:
    actions = []
    for line in Path(__file__).with_name("actions.txt").read_text(encoding="utf-8").splitlines():
        if line and not line.startswith("#"):
            forms, things = line.split(": ")
            verb, participle = forms.capitalize().split(", ")
            for thing in things.split(", "):
                actions.append(Action(f"{verb} the {thing}", thing, f"a photo of a person {participle} the {thing}"))
    return actions


def guess_action(meanings: NDArray[np.float32]) -> str:
    """Take the unit embeddings of a step's frames. Return a verb and an object, or "" if that would be a guess."""
    weights, bias = _captions()
    if meanings.shape[1] != weights.shape[1]:
        return ""
    logits = weights @ meanings.mean(0) + bias
    best, odds = vocabulary()[logits.argmax()], np.exp(logits - logits.max())
    share = odds[[action.thing == best.thing for action in vocabulary()]].sum() / odds.sum()
    return best.name if logits.max() >= _LEAST_LOGIT and share >= _SURE_THING else ""


@cache
def _captions() -> tuple[NDArray[np.float32], float]:
    with np.load(SHIPPED) as kept:
        return kept["vectors"].astype(np.float32) * kept["scale"], float(kept["bias"])
