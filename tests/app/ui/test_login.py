import re
import threading

import httpx
import pytest
from gradio_client import Client, handle_file

from app.errors import UserError
from app.formats import png
from app.ui import server
from app.ui.gates import login
from app.ui.paths import typed_path
from app.workflows.team import accounts
from tests.scenes import WRIST, photo_take, square
from tests.servers import running

pytestmark = pytest.mark.usefixtures("cheap_passwords")


def logged_in(url, name):
    client = httpx.Client(base_url=url, trust_env=False)
    assert client.post("login", data={"username": name, "password": "password"}).is_success
    return client


def paths_of(routes, prefix=""):
    for route in routes:
        if inner := getattr(route, "original_router", None):
            yield from paths_of(inner.routes, prefix)
        else:
            yield re.sub(r"{.*?}", "x", route.path)


def test_once_there_is_an_account_every_route_needs_a_login(workspace):
    blocks = server.launch(workspace)
    with running(blocks) as url, httpx.Client(base_url=url, trust_env=False) as stranger:
        assert stranger.get("config").is_success
        accounts.add(workspace.project, "Ana", "password")
        paths = set(paths_of(blocks.app.routes)) - {"/logout"}
        assert {"/crossview/api/edit", "/gradio_api/file=x", "/gradio_api/component_server"} <= paths
        for path in paths:
            assert {stranger.request(method, path).status_code for method in ("GET", "POST")} == {401}, path
        assert 'type="password"' in stranger.get("/").text

        ana = logged_in(url, "ana")
        assert ana.post("crossview/api/project").json()["account"] == "Ana"
        assert ana.post("crossview/api/project", headers={"Origin": "http://localhost:1"}).status_code == 403
        cookies = dict(ana.cookies)
        ana.post("logout")
        assert httpx.get(f"{url}config", cookies=cookies, trust_env=False).status_code == 401

        for _ in range(login.MOST_TRIES):
            refused = stranger.post("login", data={"username": "<b>Ana", "password": "guess"})
            assert refused.status_code == 401 and "<b>" not in refused.text
        assert stranger.post("login", data={"username": "<b>Ana", "password": "guess"}).status_code == 429


def test_the_login_address_is_a_page(workspace, url):
    assert "Open Crossview" in httpx.get(f"{url}login", trust_env=False).text
    accounts.add(workspace.project, "Ana", "password")
    link = {"Sec-Fetch-Dest": "document", "Sec-Fetch-Site": "cross-site"}
    for path in ("login", "logout"):
        assert 'type="password"' in httpx.get(url + path, headers=link, trust_env=False).text
        assert "Open Crossview" in logged_in(url, "Ana").get(path).text


def test_an_account_may_name_only_the_project_and_the_allowed_folders(workspace, tmp_path):
    for name in ("footage", "footage-private"):
        (tmp_path / name).mkdir()
    (tmp_path / "footage/link").symlink_to(tmp_path / "footage-private")
    workspace.allowed_folders.append(tmp_path / "footage")
    ana = workspace.acting_as("Ana")
    for path in (tmp_path / "footage/new/take", workspace.project.folder / "exports"):
        assert typed_path(ana, f'"{path}"') == path
    for path in ("footage-private", "footage/../footage-private", "footage/link/a.mp4", "missing", ""):
        assert typed_path(workspace, str(tmp_path / path))
        with pytest.raises(UserError, match="--allow"):
            typed_path(ana, str(tmp_path / path))


def test_beyond_localhost_needs_an_account_and_stays_locked_without_one(workspace, monkeypatch):
    with pytest.raises(UserError, match="crossview users add NAME --project"):
        server.launch(workspace, "0.0.0.0")
    monkeypatch.setattr(server, "LOCAL_HOSTS", ())
    accounts.add(workspace.project, "Ana", "password")
    with running(server.launch(workspace)) as url:
        ana = logged_in(url, "Ana")
        assert ana.get("config", headers={"Host": "team.example"}).is_success
        accounts.remove(workspace.project, "Ana")
        assert ana.get("config").status_code == 401


def test_people_edit_under_their_own_names_and_cancel_only_their_own_jobs(workspace, tmp_path, squares, url):
    for name in ("Ana", "Ben"):
        accounts.add(workspace.project, name, "password")
    ana, ben = logged_in(url, "Ana"), logged_in(url, "Ben")
    edit = {"kind": "brush", "token": "t", "frames": {1: 0}, "view_id": 1, "points": [[5, 5]], "size": 4}
    body = {"project": ana.post("crossview/api/project").json()["key"], "edit": edit}
    edit["take_id"] = photo_take(workspace, tmp_path)
    assert ben.post("crossview/api/edit", json=body).status_code == 409
    assert ana.post("crossview/api/edit", json=body).json()["contents"]["masks"][0]["author"] == "Ana"

    over = threading.Event()
    job = workspace.acting_as("Ana").jobs.start("Propagating", lambda _: over.wait())
    try:
        shown = ben.post("crossview/api/watch", json={"project": "", "jobs": ""}).json()["jobs"]
        assert [(each["label"], each["own"]) for each in shown] == [("Ana: Propagating", False)]
        for client, cancelled in [(ben, False), (ana, True)]:
            client.post("crossview/api/cancel", json={"job_id": job.id})
            assert job.cancelled == cancelled
    finally:
        over.set()

    client = Client(url, auth=("Ben", "password"), verbose=False)
    png.write_mask(tmp_path / "mask.png", square((480, 640), 100, 100))
    files = {"query": handle_file(WRIST), "target": handle_file(WRIST), "mask": handle_file(tmp_path / "mask.png")}
    assert client.predict(**files, api_name="/match")["matcher"] == "squares"
    with pytest.raises(Exception, match="handle_file"):
        client.predict(**files | {"query": str(WRIST)}, api_name="/match")
