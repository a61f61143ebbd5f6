import threading
from contextlib import contextmanager
from types import SimpleNamespace

import numpy as np

from app.workflows.demo.gpu_loans import BorrowingModels
from app.workflows.viewer import prefetch
from model_zoo import Candidate, Match
from model_zoo.describer import Description
from model_zoo.runtime.borrowed import Related
from model_zoo.runtime.priority import Urgency, resting
from tests.scenes import photo_take

LENT = SimpleNamespace(pair=(SimpleNamespace(name="objectrelator"), SimpleNamespace(name="llava")))


def test_looking_costs_no_call_of_the_gpu_and_a_selection_costs_one(workspace, squares, tmp_path, monkeypatch):
    picture, mask = np.zeros((8, 8, 3), np.uint8), np.ones((8, 8), bool)
    calls, describing, queued = [], [], threading.Event()

    @contextmanager
    def waiting_for_its_turn():
        if calls:
            queued.set()
        with resting():
            yield

    monkeypatch.setattr("app.workflows.demo.gpu_loans.resting", waiting_for_its_turn)

    def describe(_):
        return models.describer().describe(picture, mask)

    def ask(jobs, task):
        calls.append(task)
        if not describing:
            describing.append(jobs.start("Describing", describe, Urgency.DESCRIBE))
            with resting():
                assert queued.wait(120)
        return Related(Description("cup", "A cup."), Match(True, [Candidate(mask, 1.0)]))

    host = workspace.models
    workspace.models = models = BorrowingModels(workspace.project, workspace.jobs, host, LENT, ask)
    models.choose(matcher="auto")
    prefetch.prepare(workspace, "page", photo_take(workspace, tmp_path), 0, None, 1)
    workspace.jobs.wait()
    assert not calls

    workspace.jobs.start("Matching", lambda _: models.matcher().match(picture, mask, picture), Urgency.MATCH).wait()
    assert describing[0].wait() and describing[0].result.name == "cup" and len(calls) == 1
