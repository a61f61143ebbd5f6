import pytest

from app.workflows.runtime.workspace import Workspace
from tests import datasets
from tests.app.cli.conftest import crossview  # noqa: F401
from tests.reliability.looking import zipped


@pytest.fixture
def folder(tmp_path):
    """A closed project with three masks, whose footage is in it."""
    datasets.write_processed(tmp_path / "set")
    with Workspace(tmp_path / "project") as workspace:
        datasets.imported(workspace, zipped(tmp_path / "set"))
    return tmp_path / "project"
