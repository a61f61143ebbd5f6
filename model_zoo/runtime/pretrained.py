"""Loads a transformers model strictly, while other threads go on running theirs."""

import json
import pickle
import textwrap
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import torch
from safetensors import safe_open
from torch.overrides import TorchFunctionMode

from model_zoo.catalog import format_size
from model_zoo.errors import ModelError
from model_zoo.runtime import process, weights
from model_zoo.runtime.device_guard import using
from model_zoo.runtime.devices import free_memory
from model_zoo.runtime.priority import give_way

process.for_transformers()

# `from_pretrained` patches classes and functions of the whole process while it runs.
_building = threading.Lock()


def read_config(source: str | Path) -> dict[str, Any]:
    """Return the model's config.json, downloading the model if need be."""
    path = weights.fetch(source) / "config.json"
    if not path.is_file():
        raise ModelError(f"{source} holds no config.json. Give the folder that holds a model's settings and weights.")
    with readable(source):
        return dict(json.loads(path.read_bytes()))


def load(model_class: Any, source: str | Path, what: str, device: torch.device, dtype: torch.dtype) -> Any:
    """Return the model in evaluation mode. `what` is for messages, such as "SAM 2.1".

    A checkpoint that lacks any of the model's tensors is refused: transformers would leave them random.
    """
    config, folder = read_config(source), weights.fetch(source)
    give_way()
    with _building, readable(source), _ParametersIn(_stored_dtype(folder)):
        model, found = model_class.from_pretrained(
            folder, dtype=torch.float32, trust_remote_code=False, output_loading_info=True, ignore_mismatched_sizes=True
        )
    if lacking := sorted([*found["missing_keys"], *(name for name, *_ in found["mismatched_keys"])]):
        raise ModelError(
            f"{source} does not hold the weights of {what}: its model type is {config.get('model_type')!r}, "
            f"and {len(lacking)} of the tensors are missing or misshapen, such as {lacking[0]}."
        )
    return move(model, source, device, dtype)


def move(model: Any, source: str | Path, device: torch.device, dtype: torch.dtype) -> Any:
    """Cast the parameters, not the buffers. This is when a mapped file is really read, so it gives way."""
    size = sum(map(torch.numel, model.parameters())) * dtype.itemsize
    # A GPU reports that it is full. On a CPU the system would swap, or kill the process without a word.
    if device.type == "cpu" and size > (free := free_memory(device)):
        needs = f"{source} needs {format_size(size)} of memory, and {format_size(free)} is free"
        raise ModelError(f"{needs}. Choose a smaller model.")
    for parameter in model.parameters():
        give_way()
        parameter.data = parameter.data.to(dtype)
    with using(device, str(source), "Choose a smaller model, or close other programs that use the GPU."):
        try:
            for layer in [*(each for each in model.modules() if not list(each.children())), model]:
                give_way()
                layer.to(device)
        except RuntimeError:
            model.to("meta")  # Its callers, whom the error keeps alive, would keep the part that did fit.
            raise
    return model.eval()


@contextmanager
def readable(source: str | Path) -> Iterator[None]:
    """Turn what transformers raises on a damaged or unsupported checkpoint into one line."""
    try:
        yield
    except pickle.UnpicklingError:
        raise ModelError(f"{source} holds a pickle that is damaged or needs code to load. Use safetensors.") from None
    except Exception as error:  # Some are of no narrower class, such as the tokenizer's.
        raise ModelError(f"Cannot load {source}: {textwrap.shorten(str(error), 200)}") from error


def _stored_dtype(folder: Path) -> torch.dtype:
    """Layers of the precision that the files have can map them with no copy."""
    kinds = set()
    for path in folder.glob("model*.safetensors"):
        with safe_open(path, "pt") as file:
            kinds |= {file.get_slice(name).get_dtype() for name in file.keys()}  # noqa: SIM118 (not a dict)
    floats = tuple(kind for kind in kinds if "F" in kind)
    return torch.float16 if floats == ("F16",) else torch.bfloat16 if floats == ("BF16",) else torch.float32


class _ParametersIn(TorchFunctionMode):
    """Builds this thread's layers in `dtype`. Asking transformers for it would change every thread's default."""

    def __init__(self, dtype: torch.dtype) -> None:
        super().__init__()
        self._dtype = dtype

    def __torch_function__(self, func: Callable[..., Any], _: Any, args: Any = (), kwargs: Any = None) -> Any:
        kwargs = kwargs or {}
        if func is torch.empty and kwargs.get("dtype") is None:
            kwargs = kwargs | {"dtype": self._dtype}
        return func(*args, **kwargs)
