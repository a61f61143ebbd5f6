"""A project that a release stored opens whole in every later one."""

import json
import shutil

import pytest

from app.project.health import CURRENT
from app.workflows import exporting
from app.workflows.compare import display, edits
from app.workflows.exporting.backup import restore
from app.workflows.team import accounts
from tests import scenes
from tests.reliability.looking import reopened
from tests.reliability.storing import ACCOUNT, FOLDER, PASSWORD, shown


def as_far_as(stored, found):
    """Leave out the fields that later releases have added."""
    if isinstance(stored, dict) and isinstance(found, dict):
        return {key: as_far_as(stored[key], found[key]) for key in stored if key in found}
    if isinstance(stored, list) and isinstance(found, list) and len(stored) == len(found):
        return list(map(as_far_as, stored, found))
    return found


def test_the_current_format_has_a_stored_project():
    assert (FOLDER / f"format-{CURRENT}.zip").exists(), "Run `python -m tests.reliability.storing`."


@pytest.mark.parametrize("unpack", [shutil.unpack_archive, restore])
@pytest.mark.parametrize("file", sorted(FOLDER.glob("*.zip")), ids=lambda file: file.stem)
def test_a_stored_project_shows_what_it_did_and_can_be_worked_on(tmp_path, file, unpack, squares):
    unpack(file, tmp_path / "stored")
    stored = json.loads(file.with_suffix(".json").read_bytes())
    with reopened(tmp_path / "stored") as workspace:
        assert as_far_as(stored, shown(workspace)) == stored
        assert accounts.log_in(workspace.project, ACCOUNT, PASSWORD)
        assert accounts.roles(workspace.project)[ACCOUNT] == "admin"
        workspace.author = ACCOUNT
        person = scenes.Person(workspace, 1)
        (cup,) = person.objects()
        undone = person.mask(0, cup.id).sum()
        person.do("redo", token="not one of the stored")
        assert person.mask(0, cup.id).sum() > undone
        comparison = display.open_comparison(workspace, None)
        step = comparison["steps"][0]
        rename = edits.Edit(token="new", comparison_id=comparison["id"], kind="text", step_id=step["id"], text="lift")
        edits.apply(workspace, rename)
        rows = display.open_procedure(workspace, comparison["id"])["rows"]
        assert (len(rows), rows[0].text) == (3, "lift")
        for format in ("coco", "egoexo4d", "egome"):
            exporting.export(workspace, tmp_path / format, format)
