"""OWL-ViT: each patch of a picture gives a box, and a vector that is compared with the names' own."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import torch
import torch.nn.functional as F
from transformers import AutoTokenizer, OwlViTForObjectDetection
from transformers.image_utils import OPENAI_CLIP_MEAN, OPENAI_CLIP_STD

from model_zoo.arrays import Image
from model_zoo.describer.vocabulary import caption
from model_zoo.encoders import Floats
from model_zoo.finder import Boxes, Finder
from model_zoo.runtime import pretrained, weights
from model_zoo.runtime.device_guard import on_device
from model_zoo.runtime.devices import fast_dtype
from model_zoo.runtime.linears import pack_linears
from model_zoo.runtime.priority import make_pausable
from model_zoo.sam.encoder import resize

_NAMES_AT_ONCE = 32


class OwlFinder(Finder):
    def __init__(self, model: Any, tokenizer: Any, name: str) -> None:
        self.name, self.device = name, model.device
        self._model, self._tokenizer = model, tokenizer
        # The heads stay in float32: a box's corners need more digits than bfloat16 has.
        self._dtype = fast_dtype(self.device)
        for tower in (model.owlvit.vision_model, model.owlvit.text_model):
            pack_linears(tower.to(self._dtype))
            make_pausable(tower.encoder.layers)

    @on_device("OWL-ViT")
    @torch.inference_mode()
    def name_rows(self, names: Sequence[str]) -> Floats:
        towers, length = self._model.owlvit, self._model.config.text_config.max_position_embeddings
        captions = [caption(name.lower().replace("_", " ")) for name in names]
        ids = self._tokenizer(captions, padding=True, truncation=True, max_length=length, return_tensors="pt").input_ids
        pooled = torch.cat(
            [towers.text_model(some).pooler_output for some in ids.to(self.device).split(_NAMES_AT_ONCE)]
        )
        return F.normalize(towers.text_projection(pooled.float()), dim=1).cpu().numpy()

    @on_device("OWL-ViT")
    @torch.inference_mode()
    def _boxes(self, image: Image) -> Boxes:
        model, vision, side = self._model, self._model.owlvit.vision_model, self._model.config.vision_config.image_size
        pixels = (resize(image, side, side) / np.float32(255) - OPENAI_CLIP_MEAN) / OPENAI_CLIP_STD
        batch = torch.from_numpy(pixels).permute(2, 0, 1)[None].to(self.device, self._dtype)
        tokens = vision.post_layernorm(vision(batch).last_hidden_state).float()
        patches, head = model.layer_norm(tokens[:, 1:] * tokens[:, :1]), model.class_head
        middles, sizes = np.hsplit(model.box_predictor(patches, patches)[0].cpu().numpy(), 2)
        corners = np.hstack([middles - sizes / 2, middles + sizes / 2]).clip(0, 1) * np.tile(image.shape[1::-1], 2)
        scales = F.elu(head.logit_scale(patches[0])) + 1
        rows, biases = F.normalize(head.dense0(patches[0]), dim=1) * scales, head.logit_shift(patches[0]) * scales
        return Boxes(corners.astype(np.float32), rows.cpu().numpy(), biases[:, 0].cpu().numpy())


def load(source: str | Path, device: torch.device) -> OwlFinder:
    model = pretrained.load(OwlViTForObjectDetection, source, "OWL-ViT", device, torch.float32)
    with pretrained.readable(source):
        tokenizer = AutoTokenizer.from_pretrained(weights.fetch(source), trust_remote_code=False)
    return OwlFinder(model, tokenizer, str(source))
