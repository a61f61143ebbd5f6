"""DINOv2 in torch."""

from pathlib import Path
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor
from transformers import Dinov2Model

from model_zoo.encoders import Floats, PatchEncoder
from model_zoo.runtime import pretrained
from model_zoo.runtime.device_guard import on_device
from model_zoo.runtime.devices import fast_dtype
from model_zoo.runtime.linears import add_by_rows, pack_linears
from model_zoo.runtime.priority import give_way
from model_zoo.sam.attention import attend
from model_zoo.sam.encoder import normalize


class Dinov2(PatchEncoder):
    def __init__(self, model: Any) -> None:
        self.patch, self.width = model.config.patch_size, model.config.hidden_size
        self.device = model.device
        self._model = model
        pack_linears(model)

    @on_device("DINOv2")
    def tokens(self, images: NDArray[np.uint8]) -> Floats:
        """Compute what transformers does, with an attention that is quicker on a CPU."""
        tokens = self._model.embeddings(normalize(images, self._model.embeddings.cls_token))
        for layer in self._model.encoder.layer:
            give_way()
            _run_layer(layer, tokens)
        return self._model.layernorm(tokens).float().cpu().numpy()


def _run_layer(layer: Any, tokens: Tensor) -> None:
    attention, normed = layer.attention, layer.norm1(tokens)
    parts = attention.q_proj(normed), attention.k_proj(normed), attention.v_proj(normed)
    tokens.addcmul_(attention.o_proj(attend(*parts, attention.num_attention_heads)), layer.layer_scale1.lambda1)
    add_by_rows(tokens, lambda rows: layer.layer_scale2(layer.mlp(layer.norm2(rows))))


def load(source: str | Path, device: torch.device) -> Dinov2:
    return Dinov2(pretrained.load(Dinov2Model, source, "DINOv2", device, fast_dtype(device)))
