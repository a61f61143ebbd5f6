"""Trials of the describers."""

from contextlib import suppress
from typing import Any

import torch
import transformers as t

from benchmarks.gpu_check import chats
from benchmarks.gpu_check.bench import Bench, Outputs, shot
from benchmarks.gpu_check.networks import MINIATURE, noisy
from model_zoo.describer import views, vocabulary
from model_zoo.describer.chat import NEW_TOKENS, ChatDescriber
from model_zoo.describer.siglip import NounDescriber, SiglipEncoder, embed
from model_zoo.runtime import pretrained
from model_zoo.runtime.devices import fast_dtype, half_dtype


class _FirstWord(Exception):
    """Ends the CPU's answer, of which nothing later is compared."""


def siglip(bench: Bench) -> Outputs:
    sizes = {"vision_config": chats.MINIATURE_VISION, "text_config": MINIATURE} if bench.small else {}
    model = noisy(t.SiglipModel, t.SiglipConfig(**sizes))
    bench.time("load", lambda: pretrained.move(model, "SigLIP", bench.device, fast_dtype(bench.device)))
    words = bench.checkpoint("words", chats.tokenizer().save_pretrained)
    outputs = {"captions": bench.values(embed(model.text_model, words, vocabulary.CAPTIONS[:4]))}
    captions = torch.randn(len(vocabulary.CAPTIONS), model.config.vision_config.hidden_size)
    describer = NounDescriber(
        SiglipEncoder(model.vision_model), captions, "noise", (views.CLOSE, views.WIDE, views.FAR)
    )
    bench.overhear(model.vision_model.head.mlp, "embedding", outputs)
    bench.time("first name", lambda: describer.describe(*shot(0)))
    bench.median("a name", describer.describe)
    return outputs


def chat(bench: Bench, kind: str) -> Outputs:
    """Its layers are all alike, so that the CPU holds one of them where a GPU holds a copy for each."""
    make, vision, text = chats.PUBLISHED[kind]
    if bench.small:
        vision, text = chats.MINIATURE_VISION, chats.MINIATURE_TEXT
    parts, dtype = make(vision, text, chats.tokenizer()), half_dtype(bench.device)
    model = noisy(parts.model_class, parts.config, dtype, repeat_layers=True)
    model.generation_config.eos_token_id = None
    if bench.device.type != "cpu":
        bench.time("load", lambda: pretrained.move(model, kind, bench.device, dtype))
    describer, outputs = ChatDescriber(model, parts.processor, "noise"), Outputs()
    bench.overhear(model.lm_head, "first word's logits", outputs)

    def stop(*_: Any) -> None:
        raise _FirstWord

    def begin() -> None:
        with model.lm_head.register_forward_hook(stop), suppress(_FirstWord):
            describer.describe(*shot(0))

    bench.time("first word", begin)
    bench.median(f"a sentence of {NEW_TOKENS} tokens", describer.describe)
    return outputs
