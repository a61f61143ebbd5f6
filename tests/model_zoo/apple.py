"""A pretend Apple GPU. Its tensors are the CPU's, but it keeps track of which they are and enforces Apple's rules.

It says nothing of Metal's own kernels, precision or speed.
"""

import threading
from contextlib import contextmanager

import torch
from accelerate import PartialState
from torch.overrides import TorchFunctionMode

from model_zoo.runtime import priority

MPS, CPU = torch.device("mps"), torch.device("cpu")
_NO_KERNEL = {"__get__", "__len__", "dim", "size", "numel", "is_floating_point", "untyped_storage", "requires_grad_"}
_READS = {"item", "tolist", "nonzero", "__bool__", "__float__", "__index__", "__int__"}
_MAY_MIX = {"copy_", "__set__", "__getitem__", "__setitem__", "_has_compatible_shallow_copy_type"}


def _is_there(tensor):
    return not tensor.is_mkldnn and getattr(tensor.untyped_storage(), "on_mps", False)


def _tensors(values):
    if isinstance(values, list | tuple):
        return [tensor for value in values for tensor in _tensors(value)]
    return [values] if isinstance(values, torch.Tensor) else []


class _Apple(TorchFunctionMode):
    def __init__(self, gpu):
        super().__init__()
        self._gpu = gpu

    def __torch_function__(self, func, _, args=(), kwargs=None):
        kwargs, name = dict(kwargs or {}), func.__name__
        given = _tensors([*args, *kwargs.values()])
        was_there = any(map(_is_there, given))
        if name == "_parse_to":
            return func(*args, **kwargs)
        if was_there and name == "__get__" and func.__self__.__name__ in ("device", "is_cpu", "is_mps"):
            return {"device": MPS, "is_cpu": False, "is_mps": True}[func.__self__.__name__]
        goal, args, kwargs = self._redirect(name, args, kwargs)
        is_there = was_there if goal is None else goal == "mps"
        if not was_there and not is_there:
            return func(*args, **kwargs)

        if name not in _NO_KERNEL:
            self._require_turn(name)
        self._gpu.reads += was_there and (name in _READS or not is_there)
        if goal is None and name not in _MAY_MIX and any(each.ndim and not _is_there(each) for each in given):
            raise RuntimeError(f"{name} was given tensors on mps and on cpu.")
        if name == "numpy":
            raise TypeError("Cannot convert a tensor on mps to numpy.")
        if name == "empty" and args[0] == 1 << 40:
            raise RuntimeError("Invalid buffer size: 1024.00 GiB")
        result = func(*args, **kwargs)
        if goal and any(result is each for each in given) and is_there != was_there:
            result = result.clone()
        for tensor in _tensors(result) if is_there and name not in ("copy_", "__set__") else ():
            if tensor.dtype in (torch.float64, torch.complex128):
                raise TypeError(f"{name} made float64 on mps.")
            tensor.untyped_storage().on_mps = True
        return result

    def _redirect(self, name, args, kwargs):
        """Return the device type that the call asks for, if any, and its arguments with the CPU in place of mps."""
        goal = "cpu" if name == "cpu" else None
        if name == "to":
            if len(args) > 1 and isinstance(args[1], torch.Tensor):
                return "mps" if _is_there(args[1]) else args[1].device.type, args, kwargs
            if len(args) > 1 and isinstance(args[1], str | torch.device):
                goal = torch.device(args[1]).type
                args = (args[0], CPU, *args[2:]) if goal == "mps" else args
        if kwargs.get("device") is not None:
            goal = torch.device(kwargs["device"]).type
            kwargs["device"] = CPU if goal == "mps" else kwargs["device"]
        return goal, args, kwargs

    def _require_turn(self, name):
        self._gpu.operations += 1
        if priority._alone != threading.get_ident():
            raise AssertionError(f"{name} ran on mps while another thread could.")
        if self._gpu.operations == self._gpu.full_at:
            raise RuntimeError("MPS backend out of memory (MPS allocated: 9.00 GiB)")


class _Event:
    def __init__(self, **_):
        self.record = self.synchronize = lambda: None


class Gpu:
    operations = 0
    reads = 0
    """How often the host has fetched a result, for which it must wait."""
    full_at = None
    """The operation, by number, at which its memory runs out."""


@contextmanager
def apple_gpu(monkeypatch):
    gpu, run = Gpu(), threading.Thread.run

    def run_pretending(thread):
        with _Apple(gpu):
            run(thread)

    with monkeypatch.context() as patch:
        patch.setattr(threading.Thread, "run", run_pretending)
        patch.setattr(torch.accelerator, "current_accelerator", lambda **_: MPS)
        patch.setattr(torch.accelerator, "device_count", lambda: 1)
        patch.setattr(torch.accelerator, "synchronize", lambda _: None)
        patch.setattr(torch.mps, "empty_cache", lambda: None)
        patch.setattr(torch, "Event", _Event)
        patch.setattr(PartialState, "default_device", MPS)
        # Tensors are sorted by device in C++, which sees the CPU. It must then answer as it does for mps.
        for name in ("_has_foreach_support", "_device_has_foreach_support"):
            patch.setattr(torch.nn.utils.clip_grad, name, lambda *_: False)
        with _Apple(gpu):
            yield gpu
