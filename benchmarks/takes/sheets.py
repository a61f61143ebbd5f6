"""Contact sheets of results beside the truth: one for each object, with a row a view and a column a moment.

The truth is outlined in green and the result in magenta. A cell has a crop around each.
"""

from pathlib import Path

import cv2
import numpy as np

from benchmarks.takes.drawing import square_around
from benchmarks.takes.scores import BAD_IOU, Result
from benchmarks.takes.truth import Label, Take, Where
from model_zoo.arrays import Image, Mask

_SIDE = 120
_GREEN, _MAGENTA, _RED, _WHITE = (0, 255, 0), (255, 0, 255), (255, 90, 90), (255, 255, 255)
_CAPTION = 18


def draw(take: Take, found: dict[Where, Result], folder: Path) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    for name in take.objects:
        cells = [[_cell(take, Where(second, name, view), found) for second in take.moments] for view in take.videos]
        sheet = np.vstack([np.hstack(row) for row in cells])
        cv2.imwrite(str(folder / f"{take.name} {name}.png"), sheet[..., ::-1])


def _cell(take: Take, where: Where, found: dict[Where, Result]) -> Image:
    cell = np.zeros((_SIDE + _CAPTION, 2 * _SIDE + 2, 3), np.uint8)
    if where not in found:
        return cell
    picture, label, (mask, flagged) = take.pictures[where.second, where.view], take.labels[where], found[where]
    for left, centre in ((0, label.mask), (_SIDE, mask)):
        if centre is not None:
            cell[_CAPTION:, left : left + _SIDE] = _crop(picture, centre, label, mask)
    overlap = label.overlap(mask)
    caption = f"{where.view[:5]} {where.second}s IoU {overlap:.2f}{' flagged' * flagged}"
    colour = _RED if overlap < BAD_IOU and label.can_judge(mask) else _WHITE
    cv2.putText(cell, caption, (2, _CAPTION - 4), cv2.FONT_HERSHEY_SIMPLEX, 0.45, colour)
    return cell


def _crop(picture: Image, centre: Mask, label: Label, result: Mask | None) -> Image:
    left, top, width, height = cv2.boundingRect(centre.astype(np.uint8))
    x, y, side = square_around((left, top, left + width, top + height), picture.shape)
    window = np.s_[y : y + side, x : x + side]
    crop = np.asarray(cv2.resize(picture[window], (_SIDE, _SIDE)), np.uint8)
    for mask, colour in ((label.mask, _GREEN), (result, _MAGENTA)):
        if mask is not None:
            enlarged = cv2.resize(mask[window].astype(np.uint8), (_SIDE, _SIDE), interpolation=cv2.INTER_NEAREST_EXACT)
            cv2.drawContours(crop, cv2.findContours(enlarged, cv2.RETR_LIST, cv2.CHAIN_APPROX_NONE)[0], -1, colour)
    return crop
