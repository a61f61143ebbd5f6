"""TSP, the paper's clip encoder: an R(2+1)D-34 network that reads 16 frames at a time."""

from pathlib import Path
from typing import Any

import torch
from torch import Tensor, nn
from torchvision.models.video.resnet import BasicBlock, Conv2Plus1D, R2Plus1dStem, VideoResNet

from model_zoo.arrays import Image
from model_zoo.errors import ModelError
from model_zoo.runtime import tensor_files

FPS, FRAMES, STRIDE, WIDTH = 15, 16, 3, 512
_MEAN, _STD = torch.tensor([[0.43216, 0.394666, 0.37645], [0.22803, 0.22145, 0.216989]])[..., None, None]
_PREFIX = "features."


def build() -> Any:
    network = VideoResNet(BasicBlock, [Conv2Plus1D] * 4, [3, 4, 6, 3], R2Plus1dStem)
    network.fc = nn.Identity()
    # TSP descends from a Caffe2 model, which differs from torchvision's in these widths and in epsilon.
    for stage, width in ((network.layer2, 128), (network.layer3, 256), (network.layer4, 512)):
        stage[0].conv2[0] = Conv2Plus1D(width, width, width * 9 // 4)
    for module in network.modules():
        if isinstance(module, nn.BatchNorm3d):
            module.eps = 1e-3
    return network.eval()


def read(path: Path) -> Any:
    saved = tensor_files.read_pickled(path)
    everything = saved.get("model", {}) if isinstance(saved, dict) else {}
    tensors = {name.removeprefix(_PREFIX): value for name, value in everything.items() if name.startswith(_PREFIX)}
    if not tensors:
        raise ModelError(f"{path} is not one of TSP's weights files: it has no `features` under `model`.")
    with torch.device("meta"):
        network = build()
    shapes = {name: tuple(tensor.shape) for name, tensor in network.state_dict().items()}
    found = {name: tuple(tensor.shape) for name, tensor in tensors.items()}
    tensor_files.require_fit(path, "TSP's R(2+1)D-34", found, shapes, shapes)
    network.load_state_dict(tensors, assign=True)
    return network.float()


def prepare(frame: Image) -> Tensor:
    """Return 3 x 112 x 112, float32, normalised. TSP was trained on squashed frames, reduced without smoothing."""
    pixels = torch.tensor(frame).permute(2, 0, 1)[None] / 255
    reduced = nn.functional.interpolate(pixels, (128, 171), mode="bilinear")[0]
    return (reduced[:, 8:120, 30:142] - _MEAN) / _STD
