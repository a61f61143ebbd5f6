import os
import stat

import pytest

from app.project import Project
from app.workflows.exporting.backup import back_up, restore
from tests.reliability.looking import to_format


def modes(folder):
    return {stat.S_IMODE(path.stat().st_mode) for path in folder.rglob("*.sqlite*")}


@pytest.fixture(autouse=True)
def usual_umask():
    before = os.umask(0o022)
    yield
    os.umask(before)


def test_no_copy_of_the_database_can_be_read_by_other_users(tmp_path):
    Project(tmp_path / "project").close()
    to_format(tmp_path / "project/project.sqlite", "4")
    assert modes(tmp_path) == {0o644}
    project = Project(tmp_path / "project")
    with project.write() as writer:
        writer.add_take("take")
    restore(back_up(project.folder, tmp_path / "backup.zip").path, tmp_path / "restored")
    assert len(list(tmp_path.rglob("*.sqlite*"))) == 5 and modes(tmp_path) == {0o600}
    project.close()


def test_a_group_that_was_given_the_project_keeps_it(tmp_path):
    Project(tmp_path).close()
    (tmp_path / "project.sqlite").chmod(0o664)
    Project(tmp_path).close()
    assert modes(tmp_path) == {0o660}


def test_commits_reach_the_drive_on_macos_too(workspace):
    with workspace.project.write() as writer:
        assert writer.connection.exec_driver_sql("PRAGMA fullfsync").scalar() == 1
