import shutil
import sys
from collections import OrderedDict

import numpy as np
import pytest
import torch

from benchmarks.gpu_check import chats, report, tracking, trial
from benchmarks.gpu_check.bench import Bench
from benchmarks.gpu_check.film import Film
from benchmarks.gpu_check.networks import write_sam
from benchmarks.gpu_check.table import TRIALS
from model_zoo import ModelError, catalog, load_tracker
from model_zoo.savax import tsp
from tests.model_zoo.apple import MPS, apple_gpu

DISTINCT = [name for name in TRIALS if name != "sam-large"]


def shallow_tsp():
    stages = {f"layer{number}": torch.nn.Sequential(torch.nn.Conv3d(3, 3, 1, 2)) for number in range(1, 5)}
    return torch.nn.Sequential(OrderedDict(**stages, rows=torch.nn.Flatten()))


@pytest.mark.parametrize("name", DISTINCT)
def test_each_model_keeps_apples_rules_and_survives_a_full_gpu(name, monkeypatch, tmp_path):
    """The rules: one thread at a time, no float64, no foreach, and no tensor left on the CPU."""
    monkeypatch.setattr(tsp, "build", shallow_tsp)
    with apple_gpu(monkeypatch) as gpu:
        assert trial.run(TRIALS[name], MPS, tmp_path, small=True) == 0
        if name != "sharing":
            shutil.rmtree(tmp_path / "trained", ignore_errors=True)
            gpu.full_at = gpu.operations + gpu.operations // 2
            with pytest.raises(ModelError, match="ran out of GPU memory"):
                TRIALS[name].work(Bench(MPS, tmp_path, small=True))


@pytest.mark.parametrize("objects", [1, 8])
def test_the_host_waits_once_a_look_however_many_objects_are_tracked(objects, monkeypatch, tmp_path):
    write_sam(tmp_path, None)
    film = Film(objects, 640, 360)
    with apple_gpu(monkeypatch) as gpu, tracking.following(load_tracker(tmp_path, "mps"), film) as steps:
        next(steps)()
        gpu.reads = 0
        for _ in range(3):
            next(steps)()
    assert 3 <= gpu.reads <= 6  # What is small gets a second look.


def test_a_gpu_that_computes_wrongly_fails(monkeypatch, tmp_path, capsys):
    attend = torch.nn.functional.scaled_dot_product_attention

    def wrong(query, *rest):
        return attend(query if query.is_cpu else -query, *rest)

    with apple_gpu(monkeypatch):
        monkeypatch.setattr(torch.nn.functional, "scaled_dot_product_attention", wrong)
        assert trial.run(TRIALS["zeroshot"], MPS, tmp_path, small=True) == trial.FAILED
    assert "FAILED: over 10%" in capsys.readouterr().out


@pytest.mark.parametrize("found", [[1, 2, np.nan], [1, 2, np.inf], [1, 2], [0, 0, 0]])
def test_values_that_are_no_answer_do_not_agree(found):
    assert not trial.agree({"logits": np.array(found)}, {"logits": np.array([1.0, 2, 3])}, 0.1)


def test_a_trial_that_fails_dies_or_hangs_hides_no_other(monkeypatch, capfd):
    real = report.command
    scripts = {"tsp": "1 / 0", "siglip": "import os; os.abort()", "llava": "raise SystemExit(3)"}
    monkeypatch.setattr(
        report,
        "command",
        lambda name, *rest: [sys.executable, "-c", scripts[name]] if name in scripts else real(name, *rest),
    )
    assert report.main(["--device", "cpu", "--small", *scripts, "savax"]) == 1
    details, summary = capfd.readouterr().out.split("Summary for cpu")
    assert "no GPU is checked" in details and "ZeroDivisionError" in details and "first pair" in details
    verdicts = dict(line.split()[:2] for line in summary.splitlines()[1:])
    assert verdicts == {"tsp": "FAILED", "siglip": "FAILED:", "llava": "not", "savax": "ok"}

    scripts["tsp"] = "import threading; threading.Event().wait()"
    assert report.main(["--device", "cpu", "--minutes", "0.001", "tsp"]) == 1
    assert "stopped after" in capfd.readouterr().out


def test_without_a_gpu_it_says_so_and_fails(monkeypatch, capsys):
    monkeypatch.setattr(torch.accelerator, "current_accelerator", lambda **_: None)
    assert report.main([]) == 2 and "There is no GPU" in capsys.readouterr().err


@pytest.mark.parametrize(("kind", "name"), [("llava", "1.5-7b"), ("onevision", "onevision"), ("smolvlm", "256M")])
def test_the_describers_have_their_published_sizes(kind, name):
    make, vision, text = chats.PUBLISHED[kind]
    model_class, config, _ = make(vision, text, chats.tokenizer())
    with torch.device("meta"):
        megabytes = 2 * sum(map(torch.numel, model_class(config).parameters())) / 1e6
    assert megabytes == pytest.approx(next(each.megabytes for each in catalog.MODELS if name in each.source), 0.02)
