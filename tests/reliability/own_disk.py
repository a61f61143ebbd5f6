"""Tests on a small disk that really fills up, or is read-only even to root. `test_disks.py` runs them."""

import os
import shutil
import subprocess
from contextlib import suppress

import pytest

from app.errors import UserError
from app.project import StorageError
from app.workflows import exporting
from app.workflows.exporting import backup
from app.workflows.runtime.workspace import Workspace
from app.workflows.takes import create_take
from tests import datasets, scenes
from tests.reliability.looking import contents, leftovers, reopened, rows, to_format, visible, zipped

BLOCK = 4096


@pytest.fixture
def disk(tmp_path):
    (path := tmp_path / "disk").mkdir()
    subprocess.run(["mount", "-t", "tmpfs", "-o", "size=4m", "none", path], check=True)
    return path


def leave_free(disk, size):
    with suppress(FileNotFoundError):
        (disk / "ballast").unlink()
    (disk / "ballast").write_bytes(bytes(max(shutil.disk_usage(disk).free - size, 0)))


def as_room_grows(disk, work, unharmed, step=3 * BLOCK):
    """Try the work with more and more room, so that each of its writes is in turn the one to fail."""
    for free in range(0, 4 << 20, step):
        leave_free(disk, free)
        try:
            work()
        except UserError as error:
            assert any(words in str(error) for words in ("ree some space", "more than the")), error
            (disk / "ballast").unlink()
            unharmed()
        else:
            assert free
            return (disk / "ballast").unlink()
    raise AssertionError("It never had room enough.")


def test_an_edit_that_does_not_fit_is_refused_and_can_be_sent_again(disk, folder, monkeypatch, namer):
    scenes.stand_in(monkeypatch, "matcher", scenes.Squares())
    with Workspace(shutil.copytree(folder, disk / "project")) as workspace:
        person, before = scenes.Person(workspace, 1), datasets.labels(workspace)
        leave_free(disk, 0)
        with pytest.raises(StorageError, match="free some space"):
            person.do("not_visible", object_id=1, overrule=True, token="again")
        assert datasets.labels(workspace) == before
        leave_free(disk, 1 << 20)
        person.do("not_visible", object_id=1, overrule=True, token="again")
    with reopened(disk / "project") as workspace:
        assert datasets.labels(workspace) == before | {("uid-1", datasets.BOWL, datasets.EGO, 0): None}


@pytest.mark.parametrize("kind", ["archive", "upload"])
def test_adding_footage(disk, folder, tmp_path, kind):
    project, before = shutil.copytree(folder, disk / "project"), rows(folder / "project.sqlite")
    more = datasets.write_processed(tmp_path / "more", "uid-2").parent

    def work():
        with Workspace(project) as workspace:
            if kind == "archive":
                datasets.imported(workspace, zipped(more))
            else:
                create_take(workspace, "more", more / datasets.EGO, [more / datasets.EXO], copy=True)

    def unharmed():
        assert rows(project / "project.sqlite") == before
        assert contents(project / "media") == contents(folder / "media")

    as_room_grows(disk, work, unharmed)
    with reopened(project) as workspace:
        assert len(datasets.views(workspace)) == 2


def test_making_a_project(disk):
    as_room_grows(disk, lambda: Workspace(disk / "new").close(), lambda: None, 8 * BLOCK)
    reopened(disk / "new").close()
    assert not leftovers(disk)


def test_upgrading(disk, folder):
    to_format(folder / "project.sqlite", "1")
    project, before = shutil.copytree(folder, disk / "project"), rows(folder / "project.sqlite")

    def unharmed():
        assert rows(project / "project.sqlite") == before and not leftovers(disk)

    as_room_grows(disk, lambda: Workspace(project).close(), unharmed, 6 * BLOCK)
    assert rows(project / "backups/format-1.sqlite") == before


@pytest.mark.parametrize(
    ("format", "name"), [("coco", "out"), ("png", "out.zip"), ("coco", "a.json"), ("mp4", "a.mp4")]
)
def test_replacing_an_export(disk, folder, format, name):
    with Workspace(folder) as workspace:
        exporting.export(workspace, disk / name, format)
        before = visible(disk / name)
        datasets.put(workspace, "cup", datasets.EGO, 60, datasets.ring())

        def unharmed():
            found = visible(disk / name)
            assert found == before or any(file.startswith("INCOMPLETE") for file in found)

        as_room_grows(disk, lambda: exporting.export(workspace, disk / name, format), unharmed, BLOCK)
    assert visible(disk / name) != before and not leftovers(disk)


def test_backing_up_and_restoring(disk, folder):
    def only(*names):
        assert sorted(os.listdir(disk)) == list(names)  # noqa: PTH208

    as_room_grows(disk, lambda: backup.back_up(folder, disk / "a.zip"), only)
    as_room_grows(disk, lambda: backup.restore(disk / "a.zip", disk / "new"), lambda: only("a.zip"), 6 * BLOCK)
    with reopened(disk / "new") as workspace:
        assert len(datasets.labels(workspace)) == 3


def test_a_read_only_disk(disk, folder, tmp_path):
    shutil.copytree(folder, disk / "project")
    backup.back_up(folder, disk / "a.zip")
    subprocess.run(["mount", "-o", "remount,ro,bind", disk], check=True)
    for project in ("project", "new/project"):
        with pytest.raises(UserError, match=r"read-only\. Allow writing"):
            Workspace(disk / project)
    with Workspace(folder) as workspace, pytest.raises(UserError, match=r"Read-only.*Choose another place"):
        exporting.export(workspace, disk / "out", "coco")
    with pytest.raises(UserError, match=r"Read-only.*Choose another place"):
        backup.back_up(folder, disk)
    with pytest.raises(UserError, match=r"may write"):
        backup.back_up(disk / "project", tmp_path)
    assert backup.restore(disk / "a.zip", tmp_path / "restored").files == 6
