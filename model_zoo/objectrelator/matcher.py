"""ObjectRelator as a matcher. All that depends on one picture alone is computed once."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor
from transformers import DynamicCache

from model_zoo.arrays import Image, Mask, check_image, check_mask
from model_zoo.errors import ModelError
from model_zoo.matcher import Match, Matcher
from model_zoo.objectrelator import hardware
from model_zoo.objectrelator.checkpoint import Checkpoint
from model_zoo.objectrelator.decoders import Pixels
from model_zoo.objectrelator.network import Encoding, Network
from model_zoo.objectrelator.pictures import fit_mask, fit_picture
from model_zoo.objectrelator.prompt import Prompt
from model_zoo.objectrelator.ranking import Proposals
from model_zoo.objectrelator.vision import pool_regions
from model_zoo.runtime.cache import Cache, content_key
from model_zoo.runtime.device_guard import device_cache, on_device, using
from model_zoo.runtime.devices import pick_device
from model_zoo.runtime.linears import pack_linears
from model_zoo.runtime.priority import make_pausable

Past = list[tuple[Tensor, Tensor]]
"""Phi's keys and values for the start of a sequence, layer by layer."""


@dataclass(frozen=True)
class _Target:
    past: Past
    pixels: Pixels


class ObjectRelator(Matcher):
    uses_text = True

    def __init__(self, network: Network, prompt: Prompt, name: str) -> None:
        self.network = network
        self.prompt = prompt
        self.name = name
        self.device = network.device
        self._encodings: Cache[Encoding] = device_cache(140 << 20)
        self._queries: Cache[Tensor] = device_cache(64 << 20)
        # Five views at full size in float32: a take of Ego-Exo4D.
        self._targets: Cache[_Target] = device_cache(1100 << 20)
        with torch.no_grad():
            _, self._system = self._read([], network.embed(prompt.system))

    @on_device("ObjectRelator")
    def prepare(self, image: Image) -> None:
        check_image(image)
        self._query(image)
        self._target(image)

    @on_device("ObjectRelator")
    def match_many(
        self, query: Image, masks: Sequence[Mask], target: Image, texts: Sequence[str | None] | None = None
    ) -> list[Match]:
        """Find several objects in one pass. They inform one another, and no two get the same best proposal.

        The pictures are H x W x 3 uint8, of any sizes, and each mask is bool at the query's size.
        """
        check_image(query, "query")
        check_image(target, "target")
        for mask in masks:
            check_mask(mask, query)
        if texts is not None and len(texts) != len(masks):
            raise ModelError(f"Give one text for each mask: there are {len(masks)} masks and {len(texts)} texts.")
        proposals, region_logits = self._propose(query, masks, target, texts or [None] * len(masks))
        return proposals.rank(region_logits)

    def _match(self, query: Image, mask: Mask, target: Image, text: str | None) -> Match:
        return self.match_many(query, [mask], target, [text])[0]

    @on_device("ObjectRelator")
    def _heat_map(self, query: Image, mask: Mask, target: Image, text: str | None) -> NDArray[np.float32]:
        proposals, region_logits = self._propose(query, [mask], target, [text])
        return proposals.heat_map(region_logits[0])

    def _propose(
        self, query: Image, masks: Sequence[Mask], target: Image, texts: Sequence[str | None]
    ) -> tuple[Proposals, Tensor]:
        """Return the proposals, and each object's logit for each of them."""
        question = self.prompt.question([text or "" for text in texts])
        network = self.network
        fitted = torch.stack([fit_mask(mask, network.settings.image_size) for mask in masks])
        regions = pool_regions(self._query(query), fitted)
        known = self._target(target)
        states = self._read(known.past, network.embed(question.ids, regions, network.seg_query.weight))[0]
        conditions = network.conditions(states, question)
        shapes, identities = network.predictor(conditions.queries[None], known.pixels)
        region_logits = conditions.fused @ identities[-1, 0].T
        if not region_logits.isfinite().all():
            raise ModelError(
                f"{self.name} gave values that are not numbers. Its weights are damaged, "
                "or half precision overflowed: set CROSSVIEW_FLOAT32=1 to find out."
            )
        logits = torch.einsum("qc,chw->qhw", shapes[-1, 0], known.pixels.features[0])
        return Proposals(logits, target.shape), region_logits

    def _encoding(self, image: Image) -> Encoding:
        side = self.network.settings.image_size
        return self._encodings.get(content_key(image), lambda: self.network.encode(fit_picture(image, side)[None]))

    def _query(self, image: Image) -> Tensor:
        return self._queries.get(content_key(image), lambda: self._encoding(image).tokens[0])

    def _target(self, image: Image) -> _Target:
        def compute() -> _Target:
            levels = self._encoding(image).levels
            pixels = self.network.decode_pixels(levels)
            _, past = self._read(self._system, self.network.embed(self.prompt.picture, self._query(image)))
            return _Target(past, pixels)

        return self._targets.get(content_key(image), compute)

    def _read(self, past: Past, embeddings: Tensor) -> tuple[Tensor, Past]:
        """Run Phi on from `past`, which is left as it is."""
        cache = DynamicCache(past)
        states = self.network.phi(inputs_embeds=embeddings[None], cache=cache, use_cache=True).last_hidden_state
        return states[0], [(keys, values) for keys, values, _ in cache]


def load_for_matching(source: str | Path, device: str | None) -> ObjectRelator:
    chosen = pick_device(device)
    checkpoint = Checkpoint(source)
    with using(chosen, "ObjectRelator"):
        network = checkpoint.load(chosen, hardware.precision(chosen)).requires_grad_(False)
        if chosen.type == "cpu":
            for part in (network.swin, network.phi, network.pixel_decoder):
                pack_linears(part)
        make_pausable(network.layers())
        return ObjectRelator(network, checkpoint.prompt, checkpoint.name)
