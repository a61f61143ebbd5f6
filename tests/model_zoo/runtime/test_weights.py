import shutil
import subprocess
import sys
import threading
from pathlib import Path

import psutil
import pytest
from huggingface_hub import constants

from model_zoo import ModelError, catalog
from model_zoo.runtime import weights
from model_zoo.runtime.weights import downloads, needed_files
from tests.model_zoo.hub import mock_hub

NAME = "someone/model"
FILES = {
    "README.md": b"# Model",
    "config.json": b"{}",
    "tokenizer.json": b"[1]",
    "model.safetensors": b"w" * 25_000_000,
    "pytorch_model.bin": b"the same again",
    "onnx/model.onnx": b"and again",
}


@pytest.fixture
def hub(monkeypatch, tmp_path):
    with mock_hub(monkeypatch, tmp_path / "cache") as hub:
        hub.models[NAME] = FILES
        yield hub


def go_offline(monkeypatch):
    monkeypatch.setattr(constants, "HF_HUB_OFFLINE", True)


def test_first_use_downloads_only_what_is_needed_and_shows_it_on_standard_error(hub, capsys):
    assert not weights.is_cached(NAME)
    folder = weights.fetch(NAME)
    assert {path.name: path.read_bytes() for path in folder.iterdir()} == {
        name: FILES[name] for name in ("config.json", "tokenizer.json", "model.safetensors")
    }
    out, err = capsys.readouterr()
    assert not out and NAME in err and "25.0M/25.0M" in err
    assert not any("torch" in agent for *_, agent in hub.requests)


def test_a_cached_model_makes_no_request(hub):
    folder = weights.fetch(NAME)
    hub.requests.clear()
    assert weights.is_cached(NAME) and weights.fetch(NAME) == folder and weights.fetch(NAME, repair=True) == folder
    assert hub.requests == []


def test_progress_goes_to_the_hook_of_the_thread_that_downloads(hub):
    hub.models["someone/other"] = {"config.json": b"{}", "model.safetensors": b"x"}
    seen = []
    with weights.reporting(lambda *report: seen.append(report)):
        other = threading.Thread(target=weights.fetch, args=["someone/other"])
        other.start()
        other.join()
        weights.fetch(NAME)
    sources, done, totals = zip(*seen, strict=True)
    assert set(sources) == {NAME} and set(totals) == {done[-1]} and done[-1] >= 25_000_000
    assert done[0] == 0 and list(done) == sorted(done) and any(1000 < count < 25_000_000 for count in done)


def test_offline_a_missing_model_says_what_to_fetch(hub, monkeypatch):
    go_offline(monkeypatch)
    source = catalog.default_source("segmenter", "cpu")
    with pytest.raises(ModelError, match=f"156 MB.*`crossview models fetch {source}`"):
        weights.fetch(source)


def test_a_hub_that_never_answers_is_given_up_on(hub, monkeypatch):
    monkeypatch.setattr(downloads, "CONNECT_SECONDS", 0.2)
    hub.shutdown()
    with pytest.raises(ModelError, match="cannot be reached"):
        weights.fetch(NAME)


@pytest.mark.parametrize("broken", ["model.safetensors", "tokenizer.json"])
def test_a_cut_off_download_is_not_used_and_can_be_finished(hub, monkeypatch, broken):
    hub.broken[broken] = "GET", 502
    with pytest.raises(ModelError, match="not downloaded whole"):
        weights.fetch(NAME)
    assert not weights.is_cached(NAME)
    with monkeypatch.context() as offline, pytest.raises(ModelError, match=f"crossview models fetch {NAME}"):
        go_offline(offline)
        weights.fetch(NAME)
    hub.broken.clear()
    assert (weights.fetch(NAME) / broken).read_bytes() == FILES[broken]


def test_a_truncated_file_is_downloaded_again(hub):
    path = weights.fetch(NAME) / "model.safetensors"
    path.write_bytes(b"w")
    assert not weights.is_cached(NAME)
    weights.fetch(NAME)
    assert path.read_bytes() == FILES["model.safetensors"]


@pytest.mark.parametrize("name", ["model.safetensors", "config.json"])
def test_a_changed_file_is_found_and_repaired(hub, name):
    path = weights.fetch(NAME) / name
    assert weights.damaged_files(NAME) == []
    path.write_bytes(b"?" + FILES[name][1:])
    assert weights.damaged_files(NAME) == [name]
    weights.fetch(NAME, repair=True)
    assert path.read_bytes() == FILES[name]


def test_offline_a_model_that_another_program_cached_works(hub, monkeypatch):
    folder = weights.fetch(NAME)
    shutil.rmtree(folder.parents[1] / "trees")
    (folder.parent / ("a" * 40)).mkdir()
    go_offline(monkeypatch)
    assert weights.is_cached(NAME) and weights.fetch(NAME) == folder
    (folder / "model.safetensors").rename(folder / "model-00001-of-00002.safetensors")
    assert not weights.is_cached(NAME)


@pytest.mark.parametrize(("status", "message"), [(401, "neither a folder"), (403, "refused"), (500, "HTTP 500")])
def test_the_hubs_errors_become_one_line(hub, status, message):
    hub.status = status
    with pytest.raises(ModelError, match=message) as error:
        weights.fetch(NAME)
    assert "\n" not in str(error.value)


@pytest.mark.parametrize("refused", ["the listing", "HEAD", "Xet"])
def test_too_many_requests_are_not_called_a_lost_connection(hub, monkeypatch, refused):
    monkeypatch.setenv("HF_XET_CLIENT_RETRY_MAX_ATTEMPTS", "0")
    hub.status = 429 if refused == "the listing" else None
    hub.broken["model.safetensors"] = refused, 429
    hub.xet, hub.xet_status = {"model.safetensors"} if refused == "Xet" else set(), 429
    with pytest.raises(ModelError, match=r"too many requests.*Wait a few minutes"):
        weights.fetch(NAME)


def test_a_download_over_xet_stops_even_if_it_has_stalled_and_leaves_no_part(hub, tmp_path):
    class Stop(Exception):
        pass

    def stop_once_xet_is_asked(*_):
        if any("/reconstructions/" in path for _, path, _ in hub.requests):
            assert list(tmp_path.rglob("*.incomplete"))
            raise Stop

    hub.xet.add("model.safetensors")
    others = psutil.Process().children()
    with pytest.raises(Stop), weights.reporting(stop_once_xet_is_asked):
        weights.fetch(NAME)
    assert psutil.Process().children() == others and not list(tmp_path.rglob("*.incomplete"))
    hub.xet.clear()
    assert (weights.fetch(NAME) / "model.safetensors").read_bytes() == FILES["model.safetensors"]


def test_a_repository_without_weights_is_refused(hub):
    hub.models[NAME] = {"config.json": b"{}", "model.gguf": b"x"}
    with pytest.raises(ModelError, match="no weights"):
        weights.fetch(NAME)


def test_a_cache_that_cannot_be_written_is_named(hub, tmp_path):
    (tmp_path / "cache").write_text("a file in the way")
    with pytest.raises(ModelError, match=r"Cannot save .*cache"):
        weights.fetch(NAME)


@pytest.mark.parametrize(
    "source",
    ["", "rnu", "runs/rnu", "./a/b", "../a", "/a/b", "a/b/c", "~nobody7/x", "a b/c", "a/" + "x" * 300, Path("a/b")],
)
def test_a_mistyped_folder_is_not_looked_up_on_the_hub(hub, monkeypatch, tmp_path, source):
    (tmp_path / "runs" / "run").mkdir(parents=True)
    monkeypatch.chdir(tmp_path)
    assert weights.fetch("runs/run") == Path("runs/run")
    with pytest.raises(ModelError, match="no folder"):
        weights.fetch(source)
    assert not weights.is_cached(source) and hub.requests == []


def test_a_file_in_place_of_its_folder_is_explained():
    with pytest.raises(ModelError, match="is a file"):
        weights.fetch(__file__)


@pytest.mark.parametrize(
    ("wanted", "unwanted"),
    [
        (
            "config.json model.safetensors.index.json model-1-of-2.safetensors model-2-of-2.safetensors",
            "pytorch_model.bin.index.json pytorch_model-00001-of-00001.bin consolidated.safetensors training_args.bin",
        ),
        ("config.json tokenizer.model pytorch_model.bin", "flax_model.msgpack onnx/config.json optimizer.pt"),
        (
            "config.json tokenizer.json chat_template.jinja model.safetensors",
            "spiece.model checkpoint-5/model.safetensors",
        ),
        (
            "vocab.json checkpoint-1000/config.json checkpoint-1000/merges.txt checkpoint-1000/model.safetensors",
            "config.json checkpoint-900/config.json checkpoint-900/model.safetensors checkpoint-2000/config.json"
            " checkpoint-1000/trainer_state.json checkpoint-1000/global_step1000/optim_states.pt",
        ),
    ],
)
def test_one_copy_of_the_weights_is_picked(wanted, unwanted):
    assert sorted(needed_files.needed_files(unwanted.split() + wanted.split())) == sorted(wanted.split())


def test_the_light_modules_import_neither_torch_nor_the_hubs_client():
    code = "import sys, model_zoo.runtime.weights, model_zoo.describer.phrases; "
    code += "sys.exit('torch' in sys.modules or 'huggingface_hub' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0
