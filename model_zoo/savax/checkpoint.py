"""Reads checkpoints strictly, ours and the authors', and writes ours."""

from dataclasses import dataclass
from pathlib import Path

import torch
from pydantic import ValidationError
from safetensors.torch import load_file, save_file
from torch import Tensor

from model_zoo.errors import ModelError
from model_zoo.runtime import tensor_files
from model_zoo.savax import authors
from model_zoo.savax.card import Card
from model_zoo.savax.files import CARD, WEIGHTS, weights_file
from model_zoo.savax.network import Network
from model_zoo.savax.settings import Settings
from model_zoo.savax.step_network import StepNetwork


@dataclass(frozen=True)
class Checkpoint:
    path: Path
    """Of the weights."""
    card: Card
    network: Network | StepNetwork

    @property
    def label(self) -> str:
        """Tells checkpoints apart without the whole path, which would end up in exported results."""
        folder = self.path.absolute().parent.name
        return folder if self.path.name == WEIGHTS else f"{folder}/{self.path.name}"


def build(settings: Settings) -> Network | StepNetwork:
    return StepNetwork(settings) if settings.aligned else Network(settings)


def read(source: str | Path) -> Checkpoint:
    path = weights_file(source)
    try:
        card, tensors = _ours(path) if path.name == WEIGHTS else _theirs(path)
        with torch.device("meta"):
            network = build(card.settings)
    except ValidationError as error:
        fault = error.errors()[0]
        where = ".".join(map(str, fault["loc"])) or "the content"
        raise ModelError(f"In the settings beside {path}, {where} is wrong: {fault['msg']}.") from None
    except (AssertionError, TypeError) as error:
        raise ModelError(f"The settings beside {path} are wrong: {error}.") from None

    state = network.state_dict()
    stored = {name: name if path.name == WEIGHTS else authors.their_name(name) for name in state}
    shapes, repeats = {stored[name]: tuple(tensor.shape) for name, tensor in state.items()}, {}
    if path.name != WEIGHTS:
        repeats = authors.repeats(shapes)
        shapes |= {second: shapes[first] for second, first in repeats.items()} | authors.unused(card.settings.width)
    found = {name: tuple(tensor.shape) for name, tensor in tensors.items()}
    tensor_files.require_fit(path, "SAVA-X", found, shapes, shapes)
    if broken := next((name for name, tensor in tensors.items() if not tensor.isfinite().all()), None):
        raise ModelError(f"In {path}, {broken} holds values that are not numbers.")
    for second, first in repeats.items():
        if not torch.equal(tensors[first], tensors[second]):
            raise ModelError(f"{path} does not fit SAVA-X: {second} should be the same as {first}.")
    network.load_state_dict({name: tensors[stored[name]].float() for name in state}, assign=True)
    return Checkpoint(path, card, network.eval())


def write(folder: Path, card: Card, network: Network | StepNetwork) -> None:
    """The weights come last, and in one step: a folder that has them is whole."""
    (folder / CARD).write_text(card.model_dump_json(indent=2), encoding="utf-8")
    with tensor_files.saving(folder / WEIGHTS) as draft:
        save_file({name: tensor.cpu().clone() for name, tensor in network.state_dict().items()}, draft)


def _ours(path: Path) -> tuple[Card, dict[str, Tensor]]:
    if not (beside := path.with_name(CARD)).is_file():
        raise ModelError(f"{beside} is missing. It says how {path.name} was trained.")
    card = Card.model_validate_json(beside.read_bytes())
    if not card.settings.aligned and len(card.vocabulary) != card.settings.words:
        raise ModelError(f"{beside} lists {len(card.vocabulary)} words instead of {card.settings.words}.")
    with tensor_files.intact(path):
        return card, load_file(path)


def _theirs(path: Path) -> tuple[Card, dict[str, Tensor]]:
    saved = tensor_files.read_pickled(path)
    if not isinstance(saved, dict) or "epoch" not in saved or "query_embed.weight" not in saved.get("model", ()):
        raise ModelError(f"{path} is not a SAVA-X checkpoint, which holds an `epoch` and SAVA-X's tensors as `model`.")
    return authors.read_card(path, saved["epoch"]), saved["model"]
