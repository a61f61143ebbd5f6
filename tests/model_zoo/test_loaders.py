import subprocess
import sys

import pytest
import torch

from model_zoo import ModelError, load_matcher
from model_zoo.loaders import choose_matcher
from model_zoo.objectrelator import hardware
from model_zoo.runtime import weights


@pytest.mark.parametrize(
    ("device", "free_gib", "downloaded", "matcher", "reason"),
    [
        ("cpu", 80, True, "zeroshot", "No GPU"),
        ("cuda", 3, True, "zeroshot", "3.0 GiB free"),
        ("cuda", 8, False, "zeroshot", "not downloaded"),
        ("cuda", 8, True, "objectrelator", "at hand"),
    ],
)
def test_auto_needs_a_gpu_memory_and_weights(monkeypatch, device, free_gib, downloaded, matcher, reason):
    monkeypatch.setattr(hardware, "pick_device", lambda _: torch.device(device))
    monkeypatch.setattr(hardware, "free_memory", lambda _: free_gib << 30)
    monkeypatch.setattr(weights, "is_cached", lambda _: downloaded)
    name, why = choose_matcher()
    assert name == matcher
    assert reason in why


@pytest.mark.parametrize(
    ("folder", "kind", "matcher"),
    [
        ("tuned", "llava_phi", "objectrelator"),
        ("tuned/checkpoint-5", "llava_phi", "objectrelator"),
        ("tuned", "dinov2", "zeroshot"),
    ],
)
def test_a_folder_decides_by_its_config(tmp_path, folder, kind, matcher):
    (tmp_path / folder).mkdir(parents=True)
    (tmp_path / folder / "config.json").write_text(f'{{"model_type": "{kind}"}}')
    assert choose_matcher(tmp_path / "tuned")[0] == matcher


def test_choosing_imports_no_model_code():
    code = "import sys, model_zoo; model_zoo.loaders.choose_matcher(); sys.exit('transformers' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0


def test_an_unknown_matcher_lists_the_known_ones():
    with pytest.raises(ModelError, match="auto, zeroshot, objectrelator"):
        load_matcher("psalm")
