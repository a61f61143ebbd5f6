"""An adapter: a low-rank change to DINOv2's frozen features, learnt from a project's own pairs."""

import json
from dataclasses import dataclass, replace
from pathlib import Path

import torch.nn.functional as F
from safetensors.torch import load_file, save_file
from torch import Tensor

from model_zoo.runtime import pretrained, weights
from model_zoo.zeroshot.backbone import PatchEmbeddings

MODEL_TYPE = "crossview_light_head"


@dataclass(frozen=True)
class Head:
    features: str
    """The DINOv2 weights that it was fitted on."""
    takes: tuple[str, ...]
    """The takes that it has seen."""
    down: Tensor
    """D x rank."""
    up: Tensor
    """Rank x D."""

    def __call__(self, features: Tensor) -> Tensor:
        return F.normalize(features + features @ self.down @ self.up, dim=-1)

    def adapt(self, embeddings: PatchEmbeddings) -> PatchEmbeddings:
        return replace(embeddings, features=self(embeddings.features))

    def save(self, folder: Path) -> None:
        folder.mkdir(parents=True)
        save_file({"down": self.down, "up": self.up}, folder / "model.safetensors")
        config = {"model_type": MODEL_TYPE, "features": self.features, "takes": self.takes}
        (folder / "config.json").write_text(json.dumps(config, indent=1), encoding="utf-8")


def read(source: str | Path) -> Head | None:
    """Return the head that `source` holds, or None if it holds another kind of model."""
    config = pretrained.read_config(source)
    if config.get("model_type") != MODEL_TYPE:
        return None
    with pretrained.readable(source):
        tensors = load_file(weights.fetch(source) / "model.safetensors")
        return Head(config["features"], tuple(config["takes"]), tensors["down"], tensors["up"])
