"""Synthetic ObjectRelator checkpoints: the right shapes and arithmetic, and no knowledge."""

import json
import math
import shutil
import zlib
from pathlib import Path

import numpy as np
import torch
from huggingface_hub import hf_hub_download
from tokenizers import ByteLevelBPETokenizer
from torch import Tensor

from model_zoo.objectrelator.checkpoint import write_checkpoint
from model_zoo.objectrelator.files import MODEL_TYPE
from model_zoo.objectrelator.layout import Layout
from model_zoo.objectrelator.network import Network
from model_zoo.objectrelator.prompt import SYSTEM
from model_zoo.objectrelator.settings import Settings

TINY = Settings(
    image_size=128,
    vocabulary=512,
    mm_input_embeds=64,
    swin_depths=(1, 1, 1, 1),
    swin_heads=(1, 1, 2, 2),
    window=4,
    projector_width=32,
    hidden_size=32,
    intermediate_size=64,
    num_hidden_layers=2,
    num_attention_heads=2,
    width=32,
    queries=12,
    pixel_layers=1,
    pixel_ffn=32,
    decoder_layers=2,
    decoder_ffn=32,
)

_TABLES = ("embed_tokens.weight", "_embed.weight", "level_embed", "query_feat.weight", "bias_table")
_DAMPED = ("attn.proj.weight", "dense.weight", "fc2.weight", "linear2.weight", "output_proj.weight")


def synthetic_tensor(name: str, shape: tuple[int, ...]) -> Tensor:
    """Uniform noise seeded by the name, scaled to keep activations near 1. The golden vectors were made with it."""
    if name.endswith("num_batches_tracked"):
        return torch.tensor(0)
    centre, spread = _range(name, shape)
    noise = np.random.default_rng(zlib.crc32(name.encode())).random(math.prod(shape), dtype=np.float32)
    return torch.from_numpy((2 * noise - 1) * np.float32(spread) + np.float32(centre)).half().reshape(shape)


def write_synthetic(folder: Path, settings: Settings) -> Path:
    """Phi's real vocabulary size gets its real tokenizer, from the hub. Any smaller size gets one made on the spot."""
    folder.mkdir(parents=True, exist_ok=True)
    if settings.vocabulary == Settings().vocabulary:
        for name in ("vocab.json", "merges.txt", "added_tokens.json"):
            shutil.copyfile(hf_hub_download("microsoft/phi-1_5", name), folder / name)
    else:
        tokenizer = ByteLevelBPETokenizer()
        words = [SYSTEM, "Please segment by given regions and instruction", " red green blue yellow white purple"]
        tokenizer.train_from_iterator(words, settings.vocabulary - 2, 1, False, ["<|endoftext|>"])
        tokenizer.save_model(str(folder))
        (folder / "added_tokens.json").write_text("{}")
    added = json.loads((folder / "added_tokens.json").read_bytes())
    known = len(json.loads((folder / "vocab.json").read_bytes())) + len(added)
    (folder / "added_tokens.json").write_text(json.dumps(added | {"[PAD]": known, "[SEG]": known + 1}))
    (folder / "tokenizer_config.json").write_text(json.dumps({"tokenizer_class": "CodeGenTokenizer"}))

    settings = settings.model_copy(update={"weights_note": "untrained random weights"})
    phi = {"hidden_size", "intermediate_size", "num_hidden_layers", "num_attention_heads", "mm_input_embeds"}
    config = settings.model_dump(include=phi) | {"model_type": MODEL_TYPE, "vocab_size": settings.vocabulary}
    with torch.device("meta"):
        layout = Layout(Network(settings))
    write_checkpoint(folder, config, settings, layout, lambda name: synthetic_tensor(name, layout.shapes[name]))
    return folder


def _range(name: str, shape: tuple[int, ...]) -> tuple[float, float]:
    if name.endswith("fuse_model.k"):
        return 0.7, 0
    if name.endswith("running_var"):
        return 1, 0.25
    if name.endswith("sampling_offsets.bias"):
        return 0, 3
    if len(shape) == 1:
        return (1, 0.1) if name.endswith("weight") else (0, 0.05)
    if name == "seg_query" or name.endswith(_TABLES):
        return 0, 1
    gain = 1.0
    if name.endswith(_DAMPED):
        gain = 0.5
    elif "_attention_layers" in name and name.endswith("out_proj.weight"):
        gain = 0.25
    elif name == "predictor.REGION_proj.layers.1.weight":
        gain = 0.125
    return 0, gain * math.sqrt(3 / math.prod(shape[1:]))
