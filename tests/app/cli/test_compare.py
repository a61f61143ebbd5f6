import json
import subprocess
import sys

import av
import numpy as np
import pytest

import model_zoo
from app.cli import main
from app.workflows.compare import files
from app.workflows.demo.samples import FOLDER
from model_zoo.imitation import Detector, Pin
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


def test_the_real_models_find_the_steps_that_the_cooking_sample_swaps(run):
    videos = (FOLDER / f"cooking/{name}-cut-together.mp4" for name in ("demonstration", "imitation"))
    steps = json.loads(run(*videos, "--steps", FOLDER / "cooking/steps.txt", "--json")[1])["steps"]
    assert [step["text"].split()[0] for step in steps] == ["Chop", "Whisk", "Mix", "Top"]
    assert [step["start"] for step in steps] == pytest.approx([0, 5, 10, 15], abs=1)
    assert (steps[0]["kind"], steps[3]["kind"]) == ("ok", "ok")
    assert "out_of_order" in (steps[1]["kind"], steps[2]["kind"])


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


def write_features(path, order, rate=1):
    """Each of the numbered steps lasts 20 s, and has rows of its own kind."""
    looks = np.random.default_rng(0).normal(size=(6, 48))
    rows = np.repeat(looks[order], 20 * rate, axis=0)
    np.savez(path, features=rows + np.random.default_rng(order).normal(0, 0.3, rows.shape))
    return path


@pytest.fixture
def stored(tmp_path):
    """A demonstration of five steps with their list, and an imitation that leaves the third out."""
    texts = ["Chop", "=Salt", "Stir", "Taste", "Serve"]
    rows = "".join(f"{text};{20 * n},0;{20 * n + 20}\r\n" for n, text in enumerate(texts))
    (tmp_path / "steps.csv").write_text(f"Text;Start;End\r\n{rows}Rinse;-1;-1", "utf-8-sig")
    shown, tried = write_features(tmp_path / "a.npz", [0, 1, 2, 3, 4]), write_features(tmp_path / "b.npz", [0, 1, 3, 4])
    return shown, tried, "--steps", tmp_path / "steps.csv"


def test_stored_features_are_compared_without_torch_or_the_store(stored):
    program = (
        "import sys, app.cli; app.cli.cli(standalone_mode=False); assert not {'torch', 'sqlalchemy'} & {*sys.modules}"
    )
    done = subprocess.run([sys.executable, "-c", program, "compare", *stored, "--json"], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    result = json.loads(done.stdout)
    assert result["detector"] == "zeroshot (stored features)"
    assert [step["text"] for step in result["steps"]] == ["Chop", "=Salt", "Stir", "Taste", "Serve"]
    assert [step["kind"] for step in result["steps"]] == ["ok", "ok", "missed", "ok", "ok"]
    assert "'Rinse'" in done.stderr


def test_the_table_gives_the_reason_of_each_flagged_step(run, stored):
    reason = json.loads(run(*stored, "--json")[1])["steps"][2]["reason"]
    lines = run(*stored)[1].splitlines()
    assert [line.partition(" | ")[2] for line in lines[1:-1]] == ["", "", reason, "", ""] and reason


def test_the_rate_sets_the_seconds_and_typed_steps_need_no_times(run, tmp_path):
    shown, tried = (write_features(tmp_path / name, [0, 1, 2], rate=3) for name in ("a.npz", "b.npz"))
    (tmp_path / "steps.txt").write_text("Chop\nFry\nServe")
    steps = json.loads(run(shown, tried, "--rate", 3, "--steps", tmp_path / "steps.txt", "--json")[1])["steps"]
    assert [step["text"] for step in steps] == ["Chop", "Fry", "Serve"]
    assert [step["demo_end"] for step in steps] == pytest.approx([20, 40, 60], abs=2)


@pytest.fixture
def asked(monkeypatch):
    """What each comparison gave the detector: its steps, and its guidance."""
    calls, real = [], Detector.compare
    monkeypatch.setattr(Detector, "compare", lambda *given: calls.append(given[3:]) or real(*given))
    return calls


def test_what_out_writes_serves_as_steps_and_as_an_example(run, stored, asked, tmp_path):
    assert run(*stored, "--out", tmp_path / "out")[0] == 0
    assert "<img" not in (tmp_path / "out/timeline.html").read_text("utf-8").rpartition("</script>")[2]
    assert run(*stored[:2], "--steps", tmp_path / "out/timeline.json")[0] == 0
    assert run(*stored[:2], "--example", stored[1], "--example-steps", tmp_path / "out/timeline.csv")[0] == 0
    (first, _), (second, _), (third, guidance) = asked
    assert first == second == third
    assert [step.kind for step in guidance.examples[0].steps] == ["ok", "ok", "missed", "ok", "ok"]


def test_pins_and_an_examples_own_step_list_reach_the_detector(run, stored, asked, tmp_path):
    other = write_features(tmp_path / "c.npz", [1, 0, 5, 4])
    rows = "0,20,'=salt,\n20,40,Chop,Wrong\n40,60,Sneeze,extra\n60,80,Serve,"
    other.with_suffix(".csv").write_text(f"start,end,text,kind\n{rows}")
    assert run(*stored, "--example", other, "--pin", "1:10=50,5")[0] == 0
    ((_, guidance),) = asked
    assert guidance.pins == [Pin(time=50.5, demo_time=70)]
    assert [(step.kind, step.start, step.demo_start) for step in guidance.examples[0].steps] == [
        ("ok", 0, 20),
        ("wrong", 20, 0),
        ("extra", 40, None),
        ("ok", 60, 80),
        ("missed", None, 40),
        ("missed", None, 60),
    ]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("a.npz narrow.npy", "a.npz is 48 wide, and narrow.npy 7"),
        ("a.npz b.mp4", "Compare only videos, or only features"),
        ("a.mp4 b.mp4 --rate 2", "The rate is for stored features"),
        ("a.npz gone.npz", "Cannot read gone.npz"),
        ("a.npz b.npz --steps gone.csv", "Cannot read gone.csv"),
        (
            "a.npz b.npz --steps steps.csv --rate 2",
            "steps.csv: Line 5: the step starts at 60 s, but the video lasts 50",
        ),
        ("a.npz b.npz --pin 5", "--pin takes a time in each video"),
        ("a.npz b.npz --pin 5=90", "outside the imitation, which lasts 80 s"),
        ("a.npz b.npz --describe", "no pictures to name their steps by"),
        ("a.npz b.npz --example a.npz --example-steps steps.csv", "needs the demonstration's steps too"),
        ("a.npz b.npz --steps steps.csv --example b.npz", "b.csv: The demonstration has no step 'Juggle'"),
    ],
)
def test_a_mistake_gets_one_line(run, stored, monkeypatch, tmp_path, arguments, message):
    monkeypatch.chdir(tmp_path)
    np.save("narrow.npy", np.ones((30, 7)))
    (tmp_path / "b.csv").write_text("start,end,text\n0,9,Juggle")
    status, out, error = run(*arguments.split())
    assert (status, out, error.count("\n")) == (1, "", 1)
    assert message in error
