"""A check of about a minute for someone who has the real weights, which the project's own tests do not."""

import zlib
from collections.abc import Iterator

import numpy as np

from model_zoo.arrays import Image, Mask, iou
from model_zoo.finding import Finding
from model_zoo.matcher import Match
from model_zoo.objectrelator.matcher import ObjectRelator
from model_zoo.objectrelator.prompt import SLOT
from model_zoo.objectrelator.settings import Settings

NAMES = ("a ball", "a blue box")
AUTHORS_PROMPT = 0xD6DF186F
"""The CRC-32 of the word ids, as little-endian int64, that the authors' code makes of a prompt with `NAMES`."""


def examine(matcher: ObjectRelator) -> Iterator[Finding]:
    yield Finding("Tensors", True, f"Every name and shape fits {matcher.name}.")

    settings, paper = matcher.network.settings.model_dump(exclude={"weights_note"}), Settings().model_dump()
    changed = ", ".join(f"{key} is {value}" for key, value in settings.items() if value != paper[key])
    yield Finding("Sizes", None if changed else True, f"Unlike the paper's: {changed}." if changed else "The paper's.")

    prompt = matcher.prompt
    words = [word for word in (*prompt.system, *prompt.picture, *prompt.question(NAMES).ids) if word != SLOT]
    same = zlib.crc32(np.array(words, "<i8").tobytes()) == AUTHORS_PROMPT
    yield Finding("Tokenizer", same, f"It gives {'the same ids as' if same else 'other ids than'} the authors' code.")

    picture, masks = _still_life()

    def describe(matches: list[Match]) -> str:
        results = zip(NAMES, masks, (match.candidates[0] for match in matches), strict=False)
        return "; ".join(
            f"{name}: IoU {iou(best.mask, mask):.2f}, score {best.score:.2f}" for name, mask, best in results
        )

    alone = [matcher.match(picture, mask, picture, name) for mask, name in zip(masks, NAMES, strict=True)]
    found = all(iou(match.candidates[0].mask, mask) > 0.5 for match, mask in zip(alone, masks, strict=True))
    yield Finding("Finds objects in their own picture", found, describe(alone))
    yield Finding("Both in one prompt", None, describe(matcher.match_many(picture, masks, picture, NAMES)))
    yield Finding("With the text “an object”", None, describe([matcher.match(picture, masks[0], picture, "an object")]))
    yield Finding("Without text", None, describe([matcher.match(picture, masks[0], picture)]))
    bare = matcher.match(picture, masks[0], _still_life(ball=False)[0], NAMES[0])
    verdict = "visible" if bare.visible else "not visible"
    yield Finding("With the ball taken away", None, f"{verdict}, score {bare.candidates[0].score:.2f}")


def _still_life(ball: bool = True) -> tuple[Image, list[Mask]]:
    """Draw a lit orange ball and a blue box on a wooden table."""
    y, x = np.mgrid[:540, :720]
    grain = 1 + 0.06 * np.sin(y / 3 + 2 * np.sin(x / 90))
    picture = np.where((y < 170)[..., None], (205, 205, 198), grain[..., None] * (165, 130, 95))
    round_part = np.hypot(x - 210, y - 330) < 85
    if ball:
        picture[round_part] = (1 - np.hypot(x - 180, y - 295) / 260)[round_part, None] * (250, 120, 30)
    lid = (y >= 220) & (y < 270) & (abs(x + y - 790) < 100)
    front = (y >= 270) & (y < 410) & (abs(x - 520) < 100)
    picture[lid], picture[front] = (80, 125, 225), (35, 75, 175)
    return picture.astype(np.uint8), [round_part, lid | front]
