"""Checkpoints of the real describer classes, small enough to make on the spot."""

import itertools

import torch
import transformers as t

from benchmarks.gpu_check import chats
from benchmarks.gpu_check.networks import MINIATURE

ANSWER = ["a", "green", "cutting", "board", ".", "junk"]
WORDS = [*chats.SPECIAL_WORDS, "is", *ANSWER, "USER", "ASSISTANT", "mask"]


def tokenizer():
    return chats.tokenizer(WORDS)


def write_llava(folder, onevision=False, dtype=torch.float16, answer=ANSWER):
    """All is random but the language model's last step: after "is", it says `answer` word by word."""
    text = chats.MINIATURE_TEXT | {"vocab_size": len(WORDS), "eos_token_id": 1}
    make = chats.onevision if onevision else chats.llava
    model_class, config, processor = make(chats.MINIATURE_VISION, text, tokenizer())
    model = model_class(config)
    with torch.no_grad():
        model.get_input_embeddings().weight.copy_(torch.eye(len(WORDS), 16))
        model.lm_head.weight.zero_()
        for before, word in itertools.pairwise(["is", *answer]):
            model.lm_head.weight[WORDS.index(word), WORDS.index(before)] = 1
    model.to(dtype).save_pretrained(folder)
    processor.save_pretrained(folder)
    return folder


def write_siglip(folder):
    text = MINIATURE | {"vocab_size": len(WORDS), "max_position_embeddings": 8, "bos_token_id": 1, "eos_token_id": 1}
    t.SiglipModel(t.SiglipConfig(text_config=text, vision_config=chats.MINIATURE_VISION)).save_pretrained(folder)
    tokenizer().save_pretrained(folder)
    return folder


def files_of(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}
