"""Attention for the image encoders."""

from itertools import product

import torch
import torch.nn.functional as F
from torch import Tensor

from model_zoo.runtime.linears import has_onednn
from model_zoo.runtime.private_names import onednn_linear

SCORES_AT_ONCE = 1 << 20
_LONG = 400
"""From this many keys on, a head is worth a call to oneDNN of its own."""


def attend(query: Tensor, key: Tensor, value: Tensor, heads: int) -> Tensor:
    """Take and give B x tokens x channels."""
    query, key, value = (part.unflatten(-1, (heads, -1)).transpose(1, 2) for part in (query, key, value))
    if query.is_cpu and query.dtype == torch.bfloat16:
        attended = _in_pieces(query.flatten(0, 1), key.flatten(0, 1), value.flatten(0, 1)).view(query.shape)
    elif query.is_cpu and key.shape[2] >= _LONG and has_onednn():
        attended = query.new_empty(query.transpose(1, 2).shape).transpose(1, 2)
        for picture, head in product(range(len(query)), range(heads)):
            _one_head(*(part[picture, head] for part in (query, key, value, attended)))
    else:
        attended = F.scaled_dot_product_attention(query, key, value)
    return attended.transpose(1, 2).flatten(2)


def _one_head(query: Tensor, key: Tensor, value: Tensor, attended: Tensor) -> None:
    key, value = key * key.shape[1] ** -0.5, value.T.contiguous()
    pieces = -(-len(query) * len(key) // SCORES_AT_ONCE)
    for piece, out in zip(query.contiguous().chunk(pieces), attended.chunk(pieces), strict=True):
        out.copy_(onednn_linear(_softmax(onednn_linear(piece, key)), value))


def _in_pieces(query: Tensor, key: Tensor, value: Tensor) -> Tensor:
    # PyTorch's fused CPU kernel is no quicker in bfloat16 than in float32, while plain products are twice as quick.
    rows = max(SCORES_AT_ONCE // key.shape[1], 1)
    group = max(rows // query.shape[1], 1)
    query = query * query.shape[-1] ** -0.5
    attended = query.new_empty(query.shape)
    for queries, keys, values, outs in zip(*(part.split(group) for part in (query, key, value, attended)), strict=True):
        keys, values = keys.mT.contiguous(), values.contiguous()
        for piece, out in zip(queries.split(rows, 1), outs.split(rows, 1), strict=True):
            out.copy_(_softmax(piece @ keys) @ values)
    return attended


def _softmax(scores: Tensor) -> Tensor:
    return torch.softmax(scores, -1, out=scores)
