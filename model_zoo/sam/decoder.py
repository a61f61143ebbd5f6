"""SAM 2.1's prompt encoder and mask decoder, run on the weights of transformers' `Sam2Model` or `Sam2VideoModel`.

The result is theirs, for about half the arithmetic. A prompt has some 8 tokens and a picture 4,096, so each attention's
projections are moved from the picture's side to the prompt's, and the transposed convolutions become matrix products.
"""

import math
from dataclasses import dataclass
from typing import Any

import torch
import torch.nn.functional as F
from torch import Tensor

from model_zoo.runtime.device_guard import using
from model_zoo.runtime.priority import give_way
from model_zoo.sam.encoder import Features

PADDING, OUTSIDE, INSIDE, TOP_LEFT, BOTTOM_RIGHT = range(-1, 4)
"""The labels of a prompt's points."""


@dataclass(frozen=True)
class Scene:
    """A picture as the decoder reads it: rows x columns x channels, a cell holding what its 4 x 4 logits need.

    With one more leading axis, it holds a different picture, or part of one, for each prompt.
    """

    coarse: Tensor
    middle: Tensor
    fine: Tensor
    position: Tensor


@dataclass(frozen=True)
class Decoded:
    """For each of B prompts, four masks: SAM's single answer, then its three readings of an ambiguous prompt."""

    logits: Tensor
    """B x 4 x (4 rows) x (4 columns), float32. Above zero is inside."""
    quality: Tensor
    """B x 4, float32: the IoU that SAM expects."""
    tokens: Tensor
    """B x 4 x 256, in the model's dtype."""
    presence: Tensor
    """B, float32: above zero if the object is in the picture."""


class Decoder:
    """Make it once the model is on its device and in its dtype. Call it while `using` that device.

    A smaller input than the model's own is read as the middle of a whole one, so that its tokens are as far apart as
    they were in training.
    """

    def __init__(self, model: Any) -> None:
        self._prompts, self._decoder = prompts, decoder = model.prompt_encoder, model.mask_decoder
        self.device = model.device
        self._cells: int = prompts.input_image_size // 16
        with using(self.device, "SAM 2.1"), torch.no_grad():
            self._outputs = torch.cat(
                [decoder.obj_score_token.weight, decoder.iou_token.weight, decoder.mask_tokens.weight]
            )
            self._labels = torch.cat([prompts.not_a_point_embed.weight, prompts.point_embed.weight])
            self._upscales = [
                conv.weight.permute(2, 3, 1, 0).flatten(0, 2).contiguous()
                for conv in (decoder.upscale_conv1, decoder.upscale_conv2)
            ]
        self._positions: dict[tuple[int, int], Tensor] = {}

    @torch.no_grad()
    def scene(self, features: Features, hint: Tensor | None = None) -> Scene:
        """Arrange `features`. `hint` is a mask prompt: logits of the size of `features.fine`.

        With one more leading axis, both hold a picture for each prompt.
        """
        coarse = features.coarse
        if hint is None:
            coarse = coarse + self._prompts.no_mask_embed.weight
        else:
            embedded = self._prompts.mask_embed(hint.to(coarse).reshape(-1, 1, *hint.shape[-2:]))
            coarse = coarse + embedded.permute(0, 2, 3, 1).reshape(coarse.shape)
        middle = _gather_cells(features.middle + self._decoder.upscale_conv1.bias)
        fine = _gather_cells(_gather_cells(features.fine + self._decoder.upscale_conv2.bias))
        return Scene(coarse.contiguous(), middle, fine, self._position(*coarse.shape[-3:-1]))

    def place(self, points: Tensor, rows: int, columns: int) -> Tensor:
        """Turn x and y, from 0 to 1 across an input of so many tokens, into the points that a call takes."""
        share = points.new_tensor([columns, rows]) / max(self._cells, rows, columns)
        return (points - 0.5) * share + 0.5

    @torch.no_grad()
    def __call__(self, scene: Scene, points: Tensor, labels: Tensor) -> Decoded:
        """Take B x N x 2 `points` (x and y, from 0 to 1) and their B x N `labels`."""
        device = self.device
        points, labels = F.pad(points.to(device), (0, 0, 0, 1)), F.pad(labels.to(device), (0, 1), value=PADDING)
        sparse = self._locate(points) * (labels != PADDING)[..., None] + self._labels[labels - PADDING]
        prompt = torch.cat([self._outputs.expand(len(sparse), -1, -1), sparse], 1)
        tokens, cells = self._exchange(prompt, scene.coarse.flatten(-3, -2), scene.position.flatten(-3, -2))
        decoder = self._decoder
        kernels = [mlp(tokens[:, 2 + index]) for index, mlp in enumerate(decoder.output_hypernetworks_mlps)]
        return Decoded(
            self._draw(scene, cells, torch.stack(kernels, 1)),
            decoder.iou_prediction_head(tokens[:, 1]).float(),
            tokens[:, 2:6],
            decoder.pred_obj_score_head(tokens[:, 0])[:, 0].float(),
        )

    def _position(self, rows: int, columns: int) -> Tensor:
        if (rows, columns) not in self._positions:
            across, down = ((torch.arange(count) + 0.5) / count for count in (columns, rows))
            centres = self.place(torch.stack(torch.meshgrid(across, down, indexing="xy"), -1), rows, columns)
            self._positions[rows, columns] = self._locate(centres.to(self.device))
        return self._positions[rows, columns]

    def _locate(self, points: Tensor) -> Tensor:
        angles = 2 * math.pi * (2 * points.float() - 1) @ self._prompts.shared_embedding.positional_embedding.float()
        return torch.cat([angles.sin(), angles.cos()], -1).to(self._labels.dtype)

    def _exchange(self, prompt: Tensor, cells: Tensor, position: Tensor) -> tuple[Tensor, Tensor]:
        """Run the two-way transformer."""
        transformer, tokens = self._decoder.transformer, prompt
        for layer in transformer.layers:
            give_way()
            if layer.skip_first_layer_pe:
                tokens = _among_tokens(layer.self_attn, tokens, tokens)
            else:
                tokens = tokens + _among_tokens(layer.self_attn, tokens + prompt, tokens)
            tokens, placed = layer.layer_norm1(tokens), cells + position
            tokens = layer.layer_norm2(tokens + _read(layer.cross_attn_token_to_image, tokens + prompt, placed, cells))
            tokens = layer.layer_norm3(tokens + layer.mlp(tokens))
            written = _write(layer.cross_attn_image_to_token, placed, tokens + prompt, tokens)
            cells = layer.layer_norm4(written.add_(cells))
        tokens = tokens + _read(transformer.final_attn_token_to_image, tokens + prompt, cells + position, cells)
        return transformer.layer_norm_final_attn(tokens), cells

    def _draw(self, scene: Scene, cells: Tensor, kernels: Tensor) -> Tensor:
        give_way()
        count, (rows, columns) = len(cells), scene.coarse.shape[-3:-1]
        norm = self._decoder.upscale_layer_norm
        halves = F.linear(cells, self._upscales[0]).add_(scene.middle.flatten(-3, -2)).unflatten(-1, (4, -1))
        halves = F.gelu(F.layer_norm(halves, norm.normalized_shape, norm.weight, norm.bias, norm.eps))
        quarters = F.gelu(F.linear(halves, self._upscales[1]).flatten(-2).add_(scene.fine.flatten(-3, -2)))
        logits = kernels @ quarters.view(count, rows * columns * 16, -1).mT
        logits = logits.view(count, 4, rows, columns, 2, 2, 2, 2).permute(0, 1, 2, 4, 6, 3, 5, 7)
        return logits.reshape(count, 4, 4 * rows, 4 * columns).float()


def _gather_cells(grid: Tensor) -> Tensor:
    """Halve the rows and columns, moving each 2 x 2 cell into the channels."""
    *leading, rows, columns, _ = grid.shape
    return grid.reshape(*leading, rows // 2, 2, columns // 2, -1).transpose(-3, -2).flatten(-2)


def _heads(attention: Any, tokens: Tensor) -> Tensor:
    """B x T x C becomes B x heads x T x C / heads."""
    return tokens.unflatten(-1, (attention.num_attention_heads, -1)).transpose(1, 2)


def _by_head(attention: Any, weight: Tensor) -> Tensor:
    return weight.unflatten(0, (attention.num_attention_heads, -1))


def _among_tokens(attention: Any, placed: Tensor, tokens: Tensor) -> Tensor:
    parts = attention.q_proj(placed), attention.k_proj(placed), attention.v_proj(tokens)
    query, key, value = (_heads(attention, part) for part in parts)
    attended = F.scaled_dot_product_attention(query, key, value)
    return attention.o_proj(attended.transpose(1, 2).flatten(2))


def _read(attention: Any, tokens: Tensor, placed: Tensor, cells: Tensor) -> Tensor:
    """The prompt attends to the picture. The keys' bias is left out, since softmax cancels it."""
    queries = _heads(attention, attention.q_proj(tokens) * attention.scaling)
    probes = torch.einsum("bhtd,hdc->bhtc", queries, _by_head(attention, attention.k_proj.weight))
    seen = ((probes.flatten(1, 2) @ placed.mT).softmax(-1) @ cells).view(probes.shape)
    values = torch.einsum("bhtc,hdc->bthd", seen, _by_head(attention, attention.v_proj.weight))
    return attention.o_proj(values.flatten(2) + attention.v_proj.bias)


def _write(attention: Any, placed: Tensor, placed_tokens: Tensor, tokens: Tensor) -> Tensor:
    """The picture attends to the prompt."""
    keys = _heads(attention, attention.k_proj(placed_tokens) * attention.scaling)
    probes = torch.einsum("bhtd,hdc->bhtc", keys, _by_head(attention, attention.q_proj.weight))
    scores = (probes.flatten(1, 2) @ placed.mT).unflatten(1, keys.shape[1:3])
    scores += keys @ _by_head(attention, attention.q_proj.bias)[..., None]
    values = _heads(attention, attention.v_proj(tokens))
    outputs = torch.einsum("bhtd,hdc->bhtc", values, _by_head(attention, attention.o_proj.weight.T))
    # Each head's weights sum to one, so each can carry its share of the bias.
    outputs = outputs + attention.o_proj.bias / attention.num_attention_heads
    return scores.softmax(2).flatten(1, 2).mT @ outputs.flatten(1, 2)
