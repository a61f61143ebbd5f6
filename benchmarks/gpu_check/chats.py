"""The settings and processors of the describers that chat, made on the spot. They know a handful of words."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import transformers as t
from tokenizers import Tokenizer, models, pre_tokenizers

from benchmarks.gpu_check.networks import MINIATURE, layers

SPECIAL_WORDS = ["<unk>", "</s>", "<image>", "<video>"]
_IMAGE = SPECIAL_WORDS.index("<image>")
_TEMPLATE = (
    "{% for turn in messages %}{{ turn.role | upper }} "
    "{% for part in turn.content %}{{ part.text if part.type == 'text' else '<image>' }} {% endfor %}{% endfor %}"
)
MINIATURE_VISION = MINIATURE | {"image_size": 32, "patch_size": 8}
MINIATURE_TEXT = MINIATURE | {"vocab_size": 64, "num_key_value_heads": 2}
Sizes = dict[str, Any]


class Chat(NamedTuple):
    model_class: Any
    config: Any
    processor: Any


def tokenizer(words: Sequence[str] = SPECIAL_WORDS) -> Any:
    """`words` begins with `SPECIAL_WORDS`."""
    splitter = Tokenizer(models.WordLevel({word: index for index, word in enumerate(words)}, "<unk>"))
    splitter.pre_tokenizer = pre_tokenizers.Whitespace()
    special = {"image_token": "<image>", "video_token": "<video>"}
    return t.PreTrainedTokenizerFast(tokenizer_object=splitter, pad_token="</s>", extra_special_tokens=special)


def llava(vision: Sizes, text: Sizes, words: Any) -> Chat:
    side, parts = vision["image_size"], (t.CLIPVisionConfig(**vision), t.LlamaConfig(**text))
    processor = t.LlavaProcessor(
        t.CLIPImageProcessor(size={"shortest_edge": side}, crop_size={"height": side, "width": side}),
        words,
        patch_size=vision["patch_size"],
        vision_feature_select_strategy="default",
        num_additional_image_tokens=1,
        chat_template=_TEMPLATE,
    )
    config = t.LlavaConfig(vision_config=parts[0], text_config=parts[1], image_token_index=_IMAGE)
    return Chat(t.LlavaForConditionalGeneration, config, processor)


def onevision(vision: Sizes, text: Sizes, words: Any) -> Chat:
    side, parts = vision["image_size"], (t.SiglipVisionConfig(**vision), t.Qwen2Config(**text))
    grid = {"image_grid_pinpoints": [[side, side], [side, 2 * side], [2 * side, 2 * side]]}
    processor = t.LlavaOnevisionProcessor(
        t.LlavaOnevisionImageProcessor(size={"height": side, "width": side}, **grid),
        words,
        t.LlavaOnevisionVideoProcessor(),
        num_image_tokens=(side // vision["patch_size"]) ** 2,
        vision_feature_select_strategy="full",
        chat_template=_TEMPLATE,
    )
    config = t.LlavaOnevisionConfig(vision_config=parts[0], text_config=parts[1], image_token_index=_IMAGE, **grid)
    return Chat(t.LlavaOnevisionForConditionalGeneration, config, processor)


def smolvlm(vision: Sizes, text: Sizes, words: Any) -> Chat:
    whole, merged = {"longest_edge": vision["image_size"]}, 4
    processor = t.Idefics3Processor(
        t.Idefics3ImageProcessor(size=whole, max_image_size=whole, do_image_splitting=False),
        words,
        image_seq_len=(vision["image_size"] // vision["patch_size"] // merged) ** 2,
        chat_template=_TEMPLATE,
    )
    config = t.Idefics3Config(
        vision_config=vision, text_config=text, image_token_id=_IMAGE, scale_factor=merged, pad_token_id=1
    )
    return Chat(t.Idefics3ForConditionalGeneration, config, processor)


PUBLISHED = {
    "llava": (
        llava,
        layers(1024, 4096, 24, 16) | {"image_size": 336, "patch_size": 14},
        layers(4096, 11008, 32, 32) | {"vocab_size": 32064},
    ),
    "onevision": (
        onevision,
        layers(1152, 4304, 26, 16) | {"image_size": 384, "patch_size": 14, "vision_use_head": False},
        layers(896, 4864, 24, 14) | {"vocab_size": 152000, "num_key_value_heads": 2, "tie_word_embeddings": True},
    ),
    "smolvlm": (
        smolvlm,
        layers(768, 3072, 12, 12) | {"image_size": 512, "patch_size": 16},
        layers(576, 1536, 30, 9) | {"vocab_size": 49280, "num_key_value_heads": 3},
    ),
}
