"""A finder and a SAM that go by colour, as the tracker and the matcher of `propagate.world` do. Blue is a hand."""

import numpy as np

from model_zoo import Candidate
from model_zoo.finder import Boxes, Finder
from tests.app.workflows.propagate.world import GREEN, RED, blobs
from tests.scenes import stand_in

BLUE = (0, 0, 255)
EGO = [[(RED, 20 + 3 * n, 10), (BLUE, 24 + 3 * n, 14), (GREEN, 36, 22), (GREEN, 140, 36)] for n in range(5)]
"""A hand carries a red square. One green square is within its reach, and one is not."""
EXO = [[(RED, 90, 30), (GREEN, 60, 30)]] * 5
_WORDS = ("red", "green", "hand")


class ColourFinder(Finder):
    name = "colour finder"

    def __init__(self):
        self.pictures = 0

    def name_rows(self, names):
        return np.array([[word in name for word in _WORDS] for name in names], np.float32)

    def _boxes(self, image):
        self.pictures += 1
        corners, weights = [[0, 0, 1, 1]], [[0, 0, 0]]
        for row, colour in zip(8 * np.eye(3), (RED, GREEN, BLUE), strict=True):
            for pixels in map(np.argwhere, blobs(image, colour)):
                corners.append([*pixels.min(0)[::-1], *pixels.max(0)[::-1] + 1])
                weights.append(row)
        return Boxes(np.float32(corners), np.float32(weights), np.full(len(corners), -7, np.float32))


class BlobSam:
    name = "blobs"

    def box(self, image, box):
        return self.click(image, ((box[0] + box[2]) / 2, (box[1] + box[3]) / 2))

    def click(self, image, point):
        x, y = map(int, point)
        return [Candidate(next(mask for mask in blobs(image, image[y, x]) if mask[y, x]), 0.9)]

    def add_part(self, image, mask, points):
        return mask | self.click(image, points[0])[0].mask

    def zoomed(self, sight, shape):
        return None


def install(monkeypatch):
    stand_in(monkeypatch, "segmenter", BlobSam())
    return stand_in(monkeypatch, "finder", ColourFinder())
