import json
import sys

import av
import numpy as np
import pytest

import model_zoo
from app.cli import main
from app.workflows.compare import files
from app.workflows.demo.samples import FOLDER
from tests.media_files import write_video
from tests.model_zoo.imitation.procedures import FPS, colour_detector, perform


@pytest.fixture
def run(monkeypatch, capsys, tmp_path):
    monkeypatch.setattr(files, "user_cache_path", lambda *_, **__: tmp_path / "cache")

    def run(*arguments):
        monkeypatch.setattr(sys, "argv", ["crossview", "compare", *map(str, arguments)])
        with pytest.raises(SystemExit) as stopped:
            main()
        return stopped.value.code or 0, *capsys.readouterr()

    return run


def test_the_real_models_find_the_step_that_the_sample_leaves_out(run):
    status, out, _ = run(FOLDER / "imitation/demonstration.mp4", FOLDER / "imitation/imitation.mp4", "--json")
    result = json.loads(out)
    assert (status, list(result)) == (0, ["detector", "error_score", "steps"])
    assert list(result["steps"][0]) == [
        "kind",
        "start",
        "end",
        "demo_start",
        "demo_end",
        "error_score",
        "text",
        "reason",
    ]
    assert "dinov2" in result["detector"]
    assert result["error_score"] > 0.5
    missed = [step for step in result["steps"] if step["kind"] == "missed"]
    assert (missed[0]["demo_start"], missed[-1]["demo_end"]) == pytest.approx((18.7, 25.3), abs=2)
    assert {step["kind"] for step in result["steps"]} == {"ok", "missed"}


def test_it_prints_a_table_and_writes_the_timeline(run, monkeypatch, tmp_path):
    monkeypatch.setattr(model_zoo, "load_detector", lambda *_: colour_detector())
    shown = write_video(tmp_path / "shown.mp4", perform(), fps=FPS)
    tried = write_video(tmp_path / "tried.mp4", perform(["red", "green"]), fps=FPS)
    status, out, _ = run(shown, tried, "--out", tmp_path / "out")
    steps = json.loads((tmp_path / "out/timeline.json").read_text())["steps"]
    assert status == 0
    assert [line.split()[0] for line in out.splitlines()[1:-1]] == [step["kind"] for step in steps]
    assert steps[-1]["kind"] == "missed"


def test_a_video_with_no_picture_gets_one_line(run, tmp_path):
    with av.open(str(tmp_path / "sound.mp4"), "w") as container:
        track = container.add_stream("aac", 8000, layout="mono")
        samples = av.AudioFrame.from_ndarray(np.zeros((1, 40000), np.float32), "fltp", "mono")
        samples.sample_rate = 8000
        container.mux([*track.encode(samples), *track.encode()])
    status, out, error = run(FOLDER / "imitation/demonstration.mp4", tmp_path / "sound.mp4", "--json")
    assert (status, out, error.count("\n")) == (1, "", 1)
    assert "holds no video" in error
