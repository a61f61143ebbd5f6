"""The `spaces` package pretends that tensors are on a GPU, and refuses an operation that mixes devices.

That finds a tensor left on the wrong one. It says nothing of CUDA's own kernels, precision or speed.
"""

import os
import subprocess
import sys

import pytest

from tests.model_zoo.describer.tiny import write_llava
from tests.model_zoo.objectrelator.checkpoints import write_tiny

PRETENCE = """
import sys, spaces, torch
import model_zoo


class SpeltOut(torch.overrides.TorchFunctionMode):
    # The pretence does not know `tensor.to(another)`, which only the real worker runs.
    def __torch_function__(self, func, _, args=(), kwargs=None):
        if func == torch.Tensor.to and len(args) == 2 and torch.is_tensor(args[1]):
            args = args[0], args[1].device, args[1].dtype
        return func(*args, **(kwargs or {}))


SpeltOut().__enter__()
"""
ZERO_GPU = """
from app.media import read_picture
from model_zoo.runtime import borrowed
from tests.scenes import CAN, OVERHEAD, WRIST

ego, exo = read_picture(WRIST), read_picture(OVERHEAD)
lent = borrowed.Lent("cuda", objectrelator=sys.argv[1], describer=sys.argv[2])
segmenter = model_zoo.load_segmenter("facebook/sam2.1-hiera-tiny", "cuda")
assert segmenter.model.no_memory_embedding.device.type == "cuda"
mask = segmenter.click(ego, CAN[0])[0].mask
zeroshot = model_zoo.load_matcher("zeroshot", "facebook/dinov2-small", "cuda", segmenter)
assert zeroshot.match(ego, mask, exo).candidates[0].mask[CAN[1][::-1]]
related = borrowed.unpack(lent.run(borrowed.Relate(ego, mask, exo)))
assert related.description.name and related.match.candidates
assert spaces.zero.torch.pack() > 10**8
"""
IMITATION = """
from pathlib import Path
from model_zoo.imitation.verdicts.differences import outline_differences
from model_zoo.registry import PATCH_ENCODERS
from model_zoo.savax import checkpoint
from model_zoo.savax.card import Card, EncoderRecord
from model_zoo.savax.settings import ALIGNED
from tests.model_zoo.imitation.procedures import Film, perform

frames = perform()
zeroshot = model_zoo.load_detector("zeroshot", device="cuda")
video = zeroshot.encode(Film(frames[:24]))
steps = zeroshot.find_steps(video, ["reach", "carry"])
outline_differences(frames[0], frames[-1], PATCH_ENCODERS.spec("auto", "facebook/dinov2-small", "cuda").load())
model_zoo.load_describer(sys.argv[2], "cuda").name_action(frames[:2])

settings = ALIGNED.model_copy(update={"feature_width": video.rows.shape[1]})
card = Card(settings=settings, encoder=EncoderRecord(kind="files"), vocabulary=[])
checkpoint.write(Path(sys.argv[1]), card, checkpoint.build(settings))
savax = model_zoo.load_detector("savax", sys.argv[1], "cuda", encodes=False)
assert savax.network.query_embed.weight.device.type == "cuda"
assert len(savax.predict(video, video, steps).guesses) == 2
"""


def emulated(script, folder, *arguments):
    variables = {"SPACES_ZERO_GPU": "true", "SPACES_ZERO_DEVICE_API_URL": "never asked"}
    variables |= {"ZEROGPU_OFFLOAD_DIR": str(folder / "packed"), "ZEROGPU_MMAP_AUTOPRUNE_PATTERN": "nothing"}
    return subprocess.call([sys.executable, "-c", PRETENCE + script, *arguments], env=os.environ | variables)


@pytest.mark.soak
def test_what_zerogpu_runs_keeps_its_tensors_on_one_device(tmp_path):
    assert emulated(ZERO_GPU, tmp_path, write_tiny(tmp_path / "tiny"), write_llava(tmp_path / "llava")) == 0


@pytest.mark.soak
def test_what_compares_imitations_keeps_its_tensors_on_one_device(tmp_path):
    assert emulated(IMITATION, tmp_path, tmp_path, write_llava(tmp_path / "llava")) == 0
