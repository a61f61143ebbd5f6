import base64
import json
from functools import partial
from types import SimpleNamespace

import pytest
from huggingface_hub import HfApi, RepoCard
from packaging.requirements import Requirement

from app.errors import UserError
from app.workflows.demo import publication
from tests.servers import Handler, listening


@pytest.fixture
def account():
    """`.hardware` is the Space's, or None if there is no Space."""
    return SimpleNamespace(pays=True, hardware=None)


@pytest.fixture
def hub(monkeypatch, account):
    """Enough of the hub's API for the real client to make a commit. Yields the Space's files."""
    files = {}

    class Hub(Handler):
        def do_GET(self):
            if "/tree/" in self.path:
                said = [{"type": "file", "path": name, "size": 1, "oid": "0"} for name in files]
            else:
                said = {"id": "someone/demo", "stage": "RUNNING", "hardware": {"requested": account.hardware}}
            self.reply(200 if account.hardware else 404, json.dumps(said).encode())

        def do_POST(self):
            body, said = self.read_body(), {"url": f"{address}/spaces/someone/demo"}
            if self.path.endswith(("/create", "/hardware")):
                asked, creating = json.loads(body), self.path.endswith("/create")
                wanted = asked.get("hardware") or asked.get("flavor") or "cpu-basic"
                if not account.pays and wanted != "zero-a10g":
                    return self.reply(402, b'{"error": "This needs a paid plan."}')
                if creating and account.hardware:
                    return self.reply(409, json.dumps(said).encode())
                account.hardware, said["stage"] = wanted, "BUILDING"
            if "/preupload/" in self.path:
                asked = json.loads(body)["files"]
                said = {"files": [each | {"uploadMode": "regular", "shouldIgnore": False} for each in asked]}
            if "/commit/" in self.path:
                for line in map(json.loads, body.splitlines()):
                    if line["key"] == "file":
                        files[line["value"]["path"]] = base64.b64decode(line["value"]["content"])
                    elif line["key"] == "deletedFile":
                        del files[line["value"]["path"]]
                said = {"commitUrl": f"{said['url']}/commit/0", "commitOid": "0"}
            return self.reply(200, json.dumps(said).encode())

    with listening(Hub) as address:
        monkeypatch.setattr(publication, "HfApi", partial(HfApi, address, token="token"))
        monkeypatch.setattr("huggingface_hub.constants.ENDPOINT", address)
        yield files


def test_publishing_sends_the_app_and_drops_only_its_own_stale_files(hub):
    hub |= {"app/old.py": b"", ".gitattributes": b"theirs"}
    assert publication.publish("someone/demo", None, False).endswith("/spaces/someone/demo")
    assert hub == {".gitattributes": b"theirs"} | {
        name: path.read_bytes() for name, path in publication.files().items()
    }
    card = RepoCard(hub["README.md"].decode()).data
    gradio = next(Requirement(line) for line in hub["requirements.txt"].decode().split() if line.startswith("gradio>"))
    assert (card["sdk"], card["python_version"]) == ("gradio", "3.12")
    assert card["app_file"] in hub and card["sdk_version"] in gradio.specifier


def test_another_app_is_not_overwritten(hub):
    hub["app.py"] = b"theirs"
    with pytest.raises(UserError, match="another app"):
        publication.publish("someone/demo", None, False)
    assert hub == {"app.py": b"theirs"}


@pytest.mark.parametrize(
    ("pays", "before", "asked", "after"),
    [
        (False, None, "zero-a10g", "zero-a10g"),
        (False, None, None, "zero-a10g"),
        (False, "zero-a10g", None, "zero-a10g"),
        (False, "cpu-basic", "cpu-basic", "cpu-basic"),
        (True, None, None, "cpu-basic"),
        (True, "l4x1", None, "l4x1"),
        (True, "cpu-basic", "l4x1", "l4x1"),
    ],
)
def test_a_space_gets_hardware_that_the_account_may_have(hub, account, monkeypatch, pays, before, asked, after):
    monkeypatch.setattr(publication, "files", lambda: {"app.py": publication.ROOT / "app.py"})
    account.pays, account.hardware = pays, before
    publication.publish("someone/demo", asked, False)
    assert account.hardware == after and "app.py" in hub


def test_hardware_that_costs_money_is_refused_with_the_way_out(hub, account):
    account.pays = False
    with pytest.raises(UserError, match=r"needs a paid plan\. .*zero-a10g"):
        publication.publish("someone/demo", "l4x1", False)
    assert account.hardware is None
