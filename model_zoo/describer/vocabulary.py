"""The words that SigLIP chooses from, and the name and sentence that are made of its choices."""

from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np
from numpy.typing import NDArray

from model_zoo.arrays import Image
from model_zoo.describer import Description
from model_zoo.describer.phrases import SECOND_GUESS, with_article

_LINES = Path(__file__).with_name("nouns.txt").read_text(encoding="utf-8").splitlines()
NOUNS = [noun.strip() for line in _LINES if not line.startswith("#") for noun in line.split(",") if noun.strip()]
HUES = {
    "red": (-30, 20),
    "orange": (5, 45),
    "yellow": (35, 75),
    "green": (65, 185),
    "blue": (175, 260),
    "purple": (250, 330),
    "pink": (-60, 20),
    "brown": (0, 55),
}
"""The hues, in degrees, that each word can stand for."""
COLOURS = [*HUES, "black", "white", "grey", "silver"]
MATERIALS = ["plastic", "metal", "wooden", "glass", "paper", "cardboard", "cloth", "ceramic", "rubber", "leather"]
PEOPLE = {"person", "child", "hand", "arm", "foot", "leg", "face"}
"""These get no colour, material or shape."""
_WORN = "shirt, t-shirt, sweater, jacket, dress, some trousers, some shorts, shoe, boot, sandal, watch, ring, bracelet"
_ROOM = (
    "table, desk, bench, sofa, bed, cabinet, shelf, wardrobe, countertop, window, wall, floor, ceiling, some stairs, "
    "railing, rug, mat, sink, stove, oven, grill, toilet, bathtub, radiator, robot, robot arm, robot gripper, "
    "tree, bush, some grass, fence, building, road, some sky"
)
FIXTURES = {*PEOPLE, *_WORN.split(", "), *_ROOM.split(", ")}
"""What is near the hands without being handled: bodies, what they wear, and the room."""


def caption(noun: str) -> str:
    return f"a photo of {with_article(noun).removeprefix('some ')}"


CAPTIONS = [*map(caption, NOUNS), *(caption(f"{word} object") for word in COLOURS + MATERIALS)]


@dataclass(frozen=True)
class _Guess:
    word: str
    chance: float


def put_in_words(
    logits: NDArray[np.float32], picture: Image, inside: NDArray[np.uint8], known: str | None = None
) -> Description:
    """Take one logit for each of `CAPTIONS`, and what `views.close_up` gives. What is unsure is left unsaid."""
    of_nouns, of_colours, of_materials = np.split(logits, [len(NOUNS), len(NOUNS) + len(COLOURS)])
    best, second, *_ = _ranked(NOUNS, of_nouns)
    if known:
        best = _Guess(f"some {known}" if f"some {known}" in NOUNS else known, np.inf)
    noun = best.word.removeprefix("some ")

    def sure_of(guess: _Guess, least: float) -> list[str]:
        return [guess.word] if guess.chance >= least and guess.word not in noun and noun not in PEOPLE else []

    colour = sure_of(_ranked(COLOURS, np.where(_possible_colours(picture, inside), of_colours, -np.inf))[0], 0.4)
    material = sure_of(_ranked(MATERIALS, of_materials)[0], 0.9)
    shape = [] if noun in PEOPLE else _shape(inside)
    sentence = with_article(best.word.removesuffix(noun) + " ".join([*shape, *colour, *material, noun]))
    if best.chance < 2 * second.chance and not {*sentence.split()} & {*second.word.split()}:
        sentence += SECOND_GUESS + with_article(second.word)
    return Description(" ".join([*colour, noun]), sentence[0].upper() + sentence[1:] + ".")


def _ranked(words: list[str], logits: NDArray[np.float32]) -> list[_Guess]:
    odds = np.exp(logits - logits.max())
    return [_Guess(words[index], odds[index] / odds.sum()) for index in np.argsort(-odds)[:2]]


def _possible_colours(picture: Image, inside: NDArray[np.uint8]) -> list[bool]:
    """Rule out the colours that the object's pixels lack: SigLIP takes some from what lies in or beside it."""
    hue, saturation, _ = cv2.cvtColor(picture, cv2.COLOR_RGB2HSV)[inside >= inside.max() / 2].T
    shares = [np.mean(((2.0 * hue - low) % 360 <= high - low) & (saturation > 30)) for low, high in HUES.values()]
    return [bool(share >= 0.25) for share in shares] + [True] * (len(COLOURS) - len(HUES))


def _shape(inside: NDArray[np.uint8]) -> list[str]:
    points = cv2.findNonZero((inside > 127).astype(np.uint8))
    if points is None:
        return []
    short, long = sorted(cv2.minAreaRect(points)[1])
    if long > 5 * short:
        return ["long, thin"]
    radius = cv2.minEnclosingCircle(points)[1]
    return ["round"] if cv2.contourArea(cv2.convexHull(points)) > 0.88 * np.pi * radius**2 else []
