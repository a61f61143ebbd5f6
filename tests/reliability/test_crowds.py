import pytest

from app.ui import server
from app.workflows.demo.limits import Limits
from app.workflows.runtime.workspace import Workspace
from benchmarks import crowd, team, visitors
from tests.servers import running


def test_people_who_edit_at_once_lose_nothing(tmp_path, squares, cheap_passwords):
    team.make_project(tmp_path / "team", 6)
    with Workspace(tmp_path / "team") as workspace, running(server.launch(workspace)) as url:
        load = team.edit_together(url, tmp_path / "team", 6, edits=20, pause=0)
    assert len(load.seconds) == 120 and load.strokes >= 60 and load.lost == 0


@pytest.mark.soak
def test_twenty_people_who_make_300_edits_each_lose_nothing(tmp_path):
    team.make_project(tmp_path, team.PEOPLE)
    with crowd.server("--project", tmp_path) as (_, url):
        load = team.edit_together(url, tmp_path, team.PEOPLE, edits=300)
    assert len(load.seconds) == 6000 and load.strokes >= 3000 and load.lost == 0


@pytest.mark.soak
def test_a_demo_stays_within_its_memory_and_disk():
    use = visitors.visit(200, 10)
    assert max(use.memory) < 5e9
    assert max(use.disk) < Limits().all_disk_bytes
    assert use.disk[-1] < 1.2 * use.disk[Limits().visitors]
