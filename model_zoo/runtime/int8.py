"""Matrix products in 8-bit integers, for x86 processors that have VNNI and no bfloat16.

Each output channel's weights have a scale of their own, and so has each token, found as it comes. So there is nothing
to calibrate, and a picture's result does not depend on the others in its batch.
"""

from collections.abc import Callable
from functools import cache, partial

import torch
from torch import Tensor, nn

from model_zoo.runtime import private_names
from model_zoo.runtime.linears import has_onednn, replace_linears

_NARROWEST = 192
"""In a narrower layer, rounding the tokens takes as long as it saves."""
_LEAST_STEP = 1e-12
_MIDDLE, _TOP = 128, 255
_LARGEST_WEIGHT = 127


@cache
def is_supported() -> bool:
    """Without VNNI, a processor adds each two products in 16 bits, which overflow. Only a trial tells for certain."""
    if not has_onednn():
        return False
    total = Weight(torch.ones(_NARROWEST, _NARROWEST)).times(torch.full((_NARROWEST,) * 2, _TOP, dtype=torch.uint8))
    return bool(total.min() > 0.99 * _TOP * _NARROWEST)


class Weight:
    """A matrix of outputs x inputs, rounded."""

    def __init__(self, matrix: Tensor) -> None:
        self._steps = (matrix.abs().amax(1) / _LARGEST_WEIGHT).clamp_(min=_LEAST_STEP)
        rounded = (matrix / self._steps[:, None]).round_()
        self.row_sums = rounded.sum(1) * self._steps
        self._packed = private_names.pack_int8(rounded.to(torch.int8))

    def times(self, levels: Tensor, zero: int = 0, bias: Tensor | None = None) -> Tensor:
        """Return `F.linear(levels - zero, matrix, bias)` in float32, for `levels` in uint8."""
        return private_names.int8_linear(levels, zero, self._packed, self._steps, bias)


class Int8Linear(nn.Module):
    def __init__(self, plain: nn.Linear) -> None:
        super().__init__()
        self._weight = Weight(plain.weight.detach())
        self.bias = plain.bias

    def forward(self, rows: Tensor) -> Tensor:
        lowest = rows.amin(-1, keepdim=True)
        step = ((rows.amax(-1, keepdim=True) - lowest) / _TOP).clamp_(min=_LEAST_STEP)
        product = self._weight.times(_to_levels((rows - lowest).mul_(1 / step).add_(0.5))).mul_(step)
        product.addcmul_(lowest, self._weight.row_sums)
        return product if self.bias is None else product.add_(self.bias)


def prepare_product(rows: Tensor, matrix: Tensor) -> tuple[Tensor, Callable[[Tensor], Tensor]]:
    """Return `rows` rounded, and a function that turns any of those into their part of `rows @ matrix.T`.

    Here each column has a range, which is moved into the matrix, so that a large result needs no further pass.
    """
    lowest, highest = rows.amin(0), rows.amax(0)
    middle, step = (lowest + highest) / 2, ((highest - lowest) / (_TOP - 1)).clamp_(min=_LEAST_STEP)
    levels = _to_levels((rows - middle).div_(step).add_(_MIDDLE + 0.5))
    return levels, partial(Weight(matrix * step).times, zero=_MIDDLE, bias=matrix @ middle)


def quantize(layers: nn.ModuleList) -> None:
    """Replace the wide linear layers in a transformer's `layers`, which are in float32 on the CPU.

    The first is left alone: rounding it moves DINOv2's features more than rounding all the others.
    """
    replace_linears(layers[1:], Int8Linear, _NARROWEST)


def _to_levels(values: Tensor) -> Tensor:
    return values.int().to(torch.uint8)  # Twice as quick as in one step.
