"""Speeds up linear layers on x86 processors, at unchanged precision."""

import torch
from torch import Tensor, nn

from model_zoo.runtime import private_names

_TYPICAL_ROWS = 128
"""oneDNN lays weights out for inputs of this length: about a click's tokens."""


class _PackedLinear(nn.Module):
    """Holds its weight in oneDNN's own layout. A plain layer rearranges it on each call, which short inputs feel."""

    def __init__(self, linear: nn.Linear) -> None:
        super().__init__()
        self.packed = private_names.pack_weight(linear.weight.detach(), _TYPICAL_ROWS)
        self.bias = linear.bias

    def forward(self, rows: Tensor) -> Tensor:
        return private_names.packed_linear(rows, self.packed, self.bias)


def pack_linears(model: nn.Module) -> None:
    """Replace the linear layers of a model on the CPU, one at a time. It can no longer be trained or saved."""
    if not (torch.backends.mkldnn.is_available() and torch.backends.cpu.get_cpu_capability().startswith("AVX")):
        return
    for name in [name for name, module in model.named_modules() if type(module) is nn.Linear]:
        model.set_submodule(name, _PackedLinear(model.get_submodule(name)))  # type: ignore[arg-type]
