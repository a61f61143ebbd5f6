"""Reads and writes checkpoints in the authors' layout, strictly."""

import json
import shutil
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import torch
from pydantic import ValidationError
from safetensors import safe_open
from safetensors.torch import save_file
from torch import Tensor
from transformers import CodeGenTokenizer
from transformers.models.swin.modeling_swin import SwinRelativePositionBias

from model_zoo.errors import ModelError
from model_zoo.objectrelator import files
from model_zoo.objectrelator.layout import Layout, window_index
from model_zoo.objectrelator.network import HALVED, MCFuse, Network
from model_zoo.objectrelator.prompt import Prompt
from model_zoo.objectrelator.settings import Settings, read_settings
from model_zoo.runtime import pretrained, weights
from model_zoo.runtime.priority import give_way
from model_zoo.runtime.tensor_files import intact, require_fit, saving

WEIGHTS = "model.safetensors"
_TOKENIZER = ("vocab.json", "merges.txt", "added_tokens.json", "special_tokens_map.json", "tokenizer*.json")


class Checkpoint:
    """Opening one reads only its settings, its tokenizer, and the names and shapes of its tensors."""

    def __init__(self, source: str | Path) -> None:
        self.source = source
        root = weights.fetch(source)
        paths = files.weight_files(root)
        self.config = files.read_config(paths[0].parent)
        self.shapes: dict[str, tuple[int, ...]] = {}
        self._readers: dict[str, Callable[[], Tensor]] = {}
        for path in paths:
            with intact(path):
                for name, shape, reader in _contents(path):
                    self.shapes[name], self._readers[name] = shape, reader
        if (kind := self.config.get("model_type")) != files.MODEL_TYPE and "seg_query" not in self.shapes:
            raise ModelError(f"{source} is a checkpoint of another model ({kind}), not of ObjectRelator.")
        try:
            self.settings = read_settings(self.config, self.shapes)
        except ValidationError as error:
            fault = error.errors()[0]
            raise ModelError(f"In the config.json of {source}, {fault['loc'][0]} is wrong: {fault['msg']}.") from None
        self._tokenizer_folder = paths[0].parent if any(paths[0].parent.glob("tokenizer*.json")) else root
        self.prompt = Prompt(self._tokenizer(), self.settings)

        # A folder's whole path would end up in exported annotations.
        label = "/".join(root.absolute().parts[-2:]) if root.name.startswith("checkpoint-") else root.absolute().name
        note = self.settings.weights_note
        label = label if weights.local_folder(source) else str(source)
        self.name = f"objectrelator ({label}: {note})" if note else f"objectrelator ({label})"

    def load(self, device: torch.device, dtype: torch.dtype = torch.float32, new_mcfuse: bool = False) -> Network:
        """Return the network, reading one tensor at a time. `dtype` is for the parts in `HALVED`.

        With `new_mcfuse`, a checkpoint that has no MCFuse at all, such as PSALM's, gets an untrained one.
        """
        with pretrained.readable(self.source), torch.device("meta"):
            network = Network(self.settings)
        layout = Layout(network, fused=not any(".q_proj." in name for name in self.shapes))
        used = list(layout.parts)
        if new_mcfuse and not any(".fuse_model." in name for name in self.shapes):
            network.mcfuse = MCFuse(self.settings.width)
            used = [name for name in used if ".fuse_model." not in name]
        require_fit(self.source, "ObjectRelator", self.shapes, layout.shapes, used)

        state = network.state_dict()
        for name in used:
            give_way()
            stored = self._readers[name]() if name in self.shapes else torch.tensor(0)
            for part, tensor in layout.split(name, stored).items():
                precision = dtype if part.startswith(HALVED) else torch.float32
                wanted = precision if state[part].is_floating_point() else torch.int64
                state[part] = tensor.to(device, wanted, copy=True, memory_format=torch.contiguous_format)
        network.load_state_dict(state, assign=True)

        # These are computed, not stored, so they are still without values.
        network.phi.rotary_emb = type(network.phi.rotary_emb)(network.phi.config)
        index = window_index(self.settings.window).flatten().to(device)
        for module in network.swin.modules():
            if isinstance(module, SwinRelativePositionBias):
                module.relative_position_index = index
        return network.to(device).eval()

    def save(self, network: Network, folder: Path) -> None:
        """Write `network`, which came from this checkpoint, with the unused tensors that the authors' code expects."""
        layout, state = Layout(network), network.state_dict()

        def value(name: str) -> Tensor:
            if name in layout.parts:
                return layout.join(name, state)
            return self._readers[name]() if name in self.shapes else torch.zeros(layout.shapes[name])

        for pattern in _TOKENIZER:
            for path in self._tokenizer_folder.glob(pattern):
                shutil.copyfile(path, folder / path.name)
        write_checkpoint(folder, self.config, network.settings, layout, value)

    def _tokenizer(self) -> Any:
        with pretrained.readable(f"the tokenizer of {self.source}"):
            tokenizer = CodeGenTokenizer.from_pretrained(self._tokenizer_folder).backend_tokenizer
        seg = tokenizer.token_to_id("[SEG]")
        if seg is None or not tokenizer.encode("a").ids or tokenizer.get_vocab_size() > self.settings.vocabulary:
            raise ModelError(
                f"{self.source} lacks ObjectRelator's tokenizer, which has a [SEG] token and no more entries than "
                f"model.embed_tokens.weight has rows. Copy vocab.json, merges.txt and the token*.json files too."
            )
        return tokenizer


def write_checkpoint(
    folder: Path, config: dict[str, Any], settings: Settings, layout: Layout, value: Callable[[str], Tensor]
) -> None:
    """Write config.json and then, in one step, the weights in half precision. `value` gives each tensor by name."""
    config = config | settings.model_dump(include={"image_size", "mcfuse", "weights_note"})
    (folder / "config.json").write_text(json.dumps(config | {"torch_dtype": "float16"}, indent=2), encoding="utf-8")
    tensors = {}
    for name in layout.shapes:
        tensor = window_index(settings.window) if name.endswith("position_index") else value(name)
        dtype = torch.float16 if tensor.is_floating_point() else tensor.dtype
        tensors[name] = tensor.to("cpu", dtype).contiguous()
    with saving(folder / WEIGHTS) as draft:
        save_file(tensors, draft, {"format": "pt"})


def _contents(path: Path) -> list[tuple[str, tuple[int, ...], Callable[[], Tensor]]]:
    if path.suffix == ".bin":
        state = torch.load(path, map_location="cpu", weights_only=True, mmap=True)
        return [(name, tuple(tensor.shape), tensor.detach) for name, tensor in state.items()]
    with safe_open(path, "pt") as file:
        names = file.keys()
        return [(name, tuple(file.get_slice(name).get_shape()), partial(_read, path, name)) for name in names]


def _read(path: Path, name: str) -> Tensor:
    # Opened anew each time: the pages of a file that stays mapped would add up to a second copy of the weights.
    with intact(path), safe_open(path, "pt") as file:
        return file.get_tensor(name)
