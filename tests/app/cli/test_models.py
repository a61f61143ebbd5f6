import io

import pytest

from model_zoo import catalog
from model_zoo.runtime import weights
from model_zoo.runtime.weights.needed_files import needed_files
from tests.model_zoo.cards import install_cards
from tests.model_zoo.describer.tiny import files_of, write_llava
from tests.model_zoo.hub import mock_hub
from tests.model_zoo.objectrelator.checkpoints import write_tiny

DEFAULTS = [catalog.default_source(role, "cpu") for role in ("segmenter", "features", "describer", "finder")]


@pytest.fixture
def hub(monkeypatch, tmp_path):
    with mock_hub(monkeypatch, tmp_path / "cache") as hub:
        yield hub


def test_fetch_gets_what_the_project_uses_and_the_list_shows_it(crossview, hub):
    crossview("models", "use", "--device", "cpu")
    hub.models = {name: {"config.json": b"{}", "model.safetensors": b"w"} for name in DEFAULTS}
    status, out, _ = crossview("models")
    assert status == 0 and out.count("in use, not downloaded") == 4 and "156 MB" in out and "Apache-2.0" in out
    assert all(entry.source in out for entry in catalog.MODELS) and "The matcher is zeroshot" in out
    assert hub.requests == []
    assert crossview("models", "fetch")[:2] == (0, "".join(f"{name} is downloaded.\n" for name in DEFAULTS))
    assert crossview("models")[1].count("in use, downloaded") == 4


def test_fetch_gets_the_detectors_models_whatever_describer_is_chosen(crossview, hub, tmp_path):
    crossview("models", "use", "--device", "cpu", "--describer", str(write_llava(tmp_path / "llava")))
    hub.models = {name: {"config.json": b"{}", "model.safetensors": b"w"} for name in DEFAULTS}
    assert crossview("models", "fetch")[0] == 0
    assert weights.is_cached(catalog.STEP_NAMER)


@pytest.mark.parametrize(("answer", "wanted"), [(None, False), ("\n", False), ("y\n", True)])
def test_fetch_asks_before_a_large_download(crossview, hub, monkeypatch, answer, wanted):
    install_cards(monkeypatch, (8, 9), free=40e9)
    fetched, keyboard = [], io.StringIO(answer)
    keyboard.isatty = lambda: answer is not None
    monkeypatch.setattr("sys.stdin", keyboard)
    monkeypatch.setattr(weights, "fetch", lambda name, repair: fetched.append(name))
    monkeypatch.setattr(weights, "is_cached", fetched.__contains__)
    status, _, err = crossview("models", "fetch")
    assert status == 0 and "about 14.1 GB" in err
    assert [name for name in fetched if "llava" in name] == [
        "llava-hf/llava-1.5-7b-hf" if wanted else "llava-hf/llava-onevision-qwen2-0.5b-ov-hf"
    ]
    assert ("`crossview models fetch llava-hf/llava-1.5-7b-hf`" in crossview("models")[1]) != wanted


def test_train_takes_a_device_for_one_run(crossview, monkeypatch):
    used = []
    monkeypatch.setattr("app.workflows.train.objectrelator.train", lambda *arguments: used.append(arguments[-1].device))
    for options in (["--device", "cuda:1"], []):
        assert crossview("train", "--matcher", "objectrelator", *options)[0] == 0
    assert used == ["cuda:1", None]


def test_check_finds_damage_and_fetch_mends_it(crossview, hub, tmp_path):
    hub.models["someone/llava"] = files = files_of(write_llava(tmp_path / "llava"))
    status, out, _ = crossview("models", "check", "someone/llava")
    assert status == 1 and "Not downloaded" in out and hub.requests == []

    assert crossview("models", "use", "--describer", "someone/llava")[0] == 0
    (weights.fetch("someone/llava") / "model.safetensors").write_bytes(files["model.safetensors"][:-1] + b"?")
    status, out, err = crossview("models", "check")
    assert status == 1 and "FAILED Checksums: Not the hub's: model.safetensors" in out and "someone/llava" in err

    assert crossview("models", "fetch", "someone/llava")[0] == 0
    status, out, _ = crossview("models", "check", "someone/llava")
    assert status == 0 and "ok     Checksums" in out and "it says: A cutting board." in out


def test_check_runs_the_real_models_and_their_sizes_are_the_catalogs(crossview):
    assert crossview("models", "fetch", *DEFAULTS)[0] == 0
    status, out, _ = crossview("models", "check", *DEFAULTS, "--device", "cpu")
    assert status == 0 and out.count("ok     Runs") == len(DEFAULTS), out
    for name in DEFAULTS:
        folder = weights.fetch(name)
        needed = needed_files([path.name for path in folder.iterdir()])
        assert round(sum((folder / file).stat().st_size for file in needed) / 1e6) == catalog.find(name).megabytes


def test_an_untrained_objectrelator_loads_but_fails_its_check(crossview, tmp_path):
    status, out, _ = crossview("models", "check", write_tiny(tmp_path / "tiny"), "--device", "cpu")
    assert status == 1 and "ok     Tensors" in out and "FAILED Finds objects" in out


@pytest.mark.parametrize(
    "arguments", [("use", "--segmenter", "/no/such"), ("fetch", "someone/nothing"), ("check", "--device", "abacus")]
)
def test_a_mistake_is_one_line(crossview, hub, arguments):
    status, out, err = crossview("models", *arguments)
    assert (status, out, err.count("\n")) == (1, "", 1)
