"""Takes look-alikes out of a mask: pieces that lie apart, and were already to be seen beside the object."""

from dataclasses import replace

import cv2
import numpy as np
from numpy.typing import NDArray

from model_zoo.arrays import Mask
from model_zoo.tracking.frames import Sketch
from model_zoo.tracking.readings import Readings
from model_zoo.tracking.whereabouts import Glimpse
from model_zoo.windows import Patch, Window

NEAR_SPANS, FAR_SPANS = 0.25, 2
"""From where the object is expected. A nearer piece is the object's, and one that is farther is not."""
LEAST_SHARE = 0.25
"""If less of a mask is within reach, the object has jumped, and its strongest piece says where to."""
STRAY_LOGIT = np.float32(-10)
_NEIGHBOURS = np.ones((3, 3), np.uint8)


def without_strays(seen: Readings, expected: Patch, sketch: Sketch, last: Glimpse) -> Readings:
    window, logits = seen.crop.window, seen.logits
    count, labels, boxes, _ = cv2.connectedComponentsWithStats((logits > 0).view(np.uint8))
    if count <= 2:
        return seen
    areas, cell = boxes[:, cv2.CC_STAT_AREA], window.size / len(logits)

    def spans_from(anchor: Mask) -> NDArray[np.float64]:
        distances = cv2.distanceTransform((~anchor).view(np.uint8), cv2.DIST_L2, 3).astype(float)
        return np.bincount(labels.ravel(), distances.ravel()) / areas * cell.mean() / expected.box.span

    spans = spans_from(expected.cover(window, len(logits)) > 0)
    if areas[1:][spans[1:] <= FAR_SPANS].sum() < LEAST_SHARE * areas[1:].sum():
        spans = spans_from(labels == np.bincount(labels.ravel(), logits.ravel().clip(0)).argmax())

    def is_stray(label: int) -> bool:
        piece = Window(*boxes[label, :4])
        box = Window.around(window.corner + piece.centre * cell, piece.size * cell, sketch.shape)
        return spans[label] > FAR_SPANS or (spans[label] > NEAR_SPANS and last.showed_beside(sketch, box))

    strays = np.isin(labels, [label for label in range(1, count) if is_stray(label)])
    kept = (labels > 0) & ~strays
    if not (strays.any() and kept.any()):
        return seen
    erased = (cv2.dilate(strays.view(np.uint8), _NEIGHBOURS) > 0) & ~kept
    return replace(seen, all_logits=np.where(erased, STRAY_LOGIT, seen.all_logits))
