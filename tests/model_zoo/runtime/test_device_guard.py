import weakref

import pytest
import torch

from model_zoo import ModelError
from model_zoo.runtime import pretrained
from model_zoo.runtime.device_guard import device_cache, using
from tests.model_zoo.apple import MPS, apple_gpu

CPU = torch.device("cpu")


@pytest.mark.parametrize(
    ("kind", "words"),
    [
        (torch.OutOfMemoryError, "Tried to allocate 2.00 GiB"),
        (RuntimeError, "CUDA error: out of memory"),
        (RuntimeError, "CUDA error: CUBLAS_STATUS_ALLOC_FAILED when calling `cublasCreate(handle)`"),
        (RuntimeError, "cuDNN error: CUDNN_STATUS_INTERNAL_ERROR_DEVICE_ALLOCATION_FAILED"),
        (RuntimeError, "MPS backend out of memory (MPS allocated: 9.00 GiB)"),
    ],
)
def test_a_full_gpu_frees_other_models_caches_and_the_failed_layers_tensors(kind, words):
    cache, made = device_cache(1000), []
    cache.put("another model's picture", torch.zeros(9))

    def layer():
        tokens = torch.zeros(9)
        made.append(weakref.ref(tokens))
        raise kind(words)

    with pytest.raises(ModelError, match="SAM ran out of GPU memory") as kept, using(CPU, "SAM"):
        layer()
    assert kept.value and cache.nbytes == 0 and made[0]() is None


def test_another_error_is_left_as_it_is():
    with pytest.raises(RuntimeError, match="shapes"), using(CPU, "SAM"):
        torch.zeros(2, 3) @ torch.zeros(2, 3)


def test_a_model_that_does_not_fit_leaves_nothing_on_the_gpu(monkeypatch):
    model = torch.nn.Sequential(*(torch.nn.Linear(2, 2) for _ in range(9)))
    with apple_gpu(monkeypatch) as gpu:
        gpu.full_at = 20
        with pytest.raises(ModelError, match="LLaVA ran out of GPU memory"):
            pretrained.move(model, "LLaVA", MPS, torch.float16)
        assert not any(parameter.is_mps for parameter in model.parameters())
