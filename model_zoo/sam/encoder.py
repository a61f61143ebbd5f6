"""SAM 2.1's image encoder, run on the weights of transformers' `Sam2Model` or `Sam2VideoModel`.

It computes what their `get_image_features` does, but takes a band of windows at a time through a whole block, so that
the work stays in the processor's cache, and never builds the 256-channel maps that the decoder at once narrows.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import cv2
import numpy as np
import torch
from torch import Tensor

from model_zoo.arrays import Image
from model_zoo.encoders import SIDE_STEP, SamEncoder, Size
from model_zoo.errors import ModelError
from model_zoo.runtime import int8, private_names
from model_zoo.runtime.cache import Cache
from model_zoo.runtime.device_guard import device_cache, on_device, using
from model_zoo.runtime.linears import add_by_rows, linear, pack_linears
from model_zoo.runtime.priority import give_way
from model_zoo.sam.attention import attend

MEAN = (0.485, 0.456, 0.406)
STD = (0.229, 0.224, 0.225)
_CPU_BAND_TOKENS = 1024
"""About as many as stay in a processor's cache through a block."""
_CPU_PIXELS = 1 << 18
"""Small crops go through a processor together, so that the weights are read once."""
_GPU_PIXELS = 4 << 20
"""A GPU encodes this many at once, which keeps it busy and fits a small one."""
_POSITION_BYTES = 64 << 20


@dataclass(frozen=True)
class Features:
    """Rows x columns x channels, in the model's dtype. Shapes are for an input of 1024 x 1024, and scale with it."""

    fine: Tensor
    """256 x 256 x 32, after the decoder's `conv_s0`."""
    middle: Tensor
    """128 x 128 x 64, after `conv_s1`."""
    coarse: Tensor
    """64 x 64 x 256, without `no_memory_embedding`."""


def resize(image: Image, width: int, height: int) -> Image:
    shrinks = width * height < image.shape[0] * image.shape[1]
    return cv2.resize(image, (width, height), interpolation=cv2.INTER_AREA if shrinks else cv2.INTER_CUBIC)


def normalize(images: Image, like: Tensor) -> Tensor:
    """Turn N x H x W x 3 uint8 into N x 3 x H x W by ImageNet's statistics, with the device and dtype of `like`."""
    pixels, mean, std = (torch.tensor(each).to(like.device, non_blocking=like.is_cuda) for each in (images, MEAN, STD))
    return pixels.float().sub_(mean * 255).div_(std * 255).to(like.dtype).permute(0, 3, 1, 2)


class Encoder(SamEncoder):
    """Make it once the model is on its device and in its dtype: it may replace the backbone's linear layers."""

    def __init__(self, model: Any, quantized: bool = False) -> None:
        self.side = model.prompt_encoder.input_image_size
        self.device = model.device
        self._backbone = model.vision_encoder.backbone
        if quantized:
            int8.quantize(self._backbone.blocks)
        pack_linears(self._backbone)
        self._positions: Cache[Tensor] = device_cache(_POSITION_BYTES)
        convs, decoder = model.vision_encoder.neck.convs, model.mask_decoder
        with using(self.device, "SAM 2.1"), torch.no_grad():
            self._necks = [_as_linear(convs[3], decoder.conv_s0), _as_linear(convs[2], decoder.conv_s1)]
            self._necks += [_as_linear(convs[1]), _as_linear(convs[0])]

    @on_device("SAM 2.1")
    def batch(self, images: Sequence[Image], size: Size | None = None) -> list[Features]:
        size = size or self.side
        width, height = (size, size) if isinstance(size, int) else size
        if width % SIDE_STEP or height % SIDE_STEP or min(width, height) <= 0:
            raise ModelError(f"SAM 2.1 cannot look at {width}x{height}: each side must be a multiple of {SIDE_STEP}.")
        at_once = max((_CPU_PIXELS if self.device.type == "cpu" else _GPU_PIXELS) // (width * height), 1)
        features: list[Features] = []
        for start in range(0, len(images), at_once):
            features += self._encode(
                np.stack([resize(each, width, height) for each in images[start : start + at_once]])
            )
        return features

    def _encode(self, images: Image) -> list[Features]:
        tokens = self._backbone.patch_embed(normalize(images, self._backbone.pos_embed))
        grid = tokens.shape[1], tokens.shape[2]
        tokens += self._positions.get(grid, lambda: self._position(*grid))
        levels: list[Tensor] = []
        for index, block in enumerate(self._backbone.blocks):
            give_way()
            tokens = _run_in_bands(block, tokens)
            if index in self._backbone.stage_ends:
                levels.append(linear(tokens, *self._necks[len(levels)]))
        fine, middle, coarse, top = levels
        coarse += top.repeat_interleave(2, 1).repeat_interleave(2, 2)
        return [Features(*maps) for maps in zip(fine, middle, coarse, strict=True)]

    def _position(self, rows: int, columns: int) -> Tensor:
        """A small input is taken for the middle of a whole picture. Squeezed positions lose tracks that this keeps."""
        whole = private_names.hiera_positions(self._backbone, max(rows, self.side // 4), max(columns, self.side // 4))
        period = self._backbone.pos_embed_window.shape[-1]
        top, left = (whole.shape[0] - rows) // 2 // period * period, (whole.shape[1] - columns) // 2 // period * period
        return whole[top : top + rows, left : left + columns].contiguous()


def _as_linear(first: Any, second: Any = None) -> tuple[Tensor, Tensor]:
    """Return the weight and bias of a 1x1 convolution, or of two in a row."""
    weight, bias = first.weight.flatten(1).float(), first.bias.float()
    if second:
        after = second.weight.flatten(1).float()
        weight, bias = after @ weight, after @ bias + second.bias
    return weight.to(first.weight.dtype), bias.to(first.weight.dtype)


def _run_in_bands(block: Any, tokens: Tensor) -> Tensor:
    """It may overwrite `tokens`: fresh memory for a whole map costs more than the copy."""
    count, height, width, _ = tokens.shape
    window = block.window_size or height
    rows = window * max(_CPU_BAND_TOKENS // (count * window * width), 1)
    if rows >= height or not tokens.is_cpu:
        return _run_block(block, tokens)
    if block.dim != block.dim_out:
        return torch.cat([_run_block(block, band) for band in tokens.split(rows, 1)], 1)
    for band in tokens.split(rows, 1):
        band.copy_(_run_block(block, band))
    return tokens


def _run_block(block: Any, tokens: Tensor) -> Tensor:
    normed = block.layer_norm1(tokens)
    if block.dim != block.dim_out:
        tokens = _pool(block.proj(normed))
    attended = _attend_in_windows(block.attn, block.attn.qkv(normed), block.window_size)
    tokens = block.attn.proj(attended[:, : tokens.shape[1], : tokens.shape[2]]).add_(tokens)
    return add_by_rows(tokens, lambda rows: block.mlp(block.layer_norm2(rows)))


def _attend_in_windows(attention: Any, qkv: Tensor, window: int) -> Tensor:
    """A `window` of 0 is the whole grid. The result is padded to whole windows."""
    count, height, width, _ = qkv.shape
    tall, wide = window or height, window or width
    rows, columns = -(-height // tall), -(-width // wide)
    if height % tall or width % wide:
        # SAM pads with zeros before the projection, which leaves its bias.
        padded = attention.qkv.bias.repeat(count, rows * tall, columns * wide, 1)
        padded[:, :height, :width] = qkv
        qkv = padded
    windows = qkv.view(count * rows, tall, columns, wide, -1).transpose(1, 2).flatten(0, 1)
    query, key, value = windows.chunk(3, -1)
    if attention.query_stride:
        query, tall, wide = _pool(query), tall // 2, wide // 2
    query, key, value = (part.flatten(1, 2) for part in (query, key, value))
    attended = attend(query, key, value, attention.num_attention_heads, isinstance(attention.qkv, int8.Int8Linear))
    return attended.reshape(count, rows, columns, tall, wide, -1).transpose(2, 3).flatten(3, 4).flatten(1, 2)


def _pool(tokens: Tensor) -> Tensor:
    """Take the maximum of each 2 x 2 cell of ... x rows x columns x channels."""
    tokens = torch.maximum(tokens[..., ::2, :, :], tokens[..., 1::2, :, :])
    return torch.maximum(tokens[..., ::2, :], tokens[..., 1::2, :])
