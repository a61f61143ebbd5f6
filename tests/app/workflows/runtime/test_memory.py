import weakref

from app.workflows.runtime import jobs
from app.workflows.runtime.workspace import Workspace


def test_a_closed_project_holds_no_model(tmp_path):
    with Workspace(tmp_path) as workspace:
        tracker = weakref.ref(workspace.models.tracker())
        assert tracker()
    assert tracker() is None


def test_only_a_job_that_has_run_for_a_while_gives_memory_back(workspace, monkeypatch):
    trims = []
    monkeypatch.setattr(jobs.process, "trim_heap", lambda: trims.append(True))
    for seconds, expected in [(3600, []), (-1, [True])]:
        monkeypatch.setattr(jobs, "_BETWEEN_TRIMS", seconds)
        workspace.jobs.start("Working", lambda job: job.progress(1, 2)).wait()
        assert trims == expected
