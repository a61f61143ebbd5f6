import threading

import numpy as np
import pytest

import crossview
from app.formats.step_lists import read_step_list
from app.workflows.compare import analysis, display, files, naming
from app.workflows.compare.procedures import give
from app.workflows.runtime.models import Models
from model_zoo import catalog
from model_zoo.describer import Describer
from model_zoo.imitation import Features
from model_zoo.runtime import weights
from tests import procedures
from tests.scenes import stand_in

HAS_STEP_WRITER = Models.has_step_writer


class Writer(Describer):
    """It is unsure of the second step that it sees."""

    name = "writer"

    def __init__(self):
        self.seen, self.asked, self.gate = [], threading.Event(), threading.Event()
        self.gate.set()

    def _describe(self, image, mask):
        raise AssertionError

    def name_action(self, frames):
        self.asked.set()
        self.gate.wait()
        self.seen.append(frames)
        return "" if len(self.seen) == 2 else f"Stir pot {len(self.seen)}"


class Boxed(procedures.Letters):
    def encode(self, video):
        rows = super().encode(video).rows
        return Features(video.duration, {"rows": rows, "boxes": np.tile([0, 0, 0.5, 0.25], (len(rows), 1))})


@pytest.fixture
def writer(monkeypatch):
    """The only models that are downloaded are those in its `here`."""
    model = Writer()
    model.here = {catalog.STEP_WRITER.source}
    monkeypatch.setattr(Models, "has_step_writer", HAS_STEP_WRITER)
    monkeypatch.setattr(weights, "is_cached", model.here.__contains__)
    monkeypatch.setattr(catalog, "default_for", lambda *_: catalog.STEP_NAMER)
    monkeypatch.setattr("model_zoo.describer.chat.load", lambda *_: model)
    stand_in(monkeypatch, "detector", procedures.ZeroShot(Boxed()))
    yield model
    model.gate.set()


def names(cook):
    cook.workspace.jobs.wait()
    return [(step.text, step.named_by) for step in cook.procedure().steps]


def test_names_come_after_the_timeline_and_leave_a_persons_text(workspace, tmp_path, writer):
    cook = procedures.Cook(workspace, tmp_path, "abcd", "abcd", typed=False)
    writer.here.clear()
    cook.give("0:00\n0:03\n0:06\n0:09 Mine")
    writer.here.add(catalog.STEP_WRITER.source)
    writer.gate.clear()
    analysis.start(workspace, [cook.id]).wait()
    writer.asked.wait()
    assert [each.text for each in cook.segments()] == ["Step 1", "Step 2", "Step 3", "Mine"]
    writer.gate.set()
    assert names(cook) == [("Stir pot 1", "writer"), ("", None), ("Stir pot 3", "writer"), ("Mine", None)]

    with workspace.project.read() as reader:
        view = reader.view(cook.shown()["videos"]["demo_span"]["view_id"])
    assert [frame.shape[:2] for frame in writer.seen[0]] == [(view.height // 4, view.width // 2)] * 2
    naming.start(workspace, cook.id).wait()
    assert len(writer.seen) == 3, "that it is unsure is kept too"


def test_the_model_is_fetched_only_when_the_host_asks(workspace, tmp_path, writer):
    writer.here.clear()
    cook = procedures.Cook(workspace, tmp_path, "ab", "ab", typed=False)
    cook.give("0:00\n0:03")
    assert "2.0 GB" in naming.offer(workspace).sentence and not writer.seen
    workspace.models.may_download = False
    assert (naming.offer(workspace), naming.start(workspace, cook.id, download=True)) == (None, None)
    workspace.models.may_download = True
    (job := naming.start(workspace, cook.id, download=True)).wait()
    assert names(cook)[0] == ("Stir pot 1", "writer") and "unsure of 1" in job.result


def test_naming_goes_on_through_changes_and_skips_what_a_person_has_typed_meanwhile(workspace, tmp_path, writer):
    writer.here.clear()
    cook = procedures.Cook(workspace, tmp_path, "abcd", "abcd", typed=False)
    cook.give("0:00\n0:03\n0:06\n0:09")
    writer.here.add(catalog.STEP_WRITER.source)
    assert not display.open_procedure(workspace, cook.id)["naming"].is_download, "it can be asked for after a restart"
    writer.gate.clear()
    job = naming.start(workspace, cook.id)
    writer.asked.wait()
    give(workspace, cook.id, read_step_list("0:00\n0:03 B\n0:06 C\n0:09 D"))
    assert naming.start(workspace, cook.id) is job
    writer.gate.set()
    assert [text for text, _ in names(cook)] == ["Stir pot 1", "B", "C", "D"]
    assert len(writer.seen) == 1 and not job.cancelled
    assert display.open_procedure(workspace, cook.id)["naming"] is None


def test_a_describer_that_can_name_steps_is_not_loaded_twice(workspace, monkeypatch):
    monkeypatch.setattr("model_zoo.kinds.Spec.load", lambda spec: [spec.checkpoint])
    for source, shared in ("llava-hf/llava-1.5-7b-hf", True), ("HuggingFaceTB/SmolVLM-256M-Instruct", False):
        workspace.models.choose(describer=source)
        assert (workspace.models.step_writer() is workspace.models.describer()) == shared


def test_without_a_project_it_names_steps_only_if_asked(tmp_path, writer, monkeypatch):
    monkeypatch.setattr(files, "user_cache_path", lambda *_, **__: tmp_path / "cache")
    video, steps = procedures.spelt(tmp_path, "abc"), ["0:00", "0:03", "0:06 Mine"]
    assert [step.text for step in crossview.compare(video, video, steps=steps).steps] == ["Step 1", "Step 2", "Mine"]
    described = crossview.compare(video, video, steps=steps, describe=True)
    assert [step.text for step in described.steps] == ["Stir pot 1", "Step 2", "Mine"]
    assert "writer named" in described.note
