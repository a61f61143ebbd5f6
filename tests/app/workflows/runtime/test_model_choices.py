import threading

import pytest
from huggingface_hub import constants

from app.errors import UserError
from app.workflows.runtime import model_choices
from app.workflows.runtime.models import Choices
from app.workflows.runtime.workspace import Workspace
from model_zoo import ModelError, catalog
from model_zoo.objectrelator import files, hardware
from model_zoo.runtime import weights
from model_zoo.runtime.priority import Urgency
from tests.model_zoo.cards import install_cards
from tests.model_zoo.describer.tiny import files_of, write_llava
from tests.model_zoo.hub import mock_hub


@pytest.fixture
def hub(monkeypatch, tmp_path):
    with mock_hub(monkeypatch, tmp_path / "cache") as hub:
        yield hub


@pytest.fixture(scope="module")
def llava(tmp_path_factory):
    return write_llava(tmp_path_factory.mktemp("llava"))


def test_a_hub_name_is_downloaded_tried_stored_and_works_offline(workspace, hub, llava, monkeypatch):
    hub.models["someone/llava"] = files_of(llava)
    model_choices.use(workspace, {"describer": " someone/llava ", "device": "cpu", "features": None})
    monkeypatch.setattr(constants, "HF_HUB_OFFLINE", True)
    with Workspace(workspace.project.folder) as again:
        assert again.models.describer().name == "someone/llava"
        states = {row.source: row.state for row in model_choices.listing(again)}
        assert states["someone/llava"] == "in use, downloaded"
        assert states["facebook/dinov2-small"] == "in use, not downloaded"
        assert states["google/siglip-base-patch16-224"] == "not downloaded"
        model_choices.use(again, {"describer": "default", "device": ""})
        assert again.models.choices == Choices()


def test_a_folder_is_stored_whole_and_only_replaced_models_are_dropped(workspace, llava, monkeypatch):
    monkeypatch.chdir(llava.parent)
    model_choices.use(workspace, {"describer": llava.name})
    assert workspace.models.choices.describer == str(llava)
    describer = workspace.models.describer()
    model_choices.use(workspace, {"matcher": "zeroshot"})
    assert workspace.models.describer() is describer
    assert model_choices.use(workspace, {"describer": llava.name}) == "Nothing has changed."
    model_choices.use(workspace, {"device": "cpu"})
    assert workspace.models.describer() is not describer


@pytest.mark.parametrize(
    ("wish", "message"),
    [
        ({"matcher": "best"}, "no matcher called 'best'"),
        ({"matcher": "objectrelator"}, "ObjectRelator-Joint is neither"),
        ({"device": "cuda:99"}, "no device called"),
        ({"segmenter": "facebook/dinov2-base"}, "It is for the zeroshot matcher"),
        ({"segmenter": "someone/llava"}, "not a model for clicks"),
        ({"objectrelator": "someone/llava"}, "not a model for the ObjectRelator"),
        ({"detector": "/no/such/folder"}, "not a SAVA-X checkpoint"),
        ({"features": "/no/such/folder"}, "no folder"),
        ({"describer": "someone/nothing"}, "neither a folder nor"),
        ({"describer": "someone/cut"}, "Cannot load"),
    ],
)
def test_one_wrong_wish_changes_nothing(workspace, hub, llava, wish, message):
    hub.models["someone/llava"] = files_of(llava)
    hub.models["someone/cut"] = files_of(llava) | {"model.safetensors": b"cut off"}
    with pytest.raises((UserError, ModelError), match=message):
        model_choices.use(workspace, {"matcher": "zeroshot", "describer": str(llava)} | wish)
    with workspace.project.read() as reader:
        assert workspace.models.choices == Choices() and reader.setting("models") is None


def test_features_cannot_change_under_a_light_head(workspace):
    workspace.models.choose(head="heads/1")
    with pytest.raises(UserError, match="Undo it"):
        model_choices.use(workspace, {"features": "facebook/dinov2-base"})


def test_a_project_from_a_machine_with_another_device_can_be_mended(workspace):
    workspace.models.choose(device="cuda:99")
    assert "no device called" in model_choices.status(workspace) and model_choices.listing(workspace)
    model_choices.use(workspace, {"device": "cpu"})
    assert model_choices.status(workspace).startswith("The matcher is zeroshot, on cpu. No GPU")


def test_auto_takes_up_objectrelator_once_it_is_downloaded_and_keeps_to_it(workspace, hub, monkeypatch):
    monkeypatch.setattr(hardware, "shortfall", lambda device: None)
    hub.models[files.DEFAULT] = {"config.json": b"{}", "model.safetensors": b"w"}
    name, reason = workspace.models.matcher_in_use()
    assert name == "zeroshot" and "not downloaded" in reason
    model_choices.download(files.DEFAULT)
    assert workspace.models.matcher_in_use()[0] == "objectrelator"
    monkeypatch.setattr(hardware, "shortfall", lambda device: "It fills the GPU itself.")
    workspace.models.choose(describer="someone/llava")
    assert workspace.models.matcher_in_use()[0] == "objectrelator"


def test_first_use_shows_the_size_and_progress(workspace, hub, llava):
    hub.models["someone/llava"] = files_of(llava) | {"notes.txt": b" " * 3_000_000}
    workspace.models.choose(describer="someone/llava")
    seen = []
    workspace.changes.listeners.add(
        lambda: seen.extend((job.label, bool(job.done)) for job in workspace.jobs.running())
    )
    workspace.models.describer()
    assert ("Downloading someone/llava (3 MB)", True) in seen and seen[-1] == ("Loading the describer model", False)


def test_a_download_can_be_stopped_and_taken_up_again(workspace, hub):
    hub.models["someone/big"] = {"config.json": b"{}", "model.safetensors": b"w" * 25_000_000}
    hub.stalled.add("model.safetensors")
    once = threading.Lock()
    workspace.changes.listeners.add(
        lambda: [job.cancel() for job in workspace.jobs.running() if job.done > 1000 and once.acquire(False)]
    )
    with pytest.raises(UserError, match="stopped"):
        model_choices.start(workspace, "Fetching", lambda: model_choices.download("someone/big")).wait()
    assert not weights.is_cached("someone/big")
    hub.stalled.clear()
    model_choices.start(workspace, "Fetching", lambda: model_choices.download("someone/big")).wait()
    assert weights.damaged_files("someone/big") == []


def test_a_download_and_those_who_wait_for_it_hold_up_no_other_work(workspace, hub, llava):
    hub.models["someone/llava"] = files_of(llava)
    workspace.models.choose(describer="someone/llava")
    jobs, stalled, go_on = workspace.jobs, threading.Event(), threading.Event()

    def stall():
        if not stalled.is_set() and any(job.total for job in jobs.running()):
            stalled.set()
            go_on.wait()

    workspace.changes.listeners.add(stall)
    first = jobs.start("Describing", lambda _: workspace.models.describer(), Urgency.DESCRIBE)
    stalled.wait()
    asking = threading.Event()
    second = jobs.start("Describing", lambda _: asking.set() or workspace.models.describer(), Urgency.DESCRIBE)
    asking.wait()
    try:
        assert jobs.start("Tracking", lambda job: job.progress(0, None), Urgency.BATCH).wait(300)
    finally:
        go_on.set()
    assert first.wait() and second.wait() and first.result is second.result


def test_a_detector_is_tried_and_stored_with_its_whole_path(workspace, monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("model_zoo.savax.load", lambda checkpoint, device, encodes: f"SAVA-X from {checkpoint}")
    model_choices.use(workspace, {"detector": "run"})
    assert workspace.models.detector() == f"SAVA-X from {tmp_path / 'run'}"
    assert "SAVA-X" in model_choices.status(workspace)
    model_choices.use(workspace, {"detector": "default"})
    assert workspace.models.choices == Choices()


@pytest.mark.parametrize("role", ["segmenter", "features", "describer", "objectrelator", "detector", None])
def test_an_account_cannot_name_a_folder_that_the_server_does_not_allow(workspace, hub, llava, monkeypatch, role):
    ana = workspace.acting_as("Ana")
    (workspace.project.folder / "link").symlink_to(llava)
    monkeypatch.chdir(llava.parents[1])
    looks_like_a_hub_name = f"{llava.parent.name}/{llava.name}"
    for typed in (llava, llava / "missing", llava / "config.json", looks_like_a_hub_name, ana.project.folder / "link"):
        with pytest.raises(UserError, match="only in"):
            model_choices.use(ana, {role: str(typed)}) if role else model_choices.download_for(ana, str(typed))
    assert workspace.models.choices == Choices() and not hub.requests


def test_an_account_can_name_a_hub_model_or_an_allowed_folder(workspace, hub, llava):
    hub.models["someone/llava"] = files_of(llava)
    workspace.allowed_folders.append(llava)
    for source in ("someone/llava", str(llava)):
        model_choices.use(workspace.acting_as("Ana"), {"describer": source})
        assert workspace.models.choices.describer == source


def test_a_large_card_is_offered_llava_and_gets_it_only_when_asked(workspace, hub, monkeypatch):
    install_cards(monkeypatch, (8, 9), free=40e9)
    monkeypatch.setattr("model_zoo.describer.chat.load", lambda source, device: source)
    small, large = (catalog.default_source("describer", "cuda", gigabytes) for gigabytes in (10, 40))
    hub.models = {name: {"config.json": b"{}", "model.safetensors": b"w"} for name in (small, large)}
    assert workspace.models.describer() == small and large not in model_choices.needed_offline(workspace)
    assert model_choices.offer(workspace).source == large and not any(large in path for _, path, _ in hub.requests)
    model_choices.download_for(workspace, large)
    assert workspace.models.describer() == large and model_choices.offer(workspace) is None


def test_the_status_says_why_a_card_is_not_used(workspace, monkeypatch):
    install_cards(monkeypatch, (6, 1))
    assert "too old" in workspace.models.matcher_in_use()[1]
    for matcher in ("auto", "zeroshot"):
        workspace.models.choose(matcher=matcher)
        assert "on cpu" in model_choices.status(workspace) and model_choices.status(workspace).count("too old") == 1
