"""DINOv2 in torch."""

from copy import deepcopy
from pathlib import Path
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor
from transformers import Dinov2Model

from model_zoo.arrays import Image
from model_zoo.encoders import Floats, PatchEncoder
from model_zoo.runtime import int8, pretrained
from model_zoo.runtime.device_guard import on_device
from model_zoo.runtime.devices import fast_precision
from model_zoo.runtime.linears import add_by_rows, pack_linears
from model_zoo.runtime.priority import give_way
from model_zoo.sam.attention import attend
from model_zoo.sam.encoder import normalize


class Dinov2(PatchEncoder):
    """Computes what transformers does, with layers that are quicker on a CPU."""

    def __init__(self, model: Any, quantized: bool = False) -> None:
        """`quantized` is for `patches` alone. What `tokens` gives is stored, and networks are trained on it."""
        self.patch, self.width = model.config.patch_size, model.config.hidden_size
        self.device = model.device
        self._model = model
        self._patch_layers = deepcopy(model.encoder.layer) if quantized else model.encoder.layer
        if quantized:
            int8.quantize(self._patch_layers)
            pack_linears(self._patch_layers)
        pack_linears(model)

    def tokens(self, images: NDArray[np.uint8]) -> Floats:
        return self._encode(images, self._model.encoder.layer)

    def patches(self, image: Image) -> Floats:
        return self._encode(image[None], self._patch_layers)[0, 1:]

    @on_device("DINOv2")
    def _encode(self, images: NDArray[np.uint8], layers: Any) -> Floats:
        tokens = self._model.embeddings(normalize(images, self._model.embeddings.cls_token))
        for layer in layers:
            give_way()
            _run_layer(layer, tokens)
        return self._model.layernorm(tokens).float().cpu().numpy()


def _run_layer(layer: Any, tokens: Tensor) -> None:
    attention, normed = layer.attention, layer.norm1(tokens)
    parts = attention.q_proj(normed), attention.k_proj(normed), attention.v_proj(normed)
    attended = attend(*parts, attention.num_attention_heads, isinstance(attention.q_proj, int8.Int8Linear))
    tokens.addcmul_(attention.o_proj(attended), layer.layer_scale1.lambda1)
    add_by_rows(tokens, lambda rows: layer.layer_scale2(layer.mlp(layer.norm2(rows))))


def load(source: str | Path, device: torch.device) -> Dinov2:
    dtype, quantized = fast_precision(device)
    return Dinov2(pretrained.load(Dinov2Model, source, "DINOv2", device, dtype), quantized)
