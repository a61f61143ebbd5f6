"""The quicker products give the plain ones' numbers, or in int8 nearly."""

import os
import subprocess
import sys
from copy import deepcopy

import pytest
import torch
import torch.nn.functional as F
from torch import nn

from model_zoo.runtime import int8
from model_zoo.runtime.devices import fast_precision
from model_zoo.runtime.linears import add_by_rows, has_onednn, linear, pack_linears
from model_zoo.sam.attention import attend

with_vnni = pytest.mark.skipif(not int8.is_supported(), reason="int8 needs VNNI")


@pytest.fixture(autouse=True)
def seeded():
    with torch.random.fork_rng([]), torch.no_grad():
        torch.manual_seed(0)
        yield


def error(found, exact):
    """The worst row's, as a share of its length."""
    return ((found - exact).norm(dim=-1) / exact.norm(dim=-1)).max()


@pytest.mark.parametrize("shape", [(0,), (3,), (2, 300)])
def test_a_product_of_any_layout_is_the_plain_one(shape):
    rows, weight, bias = torch.randn(*shape, 256)[..., ::2], torch.randn(128, 96).T, torch.randn(192)[::2]
    torch.testing.assert_close(linear(rows, weight, bias), F.linear(rows, weight, bias), atol=1e-4, rtol=1e-4)


def test_packed_layers_added_by_rows_are_the_plain_ones():
    plain, tokens = nn.Sequential(nn.Linear(32, 64, bias=False), nn.GELU(), nn.Linear(64, 32)), torch.randn(2, 701, 32)
    pack_linears(packed := deepcopy(plain))
    torch.testing.assert_close(add_by_rows(tokens.clone(), packed), tokens + plain(tokens))


@pytest.mark.parametrize(("quantized", "most"), [(False, 1e-4), pytest.param(True, 0.08, marks=with_vnni)])
def test_long_attention_is_attention(quantized, most):
    query, key, value = torch.randn(2, 1501, 3, 2, 16).unbind(2)
    query, key = query + 2, key + 50
    exact = F.scaled_dot_product_attention(*(part.transpose(1, 2).double() for part in (query, key, value)))
    found = attend(query.flatten(2), key.flatten(2), value.flatten(2), 2, quantized)
    assert error(found, exact.transpose(1, 2).flatten(2)) < most


def test_long_attention_takes_scores_whose_powers_overflow():
    query, key, value = torch.randn(3, 1, 500, 16)
    query[0, 7] *= 1000
    exact = F.scaled_dot_product_attention(query, key, value)
    assert error(attend(query, key, value, 1), exact) < 1e-4


def test_a_processor_without_onednn_keeps_plain_layers(monkeypatch):
    monkeypatch.setattr(torch.backends.cpu, "get_cpu_capability", lambda: "DEFAULT")
    monkeypatch.setattr("model_zoo.runtime.devices.cpu_has_bfloat16", lambda: False)
    monkeypatch.setattr(int8, "is_supported", int8.is_supported.__wrapped__)
    for module in ("linears", "int8"):
        monkeypatch.setattr(f"model_zoo.runtime.{module}.has_onednn", has_onednn.__wrapped__)
    pack_linears(model := nn.Sequential(nn.Linear(256, 256)))
    assert type(model[0]) is nn.Linear
    assert fast_precision(torch.device("cpu")) == (torch.float32, False)


@with_vnni
def test_int8_keeps_each_token_whatever_its_neighbours():
    plain = nn.Linear(256, 192)
    plain.weight[0] = 0
    tokens = torch.randn(5, 256) * torch.tensor([[1e4], [1], [1e-3], [0], [0]])
    tokens[-1] = 7
    rounded = int8.Int8Linear(plain)
    assert 0 < error(rounded(tokens), plain(tokens)) < 0.02
    torch.testing.assert_close(rounded(tokens[1:2]), rounded(tokens)[1:2])


def test_int8_is_not_for_a_gpu_nor_when_float32_is_asked_for(monkeypatch):
    monkeypatch.setattr("model_zoo.runtime.devices.cpu_has_bfloat16", lambda: False)
    monkeypatch.delenv("CROSSVIEW_FLOAT32", raising=False)
    assert fast_precision(torch.device("cpu")) == (torch.float32, int8.is_supported())
    assert not fast_precision(torch.device("mps")).quantized
    monkeypatch.setenv("CROSSVIEW_FLOAT32", "1")
    assert not fast_precision(torch.device("cpu")).quantized


@with_vnni
def test_int8_is_refused_without_vnni():
    script = "from model_zoo.runtime import int8; assert not int8.is_supported()"
    subprocess.run([sys.executable, "-c", script], env=os.environ | {"ONEDNN_MAX_CPU_ISA": "AVX2"}, check=True)
