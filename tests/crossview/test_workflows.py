import io
import json
import os
import re
import shutil
import signal
import threading
from pathlib import Path

import numpy as np
import PIL.Image
import pytest

import crossview
from app.workflows.compare.report import COLOURS
from app.workflows.viewer.colours import colour_of
from model_zoo.runtime.priority import give_way
from tests import procedures
from tests.app.cli.test_evaluate_timelines import CASES
from tests.app.workflows.propagate.world import ColourTracker
from tests.crossview.labels import CUP, SamePlace, labelled_take
from tests.datasets import save
from tests.media_files import write_picture, write_video
from tests.scenes import stand_in

PAGE = Path(__file__).parents[2] / "docs/python.md"


def shown(result):
    picture = np.asarray(PIL.Image.open(io.BytesIO(result._repr_png_())))
    assert np.array_equal(picture, result.picture())
    return picture


def has(picture, colour):
    return (picture == tuple(colour)).all(-1).any()


def test_the_examples_of_the_docs_run(take, tmp_path, monkeypatch, squares, scripted):
    stand_in(monkeypatch, "tracker", ColourTracker())
    (folder := tmp_path / "notebook").mkdir()
    monkeypatch.chdir(folder)
    shutil.copytree(tmp_path / "kitchen", dataset := folder / "dataset/train/kitchen")
    (dataset / "names.json").write_text('{"1": "cup"}')
    for mask in take.masks(object="cup"):
        write_picture(dataset / f"masks/{mask.view}/{mask.frame}.png", mask.array.astype(np.uint8))
    for name in ("ego", "cam01", "demonstration", "imitation"):
        write_video(folder / f"{name}.mp4", 80, fps=10)
    examples, printed = re.findall(r"```python\n(.*?)```", PAGE.read_text("utf-8"), re.DOTALL), []
    names = {"print": lambda *values: printed.append(values)}
    for example in examples:
        before = len(printed)
        exec(example, names)
        assert len(printed) > before or "print(" not in example
    assert ("cup", 30) in [values[:2] for values in printed]
    assert (pytest.approx(1),) in [values for values in printed if isinstance(values[0], float)]
    with crossview.open(folder / "labels") as made:
        assert all(each.masks(state="suggested") for each in made.takes()) and len(made.takes()) == 2
    assert list((folder / "coco").rglob("*.json"))


def test_an_export_imports_whole_and_what_is_skipped_warns(project, take, tmp_path):
    calls = []
    summary = project.export(str(tmp_path / "out"), "png", takes=[take], progress=lambda *both: calls.append(both))
    assert summary.masks == 5 and calls[-1][0] > 0
    with crossview.open(tmp_path / "other") as other:
        other.import_(tmp_path / "out")
        assert np.array_equal(other.take("kitchen").masks(object="cup")[0].array, CUP)
        write_video(tmp_path / "loose/good/ego.mp4")
        (tmp_path / "loose/bad").mkdir()
        (tmp_path / "loose/bad/ego.mp4").write_bytes(b"not a video")
        with pytest.warns(UserWarning, match="Skipped 1"):
            assert len(other.import_(tmp_path / "loose").new_takes) == 1


def test_a_closed_project_refuses_to_start_work(project, take, tmp_path):
    project.close()
    with pytest.raises(crossview.UserError, match="has been closed"):
        project.export(tmp_path / "out")


def test_a_run_scores_the_same_as_its_files_and_as_their_import(project, take, tmp_path):
    project.predict("mine", matcher=SamePlace())
    scores = project.evaluate().official()
    assert scores["ego-exo"]["iou"] == pytest.approx(1)
    assert scores["ego-exo"]["visibility_balanced_accuracy"] == 0.5
    truth, answers = tmp_path / "truth.json", tmp_path / "answers.json"
    project.export(truth, "challenge")
    project.export(answers, "challenge", run="mine")
    project.import_run(answers, "again")
    assert crossview.evaluate(str(truth), answers).official() == project.evaluate("again").official() == scores


@pytest.mark.skipif(os.name == "nt", reason="A process cannot send itself Ctrl+C there.")
def test_ctrl_c_stops_the_work_before_it_is_raised_and_the_run_goes_on_later(project, take):
    following = threading.Event()

    class Stuck(SamePlace):
        is_stuck = True

        def match(self, *arrays):
            while self.is_stuck:
                following.set()
                give_way()
            return super().match(*arrays)

    def press(*_):
        if following.is_set():
            os.kill(os.getpid(), signal.SIGINT)

    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    with pytest.raises(KeyboardInterrupt):
        project.predict(matcher=Stuck, progress=press)
    signal.signal(signal.SIGINT, before)
    assert not project._workspace.jobs.running()
    Stuck.is_stuck = False
    assert "5 predictions" in project.predict()


def test_timelines_in_files_score_as_the_worked_case(tmp_path):
    case = CASES[0]
    truth = save(tmp_path / "truth.json", case["ground_truth"])
    results = save(tmp_path / "results.json", {"results": case["results"]})
    found = crossview.evaluate_timelines(str(truth), results).summary()
    assert found["authors"]["tiou"] == pytest.approx(case["expected"]["tiou"], abs=1e-6)


def test_a_match_takes_arrays_or_files_and_shows_its_candidates(take, tmp_path):
    query = take.frame("ego", 0)
    found = crossview.match(
        query, str(write_picture(tmp_path / "a.png")), mask=CUP, matcher=crossview.load_matcher(SamePlace)
    )
    assert found.visible and np.array_equal(found.candidates[0].mask, CUP) and "SamePlace" in found.models["matcher"]
    assert json.dumps(found.summary()) and has(shown(found)[-100:-40, 150:300], colour_of(1))
    for prompts in ({}, {"mask": CUP, "point": (1, 1)}, {"point": (1, 1, 5, 5)}, {"box": (1, 1)}):
        with pytest.raises(crossview.UserError, match="Mark the object with one of"):
            crossview.match(query, query, matcher=SamePlace, **prompts)


def test_a_take_shows_a_moment_that_has_masks(project, tmp_path):
    take = labelled_take(project, tmp_path, "kitchen")
    bare = project.add_take(*(view.path for view in take.views()))
    whole = len(shown(bare))
    bare.suggest("speck", "cam01", 17, CUP & (CUP.cumsum().reshape(CUP.shape) == 1), model="mine")
    colour = colour_of(bare.objects()[0].id)
    assert has(shown(bare)[:whole], colour) and has(shown(bare)[whole + 30 : -30], colour)
    assert not has(bare.picture(0), colour) and has(take.picture(1), colour_of(2))


def test_steps_pins_and_examples_reach_the_detector_with_or_without_a_project(project, tmp_path, scripted, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    videos = [*procedures.videos(tmp_path), write_video(tmp_path / "other.mp4", 70, fps=10)]
    (listed := tmp_path / "other.csv").write_text("start,end,text,kind\n0,4,Pour,wrong\n4,7,Open,")
    steps, pins = [crossview.DemoStep(0, 3.5, "Open"), crossview.DemoStep(3, 6, "Pour", ())], [crossview.Pin(4, 5)]
    views = [project.add_take(video).views()[0] for video in videos]
    for compare, (shown, tried, other) in (crossview.compare, videos), (project.compare, views):
        timeline = compare(shown, tried, steps=steps, pins=pins, examples=[(other, listed)])
        assert "Shortened 1 step" in timeline.note
        assert scripted.given[-1] == [crossview.DemoStep(0, 3, "Open"), steps[1]]
        assert list(scripted.guidance[-1].pins) == pins
        (example,) = scripted.guidance[-1].examples
        assert [(step.kind, step.start, step.demo_start) for step in example.steps] == [("wrong", 0, 3), ("ok", 4, 0)]


def test_a_timeline_of_stored_features_shows_its_steps(tmp_path):
    rows = np.repeat(np.random.default_rng(0).normal(size=(2, 16)), 20, axis=0)
    np.save(path := tmp_path / "a.npy", rows + np.random.default_rng(1).normal(0, 0.2, rows.shape))
    timeline = crossview.compare(path, path, rate=2, steps=["0:00 Open", "0:10 Pour"])
    assert [(step.kind, step.demo_end, step.text) for step in timeline.steps] == [
        ("ok", 10, "Open"),
        ("ok", 20, "Pour"),
    ]
    assert has(shown(timeline), bytes.fromhex(COLOURS["ok"][1:]))


def test_a_timeline_of_files_or_of_views_shows_its_steps(project, tmp_path, scripted, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    videos = procedures.videos(tmp_path)
    timeline = crossview.compare(*map(str, videos), out=tmp_path / "out")
    assert timeline.steps == procedures.STEPS and (tmp_path / "out/timeline.csv").exists()
    assert all(has(shown(timeline), bytes.fromhex(COLOURS[step.kind][1:])) for step in timeline.steps)
    assert project.compare(*(project.add_take(video).views()[0] for video in videos)) == timeline
    assert project.export(tmp_path / "reports", "timelines", suggestions=True).timelines == 1
