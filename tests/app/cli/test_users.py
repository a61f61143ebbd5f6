import io
import json
import sys

from app.workflows.team import accounts
from tests.scenes import photo_take


def test_accounts_and_assignments(crossview, workspace, tmp_path, monkeypatch):
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO("\ufeff pass wörd\r\n".encode())))
    assert "--password-stdin" in crossview("users", "add", "Ana")[2]
    assert crossview("users", "add", "Ana", "--password-stdin")[0] == 0
    assert accounts.log_in(workspace.project, "Ana", " pass wörd")
    assert crossview("users", "list")[1] == "Ana\n"

    photo_take(workspace, tmp_path)
    assert crossview("users", "assign", "photos", "--to", "ana", "--status", "in-progress")[0] == 0
    (take,) = json.loads(crossview("users", "progress", "--json")[1])["takes"]
    assert (take["assignee"], take["status"]) == ("Ana", "in progress")
    assert crossview("users", "progress")[1].splitlines()[1].split() == [*"010000", "Ana", "(admin)"]
    assert crossview("users", "role", "ana", "Reviewer")[0] == 0 and "(reviewer)" in crossview("users", "progress")[1]
    assert "A role is" in crossview("users", "role", "ana", "boss")[2]

    assert crossview("users", "remove", "Ana")[0] == 0
    status, _, error = crossview("users", "remove", "Ana")
    assert (status, error.count("\n")) == (1, 1)
    assert "crossview users add" in crossview("serve", "--host", "0.0.0.0")[2]
    assert "never serves a stored project" in crossview("serve", "--demo")[2]
