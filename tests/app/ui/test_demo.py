"""The demo's walls and limits. Its samples and models are in `tests/browser/test_space.py`."""

import secrets
import threading
import time

import httpx
import pytest
from gradio_client import Client, handle_file

from app.ui import api, server
from app.ui.gates import public
from app.workflows.demo import inbox, showcase
from app.workflows.demo.limits import Limits
from app.workflows.demo.visitors import Visitors
from tests import procedures
from tests.media_files import write_video
from tests.scenes import WRIST, photo_take
from tests.servers import running


class Visitor:
    def __init__(self, url):
        self.http = httpx.Client(base_url=url, trust_env=False, headers={"X-Visitor": secrets.token_hex(16)})

    def post(self, route, **body):
        return self.http.post(f"crossview/api/{route}", json=body)

    def paint(self):
        edit = {"kind": "brush", "token": secrets.token_hex(), "take_id": 1, "frames": {1: 0}, "view_id": 1}
        key = self.post("project").json()["key"]
        return self.post("edit", project=key, edit=edit | {"points": [[5, 5]], "size": 4})

    def upload(self, path):
        return self.http.post(
            "crossview/api/upload", files=[(f, (path.name, path.read_bytes())) for f in ("ego", "exos")]
        )

    def take_names(self):
        return [take["name"] for take in self.post("takes", containing="").json()]

    def objects(self):
        return self.http.post("crossview/api/moment", json={"take_id": 1, "time": 0}).content.count(b'"colour"')


@pytest.fixture
def visitors(workspace, tmp_path, squares, monkeypatch):
    monkeypatch.setattr(showcase, "build", lambda host, _: photo_take(host, tmp_path))
    opened = Visitors(workspace, Limits())
    opened.prepare()
    yield opened
    opened.close()


@pytest.fixture
def demo(visitors):
    with running(server.launch_demo(visitors)) as url:
        yield url


def limit(visitors, /, **changes):
    vars(visitors.limits).update(vars(Limits(**changes)))


def test_visitors_see_nothing_of_each_other_and_cannot_reach_the_server(demo, visitors, tmp_path):
    ana, ben = Visitor(demo), Visitor(demo)
    assert ana.paint().is_success
    take_id = ana.upload(WRIST).json()
    assert (ana.objects(), ben.objects()) == (1, 0)
    assert (ana.take_names(), ben.take_names()) == (["photos", "wrist"], ["photos"])
    assert ben.post("export", format="coco", suggestions=True, take_ids=[take_id]).status_code == 400
    assert ben.post("edit", project=ana.post("project").json()["key"], edit={}).status_code == 400

    (hers, *_) = tmp_path.glob("*/media/**/wrist.jpg")
    for route in (f"gradio_api/file={hers}", f"gradio_api/file/{hers}", f"crossview/static/{'..%2f' * 20}{hers}"):
        assert ben.http.get(route).status_code in (403, 404)
    for route in ("gradio_api/component_server", "gradio_api/run/match", "crossview/api/team/assign"):
        assert ben.http.post(route, json={}).status_code == 404
    assert httpx.post(f"{demo}crossview/api/takes", json={"containing": ""}, trust_env=False).status_code == 400

    config = ben.http.get("config").json()
    assert [each["props"]["label"] for each in config["components"] if each["type"] == "tabitem"] == [
        "Annotate",
        "Masks",
        "Imitation",
        "Evaluate",
    ]
    assert [each["api_name"] for each in config["dependencies"]] == ["match", "compare"]
    assert "checkpoint" in ana.post("review/predict", name="r", options={"checkpoint": str(tmp_path)}).json()["error"]
    assert "does not run ObjectRelator" in ana.post("matcher", use="objectrelator").json()["error"]


def test_each_route_of_the_demos_tabs_says_what_it_needs():
    names = {route.path.removeprefix("/crossview/api/") for route in api.routes()}
    closed = "team/", "classes/", "attributes/", "prelabel", "takes/", "task", "transfer/", "models/"
    shut = {name for name in names if name.startswith(closed)}
    assert names - shut | {"classes/list", "classes/add"} == set(public._NEEDS)


def test_uploads_disk_and_work_are_limited(demo, visitors, tmp_path):
    ana, size = Visitor(demo), WRIST.stat().st_size
    limit(visitors, upload_bytes=size)
    assert ana.upload(WRIST).status_code == 413
    endless = ana.http.post("crossview/api/takes", content=(b" " * 10**6 for _ in range(3)))
    assert endless.status_code == 413
    limit(visitors, seconds=1)
    assert "up to 1 seconds" in ana.upload(write_video(tmp_path / "long.mp4", 30, fps=10)).json()["error"]
    files = [
        (f"{side}_files", ("long.mp4", (tmp_path / "long.mp4").read_bytes())) for side in ("demonstration", "imitation")
    ]
    assert "up to 1 seconds" in ana.http.post("crossview/api/imitation/create", files=files).json()["error"]
    limit(visitors, pixels=1000)
    assert "megapixels" in ana.upload(WRIST).json()["error"]

    (visit,) = visitors._visits.values()
    limit(visitors, disk_bytes=visit.measure() + 3 * size)
    assert ana.upload(WRIST).is_success
    assert "keeps for you" in ana.upload(WRIST).json()["error"]

    for full in ({"costly_requests": 0}, {"all_costly_requests": 0}, {"jobs": 0}):
        limit(visitors, **full)
        assert ana.paint().status_code == 503

    limit(visitors, all_long_jobs=1, long_job_seconds=0)
    over = threading.Event()
    job = visit.jobs.start("Propagating", lambda _: over.wait())
    try:
        assert "one long job" in ana.post("propagate", take_id=1).json()["error"]
        assert "other visitors" in Visitor(demo).post("propagate", take_id=1).json()["error"]
        assert ana.paint().is_success
        visitors.sweep()
        assert job.cancelled
    finally:
        over.set()


def test_scratch_projects_expire_and_a_full_demo_keeps_recent_work(demo, visitors, tmp_path):
    limit(visitors, visitors=2)
    ana, ben, cy, dee = (Visitor(demo) for _ in range(4))
    ana.paint()
    ben.take_names()
    while any(visit.requests for visit in visitors._visits.values()):
        time.sleep(0.01)  # A request is counted until after its answer has left.
    cy.paint()
    for visit in visitors._visits.values():
        visit.jobs.wait()
    assert dee.post("project").status_code == 503
    assert ana.objects() == cy.objects() == 1
    limit(visitors, idle_seconds=0)
    while len(visitors):
        visitors.sweep()
    assert [path.parent.name for path in tmp_path.glob("*/project.sqlite")] == ["project"]
    assert ana.objects() == 0


def test_the_api_reads_only_what_its_caller_uploaded_and_keeps_nothing(demo, tmp_path, scripted):
    client = Client(demo, verbose=False)
    shown, tried = map(handle_file, procedures.videos(tmp_path))
    assert [step["kind"] for step in client.predict(shown, tried, api_name="/compare")["steps"]] == [
        step.kind for step in procedures.STEPS
    ]
    assert not list((tmp_path / "inbox").iterdir())
    with pytest.raises(Exception, match="only files uploaded"):
        client.predict(handle_file(f"{demo}favicon.ico"), str(WRIST), api_name="/compare")
    with pytest.raises(Exception, match=r"^wrist.jpg is a still picture"):
        client.predict(handle_file(WRIST), tried, api_name="/compare")
    with pytest.raises(Exception, match=r"A point is \[x, y\]"):
        client.predict(handle_file(WRIST), handle_file(WRIST), point=["a"], api_name="/match")

    uploads = [
        Visitor(demo).http.post("gradio_api/upload", files={"files": b"x"}) for _ in range(inbox.MOST_FOR_ONE + 1)
    ]
    assert [each.is_success for each in uploads] == [True] * inbox.MOST_FOR_ONE + [False]
