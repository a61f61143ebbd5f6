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
_SURE_GENERAL = 2 / 3
"""The same for those with one general name."""


class Action(NamedTuple):
    name: str
    thing: str
    general: str
    """A name that it shares with similar actions, or nothing."""
    caption: str


@cache
def vocabulary() -> list[Action]:
    actions, general = [], ""
    for line in Path(__file__).with_name("actions.txt").read_text(encoding="utf-8").splitlines():
        if not line or line.startswith("="):
            general = line.removeprefix("= ")
        elif not line.startswith("#"):
            forms, things = line.split(": ")
            verb, participle = forms.capitalize().split(", ")
            for thing in things.split(", "):
                caption = f"a photo of a person {participle} the {thing}"
                actions.append(Action(f"{verb} the {thing}", thing, general, caption))
    return actions


def guess_action(meanings: NDArray[np.float32]) -> str:
    """Take the unit embeddings of a step's frames. Return a verb and an object, or "" if that would be a guess."""
    weights, bias = _captions()
    if meanings.shape[1] != weights.shape[1]:
        return ""
    logits = weights @ meanings.mean(0) + bias
    if logits.max() < _LEAST_LOGIT:
        return ""
    best = vocabulary()[logits.argmax()]
    chances = np.exp(logits - np.logaddexp.reduce(logits))
    same_thing = [action.thing == best.thing for action in vocabulary()]
    same_general = [action.general == best.general for action in vocabulary()]
    if chances[same_thing].sum() >= _SURE_THING:
        return best.name
    return best.general if chances[same_general].sum() >= _SURE_GENERAL else ""


@cache
def _captions() -> tuple[NDArray[np.float32], float]:
    with np.load(SHIPPED) as kept:
        return kept["vectors"].astype(np.float32) * kept["scale"], float(kept["bias"])
