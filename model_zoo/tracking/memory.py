"""SAM 2.1's memory encoder and memory attention, run on batches of crops with the weights of `Sam2VideoModel`.

With one cell for each token of a whole picture, they compute what transformers does. A smaller crop is read as the
middle of a whole picture, as the decoder reads it. Nothing here waits for the device.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import torch
import torch.nn.functional as F
from numpy.typing import NDArray
from torch import Tensor
from torch.nn.utils.rnn import pad_sequence
from transformers.models.sam2_video.modeling_sam2_video import get_1d_sine_pe

from model_zoo.runtime.priority import give_way
from model_zoo.tracking.cells import Cells

TOKEN_PIXELS = 16
CPU_QUERIES = 256
_SINE_PERIOD = 10_000


@dataclass(frozen=True)
class Recollection:
    """What one object's search attends to: N cells of its memories, and P pointers."""

    values: Tensor
    """N x 64."""
    places: NDArray[np.float64]
    """N x 2: x and y, from 0 to 1 across the crop that is searched."""
    log_areas: NDArray[np.float32]
    ages: NDArray[np.int64]
    """N: 1 for the newest memory, and 0 for one whose mask was given."""
    pointers: Tensor
    """P x 256."""
    pointer_ages: NDArray[np.int64]


class MemoryNetwork:
    @torch.no_grad()
    def __init__(self, model: Any) -> None:
        self.side: int = model.backbone_feature_sizes[-1][0]
        self.recent_frames: int = model.num_maskmem - 1
        self.recent_pointers: int = model.config.max_object_pointers_in_encoder - 1
        self._model = model
        self._like = model.no_object_pointer
        # Casting the model rounded its own frequencies, which would turn distant tokens by the wrong angle.
        frequencies, _ = model.memory_attention.rotary_emb.compute_axial_rope_parameters(model.config)
        self._frequencies = frequencies.to(self._like.device)

    def upload(self, arrays: Sequence[NDArray[Any]], fill: float = 0) -> Tensor:
        """Stack arrays on the device, padding the shorter ones with `fill`."""
        stacked = pad_sequence([torch.from_numpy(array) for array in arrays], batch_first=True, padding_value=fill)
        narrowed = stacked.float() if stacked.is_floating_point() else stacked
        return narrowed.to(self._like.device, non_blocking=self._like.is_cuda)

    def remember(self, coarse: Tensor, logits: Tensor, cells: Sequence[Cells]) -> list[Tensor]:
        """Fuse B x side x side x 256 features with masks of the input's size. Return each crop's N x 64 values."""
        config, encoder = self._model.config, self._model.memory_encoder
        masks = logits.sigmoid() * config.sigmoid_scale_for_mem_enc + config.sigmoid_bias_for_mem_enc
        embedded = encoder.mask_downsampler(masks[:, None].to(self._like)).permute(0, 2, 3, 1)
        tokens = _pointwise(encoder.feature_projection, coarse) + embedded
        kept, owners = self._indices(cells)
        for block in encoder.memory_fuser.layers:
            mixed = block.depthwise_conv(tokens.permute(0, 3, 1, 2)).permute(0, 2, 3, 1)
            mixed = _layer_norm(block.layer_norm, _pick(mixed.flatten(1, 2), kept))
            change = block.scale * block.pointwise_conv2(block.activation(block.pointwise_conv1(mixed)))
            tokens = tokens + _pick(change, owners).view(tokens.shape)
        values = _pointwise(encoder.projection, _pick(tokens.flatten(1, 2), kept))
        if (hidden := self._model.occlusion_spatial_embedding_parameter) is not None:
            values = values + hidden * (logits.amax((1, 2)) <= 0)[:, None, None]
        return [some[: len(own.tokens)].clone() for some, own in zip(values, cells, strict=True)]

    def recall(self, coarse: Tensor, cells: Sequence[Cells], known: Sequence[Recollection]) -> Tensor:
        """Return B x side x side x 256 features, each as seen with its own recollection."""
        side = coarse.shape[1]
        keys, values, turns, log_areas = self._bank(known, side)
        kept, owners = self._indices(cells)
        places = self._on_grid([own.places for own in cells], side)
        own_turns, own_areas = self._turns(places), self.upload([own.log_areas for own in cells], -math.inf)
        tokens = _pick(coarse.flatten(1, 2), kept) + 0.1 * self._sine(places, self._model.hidden_dim)
        for layer in self._model.memory_attention.layers:
            give_way()
            own, normed = layer.self_attn, layer.layer_norm1(tokens)
            query, key = _turn(own.q_proj(normed), own_turns), _turn(own.k_proj(normed), own_turns)
            tokens = tokens + own.o_proj(_attend(query, key, own.v_proj(normed), own_areas))
            cross = layer.cross_attn_image
            query, key = _turn(cross.q_proj(layer.layer_norm2(tokens)), own_turns), _turn(cross.k_proj(keys), turns)
            # Attention's weights sum to one, so the 64 channels can be mixed first and widened to 256 after.
            tokens = tokens + cross.o_proj(cross.v_proj(_attend(query, key, values, log_areas)))
            tokens = tokens + layer.linear2(layer.activation(layer.linear1(layer.layer_norm3(tokens))))
        return _pick(self._model.memory_attention.layer_norm(tokens), owners).view(coarse.shape)

    def pointers(self, tokens: Tensor, logits: Tensor) -> Tensor:
        """Turn the decoder's token for each of B masks into the object's summary."""
        shown = (logits.amax((1, 2)) > 0)[:, None]
        return torch.where(shown, self._model.object_pointer_proj(tokens), self._model.no_object_pointer)

    def hints(self, logits: Tensor) -> Tensor:
        """Turn B masks of the input's size into prompts for the decoder."""
        return self._model.mask_downsample((logits[:, None] > 0).to(self._like))[:, 0]

    def _bank(self, known: Sequence[Recollection], side: int) -> tuple[Tensor, Tensor, Tensor, Tensor]:
        model = self._model
        parts = model.hidden_dim // model.mem_dim
        places = self._on_grid([one.places for one in known], side)
        order = model.memory_temporal_positional_encoding.flatten(1)[self.upload([one.ages for one in known]) - 1]
        ages = self.upload([one.pointer_ages.repeat(parts) / self.recent_pointers for one in known])
        timing = get_1d_sine_pe(ages, model.hidden_dim).to(self._like)
        positions = (
            self._sine(places, model.mem_dim) + order,
            model.temporal_positional_encoding_projection_layer(timing),
        )
        cells = pad_sequence([one.values for one in known], batch_first=True)
        pointers = pad_sequence([one.pointers.view(-1, model.mem_dim) for one in known], batch_first=True)
        values = torch.cat([cells, pointers], 1)
        areas = [one.log_areas for one in known], [np.zeros(parts * len(one.pointer_ages)) for one in known]
        log_areas = torch.cat([self.upload(some, -math.inf) for some in areas], 1)
        # Pointers have no place in the picture: the first token's turn is none at all.
        turns = self._turns(F.pad(places, (0, 0, 0, pointers.shape[1])))
        return values + torch.cat(positions, 1), values, turns, log_areas

    def _indices(self, cells: Sequence[Cells]) -> tuple[Tensor, Tensor]:
        return self.upload([own.tokens for own in cells]), self.upload([own.owners.ravel() for own in cells])

    def _on_grid(self, places: Sequence[NDArray[np.float64]], side: int) -> Tensor:
        """Turn places in a crop of side x side tokens into columns and rows of the model's own grid."""
        return self.upload([(own - 0.5) * side + (self.side - 1) / 2 for own in places])

    def _turns(self, places: Tensor) -> Tensor:
        angles = (places[..., None] * self._frequencies).flatten(-2)
        return torch.complex(angles.cos(), angles.sin())

    def _sine(self, places: Tensor, channels: int) -> Tensor:
        """SAM's sine encoding of positions, which transformers has only for a whole grid."""
        periods = _SINE_PERIOD ** (torch.arange(channels // 4, device=places.device) / (channels // 4))
        angles = (places.flip(-1)[..., None] + 1) * (2 * math.pi / self.side) / periods
        return torch.stack([angles.sin(), angles.cos()], -1).flatten(-3).to(self._like)


def _pick(tokens: Tensor, indices: Tensor) -> Tensor:
    """Take B x N x C tokens and B x M indices. Return B x M x C."""
    return tokens[torch.arange(len(tokens), device=tokens.device)[:, None], indices]


def _pointwise(convolution: Any, tokens: Tensor) -> Tensor:
    return F.linear(tokens, convolution.weight.flatten(1), convolution.bias)


def _layer_norm(norm: Any, tokens: Tensor) -> Tensor:
    return F.layer_norm(tokens, norm.normalized_shape, norm.weight, norm.bias, norm.eps)


def _turn(tokens: Tensor, turns: Tensor) -> Tensor:
    """Apply rotary position encoding."""
    pairs = torch.view_as_complex(tokens.float().unflatten(-1, (-1, 2)))
    return torch.view_as_real(pairs.mul_(turns)).flatten(-2).to(tokens.dtype)


def _attend(query: Tensor, key: Tensor, value: Tensor, log_areas: Tensor) -> Tensor:
    """One head of attention, written out: the fused kernel needs values as wide as keys, and is slower on a CPU."""
    bias, scale = log_areas.to(query.dtype)[:, None], query.shape[-1] ** -0.5
    chunks = query.split(CPU_QUERIES if query.is_cpu else query.shape[1], 1)
    return torch.cat([torch.baddbmm(bias, chunk, key.mT, alpha=scale).softmax(-1) @ value for chunk in chunks], 1)
