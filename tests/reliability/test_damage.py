import random
import shutil
import sqlite3
from contextlib import closing

import pytest

from app.errors import UserError
from app.project import Project, StorageError
from app.workflows.runtime.workspace import Workspace
from tests import datasets
from tests.reliability.looking import contents, rows, sql, to_format, zipped

PAGE = 4096
RESTORE = "crossview restore"


def overwrite(database, start, length):
    with database.open("r+b") as file:
        file.seek(start)
        file.write(random.Random(0).randbytes(length))


def spoil(database, table):
    ((page,),) = sql(database, f"SELECT rootpage FROM sqlite_master WHERE name = '{table}'")
    overwrite(database, (page - 1) * PAGE, PAGE)


def empty_beside_its_log(database):
    database.write_bytes(b"")
    database.with_name("project.sqlite-wal").write_bytes(b"the latest work" * 100)


def foreign(database):
    database.unlink()
    sql(database, "CREATE TABLE alembic_version AS SELECT '2' AS version_num")


def stamped(version):
    return lambda database: sql(database, f"UPDATE alembic_version SET version_num = '{version}'")


def old_and_spoilt(database):
    to_format(database, "2")
    spoil(database, "revisions")


FAULTS = {
    "garbage header": (lambda database: overwrite(database, 0, 100), RESTORE),
    "garbage list of tables": (lambda database: overwrite(database, 100, PAGE - 100), RESTORE),
    "cut in half": (lambda database: database.write_bytes(database.read_bytes()[: 16 * PAGE]), RESTORE),
    "cut inside the header": (lambda database: database.write_bytes(database.read_bytes()[:40]), RESTORE),
    "empty": (lambda database: database.write_bytes(b""), RESTORE),
    "empty beside its log": (empty_beside_its_log, RESTORE),
    "missing": (lambda database: database.unlink(), RESTORE),
    "a bad page of masks": (lambda database: spoil(database, "revisions"), RESTORE),
    "a bad page that an import never reads": (lambda database: spoil(database, "case_notes"), RESTORE),
    "a bad page in an old format": (old_and_spoilt, RESTORE),
    "no format": (lambda database: sql(database, "DELETE FROM alembic_version"), RESTORE),
    "another program's": (foreign, "another program's database"),
    "newer": (stamped("999"), "Upgrade Crossview"),
    "newer, and not a number": (stamped("5b"), "Upgrade Crossview"),
}


@pytest.mark.parametrize("fault", FAULTS)
def test_a_database_that_cannot_be_trusted_is_explained_and_left_alone(folder, tmp_path, crossview, fault):
    damage, advice = FAULTS[fault]
    damage(folder / "project.sqlite")
    before = contents(folder)
    datasets.write_processed(tmp_path / "more", "uid-2")
    for command in (("import", tmp_path / "more"), ("backup", tmp_path / "backup.zip")):
        status, _, said = crossview(*command)
        assert status == 1 and advice in said and str(folder) in said and said.count("\n") == 1
    with pytest.raises(UserError, match=advice), closing(Project(folder)) as project:
        project.claim_for_serving()
    assert contents(folder) == before | {name: b"" for name in contents(folder) if name.endswith(".lock")}
    assert not (tmp_path / "backup.zip").exists()


def test_a_refused_project_keeps_the_log_that_a_kill_left(folder, tmp_path):
    with closing(sqlite3.connect(folder / "project.sqlite")) as connection:
        connection.execute("UPDATE alembic_version SET version_num = '999'")
        connection.commit()
        killed = shutil.copytree(folder, tmp_path / "killed")
    before = contents(killed)
    with pytest.raises(UserError, match="newer"):
        Project(killed)
    assert all(contents(killed)[name] == before[name] for name in ("project.sqlite", "project.sqlite-wal"))


def test_what_is_left_of_a_damaged_project_can_be_exported(folder, tmp_path, crossview):
    spoil(folder / "project.sqlite", "case_notes")
    assert crossview("export", tmp_path / "rescued.json")[0] == 0
    assert len(datasets.load(tmp_path / "rescued.json")["annotations"]) == 3


def test_writing_stops_once_damage_is_met(folder):
    with Workspace(folder) as workspace:
        workspace.project.claim_for_serving()
        spoil(folder / "project.sqlite", "revisions")
        with pytest.raises(StorageError, match="damaged"):
            datasets.labels(workspace)
        with pytest.raises(StorageError, match="damaged"), workspace.project.write() as writer:
            writer.set_setting("anything", 1)


def test_a_database_with_no_room_to_grow_loses_nothing(folder):
    before = rows(folder / "project.sqlite")
    with closing(Project(folder)) as project:
        with pytest.raises(StorageError, match="free some space"), project.write() as writer:
            writer.connection.exec_driver_sql("PRAGMA max_page_count = 1")
            writer.set_setting("small", 1)
            writer.set_setting("large", "x" * 10 * PAGE)
        assert rows(project.database) == before


def test_a_folder_with_a_media_folder_of_its_own_can_become_a_project(tmp_path):
    datasets.write_processed(tmp_path / "media")
    own = contents(tmp_path / "media")
    with Workspace(tmp_path) as workspace:
        datasets.imported(workspace, zipped(tmp_path / "media"))
    assert own.items() < contents(tmp_path / "media").items()
