"""Asks an image-text-to-text model, such as LLaVA or SmolVLM, what an object is, or what is being done."""

import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import PIL.Image
import torch
from transformers import AutoModelForImageTextToText, AutoProcessor, StoppingCriteriaList
from transformers.models.auto.modeling_auto import MODEL_FOR_IMAGE_TEXT_TO_TEXT_MAPPING_NAMES

from model_zoo.arrays import Image, Mask
from model_zoo.describer import Describer, Description, phrases, views
from model_zoo.errors import ModelError
from model_zoo.runtime import pretrained, weights
from model_zoo.runtime.device_guard import on_device
from model_zoo.runtime.devices import half_dtype
from model_zoo.runtime.priority import make_pausable

NEW_TOKENS = 32
PAINTED = (
    "One object in this picture is covered by a green mask. Name that object in a few words.",
    "The object covered by the green mask is",
)
"""ObjectRelator's way of asking LLaVA: a question, and the opening of its answer."""
CLOSE_UP = ("What is the object in the center of the image?", "It is")
"""For other models: small ones describe the paint, or the whole scene."""
WHERE = ("Where is the {}?", "The {} is")
"""Asked what an object looks like, a small model makes details up."""
_SURROUNDINGS = 1.2
ACTION = ("What are the hands doing in this video?", "The hands are being used to")
"""After this opening come a bare verb and its object."""
SURE_VERB = 0.3
"""Where the model gives its verb less probability, the name is mostly wrong."""


class ChatDescriber(Describer):
    def __init__(self, model: Any, processor: Any, name: str) -> None:
        self.name = name
        self.paints = model.config.model_type.startswith("llava")
        self.device = model.device
        self._model = model
        self._processor = processor
        make_pausable(layer for stack in model.modules() if isinstance(stack, torch.nn.ModuleList) for layer in stack)

    def _describe(self, image: Image, mask: Mask) -> Description:
        if self.paints:
            said = phrases.unpaint(f"{PAINTED[1]} {self._ask([views.painted(image, mask)], *PAINTED)[0]}")
        else:
            said = phrases.unframe(self._ask([views.close_up(image, mask, 512)[0]], *CLOSE_UP)[0])
        sentence = phrases.first_sentence(said).rstrip(" .,;:!?")
        if not (name := phrases.short_name(sentence)):
            return Description("", "")
        return Description(name, f"{sentence[0].upper()}{sentence[1:]}.")

    def write_sentence(self, image: Image, mask: Mask, name: str) -> str:
        surroundings = views.close_up(image, mask, 512, _SURROUNDINGS)[0]
        return phrases.placed(name, self._ask([surroundings], *(part.format(name) for part in WHERE))[0])

    def name_action(self, frames: Sequence[Image]) -> str:
        # LLaVA 1.5 was trained on single pictures.
        said, probability = self._ask([frames[len(frames) // 2]] if self.paints else frames, *ACTION)
        return phrases.to_action(said) if probability >= SURE_VERB else ""

    @on_device("The describer")
    @torch.inference_mode()
    def _ask(self, pictures: Sequence[Image], question: str, opening: str) -> tuple[str, float]:
        """Return how the model goes on from `opening`, up to the end of its sentence, and its first token's chance."""
        shown = [{"type": "image", "image": PIL.Image.fromarray(picture)} for picture in pictures]
        chat = [
            {"role": "user", "content": [*shown, {"type": "text", "text": question}]},
            {"role": "assistant", "content": [{"type": "text", "text": opening}]},
        ]
        inputs = self._processor.apply_chat_template(
            chat, continue_final_message=True, tokenize=True, return_dict=True, return_tensors="pt"
        ).to(self.device, self._model.dtype)

        def answer(tokens: torch.Tensor) -> str:
            return self._processor.decode(tokens[0, inputs.input_ids.shape[1] :], skip_special_tokens=True).strip()

        def has_ended(tokens: torch.Tensor, *_: Any, **__: Any) -> bool:
            return bool(re.search(r"\D[.!?]|\n", answer(tokens)))

        limits = {"max_new_tokens": NEW_TOKENS, "stopping_criteria": StoppingCriteriaList([has_ended])}
        # Some checkpoints' settings would have CUDA compile the model, which needs a C compiler.
        written = self._model.generate(
            **inputs, **limits, do_sample=False, disable_compile=True, return_dict_in_generate=True, output_logits=True
        )
        return answer(written.sequences), float(written.logits[0].float().softmax(-1).max())


def load(source: str | Path, device: torch.device) -> ChatDescriber:
    if pretrained.read_config(source).get("model_type") not in MODEL_FOR_IMAGE_TEXT_TO_TEXT_MAPPING_NAMES:
        raise ModelError(f"{source} cannot describe pictures. Choose a LLaVA, a SmolVLM or a SigLIP.")
    model = pretrained.load(AutoModelForImageTextToText, source, "a describer", device, half_dtype(device))
    with pretrained.readable(source):
        processor = AutoProcessor.from_pretrained(weights.fetch(source), trust_remote_code=False)
    if not getattr(processor, "chat_template", None):
        raise ModelError(f"{source} has no chat template, so it cannot be asked about a picture.")
    if getattr(processor.image_processor, "do_image_splitting", False):
        # One small object needs no tiles, and each of the 17 would cost as much as the whole.
        processor.image_processor.do_image_splitting = False
        processor.image_processor.size = processor.image_processor.max_image_size
    return ChatDescriber(model, processor, str(source))
