"""A checkpoint's sizes and switches. The defaults are the paper's."""

import re
from collections import Counter
from collections.abc import Mapping
from statistics import mode
from typing import Any, Literal

from pydantic import BaseModel, ConfigDict, Field, PositiveInt

from model_zoo.runtime.tensor_files import Shapes

STRIDE = 64
"""Pixels to one image token, along each side."""


class Settings(BaseModel):
    model_config = ConfigDict(frozen=True, extra="ignore")

    # In the authors' config.json, for Phi.
    hidden_size: PositiveInt = 2048
    intermediate_size: PositiveInt = 8192
    num_hidden_layers: PositiveInt = 24
    num_attention_heads: PositiveInt = 32
    max_position_embeddings: PositiveInt = 2048
    layer_norm_eps: float = 1e-5
    rope_theta: float = 10000.0
    partial_rotary_factor: float = 0.5
    hidden_act: Literal["gelu_new"] = "gelu_new"
    rope_scaling: None = None
    qk_layernorm: Literal[False] = False
    mm_input_embeds: PositiveInt = 1024
    """The width of Swin's last stage."""

    # Crossview's additions to config.json, which the authors' code ignores.
    image_size: int = Field(default=1024, ge=2 * STRIDE, le=2048, multiple_of=STRIDE)
    mcfuse: bool = True
    weights_note: str = ""
    """Shown with every result, for weights that could be mistaken for better ones."""

    # Known only from the tensors.
    vocabulary: int = 50297
    swin_depths: tuple[int, ...] = (2, 2, 18, 2)
    swin_heads: tuple[int, ...] = (4, 8, 16, 32)
    window: int = 12
    projector_width: int = 2048
    width: int = 256
    queries: int = 100
    pixel_layers: int = 6
    pixel_ffn: int = 1024
    decoder_layers: int = 9
    decoder_ffn: int = 2048


def read_settings(config: Mapping[str, Any], shapes: Shapes) -> Settings:
    """A checkpoint with the paper's Swin is held to all the paper's sizes. Smaller ones are sized by their tensors.

    Each size is a vote among several tensors, so that one that is misshapen or stray is blamed, not its neighbours.
    """

    def size(pattern: str, axis: int = 0, default: int = 1) -> int:
        votes = [shape[axis] for name, shape in shapes.items() if re.match(pattern, name) and len(shape) > axis]
        return mode(votes or [default])

    def depth(pattern: str) -> int:
        tensors = Counter(int(found[1]) for name in shapes if (found := re.match(pattern + r"\.(\d+)\.", name)))
        return 1 + max((index for index, count in tensors.items() if count > 2), default=0)

    paper = Settings()
    found: dict[str, Any] = {"vocabulary": size(r"model\.embed_tokens", default=paper.vocabulary)}
    if config.get("mm_input_embeds", paper.mm_input_embeds) != paper.mm_input_embeds:
        stages = [rf"model\.vision_tower\.layers\.{stage}\.blocks" for stage in range(4)]
        found |= {
            "swin_depths": [depth(stage) for stage in stages],
            "swin_heads": [size(stage + ".*bias_table", 1) for stage in stages],
            "window": (round(size(".*bias_table") ** 0.5) + 1) // 2,
            "projector_width": size(r"model\.mm_projector\.layer1"),
            "width": size(r"predictor\..*norm\."),
            "queries": size(r"seg_query$|predictor\.query_"),
            "pixel_layers": depth(r"pixel_decoder\.transformer\.encoder\.layers"),
            "pixel_ffn": size(r"pixel_decoder\..*linear1"),
            "decoder_layers": depth(r"predictor\.transformer_\w+"),
            "decoder_ffn": size(r"predictor\..*linear1"),
        }
    return Settings(**{**config, **found})
