"""Attention for the image encoders."""

import math
from collections.abc import Callable
from functools import partial
from itertools import product

import torch
import torch.nn.functional as F
from torch import Tensor

from model_zoo.runtime import int8
from model_zoo.runtime.linears import onednn_beats_mkl
from model_zoo.runtime.private_names import onednn_linear

SCORES_AT_ONCE = 1 << 20
_LONG = 400
"""From this many keys on, a head is worth a call to oneDNN of its own."""
_MOST_WEIGHT = 2.0**100
"""Leaves room, under the largest float, to multiply by the values."""


def attend(query: Tensor, key: Tensor, value: Tensor, heads: int, quantized: bool = False) -> Tensor:
    """Take and give B x tokens x channels. If `quantized`, long inputs are scored in int8."""
    query, key, value = (part.unflatten(-1, (heads, -1)).transpose(1, 2) for part in (query, key, value))
    if query.is_cpu and key.shape[2] >= _LONG and (quantized or onednn_beats_mkl()):
        attended = query.new_empty(query.transpose(1, 2).shape).transpose(1, 2)
        for picture, head in product(range(len(query)), range(heads)):
            at = picture, head
            _one_head(query[at], key[at], value[at], attended[at], quantized)
    elif query.is_cpu and query.dtype == torch.bfloat16:
        attended = _in_groups(query.flatten(0, 1), key.flatten(0, 1), value.flatten(0, 1)).view(query.shape)
    else:
        attended = F.scaled_dot_product_attention(query, key, value)
    return attended.transpose(1, 2).flatten(2)


def _one_head(query: Tensor, key: Tensor, value: Tensor, attended: Tensor, quantized: bool) -> None:
    """A bare power of two takes a third of softmax's time. Centred keys give each query a weight of at least one."""
    key = (key - key.mean(0)).mul_(math.log2(math.e) / math.sqrt(key.shape[1]))
    value = value.T.contiguous()
    score: Callable[[Tensor], Tensor] = partial(onednn_linear, weight=key)
    if quantized:
        query, score = int8.prepare_product(query, key)
    pieces = -(-len(query) * len(key) // SCORES_AT_ONCE)
    for piece, out in zip(query.contiguous().chunk(pieces), attended.chunk(pieces), strict=True):
        weights = score(piece).exp2_()
        totals = weights.sum(1, keepdim=True)
        if totals.max() > _MOST_WEIGHT:
            scores = score(piece)
            weights = scores.sub_(scores.amax(1, keepdim=True)).exp2_()
            totals = weights.sum(1, keepdim=True)
        torch.div(onednn_linear(weights, value), totals, out=out)


def _in_groups(query: Tensor, key: Tensor, value: Tensor) -> Tensor:
    # PyTorch's fused CPU kernel is no quicker in bfloat16 than in float32, while plain products are twice as quick.
    group = max(SCORES_AT_ONCE // (query.shape[1] * key.shape[1]), 1)
    query = query * query.shape[-1] ** -0.5
    attended = query.new_empty(query.shape)
    for queries, keys, values, out in zip(*(part.split(group) for part in (query, key, value, attended)), strict=True):
        scores = queries @ keys.mT.contiguous()
        out.copy_(torch.softmax(scores, -1, out=scores) @ values.contiguous())
    return attended
