import json

import pytest

from app.errors import UserError
from app.workflows.exporting import export
from app.workflows.runtime.workspace import Workspace
from app.workflows.takes import set_removed
from tests.datasets import imported, load, put, ring, write_coco, write_processed
from tests.media_files import number_in


@pytest.fixture
def two(workspace, tmp_path):
    imported(workspace, write_coco(tmp_path / "set", {"a.jpg": [("cup", ring())], "b.jpg": [("pan", ring())]}))
    return workspace


def files(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


@pytest.mark.parametrize(
    ("format", "name"), [("coco", "out"), ("coco", "out.json"), ("png", "out.zip"), ("egoexo4d", "out"), ("mp4", "out")]
)
def test_exporting_one_take_does_not_delete_the_others(two, tmp_path, format, name):
    out = export(two, tmp_path / "to" / name, format).path
    before = files(out.parent)
    with pytest.raises(UserError, match=r"1 other take, which would be lost: b\. .*--replace"):
        export(two, out, format, [1])
    assert files(out.parent) == before
    assert export(two, out, format, [1], replace=True).lines()[-1].endswith("1 take that this one lacks: b.")
    assert export(two, out, format, [1]).takes == 1 and export(two, out, format).takes == 2


def test_another_projects_export_is_not_replaced(two, tmp_path):
    export(two, tmp_path / "out", "coco")
    with Workspace(tmp_path / "other") as other, pytest.raises(UserError, match="2 other takes"):
        imported(other, write_processed(tmp_path / "data"))
        export(other, tmp_path / "out", "coco")


def test_a_removed_take_leaves_the_export_and_a_deleted_export_is_not_missed(two, tmp_path):
    export(two, tmp_path / "out.json", "coco")
    (tmp_path / "out.json").unlink()
    export(two, tmp_path / "out.json", "coco", [2])
    set_removed(two, 2, True)
    assert export(two, tmp_path / "out.json", "coco").lines()[-1].endswith("lacks: b.")


def test_an_export_whose_takes_are_not_recorded_is_replaced_only_by_all_takes(two, tmp_path):
    ledger = export(two, tmp_path / "out", "coco").path / ".crossview-coco"
    ledger.write_text(json.dumps({name: value for name, value in load(ledger).items() if isinstance(value, str)}))
    with pytest.raises(UserError, match="may have other takes"):
        export(two, tmp_path / "out", "coco", [1])
    assert export(two, tmp_path / "out", "coco").takes == 2


def test_an_export_does_not_delete_the_projects_own_footage(workspace, tmp_path):
    imported(workspace, write_processed(tmp_path / "data"))
    with Workspace(tmp_path / "other") as other:
        imported(other, export(workspace, tmp_path / "out", "coco").path)
        with other.project.read() as reader:
            ego = reader.views(1)[0]
        export(other, tmp_path / "out", "coco", pictures=False)
        assert number_in(other.picture(ego, 30)) == 30
        put(other, "pan", ego.name, 30, ring())
        assert export(other, tmp_path / "out", "coco").masks == 4
