"""A submission to Ego-Exo4D's correspondence challenge."""

import json
import math
import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

from app.errors import UserError
from app.formats import json_stream
from app.formats.words import Findings
from app.masks.rle import Rle, same_proportions
from app.masks.run_lengths import checked_rle, resample

DIRECTIONS = ("ego-exo", "exo-ego")
SIDE = 480
VISIBLE_ABOVE = 0.5
_SUBMISSION = re.compile(r'\s*\{[^{]*"(ego-exo|exo-ego)"\s*:')
# ObjectRelator's lists have segmentations too, but open with "image".
_RESULTS = re.compile(r'\s*\[\s*\{(?!\s*"image").*"(image_id|segmentation)"', re.DOTALL)


class Guess(NamedTuple):
    mask: Rle
    confidence: float


class Unusable(UserError):
    """Its message names the kind of fault, for counting."""


def scored_size(height: int, width: int) -> tuple[int, int]:
    """The order of operations is the official one: it gives 479 for some sizes."""
    scale = 1.0 / max(height, width) * SIDE
    return max(int(height * scale), 1), max(int(width * scale), 1)


def holds_predictions(path: Path) -> bool:
    """Say, from its first words, whether a JSON file is a submission or a list of COCO results."""
    with path.open("rb") as file:
        head = file.read(4096)
    start = head.decode(json.detect_encoding(head), errors="ignore")
    return bool(_SUBMISSION.match(start) or _RESULTS.match(start))


def load_predictions(path: Path) -> Any:
    """Read them whole: Python writes NaN, which is worth counting, and which a streaming parser stops at."""
    try:
        return json.loads(path.read_bytes())
    except OSError as error:
        raise UserError(f"Cannot read {path}: {error.strerror}.") from error
    except (ValueError, RecursionError) as error:
        raise UserError(f"{path} is not valid JSON: {error}.") from error


def directions_in(document: Any) -> list[str]:
    return [direction for direction in DIRECTIONS if isinstance(document, dict) and direction in document]


def read_takes(document: Any, direction: str, path: Path) -> Iterator[tuple[str, dict[str, dict[str, dict[str, Any]]]]]:
    """Yield each take's uid, and its entries by object, pair of cameras and frame."""
    block = json_stream.checked(document[direction], dict, f"{path}, {direction}")
    for uid, take in json_stream.checked(block.get("results", {}), dict[str, dict], f"{path}, {direction}").items():
        shape = dict[str, dict[str, dict[str, Any]]]
        yield uid, json_stream.checked(take.get("masks", {}), shape, f"{path}, take {uid}")


def read_guess(entry: Any) -> Guess:
    if entry is None:
        raise Unusable("Frames with no prediction")
    try:
        (height, width), counts = entry["pred_mask"]["size"], entry["pred_mask"]["counts"]
        mask = checked_rle(int(height), int(width), counts)[0]
    except (UserError, LookupError, TypeError, ValueError, OverflowError) as error:
        raise Unusable("Predictions with a broken mask") from error
    return Guess(mask, read_score(entry.get("confidence")))


def require_proportions(mask: Rle, size: tuple[int, int]) -> None:
    """A mask of other proportions was padded, cropped or turned, and no resizing puts it on its object."""
    if not same_proportions((mask.height, mask.width), size):
        raise Unusable("Masks of another size and other proportions than their picture")


def check_scored_size(mask: Rle, size: tuple[int, int], findings: Findings) -> None:
    """The official evaluator stops at any other size. Here such a mask is resized, like the truth."""
    require_proportions(mask, size)
    if (mask.height, mask.width) != size:
        findings.add(
            "Masks that were resized to be scored, at a size that the challenge's server would refuse",
            f"{mask.width}x{mask.height} in place of {size[1]}x{size[0]}",
        )


def read_score(value: Any) -> float:
    # Some models write a list of one.
    with suppress(TypeError, ValueError, OverflowError):
        if math.isfinite(number := float(value[0] if isinstance(value, list) and len(value) == 1 else value)):
            return number
    raise Unusable("Predictions whose score is NaN or missing")


def confidence_of(visible: bool, score: float) -> float:
    """Return the score, moved to the right side of the official threshold if need be."""
    return max(score, VISIBLE_ABOVE + 0.001) if visible else min(score, VISIBLE_ABOVE)


def to_entry(mask: Rle | None, visible: bool, score: float, size: tuple[int, int]) -> dict[str, Any]:
    rle = resample(mask, *size) if mask else checked_rle(*size, [size[0] * size[1]])[0]
    return {"pred_mask": rle.to_coco(), "confidence": confidence_of(visible, score)}
