"""The published networks' sizes, miniatures of them, and noise to fill them with."""

import re
from functools import partial
from pathlib import Path
from typing import Any

import torch
import transformers as t
from accelerate import init_empty_weights
from torch import Tensor, nn

from benchmarks.gpu_check.bench import Bench
from benchmarks.objectrelator_weights import TINY, synthetic_tensor, write_synthetic
from model_zoo.objectrelator.settings import Settings

MINIATURE_SIDE = 128
_OFFLINE_VOCABULARY = 50304
"""Phi's own size would make `write_synthetic` download its tokenizer."""
_HIERAS: dict[str, dict[str, Any]] = {
    "small": {"blocks_per_stage": [1, 2, 11, 2], "global_attention_blocks": [7, 10, 13]},
    "large": {
        "hidden_size": 144,
        "embed_dim_per_stage": [144, 288, 576, 1152],
        "num_attention_heads_per_stage": [2, 4, 8, 16],
        "blocks_per_stage": [2, 6, 36, 4],
        "global_attention_blocks": [23, 33, 43],
        "window_size_per_stage": [8, 4, 16, 8],
    },
}


def layers(width: int, inner: int, depth: int, heads: int) -> dict[str, Any]:
    return {"hidden_size": width, "intermediate_size": inner, "num_hidden_layers": depth, "num_attention_heads": heads}


MINIATURE = layers(16, 16, 2, 2)


def noisy(model_class: Any, config: Any, dtype: torch.dtype = torch.float32, repeat_layers: bool = False) -> Any:
    """Return the model with the same noise each time. Repeated layers share their memory until they are moved."""
    torch.manual_seed(0)
    with init_empty_weights(include_buffers=False):
        model = model_class(config)
    made: dict[tuple[str, torch.Size], Tensor] = {}
    for name, empty in list(model.named_parameters(remove_duplicate=False)):
        # DINOv2's gates would otherwise be near zero, and hide its layers.
        seed = (re.sub(r"\.\d+\.", ".", name) if repeat_layers else name).replace("lambda1", "weight")
        if (seed, empty.shape) not in made:
            made[seed, empty.shape] = synthetic_tensor(seed, tuple(empty.shape) or (1,)).to(dtype).view(empty.shape)
        owner, _, own = name.rpartition(".")
        setattr(model.get_submodule(owner), own, nn.Parameter(made[seed, empty.shape], requires_grad=False))
    model.tie_weights()
    return model.eval()


def miniature_sam() -> Any:
    widths, width, grid = [8, 16, 32, 64], 32, MINIATURE_SIDE // 16
    backbone = t.Sam2HieraDetConfig(
        hidden_size=8,
        embed_dim_per_stage=widths,
        blocks_per_stage=[1, 1, 1, 1],
        global_attention_blocks=[],
        window_size_per_stage=[8, 4, 4, 2],
        image_size=[MINIATURE_SIDE] * 2,
    )
    return t.Sam2VideoConfig(
        vision_config=_sam_vision(backbone, backbone_feature_sizes=[[grid * scale] * 2 for scale in (4, 2, 1)]),
        prompt_encoder_config={"image_size": MINIATURE_SIDE},
        mask_decoder_config={"mlp_dim": width, "iou_head_hidden_dim": width},
        image_size=MINIATURE_SIDE,
        memory_attention_num_layers=1,
        memory_attention_feed_forward_hidden_size=width,
        memory_attention_rope_feat_sizes=[grid, grid],
        memory_fuser_intermediate_dim=width,
    )


def write_sam(folder: Path, size: str | None) -> None:
    """Without a size, it is the miniature."""
    config = t.Sam2VideoConfig(vision_config=_sam_vision(t.Sam2HieraDetConfig(**_HIERAS[size]))) if size else None
    model = noisy(t.Sam2VideoModel, config or miniature_sam())
    # Published checkpoints hold this tensor twice.
    model.shared_image_embedding.load_state_dict(model.prompt_encoder.shared_embedding.state_dict())
    # The object is always seen, and rounding never decides which of the masks is the best.
    model.mask_decoder.pred_obj_score_head.proj_out.bias.fill_(5)
    model.mask_decoder.iou_prediction_head.proj_out.bias.copy_(torch.tensor([0, 3, -3, -3]))
    model.save_pretrained(folder)


def write_dino(folder: Path, size: str | None) -> None:
    width, heads, depth = {"base": (768, 12, 12), "small": (384, 6, 12), None: (16, 1, 1)}[size]
    config = t.Dinov2Config(
        hidden_size=width, num_attention_heads=heads, num_hidden_layers=depth, image_size=518, patch_size=14
    )
    noisy(t.Dinov2Model, config).save_pretrained(folder)


def write_relator(folder: Path, small: bool) -> None:
    write_synthetic(folder, TINY if small else Settings(vocabulary=_OFFLINE_VOCABULARY))


def sam_weights(bench: Bench, size: str) -> Path:
    return bench.checkpoint(f"sam-{size}", partial(write_sam, size=None if bench.small else size))


def dino_weights(bench: Bench, size: str) -> Path:
    return bench.checkpoint(f"dino-{size}", partial(write_dino, size=None if bench.small else size))


def _sam_vision(backbone: Any, **options: Any) -> Any:
    widths = backbone.embed_dim_per_stage[::-1]
    return t.Sam2VisionConfig(backbone_config=backbone, backbone_channel_list=widths, **options)
