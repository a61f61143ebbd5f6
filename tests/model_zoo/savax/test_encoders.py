import hashlib
from argparse import Namespace
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pytest
import torch
from torch import nn

from model_zoo import ModelError
from model_zoo.savax import authors, encoders, tsp
from model_zoo.savax.card import Card
from model_zoo.savax.grid import grid
from model_zoo.savax.settings import Settings


@dataclass
class Ramp:
    """A video that brightens by one level with each fifteenth of a second."""

    duration: float
    path: Path = Path("ramp.mp4")

    def frames(self, times, max_side):
        return (np.full((20, 30, 3), round(15 * time), np.uint8) for time in times)


class RedOfEachFrame(nn.Module):
    def __init__(self):
        super().__init__()
        self.layer1 = self.layer2 = self.layer3 = self.layer4 = ()
        self.mark = nn.Parameter(torch.zeros(1))

    def forward(self, clips):
        assert clips.shape == (1, 3, 16, 112, 112)
        return 255 * (clips[:, 0].mean((2, 3)) * 0.22803 + 0.43216)


def write_tsp(path, state):
    model = {f"features.{name}": value for name, value in state.items()} | {"fc1.weight": torch.ones(2)}
    torch.save({"model": model, "args": Namespace(backbone="r2plus1d_34")}, path)
    return path


@pytest.fixture
def weights(tmp_path, monkeypatch):
    monkeypatch.setattr(tsp, "build", RedOfEachFrame)
    return write_tsp(tmp_path / "tsp.pth", {"mark": torch.ones(1)})


def card(record):
    return Card(settings=Settings(), encoder=record, vocabulary=[])


def test_tsp_is_the_published_network():
    with torch.device("meta"):
        network = tsp.build()
        assert network(torch.empty(1, 3, 16, 112, 112)).shape == (1, 512)
    state = network.state_dict()
    assert round(sum(weights.numel() for weights in network.parameters()) / 1e6, 1) == 63.5
    assert [len(state[f"layer{stage}.0.conv2.0.0.weight"]) for stage in (2, 3, 4)] == [288, 576, 1152]
    assert {module.eps for module in network.modules() if isinstance(module, nn.BatchNorm3d)} == {1e-3}


@pytest.mark.soak
def test_tsp_runs_at_full_size_from_a_weights_file(tmp_path):
    network = tsp.build()
    rows = (
        encoders.open_encoder(write_tsp(tmp_path / "tsp.pth", network.state_dict()), "cpu")
        .encode(Ramp(1.1), Settings())
        .rows
    )
    clip = torch.stack([tsp.prepare(frame) for frame in Ramp(1.1).frames(np.arange(16) / 15, 0)], 1)
    np.testing.assert_allclose(rows, network(clip[None]).detach(), rtol=1e-4, atol=1e-4)


@pytest.mark.parametrize(("seconds", "max_rows", "firsts"), [(1.6, 200, [0, 3, 6]), (9, 2, [0, 60])])
def test_tsp_reads_only_the_clips_on_the_grid(weights, seconds, max_rows, firsts):
    encoder = encoders.open_encoder(weights, "cpu")
    rows = encoder.encode(Ramp(seconds), Settings(max_rows=max_rows)).rows
    np.testing.assert_allclose(rows, np.add.outer(firsts, range(16)), atol=0.01)
    assert encoder.record.checksum == hashlib.sha256(weights.read_bytes()).hexdigest()[:8]
    with pytest.raises(ModelError, match="too short"):
        encoder.encode(Ramp(1), Settings())


def test_the_grid_thins_long_videos_and_never_stretches_short_ones():
    assert grid(3, Settings()).tolist() == [0, 1, 2]
    assert grid(10, Settings(max_rows=4)).tolist() == [0, 2, 5, 7]
    assert grid(5, Settings(row_stride=2)).tolist() == [0, 2, 4]


def test_a_checkpoint_takes_only_its_own_encoder(weights, tmp_path):
    own, moved = card(encoders.open_encoder(weights, "cpu").record), tmp_path / "moved"
    other = write_tsp(tmp_path / "other.pth", {"mark": torch.zeros(1)})
    stored = card(encoders.open_encoder(tmp_path, "cpu").record)
    for trained, given in ((own, other), (own, tmp_path), (stored, weights), (card(authors.TSP), weights)):
        with pytest.raises(ModelError, match=r"was trained on .* and cannot read"):
            encoders.encoder_for(trained, tmp_path, given, "cpu")
    moved.mkdir()
    weights.rename(moved / weights.name)
    assert encoders.encoder_for(own, moved, None, "cpu").record.checksum == own.encoder.checksum
    with pytest.raises(ModelError, match="weights are not at"):
        encoders.encoder_for(own, tmp_path, None, "cpu")
    with pytest.raises(ModelError, match="mark is missing"):
        tsp.read(write_tsp(other, {"stem.0.weight": torch.zeros(1)}))


def test_stored_features_are_found_in_the_folder_or_beside_the_video(tmp_path):
    (tmp_path / "features/Ego").mkdir(parents=True)
    np.save(tmp_path / "features/Ego/a.1.npy", np.ones((300, 512), np.float16))
    np.save(tmp_path / "b.npy", np.ones((7, 512)))
    encoder = encoders.open_encoder(tmp_path / "features", "cpu")
    rows = [encoder.encode(Ramp(9, tmp_path / name), Settings()).rows for name in ("a.1.mp4", "b.mov")]
    assert [(len(each), each.dtype) for each in rows] == [(200, np.float32), (7, np.float32)]
    with pytest.raises(ModelError, match=r"c\.npy are not under"):
        encoder.encode(Ramp(9, tmp_path / "c.mp4"), Settings())


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        (np.ones(512), "a row for each clip"),
        (np.ones((0, 512)), "a row for each clip"),
        (np.full((9, 512), np.nan), "not numbers"),
        (np.array([[{}]]), "not a NumPy array of numbers"),
    ],
)
def test_bad_features_get_a_clear_message(tmp_path, rows, message):
    np.save(tmp_path / "a.npy", rows)
    with pytest.raises(ModelError, match=message):
        encoders.read_rows(tmp_path / "a.npy", Settings(), 9)
