"""SAM 2.1's memory encoder and memory attention, run on chosen cells with the weights of `Sam2VideoModel`.

With one cell for each token they compute what transformers does.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import cv2
import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor
from transformers.models.sam2_video.modeling_sam2_video import Sam2VideoPositionEmbeddingSine, get_1d_sine_pe

from model_zoo.arrays import Mask
from model_zoo.runtime.priority import give_way
from model_zoo.tracking.cells import Cells, grown

TOKEN_PIXELS = 16
CPU_QUERIES = 256


@dataclass(frozen=True)
class Memory:
    """One frame and the object's mask in it."""

    cells: Cells
    values: Tensor
    """N x 64."""


class MemoryNetwork:
    @torch.no_grad()
    def __init__(self, model: Any) -> None:
        self.side: int = model.backbone_feature_sizes[-1][0]
        self.recent_frames: int = model.num_maskmem - 1
        self.recent_pointers: int = model.config.max_object_pointers_in_encoder - 1
        self._model = model
        self._like = model.no_object_pointer
        self._frame_position = 0.1 * self._sine(model.hidden_dim)
        self._memory_position = self._sine(model.mem_dim)
        # Casting the model rounded its own frequencies, which would turn distant tokens by the wrong angle.
        frequencies, _ = model.memory_attention.rotary_emb.compute_axial_rope_parameters(model.config)
        angles = (model.memory_attention.position_ids.cpu()[..., None] * frequencies).flatten(1)
        self._turns = torch.polar(torch.ones_like(angles), angles).to(self._like.device)
        self._no_mask = self._embed(self._like.new_full((self.side, self.side), -1e4), self.side, self.side)

    def remember(self, coarse: Tensor, logits: Tensor, touched: Mask, cells: Cells) -> Memory:
        """Fuse a frame's rows x columns x 256 features with a square mask, which lies in the tokens `touched`."""
        encoder = self._model.memory_encoder
        tokens = _pointwise(encoder.feature_projection, coarse) + self._embed_mask(logits, touched)
        for block in encoder.memory_fuser.layers:
            mixed = block.depthwise_conv(tokens[None].permute(0, 3, 1, 2))[0].permute(1, 2, 0)
            mixed = _layer_norm(block.layer_norm, mixed.flatten(0, 1)[cells.tokens])
            change = block.scale * block.pointwise_conv2(block.activation(block.pointwise_conv1(mixed)))
            tokens = tokens + change[cells.owners]
        values = _pointwise(encoder.projection, tokens.flatten(0, 1)[cells.tokens])
        hidden = self._model.occlusion_spatial_embedding_parameter
        return Memory(cells, values if touched.any() or hidden is None else values + hidden)

    def recall(
        self,
        coarse: Tensor,
        cells: Cells,
        memories: Sequence[tuple[int, Memory]],
        pointers: Sequence[tuple[int, Tensor]],
    ) -> Tensor:
        """Return the frame's features as seen with these memories and object pointers.

        Each comes with its age in frames. A memory's age is 0 if its mask was given.
        """
        keys, values, turns, log_areas = self._bank(memories, pointers)
        own_turns = self._turns[cells.tokens]
        tokens = coarse.flatten(0, 1)[cells.tokens] + self._frame_position[cells.tokens]
        for layer in self._model.memory_attention.layers:
            give_way()
            own, normed = layer.self_attn, layer.layer_norm1(tokens)
            query, key = _turn(own.q_proj(normed), own_turns), _turn(own.k_proj(normed), own_turns)
            tokens = tokens + own.o_proj(_attend(query, key, own.v_proj(normed), cells.log_areas))
            cross = layer.cross_attn_image
            query, key = _turn(cross.q_proj(layer.layer_norm2(tokens)), own_turns), _turn(cross.k_proj(keys), turns)
            # Attention's weights sum to one, so the 64 channels can be mixed first and widened to 256 after.
            tokens = tokens + cross.o_proj(cross.v_proj(_attend(query, key, values, log_areas)))
            tokens = tokens + layer.linear2(layer.activation(layer.linear1(layer.layer_norm3(tokens))))
        return self._model.memory_attention.layer_norm(tokens)[cells.owners]

    def pointer(self, token: Tensor | None) -> Tensor:
        """Turn the decoder's token for a mask into the object's summary. None stands for a hidden object."""
        return self._model.no_object_pointer[0] if token is None else self._model.object_pointer_proj(token)

    def hint(self, mask: Tensor) -> Tensor:
        """Turn a bool mask of the size of the model's input into a prompt for the decoder."""
        return self._model.mask_downsample(mask[None].to(self._like))[0]

    def _bank(
        self, memories: Sequence[tuple[int, Memory]], pointers: Sequence[tuple[int, Tensor]]
    ) -> tuple[Tensor, Tensor, Tensor, Tensor]:
        model = self._model
        parts = model.hidden_dim // model.mem_dim
        ages = torch.tensor([age / self.recent_pointers for age, _ in pointers], device=self._like.device)
        timing = model.temporal_positional_encoding_projection_layer(
            get_1d_sine_pe(ages, model.hidden_dim).to(self._like)
        )
        timing = timing.repeat_interleave(parts, 0)
        positions = [
            self._memory_position[memory.cells.tokens] + model.memory_temporal_positional_encoding[age - 1, 0]
            for age, memory in memories
        ]
        values = torch.cat([memory.values for _, memory in memories] + [p.view(parts, -1) for _, p in pointers])
        # Pointers have no place in the picture: the first token's turn is none at all.
        tokens = F.pad(torch.cat([memory.cells.tokens for _, memory in memories]), (0, len(timing)))
        log_areas = F.pad(torch.cat([memory.cells.log_areas for _, memory in memories]), (0, len(timing)))
        return values + torch.cat([*positions, timing]), values, self._turns[tokens], log_areas

    def _embed_mask(self, logits: Tensor, touched: Mask) -> Tensor:
        """Run the costly convolutions only in a box round the mask."""
        if not touched.any():
            return self._no_mask
        left, top, width, height = cv2.boundingRect(grown(touched, 3).view(np.uint8))
        scale = len(logits) // self.side
        box = logits[top * scale : (top + height) * scale, left * scale : (left + width) * scale]
        # The box's first row and column have seen padding, which is right only at the picture's edge.
        down, across = int(top > 0), int(left > 0)
        embedded = self._no_mask.clone()
        inner = self._embed(box, height, width)[down:, across:]
        embedded[top + down : top + height, left + across : left + width] = inner
        return embedded

    def _embed(self, logits: Tensor, rows: int, columns: int) -> Tensor:
        config, downsampler = self._model.config, self._model.memory_encoder.mask_downsampler
        size = rows * TOKEN_PIXELS, columns * TOKEN_PIXELS
        mask = F.interpolate(logits[None, None].float(), size, mode="bilinear").sigmoid()
        mask = mask * config.sigmoid_scale_for_mem_enc + config.sigmoid_bias_for_mem_enc
        return downsampler(mask.to(self._like))[0].permute(1, 2, 0).contiguous()

    def _sine(self, channels: int) -> Tensor:
        sine = Sam2VideoPositionEmbeddingSine(channels // 2, normalize=True)
        return (
            sine((1, channels, self.side, self.side), "cpu", torch.float32)[0].flatten(1).T.contiguous().to(self._like)
        )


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
    bias, scale = log_areas.to(query.dtype), query.shape[-1] ** -0.5
    chunks = query.split(CPU_QUERIES if query.is_cpu else len(query))
    return torch.cat([torch.addmm(bias, chunk, key.T, alpha=scale).softmax(-1) @ value for chunk in chunks])
