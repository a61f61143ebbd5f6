"""Draws a label's mask with transformers' SAM 2.1 tiny, so that the truth does not change with Crossview's code."""

import hashlib
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

import cv2
import numpy as np
import platformdirs

from model_zoo.arrays import Image, Mask

_MODEL = "facebook/sam2.1-hiera-tiny"
_SIDE = 512
"""Half of SAM's usual input. The crops are enlarged even so."""
_CROP = 1.8
"""A crop's side, in lengths of its box."""
_SMALLEST_CROP = 48
_MEAN, _DEVIATION = np.array([[0.485, 0.456, 0.406], [0.229, 0.224, 0.225]], np.float32)

Box = tuple[int, int, int, int]


@dataclass(frozen=True)
class Prompt:
    box: Box
    points: tuple[tuple[int, int, bool], ...] = ()
    """Each x and y, and whether that is on the object."""


def draw(picture: Image, prompt: Prompt) -> Mask:
    """Masks are kept in the user's cache, since they may not be given out with the project."""
    recipe = repr((prompt, _MODEL, _SIDE, _CROP, _SMALLEST_CROP)).encode()
    name = hashlib.sha256(picture.tobytes() + recipe).hexdigest()
    kept = Path(platformdirs.user_cache_dir("crossview-benchmarks", ensure_exists=True), f"{name}.png")
    if not kept.exists():
        cv2.imwrite(str(kept), _segment(picture, prompt).astype(np.uint8))
    return np.asarray(cv2.imread(str(kept), cv2.IMREAD_GRAYSCALE), bool)


def inside(box: Box, shape: tuple[int, ...], margin: int = 0) -> Mask:
    left, top, right, bottom = box
    mask = np.zeros(shape[:2], bool)
    mask[max(top - margin, 0) : bottom + margin, max(left - margin, 0) : right + margin] = True
    return mask


def square_around(box: Box, shape: tuple[int, ...]) -> tuple[int, int, int]:
    """Return the left, top and side of a crop that lies within the picture."""
    left, top, right, bottom = box
    height, width = shape[:2]
    side = min(max(round(_CROP * max(right - left, bottom - top)), _SMALLEST_CROP), height, width)
    x = min(max((left + right - side) // 2, 0), width - side)
    y = min(max((top + bottom - side) // 2, 0), height - side)
    return x, y, side


def _segment(picture: Image, prompt: Prompt) -> Mask:
    import torch

    x, y, side = square_around(prompt.box, picture.shape)
    window = np.s_[y : y + side, x : x + side]
    enlarged = cv2.resize(picture[window], (_SIDE, _SIDE), interpolation=cv2.INTER_CUBIC)
    pixels = (enlarged.astype(np.float32) / 255 - _MEAN) / _DEVIATION

    def in_crop(points: Any) -> torch.Tensor:
        return (torch.tensor(points).reshape(-1, 2) - torch.tensor([x, y])) * (_SIDE / side)

    inputs = {"input_boxes": in_crop(prompt.box).reshape(1, 1, 4)}
    if prompt.points:
        inputs["input_points"] = in_crop([point[:2] for point in prompt.points])[None, None]
        inputs["input_labels"] = torch.tensor([[[int(point[2]) for point in prompt.points]]])
    with torch.inference_mode():
        output = _model()(torch.from_numpy(pixels).permute(2, 0, 1)[None], multimask_output=False, **inputs)
    mask = np.zeros(picture.shape[:2], bool)
    mask[window] = cv2.resize(output.pred_masks[0, 0, 0].numpy(), (side, side), interpolation=cv2.INTER_LINEAR) > 0
    return mask & inside(prompt.box, picture.shape, margin=1)


@cache
def _model() -> Any:
    from transformers import Sam2Config, Sam2Model

    config: Any = Sam2Config.from_pretrained(_MODEL)
    config.prompt_encoder_config.image_size = _SIDE
    config.vision_config.backbone_feature_sizes = [[_SIDE // stride] * 2 for stride in (4, 8, 16)]
    return Sam2Model.from_pretrained(_MODEL, config=config)
