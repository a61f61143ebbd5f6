"""Finds out what a model is for, and whether its files are whole and it really runs."""

import time
from collections.abc import Iterator

import numpy as np

from model_zoo import catalog, loaders
from model_zoo.arrays import Image, Mask, iou
from model_zoo.catalog import Role
from model_zoo.errors import ModelError
from model_zoo.finding import Finding
from model_zoo.registry import FAMILIES, GPU_MATCHER, MATCHERS
from model_zoo.runtime import weights


def role_of(source: str) -> Role:
    """Go by the catalog, or else by the model's config.json, which may mean downloading the model."""
    if entry := catalog.find(source):
        return entry.role
    weights.fetch(source)
    # The GPU's matcher is asked first, as its config.json need not lie where the others look for theirs.
    kinds = [GPU_MATCHER, *(kind for family in FAMILIES for kind in family)]
    return next((kind.role for kind in kinds if kind.role and kind.recognises(source)), "describer")


def check(source: str, device: str | None = None) -> Iterator[Finding]:
    """Yield each result as it comes. A model that is not downloaded fails, and is not fetched."""
    fetch = f"Run `crossview models fetch {source}`."
    try:
        if not (weights.local_folder(source) or weights.is_cached(source)):
            yield Finding("Files", False, f"Not downloaded, or not whole. {fetch}")
            return
        if damaged := weights.damaged_files(source):
            yield Finding("Checksums", False, f"Not the hub's: {', '.join(damaged)}. {fetch}")
            return
        if damaged is None:
            yield Finding("Checksums", None, "There are none to compare with.")
        else:
            yield Finding("Checksums", True, "The hub's.")
        role = role_of(source)
        if own_check := next((kind.check for kind in MATCHERS if kind.role == role), None):
            yield from own_check(source, device)
            return
        start = time.perf_counter()
        passed, detail = _try_out(role, source, device)
        yield Finding("Runs", passed, f"{detail} ({time.perf_counter() - start:.1f} s with loading)")
    except ModelError as error:
        yield Finding("Loads", False, str(error))


def _try_out(role: Role, source: str, device: str | None) -> tuple[bool, str]:
    picture, ball = _ball_at(110, 120)
    if role == "describer":
        said = loaders.load_describer(source, device).describe(picture, ball)
        return bool(said.name), f"Shown a drawn red ball, it says: {said.sentence or 'nothing.'}"
    if role == "segmenter":
        agreement = iou(loaders.load_segmenter(source, device).click(picture, (110, 120))[0].mask, ball)
        return agreement > 0.8, f"A click on a drawn ball outlines it with IoU {agreement:.2f}."
    if role == "finder":
        finder = loaders.load_finder(source, device)
        boxes = finder.boxes(picture)
        left, top, right, bottom = boxes.corners[boxes.scores(finder.name_rows(["red ball"])).argmax()]
        is_on_it = bool(left < 110 < right < left + 150 and top < 120 < bottom)
        return is_on_it, f"Asked for a drawn red ball, it {'finds' if is_on_it else 'misses'} it."
    target, moved = _ball_at(220, 140)
    match = loaders.load_matcher(checkpoint=source, device=device).match(picture, ball, target)
    agreement = iou(match.candidates[0].mask, moved)
    return agreement > 0.8, f"It finds a drawn ball that has moved, with IoU {agreement:.2f}."


def _ball_at(column: int, row: int) -> tuple[Image, Mask]:
    y, x = np.mgrid[-row : 240 - row, -column : 320 - column]
    ball = np.hypot(x, y) < 45
    lit = (1 - np.hypot(x + 15, y + 15) / 130)[..., None] * (240, 30, 30)
    return np.where(ball[..., None], lit, (200, 200, 190)).astype(np.uint8), ball
