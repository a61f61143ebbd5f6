"""Names an object by the captions that SigLIP finds most like it."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import Any

import cv2
import numpy as np
import torch
import torch.nn.functional as F
import xxhash
from huggingface_hub import cached_assets_path
from numpy.typing import NDArray
from transformers import PreTrainedTokenizerFast, SiglipModel

from model_zoo.arrays import Image, Mask
from model_zoo.describer import Classifier, Description, Sight, views, vocabulary
from model_zoo.encoders import Floats, RegionEncoder
from model_zoo.runtime import pretrained, weights
from model_zoo.runtime.atomic_files import replacing
from model_zoo.runtime.cache import Cache, content_key
from model_zoo.runtime.device_guard import on_device, using
from model_zoo.runtime.devices import fast_dtype, pick_device
from model_zoo.runtime.linears import pack_linears
from model_zoo.runtime.priority import make_pausable

SURROUNDINGS = 0.01
"""How much a patch outside the mask counts when the patches are pooled."""
_REMEMBERED_BYTES = 4 << 20


class NounDescriber(Classifier):
    def __init__(self, encoder: "SiglipEncoder", captions: torch.Tensor, name: str, margins: Sequence[float]) -> None:
        """`captions` has a row for each of `vocabulary.CAPTIONS`, whose product with a unit vector is a logit."""
        self.name = name
        self.nouns, self.noun_rows = vocabulary.NOUNS, captions[: len(vocabulary.NOUNS)].numpy()
        self._encoder = encoder
        self._captions = captions
        self._margins = margins
        self._embeddings: Cache[Floats] = Cache(_REMEMBERED_BYTES)

    def look(self, sights: Sequence[Sight]) -> Floats:
        crops = (views.close_up(*sight, self._encoder.side, margin) for sight in sights for margin in self._margins)
        keyed = ((tuple(map(content_key, crop)), partial(self._encoder.embed, *crop)) for crop in crops)
        total = np.sum([self._embeddings.get(key, embed) for key, embed in keyed], axis=0)
        return total / np.linalg.norm(total)

    def name_rows(self, names: Sequence[str]) -> Floats:
        rows = dict(zip(vocabulary.CAPTIONS, self._captions, strict=True))
        captions = [vocabulary.caption(name.lower().replace("_", " ")) for name in names]
        if new := [caption for caption in dict.fromkeys(captions) if caption not in rows]:
            model = whole(self.name)
            vectors = embed(text_half(model, self.name, self._encoder.device), self.name, new)
            rows |= zip(new, vectors * model.logit_scale.exp().item(), strict=True)
        return torch.stack([rows[caption] for caption in captions]).numpy()

    def _describe(self, image: Image, mask: Mask) -> Description:
        return self._describe_with(image, mask, (), None)

    def _describe_with(self, image: Image, mask: Mask, others: Sequence[Sight], noun: str | None) -> Description:
        logits = self._captions.numpy() @ self.look([(image, mask), *others])
        return vocabulary.put_in_words(logits, *views.close_up(image, mask, self._encoder.side, self._margins[0]), noun)


class SiglipEncoder(RegionEncoder):
    def __init__(self, vision: Any) -> None:
        self.side = vision.config.image_size
        self.device = vision.head.probe.device
        self._vision = vision
        pack_linears(vision)
        make_pausable(vision.encoder.layers)

    @on_device("SigLIP")
    @torch.inference_mode()
    def embed(self, picture: Image, inside: NDArray[np.uint8]) -> Floats:
        vision, head, config = self._vision, self._vision.head, self._vision.config
        pixels = (torch.from_numpy(picture).permute(2, 0, 1)[None] / 127.5 - 1).to(head.probe)
        patches = vision.post_layernorm(vision.encoder(vision.embeddings(pixels)).last_hidden_state)
        # The layers see the surroundings, but the pooling hardly does. Else a book on a shelf is called a shelf.
        grid = config.image_size // config.patch_size
        share = cv2.resize(inside / 255, (grid, grid), interpolation=cv2.INTER_AREA).reshape(1, -1)
        bias = torch.from_numpy(np.log(share / max(share.max(), 1e-6) + SURROUNDINGS).astype(np.float32))
        pooled = head.attention(head.probe, patches, patches, key_padding_mask=bias.to(patches))[0]
        return F.normalize((pooled + head.mlp(head.layernorm(pooled)))[0, 0].float().cpu(), dim=0).numpy()


class TextEncoder:
    """Embeds a few texts in the space of `SiglipEncoder`. Its weights are read at the first."""

    def __init__(self, source: str | Path, device: str | None) -> None:
        self._source, self._device = source, device
        self._model: Cache[Any] = Cache(1)
        self._vectors: Cache[Floats] = Cache(_REMEMBERED_BYTES)

    def embed(self, texts: Sequence[str]) -> Floats:
        """Return a unit vector for each text."""
        return np.stack([self._vectors.get(text, partial(self._embed, text)) for text in texts])

    def _embed(self, text: str) -> Floats:
        return embed(self._model.get(None, self._load), self._source, [text.lower()])[0].numpy()

    def _load(self) -> Any:
        return text_half(whole(self._source), self._source, pick_device(self._device))


def whole(source: str | Path) -> Any:
    # In float32 on the CPU the file is only mapped, so a half that is not used is never read.
    return pretrained.load(SiglipModel, source, "SigLIP", torch.device("cpu"), torch.float32)


def text_half(model: Any, source: str | Path, device: torch.device) -> Any:
    text_model = pretrained.move(model.text_model, source, device, fast_dtype(device))
    pack_linears(text_model.encoder)
    make_pausable(text_model.encoder.layers)
    return text_model


def load(
    source: str | Path, device: torch.device, margins: Sequence[float] = (views.CLOSE, views.WIDE, views.FAR)
) -> NounDescriber:
    """Each of `margins` costs a pass of the network. The first is the one that colour and shape are checked in."""
    model = whole(source)
    captions = _captions(model, source, device) * model.logit_scale.exp().item()
    vision = pretrained.move(model.vision_model, source, device, fast_dtype(device))
    return NounDescriber(SiglipEncoder(vision), captions, str(source), margins)


@torch.no_grad()
def embed(text_model: Any, source: str | Path, captions: list[str]) -> torch.Tensor:
    """Return a unit vector for each caption, in float32 on the CPU."""
    with pretrained.readable(source):
        tokenizer = PreTrainedTokenizerFast.from_pretrained(weights.fetch(source))
    # SigLIP reads a caption's meaning at the last position, so the padding must be whole.
    length = text_model.config.max_position_embeddings
    ids = tokenizer(captions, padding="max_length", truncation=True, max_length=length, return_tensors="pt").input_ids
    with using(device := text_model.head.weight.device, "SigLIP"):
        batches = [text_model(batch).pooler_output for batch in ids.to(device).split(4)]
        return F.normalize(torch.cat(batches).float().cpu(), dim=1)


def _captions(model: Any, source: str | Path, device: torch.device) -> torch.Tensor:
    """Embedding the captions takes a minute or two on a laptop, so it is kept, and shipped for the catalog's."""
    key = xxhash.xxh3_64("\n".join(vocabulary.CAPTIONS).encode() + model.text_model.head.weight.data.numpy().tobytes())
    path = Path(__file__).with_name(f"captions-{key.hexdigest()}.npz")
    if not path.is_file():
        path = cached_assets_path("crossview") / path.name
    if not path.is_file():
        vectors = embed(text_half(model, source, device), source, vocabulary.CAPTIONS).half().numpy()
        with replacing(path, disposable=True) as draft, draft.open("wb") as file:
            np.savez(file, vectors=vectors)
    with np.load(path) as kept:
        return torch.from_numpy(kept["vectors"]).float()
