import subprocess
import sys

import pytest
import torch
from accelerate import PartialState

from model_zoo import ModelError, catalog
from model_zoo.runtime import devices, weights
from model_zoo.runtime.devices import device_names, fast_dtype, gpu_trouble, half_dtype, pick_device
from model_zoo.runtime.training import make_accelerator
from tests.model_zoo.cards import CUDA_13, install_cards

PASCAL, AMPERE, ADA, BLACKWELL = (6, 1), (8, 6), (8, 9), (12, 0)


@pytest.fixture
def one_gpu(monkeypatch):
    install_cards(monkeypatch, AMPERE)


def test_a_gpu_is_the_default_and_the_cpu_can_still_be_named(one_gpu):
    assert [str(pick_device(name)) for name in (None, "cpu", "cuda:0")] == ["cuda", "cpu", "cuda:0"]
    assert device_names() == ["cpu", "cuda"]


@pytest.mark.parametrize("name", ["gpu", "mps", "cuda:1", "meta"])
def test_an_unknown_or_absent_device_is_refused_with_the_choices(one_gpu, name):
    with pytest.raises(ModelError, match="Choose from cpu, cuda, cuda:0"):
        pick_device(name)


def test_float32_can_be_forced(monkeypatch):
    monkeypatch.setenv("CROSSVIEW_FLOAT32", "1")
    assert fast_dtype(torch.device("cpu")) == half_dtype(torch.device("mps")) == torch.float32


@pytest.mark.parametrize(
    ("card", "builds", "trouble"),
    [
        (PASCAL, CUDA_13, "too old.*cu126"),
        (PASCAL, "sm_50 sm_60 sm_90", None),
        (ADA, CUDA_13, None),
        (BLACKWELL, "sm_50 sm_60 sm_90a", "too new.*cu130"),
        (BLACKWELL, "sm_90 compute_90", None),
        ((9, 4), "gfx90a gfx942", None),
    ],
)
def test_a_card_is_used_only_if_torch_has_code_for_it(monkeypatch, card, builds, trouble):
    install_cards(monkeypatch, card, builds=builds)
    assert pick_device().type == ("cpu" if trouble else "cuda")
    if trouble:
        with pytest.raises(ModelError, match=f"Choose from cpu. The GeForce .*{trouble}"):
            pick_device("cuda")


def test_an_old_first_card_is_passed_over(monkeypatch):
    install_cards(monkeypatch, PASCAL, ADA, ADA)
    assert str(pick_device()) == "cuda:1" and device_names() == ["cpu", "cuda:1", "cuda:2"]


@pytest.mark.parametrize(
    ("driver", "build", "said"),
    [(False, None, None), (False, "13.0", None), (True, None, "built without CUDA"), (True, "13.0", "the driver")],
)
def test_a_card_that_torch_does_not_see_is_explained_once(monkeypatch, caplog, driver, build, said):
    monkeypatch.setattr(torch.accelerator, "current_accelerator", lambda **_: None)
    monkeypatch.setattr("shutil.which", lambda program: driver and program == "nvidia-smi")
    monkeypatch.setattr(torch.version, "cuda", build)
    monkeypatch.delenv("CUDA_VISIBLE_DEVICES", raising=False)
    devices._warn_once.cache_clear()
    assert pick_device().type == pick_device().type == "cpu"
    assert [said in line and "pip install" in line for line in caplog.messages] == [True] * driver
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "")
    assert gpu_trouble() == ""


@pytest.mark.parametrize(
    ("free", "downloaded", "segmenter", "describer"),
    [
        (70e9, True, "large", "llava-1.5-7b"),
        (70e9, False, "large", "onevision"),
        (12e9, True, "large", "onevision"),
        (2e9, True, "small", "siglip2"),
    ],
)
def test_defaults_fit_the_free_memory_and_start_no_large_download(monkeypatch, free, downloaded, segmenter, describer):
    install_cards(monkeypatch, AMPERE, free=free)
    monkeypatch.setattr(weights, "is_cached", lambda _: downloaded)
    assert segmenter in catalog.default_for("segmenter", None)
    monkeypatch.setattr(torch.cuda, "mem_get_info", lambda _: pytest.fail("Our own models would count against it."))
    assert describer in catalog.default_for("describer", None)


def test_training_runs_on_the_named_card(monkeypatch):
    current = []
    monkeypatch.setattr(PartialState, "default_device", torch.device("cuda"))
    monkeypatch.setattr(torch.cuda, "set_device", current.append)
    assert make_accelerator(torch.device("cuda:1")).device == torch.device("cuda") and current == [1]


def test_each_training_in_a_process_has_its_own_device_and_precision(monkeypatch):
    monkeypatch.setattr(PartialState, "default_device", torch.device("cuda"))
    monkeypatch.setattr(torch.cuda, "set_device", lambda _: None)
    for device, precision in ("cpu", "no"), ("cuda", "no"), ("cpu", "bf16"), ("cpu", "no"):
        accelerator = make_accelerator(torch.device(device), precision)
        assert (accelerator.device.type, accelerator.mixed_precision) == (device, precision)


def test_no_matrix_product_is_left_to_triton_even_if_torch_was_imported_first():
    code = "import torch, model_zoo.runtime.device_guard; print(torch._C._dispatch_dump('aten::bmm'))"
    kernels = subprocess.check_output([sys.executable, "-c", code], text=True)
    assert "CPU: registered" in kernels and "_native" not in kernels
