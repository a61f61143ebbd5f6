"""Matches an object between two pictures, with no project."""

import json
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

import model_zoo
from app.errors import UserError
from app.formats import png
from app.masks.rle import mask_to_rle, resize_mask, same_proportions
from app.media import read_picture
from app.media.picture import fitted, shrink, to_jpeg
from app.workflows.runtime.output import output_folder
from app.workflows.viewer.colours import colour_of
from app.workflows.viewer.overlay import draw_mask
from model_zoo import Match, Matcher, MatcherSource
from model_zoo.arrays import Image, Mask, check_image, check_mask
from model_zoo.describer.phrases import to_phrase

if TYPE_CHECKING:
    from app.workflows.runtime.models import Models
    from model_zoo.describer import Describer
    from model_zoo.sam import Segmenter

_PREVIEW_HEIGHT = 720


@dataclass(frozen=True)
class Result:
    matcher: str
    models: dict[str, str]
    """The weights that ran, by role."""
    description: str
    query: Image
    mask: Mask
    target: Image
    match: Match

    @property
    def best(self) -> Mask:
        """Empty if the object is not visible."""
        return self.match.candidates[0].mask & self.match.visible

    def summary(self) -> dict[str, Any]:
        candidates = [{"score": float(c.score), "mask": mask_to_rle(c.mask).to_coco()} for c in self.match.candidates]
        fields: dict[str, Any] = {"matcher": self.matcher, "models": self.models, "description": self.description}
        fields |= {"visible": bool(self.match.visible), "query_mask": mask_to_rle(self.mask).to_coco()}
        return fields | {"candidates": candidates}


@dataclass(frozen=True)
class Named:
    """Models as a command or a program names them, in place of a project's."""

    name: MatcherSource
    checkpoint: str | None
    device: str | None

    def matcher(self) -> Matcher:
        return model_zoo.load_matcher(self.name, self.checkpoint, self.device)

    def segmenter(self) -> "Segmenter":
        return model_zoo.load_segmenter(device=self.device)

    def describer(self) -> "Describer":
        return model_zoo.load_describer(device=self.device)


def match_pair(
    query: Image | Path,
    target: Image | Path,
    prompt: tuple[float, ...] | Mask | Path,
    models: "Named | Models",
    text: str | None = None,
    describe: bool = True,
) -> Result:
    """`prompt` is a point, a box or a mask. All input is checked before any model loads."""
    query, target = _picture(query, "query"), _picture(target, "target")
    if isinstance(prompt, tuple):
        _check_inside(prompt, query)
    else:
        mask = _read_mask(prompt, query) if isinstance(prompt, Path) else prompt
        check_mask(mask, query)
    matcher, used = models.matcher(), {}
    if isinstance(prompt, tuple):
        sam = models.segmenter()
        ask: Any = sam.click if len(prompt) == 2 else sam.box
        mask, used["segmenter"] = ask(query, prompt)[0].mask, sam.name
    description = text or ""
    if text is None and describe:
        describer = models.describer()
        description, used["describer"] = describer.describe(query, mask).sentence, describer.name
        text = to_phrase(description)
    found = matcher.match(query, mask, target, text or None)
    return Result(matcher.kind, {"matcher": matcher.name} | used, description, query, mask, target, found)


def save(result: Result, folder: Path) -> None:
    with output_folder(folder, "match") as out:
        out.path("match.json").write_text(json.dumps(result.summary()))
        png.write_mask(out.path("query_mask.png"), result.mask)
        png.write_mask(out.path("target_mask.png"), result.best)
        for rank, candidate in enumerate(result.match.candidates, 1):
            png.write_mask(out.path(f"candidate_{rank}.png"), candidate.mask)
        out.path("overlay.jpg").write_bytes(to_jpeg(side_by_side(result)))


def side_by_side(result: Result) -> Image:
    """Draw the query's mask and the best candidate on their pictures."""
    sides = _preview(result.query, result.mask, False), _preview(result.target, result.best, True)
    height = max(len(side) for side in sides)
    return np.hstack([np.pad(side, ((0, height - len(side)), (0, 0), (0, 0))) for side in sides])


def _picture(given: Image | Path, role: str) -> Image:
    picture = read_picture(given) if isinstance(given, Path) else given
    check_image(picture, role)
    return picture


def _read_mask(path: Path, query: Image) -> Mask:
    masks = png.read_masks(path)
    if not masks:
        raise UserError(f"The mask {path} is empty: it must cover at least one pixel of the object.")
    if len(masks) > 1:
        raise UserError(f"{path} holds {len(masks)} objects. Give a mask of one.")
    (mask,) = masks.values()
    (height, width), (rows, columns) = query.shape[:2], mask.shape
    if not same_proportions(mask.shape, query.shape):
        raise UserError(f"The mask {path} is {columns}x{rows}, which does not fit the {width}x{height} picture.")
    return resize_mask(mask, query.shape)


def _check_inside(prompt: tuple[float, ...], query: Image) -> None:
    height, width = query.shape[:2]
    x0, y0, x1, y1 = prompt if len(prompt) == 4 else (*prompt, prompt[0] + 1e-6, prompt[1] + 1e-6)
    if not (x0 < x1 and y0 < y1):
        raise UserError("A box is X0,Y0,X1,Y1: its top left corner and then its bottom right.")
    if not (x0 >= 0 and y0 >= 0 and x1 <= width and y1 <= height):
        shown = ",".join(f"{value:g}" for value in prompt)
        raise UserError(f"{shown} is outside the picture, which is {width}x{height} when upright.")


def _preview(picture: Image, mask: Mask, suggested: bool) -> Image:
    height, width = picture.shape[:2]
    small = shrink(picture, fitted((width, height), _PREVIEW_HEIGHT * max(width, height) // height)).copy()
    draw_mask(small, resize_mask(mask, small.shape), colour_of(1), suggested)
    return small
