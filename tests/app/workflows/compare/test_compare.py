import wave
from types import SimpleNamespace

import numpy as np
import pytest

from app.errors import UserError
from app.media import probe
from app.workflows import compare as workflow
from app.workflows.compare import compare
from model_zoo.imitation.zeroshot import ZeroShot
from model_zoo.savax.encoders import Stored
from model_zoo.savax.settings import Settings
from tests.media_files import write_picture, write_video
from tests.model_zoo.imitation.procedures import FPS, ColourEncoder, perform


@pytest.fixture(scope="module")
def clips(tmp_path_factory):
    folder = tmp_path_factory.mktemp("clips")
    films = {"shown": perform(), "same": perform(pace=1.4), "short": perform(["red", "blue", "yellow"])}
    return {name: probe(write_video(folder / f"{name}.mp4", frames, fps=FPS)) for name, frames in films.items()}


@pytest.fixture
def encoder():
    return ColourEncoder()


@pytest.fixture
def detector(encoder):
    return ZeroShot(encoder)


def test_another_imitation_costs_only_its_own_frames(clips, detector, encoder, tmp_path):
    first = compare(detector, clips["shown"], clips["same"], tmp_path)
    assert {step.kind for step in first.steps} == {"ok"}
    encoder.seen = 0
    assert compare(detector, clips["shown"], clips["same"], tmp_path) == first
    assert encoder.seen == 0
    second = compare(detector, clips["shown"], clips["short"], tmp_path)
    assert "missed" in {step.kind for step in second.steps}
    assert 0 < encoder.seen <= 2 * clips["short"].duration + 1


def test_a_replaced_video_or_a_damaged_cache_is_encoded_again(clips, detector, tmp_path):
    path = write_video(tmp_path / "take.mp4", perform(), fps=FPS)
    assert compare(detector, clips["shown"], probe(path), tmp_path).error_score < 0.5
    write_video(path, perform(["red", "blue", "green", "yellow"]), fps=FPS)
    swapped = compare(detector, clips["shown"], probe(path), tmp_path)
    assert swapped.error_score > 0.5
    for number, file in enumerate((tmp_path / "features").iterdir()):
        file.write_bytes(file.read_bytes()[: 5000 * number])
    assert compare(detector, clips["shown"], probe(path), tmp_path) == swapped


def test_stored_features_are_read_afresh_for_each_comparison(clips, tmp_path):
    stored, settings = Stored(tmp_path), Settings(feature_width=1)
    detector = SimpleNamespace(encoding=stored.encoding(settings), encode=lambda video: stored.encode(video, settings))
    for value, name in enumerate(["shown", "shown", "same"]):
        np.save(tmp_path / f"{name}.npy", [[float(value)]])
        assert workflow.features_of(detector, clips[name], tmp_path / "cache").arrays["rows"] == value


def test_the_cache_is_bounded_and_need_not_be_writable(clips, detector, tmp_path, monkeypatch):
    monkeypatch.setattr(workflow, "_CACHE_BYTES", 1)
    timeline = compare(detector, clips["shown"], clips["same"], tmp_path)
    (kept,) = (tmp_path / "features").iterdir()
    assert compare(detector, clips["shown"], clips["same"], cache=kept) == timeline


def test_progress_only_rises_and_can_cancel(clips, detector, tmp_path):
    def stop(done, total):
        if done > 10:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        compare(detector, clips["shown"], clips["same"], tmp_path, progress=stop)
    assert not list(tmp_path.rglob("*.npz"))
    shares = []
    compare(detector, clips["shown"], clips["same"], tmp_path, progress=lambda done, total: shares.append(done / total))
    assert shares == sorted(shares)
    assert 0.95 < shares[-1] <= 1


def test_a_folder_of_frames_is_timed_from_its_first(clips, detector, tmp_path):
    for number, frame in enumerate(perform()[::2], 400):
        write_picture(tmp_path / "frames" / f"{number}.png", frame)
    timeline = compare(detector, clips["shown"], probe(tmp_path / "frames", FPS / 2), tmp_path)
    assert {step.kind for step in timeline.steps} == {"ok"}
    assert (timeline.steps[0].start, timeline.steps[-1].end) == (0, pytest.approx(24.5))


def write_sound(path):
    with wave.open(str(path), "wb") as file:
        file.setparams((1, 2, 8000, 0, "NONE", ""))
        file.writeframes(bytes(80000))
    return path


@pytest.mark.parametrize(
    ("write", "message"),
    [
        (lambda folder: write_picture(folder / "photo.jpg"), "still picture"),
        (lambda folder: write_video(folder / "frame.mp4", 1), "still picture"),
        (lambda folder: write_video(folder / "second.mp4", 30), "too short"),
        (lambda folder: write_video(folder / "day.mp4", 5, fps=1, times=[0, 1, 2, 3, 20000]), "past the limit"),
        (lambda folder: write_sound(folder / "sound.wav"), "not a picture or a video"),
    ],
)
def test_what_cannot_show_a_procedure_is_refused_before_any_work(clips, detector, encoder, tmp_path, write, message):
    with pytest.raises(UserError, match=message):
        compare(detector, clips["shown"], probe(write(tmp_path)), tmp_path)
    assert encoder.seen == 0
