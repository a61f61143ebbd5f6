import json
from dataclasses import replace

import pytest
import torch
from safetensors.torch import load_file

from benchmarks.objectrelator_scenes import scene_pair
from model_zoo import ModelError, load_matcher
from model_zoo.objectrelator.training import loop, trainer
from model_zoo.objectrelator.training.recipe import Recipe, directed, plan
from model_zoo.runtime.training import Setup

PAIRS = [*(scene_pair(seed, "long") for seed in range(4)), scene_pair(9, "short")]
QUICK = Recipe("ego2exo", epochs=2, batch_size=2, learning_rate=2e-3, points=64)


def fit(start, folder, recipe=QUICK, stop_at=None, pairs=PAIRS, seen=None):
    def progress(done, total, words):
        if seen is not None:
            seen.append(done)
        if done == stop_at:
            raise KeyboardInterrupt

    return loop.train(pairs, start, recipe, Setup(folder, progress, 2, "cpu"))


def changed(start, folder):
    before, after = (load_file(each / "model.safetensors") for each in (start, folder))
    assert {name: (v.shape, v.dtype) for name, v in before.items()} == {n: (v.shape, v.dtype) for n, v in after.items()}
    return {name for name in before if not torch.equal(before[name], after[name])}


@pytest.fixture(scope="module")
def unbroken(tiny, tmp_path_factory):
    return fit(tiny, tmp_path_factory.mktemp("training") / "tuned")


def test_a_training_leaves_a_checkpoint_that_loads_and_a_plot(tiny, unbroken):
    names = " ".join(changed(tiny, unbroken.folder))
    assert all(part in names for part in ("query_key_value", "mm_projector", "pixel_decoder", "fuse_model"))
    assert not any(part in names for part in ("vision_tower", "lm_head", "running_mean"))
    assert load_matcher("auto", unbroken.folder, "cpu").name == "objectrelator (tuned: trained from random weights)"
    assert '"name":"xobjalign"' in (unbroken.folder / "loss.html").read_text(encoding="utf-8")
    assert json.loads((unbroken.folder / "training.json").read_bytes())["iou_after"] == unbroken.iou_after
    assert not (unbroken.folder / "resume.pt").exists()


@pytest.mark.parametrize("stop_at", [2, 5], ids=["between stages", "past a save"])
def test_a_stopped_training_resumes_to_the_same_bytes(tiny, unbroken, tmp_path, stop_at):
    with pytest.raises(KeyboardInterrupt):
        fit(tiny, tmp_path, stop_at=stop_at)
    with pytest.raises(ModelError, match="differs in learning rate"):
        fit(tiny, tmp_path, replace(QUICK, learning_rate=1e-4))
    seen = []
    assert replace(fit(tiny, tmp_path, seen=seen), folder=None) == replace(unbroken, folder=None)
    assert seen[0] == stop_at // 2 * 2 + 1
    assert (tmp_path / "model.safetensors").read_bytes() == (unbroken.folder / "model.safetensors").read_bytes()


def test_stage_one_changes_only_mcfuse_also_when_a_batch_is_read_in_parts(tiny, tmp_path, monkeypatch):
    monkeypatch.setattr(trainer, "_PIXELS_AT_ONCE", 1)
    fit(tiny, tmp_path, replace(QUICK, stages=(1,)))
    names = changed(tiny, tmp_path)
    assert names
    assert all("fuse_model" in name for name in names)


def test_ablations_are_left_out_of_training_and_of_the_result(tiny, tmp_path):
    fit(tiny, tmp_path, replace(QUICK, epochs=1, mcfuse=False, xobjalign=False))
    assert not any("fuse_model" in name for name in changed(tiny, tmp_path))
    assert not load_matcher("objectrelator", tmp_path, "cpu").network.settings.mcfuse
    assert '"name":"xobjalign"' not in (tmp_path / "loss.html").read_text(encoding="utf-8")


def test_it_learns_to_segment_unseen_scenes(tiny, tmp_path):
    pairs = [scene_pair(seed, "long" if seed < 60 else "short") for seed in range(70)]
    outcome = fit(tiny, tmp_path, replace(QUICK, epochs=1, stages=(2,), learning_rate=3e-3), pairs=pairs)
    assert outcome.iou_after > outcome.iou_before + 0.1


def test_what_cannot_be_trained_is_refused_and_nothing_is_overwritten(tiny, tmp_path, monkeypatch):
    (tmp_path / "notes.txt").write_text("mine")
    for folder, options, message in [
        (tmp_path / "new", {"pairs": PAIRS[:4]}, "Too few pairs"),
        (tmp_path / "new", {"recipe": replace(QUICK, stages=(1,), mcfuse=False)}, "Stage 1 trains only MCFuse"),
        (tiny, {}, "already holds a model"),
        (tmp_path, {}, "is not empty"),
    ]:
        with pytest.raises(ModelError, match=message):
            fit(tiny, folder, **options)
    monkeypatch.setattr(loop, "free_memory", lambda _: 1000)
    with pytest.raises(ModelError, match="GB of memory"):
        fit(tiny, tmp_path / "new")
    assert [path.name for path in tmp_path.iterdir()] == ["notes.txt"]


def test_the_plan_is_the_papers():
    pairs = directed([scene_pair(seed, "") for seed in range(480)], Recipe())
    first, second = plan(pairs, Recipe(), processes=4)
    assert [pair.direction for pair in pairs[:2]] == ["ego2exo", "exo2ego"]
    assert (len(first.pairs), second.batches.shape) == (48, (60, 48))
    assert sorted(second.batches[:20].flat) == list(range(960))
    assert [second.rate_factor(step) for step in (0, 1, 31)] == pytest.approx([0.5, 1, 0.5])
    assert {pair.direction for pair in directed(pairs[:1], Recipe("exo2ego"))} == {"exo2ego"}
