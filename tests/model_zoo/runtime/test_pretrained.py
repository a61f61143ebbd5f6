import json
import os
from types import SimpleNamespace

import pytest
import torch
from safetensors.torch import load_file, save_file
from transformers import Dinov2Config, Dinov2Model, SiglipModel

from model_zoo import ModelError
from model_zoo.runtime import pretrained

CPU = torch.device("cpu")


@pytest.fixture
def folder(tmp_path):
    config = Dinov2Config(hidden_size=8, num_hidden_layers=1, num_attention_heads=1, image_size=28)
    Dinov2Model(config).half().save_pretrained(tmp_path)
    return tmp_path


def load(folder, dtype=torch.float32):
    return pretrained.load(Dinov2Model, folder, "DINOv2", CPU, dtype)


@pytest.mark.parametrize("dtype", [torch.float32, torch.bfloat16])
def test_the_weights_arrive_and_other_threads_default_precision_never_changes(folder, monkeypatch, dtype):
    defaults = []
    monkeypatch.setattr(torch, "set_default_dtype", defaults.append)
    model, stored = load(folder, dtype), load_file(folder / "model.safetensors")
    assert set(defaults) <= {torch.float32} and not model.training
    assert {parameter.dtype for parameter in model.parameters()} == {dtype}
    assert torch.equal(model.embeddings.cls_token, stored["embeddings.cls_token"].to(dtype))


def test_a_wrong_note_of_the_precision_loses_none(folder):
    exact = {name: torch.rand(tensor.shape) for name, tensor in load_file(folder / "model.safetensors").items()}
    save_file(exact, folder / "model.safetensors")
    assert torch.equal(load(folder).embeddings.cls_token, exact["embeddings.cls_token"])


class Trap:
    def __reduce__(self):
        return os.getcwd, ()


def as_pickle(folder):
    (folder / "model.safetensors").unlink()
    torch.save({"x": Trap()}, folder / "pytorch_model.bin")


def without_a_tensor(folder):
    tensors = {name: tensor.clone() for name, tensor in load_file(folder / "model.safetensors").items()}
    del tensors["layernorm.bias"]
    save_file(tensors, folder / "model.safetensors")


def reconfigured(**changes):
    return lambda folder: (folder / "config.json").write_text(json.dumps(pretrained.read_config(folder) | changes))


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda folder: (folder / "config.json").unlink(), "no config.json"),
        (lambda folder: (folder / "config.json").write_text("[1"), "Cannot load"),
        (lambda folder: (folder / "model.safetensors").unlink(), "Cannot load"),
        (lambda folder: os.truncate(folder / "model.safetensors", 5000), "Cannot load"),
        (as_pickle, "needs code"),
        (without_a_tensor, "such as layernorm.bias"),
        (reconfigured(hidden_size=16), "misshapen"),
        (reconfigured(hidden_size="wide"), "Cannot load"),
    ],
)
def test_a_damaged_checkpoint_gets_one_line(folder, damage, message):
    damage(folder)
    with pytest.raises(ModelError, match=message) as error:
        load(folder)
    assert "\n" not in str(error.value)


def test_another_models_checkpoint_is_refused(tmp_path):
    from tests.model_zoo.describer.tiny import write_siglip

    assert pretrained.load(SiglipModel, write_siglip(tmp_path), "SigLIP", CPU, torch.float32)
    with pytest.raises(ModelError, match="not hold the weights of DINOv2: its model type is 'siglip'"):
        load(tmp_path)


def test_a_model_too_large_for_the_memory_is_refused(folder, monkeypatch):
    monkeypatch.setattr("psutil.virtual_memory", lambda: SimpleNamespace(available=100))
    with pytest.raises(ModelError, match="smaller model"):
        load(folder)
