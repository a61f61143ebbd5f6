"""Measures, in several independent ways, how well each proposed mask answers the query."""

from typing import NamedTuple

import cv2
import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor

from model_zoo.arrays import Mask
from model_zoo.sam.grids import stability
from model_zoo.sam.proposer import Proposal
from model_zoo.zeroshot.backbone import COLOUR_SIDE, PATCHES, PatchEmbeddings, to_lab
from model_zoo.zeroshot.similarity import Similarity, core_of, thin

SAMPLES = 64
"""Of an object's patches, and of its colours."""
COLOUR_TOLERANCE = 14
"""In weighted CIELAB: how far apart two colours still count as the same."""


class Cues(NamedTuple):
    """One number for each proposal."""

    votes: Tensor
    """How many prompts SAM answered with this mask."""
    quality: Tensor
    firmness: Tensor
    """How little the mask changes with SAM's threshold."""
    complete: Tensor
    """How good a partner each of the query's patches has in the mask."""
    explained: Tensor
    """Whether nothing else in the query picture is more like the mask's patches."""
    returns: Tensor
    """How much of the mask lands on the query object when it is matched back."""
    whole: Tensor
    """Whether what lands there ends at the mask's outline."""
    colour_mix: Tensor
    """Whether the two have the same colours, in the same amounts."""
    backdrop: Tensor
    """Whether the two objects stand on the same colour."""
    place: Tensor
    """Whether the mask is where the object's neighbours say it should be."""
    scale: Tensor
    """Whether it has grown or shrunk as they have."""
    precise: Tensor
    """How good a partner each of the mask's patches has in the query object."""
    joined: Tensor
    """One for a union of two of SAM's masks, else zero."""
    in_view: Tensor
    """The same for all: how likely the neighbours are to put the object within the target at all."""
    searched: Tensor
    """The same for all: the log of the target's share of the usual patches. On a crop, winning says less."""
    close_up: Tensor
    """How alike the two are on crops of one size. It is costly, so `measure` leaves it at zero."""


def measure(similarities: list[Similarity], proposals: list[Proposal]) -> Cues:
    """Return the mean over one object's `similarities`, of which each comes from another picture of it."""
    return Cues(*torch.stack([torch.stack(_measure(one, proposals)) for one in similarities]).mean(0))


def _measure(similarity: Similarity, proposals: list[Proposal]) -> Cues:
    query, target = similarity.correlation.query, similarity.correlation.target
    covers = torch.stack([target.cover(proposal.mask.astype(np.float32)) for proposal in proposals])
    shares, rings = F.normalize(covers, p=1), F.normalize(_rings(target, covers, 2), p=1)
    scores, returned = thin(similarity.scores, SAMPLES), covers @ similarity.returns + 1e-3
    wanted = _sample_colours(query, similarity.grid >= min(float(similarity.grid.max()), 0.5))[None]
    found = torch.stack([_sample_colours(target, proposal.mask) for proposal in proposals])
    backdrop = F.normalize(_rings(query, similarity.cover, 2), p=1) @ query.colours
    best = similarity.scores.amax(0)
    return Cues(
        votes=torch.tensor([float(proposal.votes) for proposal in proposals]).log(),
        quality=torch.tensor([proposal.quality for proposal in proposals]),
        firmness=-torch.tensor([1.02 - stability(proposal.logits) for proposal in proposals]).log(),
        complete=torch.stack([scores[:, core].amax(1).mean() for core in core_of(covers)]),
        explained=shares @ (best - similarity.correlation.best),
        returns=(shares @ similarity.returns + 0.02).log(),
        whole=returned / (returned + _rings(target, covers, 4) @ similarity.returns),
        colour_mix=_kernel(wanted, found) / (_kernel(wanted, wanted) * _kernel(found, found)).sqrt(),
        backdrop=-((backdrop - rings @ target.colours).norm(dim=1) + 3).log(),
        place=similarity.prior.favour(target.middle(covers)),
        scale=similarity.prior.favour_growth((covers.sum(1) / similarity.cover.sum()).sqrt()),
        precise=shares @ best,
        joined=torch.tensor([float(proposal.is_joined) for proposal in proposals]),
        in_view=similarity.prior.within(target).expand(len(proposals)),
        searched=torch.tensor(len(target.places) / PATCHES).log().expand(len(proposals)),
        close_up=torch.zeros(len(proposals)),
    )


def _sample_colours(embeddings: PatchEmbeddings, mask: Mask) -> Tensor:
    """Return SAMPLES x 3 colours, clear of the outline if the mask is thick enough."""
    inner = cv2.erode(mask.view(np.uint8), np.ones((3, 3), np.uint8)).view(bool)
    cells = np.flatnonzero(inner if np.count_nonzero(inner) > 0.3 * np.count_nonzero(mask) else mask)
    rows, columns = np.divmod(cells[np.linspace(0, len(cells) - 1, SAMPLES).astype(int)], len(mask))
    return to_lab(embeddings.thumbnail[rows * COLOUR_SIDE // len(mask), columns * COLOUR_SIDE // len(mask)])


def _kernel(some: Tensor, others: Tensor) -> Tensor:
    return (torch.cdist(some, others) / COLOUR_TOLERANCE).square().mul(-0.5).exp().mean((1, 2))


def _rings(embeddings: PatchEmbeddings, covers: Tensor, width: int) -> Tensor:
    """Return the covers of the bands just outside each mask."""
    grids = covers.view(-1, embeddings.rows, embeddings.columns)
    grown = np.stack([cv2.dilate(grid, np.ones((2 * width + 1,) * 2, np.uint8)) for grid in grids.numpy()])
    return ((torch.from_numpy(grown) - grids) * (grids < 0.1)).flatten(1) + 1e-9
