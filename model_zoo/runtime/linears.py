"""Quicker matrix products on x86 processors, at unchanged precision.

torch gives float32 products to MKL, which leaves AMD's AVX-512 unused. These go to oneDNN, which torch also holds.
"""

from collections.abc import Callable
from functools import cache
from typing import Any

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from model_zoo.runtime import private_names
from model_zoo.runtime.priority import give_way

_TYPICAL_ROWS = 128
"""oneDNN lays weights out for inputs of this length: about a click's tokens, or a small crop's."""
_LEAST_PRODUCTS = 1 << 21
"""Under this many multiplications, calling oneDNN costs more than it saves."""
_ROWS_AT_ONCE = 640
"""About as many tokens as stay in a processor's cache through an MLP."""


@cache
def has_onednn() -> bool:
    return torch.backends.mkldnn.is_available() and torch.backends.cpu.get_cpu_capability().startswith("AVX")


@cache
def onednn_beats_mkl() -> bool:
    """With AVX2 they are level, unless the weights are packed."""
    return has_onednn() and torch.backends.cpu.get_cpu_capability() == "AVX512"


def linear(rows: Tensor, weight: Tensor, bias: Tensor | None = None) -> Tensor:
    """`F.linear` on any device, without gradients. `linear(a, b)` is `a @ b.T`."""
    is_large = rows.numel() * len(weight) >= _LEAST_PRODUCTS
    if is_large and rows.is_cpu and rows.dtype == torch.float32 and onednn_beats_mkl():
        return private_names.onednn_linear(rows, weight.contiguous(), None if bias is None else bias.contiguous())
    return F.linear(rows, weight, bias)


def add_by_rows(tokens: Tensor, layers: Callable[[Tensor], Tensor]) -> Tensor:
    """Add to contiguous `tokens`, in place, what `layers` make of each one."""
    rows = tokens.view(-1, tokens.shape[-1])
    for piece in rows.chunk(-(-len(rows) // _ROWS_AT_ONCE) if tokens.is_cpu else 1):
        piece += layers(piece)
    return tokens


class PackedLinear(nn.Module):
    """Holds its weight in oneDNN's own layout. A plain layer rearranges it on each call, which short inputs feel."""

    def __init__(self, plain: nn.Linear) -> None:
        super().__init__()
        self.packed = private_names.pack_weight(plain.weight.detach(), _TYPICAL_ROWS)
        self.bias = plain.bias

    def forward(self, rows: Tensor) -> Tensor:
        return private_names.onednn_linear(rows, self.packed, self.bias)


def pack_linears(model: nn.Module) -> None:
    """Replace those linear layers of a model that are on the CPU. It can no longer be trained, moved or saved."""
    if has_onednn():
        replace_linears(model, PackedLinear)


def replace_linears(model: nn.Module, convert: Callable[[Any], nn.Module], narrowest: int = 0) -> None:
    # By name, so that each weight is freed as soon as it has been copied.
    for name in [name for name, module in model.named_modules() if type(module) is nn.Linear]:
        plain: Any = model.get_submodule(name)
        # Not `is_cpu`, which ZeroGPU leaves true of weights that are to go to its card.
        if plain.weight.device.type == "cpu" and min(plain.weight.shape) >= narrowest:
            give_way()
            model.set_submodule(name, convert(plain))
