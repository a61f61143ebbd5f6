import os

import pytest

os.environ["GRADIO_ANALYTICS_ENABLED"] = "False"
pytest_plugins = ["tests.plugins"]


@pytest.fixture(autouse=True)
def private_data_folder(tmp_path_factory, monkeypatch):
    """No test can reach the default project of whoever runs it."""
    monkeypatch.setenv("XDG_DATA_HOME", str(tmp_path_factory.getbasetemp() / "data"))


@pytest.fixture(autouse=True)
def own_plugins(monkeypatch):
    """A matcher that one test registers is unknown to the next."""
    from model_zoo.registry import MATCHERS

    monkeypatch.setattr(MATCHERS, "added", dict(MATCHERS.added))


@pytest.fixture(autouse=True)
def no_step_writer(monkeypatch):
    """Whether the language model happens to be downloaded changes no test."""
    monkeypatch.setattr("app.workflows.runtime.models.Models.has_step_writer", lambda _: False)


@pytest.fixture
def float32(monkeypatch):
    """As exact as golden vectors are. By default, cuDNN rounds a convolution's inputs to TensorFloat-32."""
    monkeypatch.setenv("CROSSVIEW_FLOAT32", "1")
    monkeypatch.setattr("torch.backends.cudnn.allow_tf32", False)


@pytest.fixture
def workspace(tmp_path):
    from app.workflows.runtime.workspace import Workspace

    with Workspace(tmp_path / "project") as opened:
        yield opened


@pytest.fixture
def namer(monkeypatch):
    """A describer that answers at once."""
    from tests import scenes

    model = scenes.stand_in(monkeypatch, "describer", scenes.Namer())
    yield model
    model.gate.set()


@pytest.fixture
def squares(workspace, monkeypatch, namer):
    """No real model runs: the matcher offers three squares, and only the brush draws."""
    from tests import scenes

    workspace.models.choose(matcher="zeroshot")
    scenes.stand_in(monkeypatch, "segmenter", scenes.NoSam())
    model = scenes.stand_in(monkeypatch, "matcher", scenes.Squares())
    yield model
    model.gate.set()
    namer.gate.set()


@pytest.fixture
def url(workspace):
    """The page, served by this process from the `workspace` fixture."""
    from app.ui import server
    from tests.servers import running

    with running(server.launch(workspace)) as address:
        yield address


@pytest.fixture
def cheap_passwords(monkeypatch):
    monkeypatch.setattr("app.workflows.team.accounts._COST", (16, 8, 1))


@pytest.fixture
def lettered(monkeypatch):
    """The real detector, on the videos of `procedures.spelt`."""
    from tests import procedures, scenes

    return scenes.stand_in(monkeypatch, "detector", procedures.letter_detector())


@pytest.fixture
def scripted(monkeypatch):
    """A detector that always finds `procedures.STEPS`, and a triangle as what differs between any two pictures."""
    from tests import procedures, scenes

    monkeypatch.setattr("app.workflows.compare.evidence.differences_between", procedures.triangles)
    return scenes.stand_in(monkeypatch, "detector", procedures.Scripted())
