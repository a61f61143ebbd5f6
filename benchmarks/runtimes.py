"""Our image encoders beside ONNX Runtime and OpenVINO, which run transformers' own models, exported to ONNX.

Crossview depends on neither: see `_INSTALL`. Everything runs on one thread. Each result's distance is from
transformers' in float32, as a share of its length.
"""

import math
import tempfile
import time
import timeit
from collections.abc import Callable, Iterator
from copy import deepcopy
from functools import partial
from importlib.util import find_spec
from pathlib import Path
from typing import Any
from unittest.mock import patch

import numpy as np
import torch
from transformers import Dinov2Model, Sam2Model, SiglipVisionModel

from benchmarks.pair_sets import read_sets
from model_zoo import catalog
from model_zoo.arrays import Image
from model_zoo.describer.siglip import SiglipEncoder
from model_zoo.dinov2 import Dinov2
from model_zoo.runtime import int8, pretrained
from model_zoo.runtime.devices import fast_dtype
from model_zoo.sam.encoder import Encoder, normalize, resize
from model_zoo.zeroshot.backbone import PATCHES

_CPU = torch.device("cpu")
_SAM = catalog.default_source("segmenter", "cpu")
_INSTALL = "pip install onnx onnxruntime && pip install --no-deps openvino"
"""What OpenVINO would bring along reports its use."""

Run = Callable[[], Any]


class _Stock(torch.nn.Module):
    """Takes pixels, and gives what our encoder gives."""

    def __init__(self, model: Any, forward: Callable[[Any, torch.Tensor], torch.Tensor]) -> None:
        super().__init__()
        self.model, self._forward = model, forward

    def forward(self, pixels: torch.Tensor) -> torch.Tensor:
        return self._forward(self.model, pixels)


def main(data: Path) -> None:
    if not all(map(find_spec, ("onnx", "onnxruntime", "openvino"))):
        print(f"Skipped. First run `{_INSTALL}`.")
        return
    torch.set_num_threads(1)
    picture = next(read_sets(data))[1][0].target.image()
    for compare in (_sam, _dinov2, _siglip):
        with torch.no_grad():
            compare(picture)


def _sam(picture: Image) -> None:
    def coarse(model: Any, pixels: torch.Tensor) -> torch.Tensor:
        return model.vision_encoder(pixels).fpn_hidden_states[-1].permute(0, 2, 3, 1)

    def ours(model: Any, quantized: bool = False) -> Run:
        encoder = Encoder(model, quantized)
        return lambda: encoder(picture).coarse.float()

    stock = _Stock(pretrained.load(Sam2Model, _SAM, "SAM 2.1", _CPU, torch.float32), coarse)
    _compare("SAM at 1024", stock, normalize(resize(picture, 1024, 1024)[None], torch.zeros(1)), ours)


def _dinov2(picture: Image) -> None:
    model = pretrained.load(Dinov2Model, catalog.FRAME_ENCODER, "DINOv2", _CPU, torch.float32)
    side = math.isqrt(PATCHES) * model.config.patch_size
    picture = resize(picture, side, side)
    pixels = normalize(picture[None], torch.zeros(1))
    positions = model.embeddings.interpolate_pos_encoding(
        torch.zeros(1, 1 + PATCHES, model.config.hidden_size), side, side
    )

    def patches(model: Any, pixels: torch.Tensor) -> torch.Tensor:
        # OpenVINO takes minutes to work the positions out from the graph.
        with patch.object(model.embeddings, "interpolate_pos_encoding", return_value=positions):
            return model(pixels).last_hidden_state[:, 1:]

    stock = _Stock(model, patches)
    _compare(f"DINOv2 on {PATCHES} patches", stock, pixels, lambda *made: partial(Dinov2(*made).patches, picture))


def _siglip(picture: Image) -> None:
    picture, inside = resize(picture, 224, 224), np.full((224, 224), 255, np.uint8)
    model = pretrained.load(SiglipVisionModel, catalog.STEP_NAMER, "SigLIP", _CPU, torch.float32)
    stock = _Stock(model, lambda model, pixels: torch.nn.functional.normalize(model(pixels).pooler_output))
    pixels = torch.from_numpy(picture).permute(2, 0, 1)[None] / 127.5 - 1
    _compare("SigLIP", stock, pixels, lambda model: partial(SiglipEncoder(model).embed, picture, inside), False)


def _compare(title: str, stock: _Stock, pixels: torch.Tensor, ours: Callable[..., Run], has_int8: bool = True) -> None:
    print(title)
    exact = stock(pixels).numpy()

    def report(name: str, run: Run) -> None:
        distance = np.linalg.norm(np.asarray(run()) - exact) / np.linalg.norm(exact)
        seconds = min(timeit.repeat(run, timer=time.process_time, repeat=2, number=1))
        print(f"  {name:<24}{seconds:>6.2f} s{distance:>8.1%}", flush=True)

    report("ours, float32", ours(deepcopy(stock.model)))
    if has_int8 and int8.is_supported():
        report("ours, int8", ours(deepcopy(stock.model), True))
    if fast_dtype(_CPU) == torch.bfloat16:
        report("ours, bfloat16", ours(deepcopy(stock.model).bfloat16()))
    with tempfile.TemporaryDirectory() as folder:
        torch.onnx.export(stock.eval(), (pixels,), path := Path(folder, "model.onnx"), input_names=["x"], dynamo=False)
        for name, run in _others(path, {"x": pixels.contiguous().numpy()}):
            report(name, run)


def _others(path: Path, inputs: dict[str, np.ndarray]) -> Iterator[tuple[str, Run]]:
    import onnxruntime
    import openvino
    from onnxruntime.quantization import quantize_dynamic

    def first(run: Callable[..., Any], *arguments: Any) -> Any:
        return run(*arguments, inputs)[0]

    onnxruntime.disable_telemetry_events()
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    quantize_dynamic(path, rounded := path.with_stem("int8"), op_types_to_quantize=["MatMul"], per_channel=True)
    for name, file in (("float32", path), ("int8", rounded)):
        yield f"ONNX Runtime, {name}", partial(first, onnxruntime.InferenceSession(file, options).run, None)
    hints = {"float32": "f32"} | ({"bfloat16": "bf16"} if fast_dtype(_CPU) == torch.bfloat16 else {})
    for name, hint in hints.items():
        settings = {"INFERENCE_NUM_THREADS": 1, "INFERENCE_PRECISION_HINT": hint, "ENABLE_CPU_PINNING": False}
        yield f"OpenVINO, {name}", partial(first, openvino.Core().compile_model(path, "CPU", settings))
