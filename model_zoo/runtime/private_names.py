"""Every use of a private name of torch, transformers or accelerate, with its reason. A new release may break these."""

from typing import Any

import torch
from torch import Tensor


def cpu_has_bfloat16() -> bool:
    """The public `get_cpu_capability` says AVX512 also of processors that emulate bfloat16, slowly.

    oneDNN is asked too, since `ONEDNN_MAX_CPU_ISA` may hold it to less than the processor has.
    """
    return torch.cpu._is_avx512_bf16_supported() and torch.ops.mkldnn._is_mkldnn_bf16_supported()


def pack_weight(weight: Tensor, typical_rows: int) -> Tensor:
    """Lay a linear layer's weight out as oneDNN computes with it. In public, only `torch.compile` does that ahead."""
    return torch.ops.mkldnn._reorder_linear_weight(weight, typical_rows)


def onednn_linear(rows: Tensor, weight: Tensor, bias: Tensor | None = None) -> Tensor:
    """Multiply by a plain weight, or one from `pack_weight`. In public, float32 goes to oneDNN only in its layout."""
    return torch.ops.mkldnn._linear_pointwise(rows, weight, bias, "none", [], "")


def pack_int8(weight: Tensor) -> Tensor:
    """torch's public quantized layers are deprecated, and have one scale for all tokens."""
    return torch.ops.onednn.qlinear_prepack(weight, None)


def int8_linear(levels: Tensor, zero: int, packed: Tensor, steps: Tensor, bias: Tensor | None) -> Tensor:
    """Multiply uint8 less `zero` by what `pack_int8` gave, and each output by its step. The result is float32."""
    zeros = torch.zeros(1, dtype=torch.long)
    multiply = torch.ops.onednn.qlinear_pointwise.default
    return multiply(levels, 1.0, zero, packed, steps, zeros, bias, 1.0, 0, torch.float32, "none", [], "")


def forget_accelerator() -> None:
    """accelerate keeps its first device and precision for the whole process, and has no public way to change them."""
    from accelerate.state import AcceleratorState

    AcceleratorState._reset_state(reset_partial_state=True)


def hiera_positions(backbone: Any, rows: int, columns: int) -> Tensor:
    """Return SAM's position embedding, rows x columns x channels. Its own forward pass works it out each time."""
    return backbone._get_pos_embed((rows, columns))[0]
