import subprocess
import sys

import httpx
import pytest

from tests.scenes import photo_take


@pytest.fixture
def client(url):
    with httpx.Client(base_url=url, trust_env=False) as opened:
        yield opened


def test_other_websites_get_nothing(client):
    assert client.post("crossview/api/project").is_success
    assert client.get("/", headers={"Sec-Fetch-Site": "cross-site", "Sec-Fetch-Dest": "document"}).is_success
    assert client.get("config").json()["analytics_enabled"] is False
    for headers in ({"Origin": "http://localhost:1"}, {"Host": "rebound.example"}, {"Sec-Fetch-Site": "cross-site"}):
        assert client.post("crossview/api/project", headers=headers).status_code == 403
        assert client.get("config", headers=headers).status_code == 403


def test_mistakes_come_back_as_messages(workspace, tmp_path, client):
    edit = {"kind": "click", "token": "t", "take_id": photo_take(workspace, tmp_path), "frames": {1: 0}, "view_id": 1}
    project = client.post("crossview/api/project").json()["key"]
    for body, status, message in [
        ({"project": project, "edit": edit | {"points": [[500, 1]]}}, 400, "outside the picture"),
        ({"project": project, "edit": edit | {"points": []}}, 400, "Cannot use that points"),
        ({"project": "another", "edit": edit | {"points": [[1, 1]]}}, 409, "Another project"),
    ]:
        response = client.post("crossview/api/edit", json=body)
        assert response.status_code == status
        assert message in response.json()["error"]


def test_the_page_starts_without_waiting_for_torch():
    check = "import sys, app.cli, app.ui.server; sys.exit('torch' in sys.modules)"
    assert subprocess.call([sys.executable, "-c", check]) == 0
