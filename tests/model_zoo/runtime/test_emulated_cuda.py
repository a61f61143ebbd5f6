"""The `spaces` package pretends that tensors are on a GPU, and refuses an operation that mixes devices.

That finds a tensor left on the wrong one. It says nothing of CUDA's own kernels, precision or speed.
"""

import os
import subprocess
import sys

import pytest

from tests.model_zoo.describer.tiny import write_llava
from tests.model_zoo.objectrelator.checkpoints import write_tiny

SCRIPT = """
import sys, spaces, torch
import model_zoo
from app.media import read_picture
from model_zoo.runtime import borrowed
from tests.scenes import CAN, OVERHEAD, WRIST

ego, exo = read_picture(WRIST), read_picture(OVERHEAD)
lent = borrowed.Lent("cuda", objectrelator=sys.argv[1], describer=sys.argv[2])


class SpeltOut(torch.overrides.TorchFunctionMode):
    # The pretence does not know `tensor.to(another)`, which only the real worker runs.
    def __torch_function__(self, func, _, args=(), kwargs=None):
        if func == torch.Tensor.to and len(args) == 2 and torch.is_tensor(args[1]):
            args = args[0], args[1].device, args[1].dtype
        return func(*args, **(kwargs or {}))


SpeltOut().__enter__()
segmenter = model_zoo.load_segmenter("facebook/sam2.1-hiera-tiny", "cuda")
assert segmenter.model.no_memory_embedding.device.type == "cuda"
mask = segmenter.click(ego, CAN[0])[0].mask
zeroshot = model_zoo.load_matcher("zeroshot", "facebook/dinov2-small", "cuda", segmenter)
assert zeroshot.match(ego, mask, exo).candidates[0].mask[CAN[1][::-1]]
related = borrowed.unpack(lent.run(borrowed.Relate(ego, mask, exo)))
assert related.description.name and related.match.candidates
assert spaces.zero.torch.pack() > 10**8
"""


@pytest.mark.soak
def test_what_zerogpu_runs_keeps_its_tensors_on_one_device(tmp_path):
    variables = {"SPACES_ZERO_GPU": "true", "SPACES_ZERO_DEVICE_API_URL": "never asked"}
    variables |= {"ZEROGPU_OFFLOAD_DIR": str(tmp_path / "packed"), "ZEROGPU_MMAP_AUTOPRUNE_PATTERN": "nothing"}
    command = [sys.executable, "-c", SCRIPT, write_tiny(tmp_path / "tiny"), write_llava(tmp_path / "llava")]
    assert subprocess.call(command, env=os.environ | variables) == 0
