"""An encoded picture, and the two ways to prompt it: one prompt with care, or many prompts quickly."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import cv2
import numpy as np
import torch
import torch.nn.functional as F
from numpy.typing import NDArray
from torch import Tensor

from model_zoo.arrays import Mask
from model_zoo.runtime.device_guard import on_device
from model_zoo.sam.decoder import BOTTOM_RIGHT, INSIDE, TOP_LEFT, Decoder, Scene
from model_zoo.sam.encoder import Features
from model_zoo.sam.grids import SURE, Grid, Points, cells_of, despeckle, grow

BOX = (TOP_LEFT, BOTTOM_RIGHT)
CLICK = (INSIDE,)
WINDOW = 16
"""In cells: the side of the part of a picture that `draw_many` first tries a prompt in."""


@dataclass(frozen=True, eq=False)
class Proposal:
    """One of SAM's masks, on its grid."""

    logits: Grid
    quality: float
    """The IoU that SAM expects."""
    votes: int = 1
    """How many of SAM's answers were this mask, once like ones are merged."""
    is_joined: bool = False
    """Whether it is the union of two of SAM's masks."""

    @cached_property
    def mask(self) -> Mask:
        return self.logits > 0

    @cached_property
    def area(self) -> int:
        return int(np.count_nonzero(self.mask))

    def holds(self, point: Points) -> bool:
        """Say whether the mask is on, or right next to, one point."""
        return bool(grow(self.mask, 1)[cells_of(point, len(self.logits))].all())

    def cleaned(self) -> "Proposal":
        """Return it without specks and pinholes, and never empty."""
        return replace(self, logits=despeckle(self.logits))


@dataclass(frozen=True)
class Proposer:
    decoder: Decoder
    scene: Scene
    overview: Scene
    """The scene at half the resolution."""

    @classmethod
    def of(cls, decoder: Decoder, features: Features) -> Self:
        scene = decoder.scene(features)
        overview = decoder.scene(Features(_halve(features.fine), _halve(features.middle), _halve(features.coarse)))
        return cls(decoder, scene, replace(overview, position=_halve(scene.position)))

    @property
    def device(self) -> torch.device:
        return self.decoder.device

    @property
    def side(self) -> int:
        """The rows, and the columns, of each proposal."""
        return 4 * len(self.scene.coarse)

    def draw(self, points: Points, labels: Sequence[int]) -> list[Proposal]:
        """Return SAM's single answer to one prompt, then its three readings of an ambiguous one."""
        logits, quality = self._decode(self.scene, points[None], labels)
        return [Proposal(*found).cleaned() for found in zip(logits[0], quality[0].tolist(), strict=True)]

    def draw_many(self, prompts: Points, labels: Sequence[int], thorough: int | None = None) -> list[Proposal]:
        """Answer B x N x 2 `prompts` at a fraction of the cost: three proposals for a click, one for other prompts.

        The decoder's cells never attend to one another, so it also runs on a part of the picture. Each prompt is
        tried in a window around it, and in the overview if a mask reaches the window's edge. After the first
        `thorough` prompts, only one that has no mask within its window is tried again.
        """
        wanted = slice(1, 4) if len(labels) == 1 else slice(0, 1)
        small = np.ptp(prompts, axis=1).max(1) * len(self.scene.coarse) < WINDOW - 2
        proposals, large = self._in_windows(prompts[small], labels, wanted, thorough) if small.any() else ([], [])
        if large := [*large, *prompts[~small]]:
            logits, quality = self._decode(self.overview, np.stack(large), labels)
            for grid, expected in zip(np.concatenate(logits[:, wanted]), quality[:, wanted].ravel(), strict=True):
                proposals.append(Proposal(cv2.resize(grid, (self.side, self.side)), float(expected)))
        return proposals

    @on_device("SAM 2.1")
    def _in_windows(
        self, prompts: Points, labels: Sequence[int], wanted: slice, thorough: int | None
    ) -> tuple[list[Proposal], list[Points]]:
        """Return the proposals that fit their windows, and the prompts with one that does not."""
        scene, cells = self.scene, len(self.scene.coarse)
        size = min(cells, WINDOW)
        corners = np.clip(np.rint(prompts.mean(1) * cells - size / 2), 0, cells - size).astype(int).tolist()
        grids = scene.coarse, scene.middle, scene.fine, scene.position
        windows = Scene(*(torch.stack([grid[y : y + size, x : x + size] for x, y in corners]) for grid in grids))
        proposals, large = [], []
        answers = zip(prompts, corners, *self._decode(windows, prompts, labels), strict=True)
        for index, (prompt, (x, y), logits, quality) in enumerate(answers):
            inside = logits[wanted] > 0
            edges = [(inside[:, 0], y), (inside[:, -1], cells - size - y)]
            edges += [(inside[:, :, 0], x), (inside[:, :, -1], cells - size - x)]
            cut = np.any([edge.any(1) & (beyond > 0) for edge, beyond in edges], axis=0)
            if cut.any() if thorough is None or index < thorough else cut.all():
                large.append(prompt)
            for window, expected in zip(logits[wanted][~cut], quality[wanted][~cut], strict=True):
                grid = np.full((self.side, self.side), -SURE, np.float32)
                grid[4 * y : 4 * (y + size), 4 * x : 4 * (x + size)] = window
                proposals.append(Proposal(grid, float(expected)))
        return proposals, large

    @on_device("SAM 2.1")
    def _decode(self, scene: Scene, prompts: Points, labels: Sequence[int]) -> tuple[Grid, NDArray[np.float32]]:
        points = self.decoder.place(torch.tensor(prompts, dtype=torch.float32), *self.scene.coarse.shape[:2])
        decoded = self.decoder(scene, points, torch.tensor(labels).expand(len(points), -1))
        return decoded.logits.cpu().numpy(), decoded.quality.cpu().numpy()


def _halve(grid: Tensor) -> Tensor:
    return F.avg_pool2d(grid[None].permute(0, 3, 1, 2), 2)[0].permute(1, 2, 0).contiguous()
